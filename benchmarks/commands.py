"""Each command on files, as a whole process, and the Python API, on synthetic corpora grown from a real one.

python -m benchmarks.commands CORPUS [--size N ...] [--words N ...] [--only NAME ...]

CORPUS has one to five stars in `label`. `--words 0` keeps its own lengths. 1,000 rows have a label, or half of a
smaller file; the export holds the same labelled tasks.
"""

import json
import os
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from ato.corpus.writing import write_table
from benchmarks.corpora import load, synthetic
from benchmarks.timing import run, show
from tests.reviews import rating
from tests.servers import ATO

LABELS = 1000
READ = "import json, sys; rows = [json.loads(line) for line in open(sys.argv[1])]; texts = [r['text'] for r in rows]\n"
ORDER = READ + "from ato.ordering import order; order(texts)"
LEARN = READ + (
    "from ato.corpus.scale import Kind, Scale; from ato.models.features import CorpusFeatures\n"
    "from ato.models.learning import learn\n"
    "labels = [r['label'] for r in rows if r['label']]; corpus = CorpusFeatures.fit(texts)\n"
    "learner = learn(corpus, corpus.transform(texts[:len(labels)]), labels, Scale(Kind.RATING, (1, 2, 3, 4, 5)))\n"
    "learner.suggest(corpus.transform(texts[-1000:]))"
)


def write_files(folder: Path, real: list[dict], size: int, words: int) -> None:
    labelled = min(LABELS, size // 2)
    rows = (
        {
            "id": row["id"],
            "text": row["text"],
            "label": row["label"] if row["id"] < labelled else None,
            "all": row["label"],
        }
        for row in synthetic(real, size, words=words or None)
    )
    write_table(folder / "in.jsonl", ["id", "text", "label", "all"], rows)
    start = datetime(2026, 1, 5, tzinfo=UTC)
    with (folder / "in.jsonl").open(encoding="utf-8") as lines:
        tasks = [
            {"id": row["id"] + 1, "data": {"text": row["text"]}, "annotations": [_annotation(row, start)]}
            for row in map(json.loads, islice(lines, labelled))
        ]
    (folder / "export.json").write_text(json.dumps(tasks))


def _annotation(row: dict, start: datetime) -> dict:
    moment = (start + timedelta(seconds=20 * row["id"])).isoformat()
    fields = {"completed_by": 1 + row["id"] % 3, "lead_time": 5 + row["id"] % 13, "result": rating(row["label"])}
    return {"id": row["id"] + 1, "created_at": moment, "updated_at": moment, **fields}


def commands(folder: Path) -> dict[str, list[object]]:
    file, out, export = folder / "in.jsonl", folder / "out.jsonl", folder / "export.json"
    simulation = ["--runs", 1, "--end", 60, "--test-size", 200, "--candidates", 100]
    return {
        "tomotopy script": [sys.executable, "-m", "benchmarks.peer_order", file],
        "order": [ATO, "order", file, "-o", out],
        "topics": [ATO, "topics", file],
        "predict": [ATO, "predict", file, "--label", "label", "-o", out],
        "evaluate": [ATO, "evaluate", file, "--label", "label"],
        "simulate": [ATO, "simulate", file, "--label", "all", "-o", tempfile.mkdtemp(dir=folder), *simulation],
        "export": [ATO, "export", export, "-o", out],
        "report": [ATO, "report", export, "-o", folder / "report.html"],
        "Python order": [sys.executable, "-P", "-c", ORDER, file],
        "Python learn": [sys.executable, "-P", "-c", LEARN, file],
    }


def starting(folder: Path, real: list[dict]) -> None:
    """Also leaves everything compiled, in a cache of its own."""
    os.environ.update(NUMBA_CACHE_DIR=str(folder / "compiled"), ATO_HOME=str(folder / "home"))
    rows = [("ato --help", run(ATO, "--help", times=5)), ("a usage error", run(ATO, "order", fails=True, times=5))]
    write_files(folder, real, 500, 0)
    for name in ("order", "predict", "evaluate"):
        first, second = (run(*commands(folder)[name]) for _ in range(2))
        rows.append((f"more compiling at the first {name}", f"{first.seconds - second.seconds:.1f} s"))
    show(["Starting", ""], rows)


def main(
    corpus: Path,
    size: Annotated[list[int], typer.Option()] = (500, 20_000, 200_000),
    words: Annotated[list[int], typer.Option()] = (15, 150),
    only: Annotated[list[str], typer.Option()] = (),
) -> None:
    real, columns = load(corpus), {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if not only:
            starting(folder, real)
        for length in words:
            for count in size:
                write_files(folder, real, count, length)
                wanted = {key: command for key, command in commands(folder).items() if not only or key in only}
                columns[f"{count:,} x {length or 'own'}"] = {key: run(*command) for key, command in wanted.items()}
    show(["Documents x words", *columns], ([key, *(column[key] for column in columns.values())] for key in wanted))


if __name__ == "__main__":
    typer.run(main)
