"""How the commands and calls for classes grow with documents, classes and labels, each as a whole process.

python -m benchmarks.growth CORPUS [--case DOCUMENTS,CLASSES,LABELS ...] [--only NAME ...] [--live]

The documents are synthetic, grown from CORPUS. Each class has a few of its words, which name it and are added to its
documents. Another model's answers, and two simulated annotators' second opinions, are wrong for a fifth of them.
With --live, the commands on a project are timed in place of those on files, on the server of `ato up`.
"""

import json
import os
import secrets
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from ato.corpus.writing import write_table
from ato.studio.api.client import Studio
from benchmarks.corpora import load, synthetic
from benchmarks.live import own_studio
from benchmarks.timing import run, show
from tests.servers import ATO

CASES = [f"{size},{classes},{min(1000, size // 2)}" for size in (500, 20_000, 200_000) for classes in (5, 150)]
COMPILING = "300,5,100"
WORDS_OF_A_CLASS = 4
WRONG = 0.2
READ = "import ato; documents = ato.read_documents('in.jsonl'); texts = documents.texts\n"
FIT = "ato.TextClassifier().fit(texts, [row['label'] for row in documents.table.rows]).predict(texts)"
LEARNING = ["in.jsonl", "--label", "label", "--codebook", "codebook.csv"]
OUT = ["-o", "out.jsonl"]
PYTHON = [sys.executable, "-P", "-c"]
ON_FILES = {
    "predict, no label": [ATO, "predict", "in.jsonl", "--codebook", "codebook.csv", *OUT],
    "predict": [ATO, "predict", *LEARNING, *OUT],
    "predict --prelabels": [ATO, "predict", *LEARNING, "--prelabels", "other", *OUT],
    "train": [ATO, "train", *LEARNING, "-o", "model.ato"],
    "predict --model-file": [ATO, "predict", "in.jsonl", "--model-file", "model.ato", *OUT],
    "review FILE": [ATO, "review", "export.json"],
    "report FILE": [ATO, "report", "export.json", "-o", "report.html"],
    "ato.read_documents": [*PYTHON, READ],
    "ato.TextClassifier": [*PYTHON, READ + FIT],
    "ato.load": [*PYTHON, READ + "ato.load('model.ato').predict(texts)"],
}


def on_a_project(studio: Studio, title: str) -> Iterator[tuple[str, list[object]]]:
    """The first command has to run before the others are known."""
    yield "import", [ATO, "import", *LEARNING, "--title", title]
    flag = ["--project", studio.project_titled(title).id]
    yield "status", [ATO, "status", *flag]
    yield "labels", [ATO, "labels", *flag]
    yield "train --project", [ATO, "train", *flag, "-o", "model.ato"]
    yield "review", [ATO, "review", *flag]
    yield "finish --accuracy", [ATO, "finish", *flag, "--accuracy", 0.9]
    yield "finish -o", [ATO, "finish", *flag, *OUT]


def write_files(real: list[dict], size: int, classes: int, labels: int) -> None:
    rng = np.random.default_rng(0)
    uses = Counter(word for row in real for word in row["text"].lower().split() if word.isalpha())
    common = [word for word, _ in uses.most_common(1000 + classes * WORDS_OF_A_CLASS)[1000:]]
    words = rng.permutation(common).reshape(classes, WORDS_OF_A_CLASS)
    names = [" ".join(own[:2]) for own in words]
    truth = rng.integers(classes, size=size)
    other, second = np.where(rng.random((2, size)) < WRONG, rng.integers(classes, size=(2, size)), truth)
    rows = [
        {
            "text": " ".join([row["text"], *rng.choice(words[truth[at]], 3)]),
            "label": names[truth[at]] if at < labels else None,
            "other": names[other[at]],
        }
        for at, row in enumerate(synthetic(real, size, words=30))
    ]
    write_table(Path("in.jsonl"), ["text", "label", "other"], rows)
    write_table(Path("codebook.csv"), ["name"], ({"name": name} for name in names))
    tasks = [
        {"id": at + 1, "data": {"text": row["text"]}, "annotations": [*_annotations(at, row, names[second[at]])]}
        for at, row in enumerate(rows[:labels])
    ]
    Path("export.json").write_text(json.dumps(tasks))


def _annotations(at: int, row: dict, second: str) -> Iterator[dict]:
    """A fifth of the tasks have two."""
    for turn, name in enumerate([row["label"], second][: 1 + (at % 5 == 0)]):
        moment = str(np.datetime64("2026-01-05") + np.timedelta64(20 * at + turn, "s")) + "Z"
        item = {"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": [name]}}
        fields = {"completed_by": 1 + (at + turn) % 2, "lead_time": 5 + at % 13, "result": [item]}
        yield {"id": 2 * at + turn + 1, "created_at": moment, "updated_at": moment, **fields}


def measure(real: list[dict], cases: list[str], only: list[str], studio: Studio | None) -> None:
    columns = {}
    for case in [COMPILING, *cases]:
        write_files(real, *map(int, case.split(",")))
        commands = on_a_project(studio, secrets.token_hex(6)) if studio else ON_FILES.items()
        columns[case] = {name: run(*command) for name, command in commands if not only or name in only}
    rows = ([name, *(each[name] for each in columns.values())] for name in columns.pop(COMPILING))
    show(["Documents, classes, labels", *columns], rows)


def main(
    corpus: Path,
    case: Annotated[list[str], typer.Option()] = CASES,
    only: Annotated[list[str], typer.Option()] = (),
    live: bool = False,
) -> None:
    real = load(corpus)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["ATO_HOME"] = folder
        if live:
            with own_studio(is_mended=True) as (studio, _):
                measure(real, case, only, studio)
        else:
            measure(real, case, only, None)


if __name__ == "__main__":
    typer.run(main)
