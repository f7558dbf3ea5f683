"""The encoder's speed with nothing cached, and `ato predict` beside SetFit.

python -m benchmarks.encoder speed CORPUS [--limit N] [--encoder NAME]
python -m benchmarks.encoder predict CORPUS [--setfit PYTHON]

`predict` labels 300 of the first 5,000 documents and scores 1,000 others. PYTHON is an interpreter that has setfit.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import typer

from ato.corpus.writing import write_table
from ato.models.encoder import RECOMMENDED, Encoder
from benchmarks.corpora import load
from benchmarks.timing import run, seconds_of, show
from tests.servers import ATO

DOCUMENTS, LABELS, TESTED = 5000, 300, 1000

app = typer.Typer()


@app.command()
def speed(corpus: Path, limit: int | None = None, encoder: str = RECOMMENDED) -> None:
    texts, model = [row["text"] for row in load(corpus, limit)], Encoder(encoder)
    model.check()
    with tempfile.TemporaryDirectory() as os.environ["ATO_HOME"]:
        started = time.process_time()
        seconds = seconds_of(model.encode, texts), time.process_time() - started
    show(["documents", "a second", "a CPU second"], [[len(texts), *(f"{len(texts) / each:.0f}" for each in seconds)]])


@app.command()
def predict(corpus: Path, setfit: Path | None = None) -> None:
    rows = load(corpus, DOCUMENTS)
    tested, taught, _ = np.split(np.random.default_rng(0).permutation(len(rows)), [TESTED, TESTED + LABELS])
    labels = {place: rows[place]["label"] for place in taught.tolist()}
    Encoder(RECOMMENDED).check()
    results = []
    with tempfile.TemporaryDirectory() as os.environ["ATO_HOME"]:
        source, target = (Path(os.environ["ATO_HOME"], name) for name in ("in.jsonl", "out.jsonl"))
        masked = ({"text": row["text"], "label": labels.get(place)} for place, row in enumerate(rows))
        write_table(source, ["text", "label"], masked)
        commands = {"ato": [ATO, "predict", source, "--label", "label", "--encoder", RECOMMENDED, "-o", target]}
        if setfit:
            commands["SetFit"] = [setfit, "-P", Path(__file__).with_name("peer_setfit.py"), source, target]
        for name, command in commands.items():
            before, cost, after, answers = os.times(), run(*command), os.times(), load(target)
            cpu = after.children_user + after.children_system - before.children_user - before.children_system
            accuracy = np.mean([answers[place]["prediction"] == rows[place]["label"] for place in tested])
            results.append([name, cost, f"{cpu:.1f}", f"{accuracy:.3f}"])
    show(["", "wall time", "CPU seconds", "accuracy"], results)


if __name__ == "__main__":
    app()
