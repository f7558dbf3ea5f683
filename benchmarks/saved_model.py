"""A saved model's size, and the time that a new process takes to predict one row with it.

python -m benchmarks.saved_model CORPUS [--labels N]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import typer

from ato.corpus.writing import write_table
from benchmarks.corpora import load
from benchmarks.timing import run, show

ATO = Path(sys.executable).with_name("ato")
PREDICT = "import sys, ato; ato.load(sys.argv[1]).predict(['One short text.'])"


def main(corpus: Path, labels: int = 1000) -> None:
    rows = load(corpus)
    known = set(np.random.default_rng(0).permutation(len(rows))[:labels].tolist())
    with tempfile.TemporaryDirectory() as folder:
        partly, one, model, output = (Path(folder, name) for name in ("in.jsonl", "one.csv", "model.ato", "out.csv"))
        masked = (row if place in known else {"text": row["text"]} for place, row in enumerate(rows))
        write_table(partly, ["text", "label"], masked)
        write_table(one, ["text"], rows[:1])
        training = run(ATO, "train", partly, "--label", "label", "-o", model)
        command = run(ATO, "predict", one, "--model-file", model, "-o", output, times=3)
        python = run(sys.executable, "-Pc", PREDICT, model, times=3)
        results = [f"{len(rows):,}", f"{model.stat().st_size / 1e6:.1f}", training, command, python]
    show(["documents", "MB", "train", "predict one row", "the same in Python"], [results])


if __name__ == "__main__":
    typer.run(main)
