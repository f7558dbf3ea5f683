"""The tagger's scores and CPU time: it learns from a corpus's first rows, and is scored on its last 500.

python -m benchmarks.spans CORPUS [--labels N] [--encoder NAME] [--spacy PYTHON] [--documents N --words N]

CORPUS has `text` and `spans`. --spacy names a Python with spaCy, to train beside it. --documents times a refit on so
many long documents, each made of the corpus's rows drawn at random.
"""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
import typer

from ato.corpus.documents import read_documents
from ato.corpus.labels import read_labels
from ato.corpus.scale import Scale
from ato.corpus.spans import Span, Spans
from ato.models.features import CorpusFeatures
from ato.models.learning import Learner, learn
from ato.models.metrics import calibration_error
from ato.models.spans.scoring import LIKELY, scores, tally
from benchmarks.timing import show

TESTED = 500


def main(
    corpus: Path,
    labels: int = 200,
    encoder: str | None = None,
    spacy: Path | None = None,
    documents: int = 0,
    words: int = 500,
) -> None:
    file = read_documents(corpus)
    column = read_labels(file.table, "spans")
    texts, truth = file.texts, list[Any](column.values)
    features = CorpusFeatures.fit(texts, encoder, spans=True)
    _refit(features, texts[:10], truth[:10], column.scale)  # loads and compiles
    if documents:
        long, marked = _long(texts[:-TESTED], truth[:-TESTED], documents, words)
        learner, seconds = _refit(features, long, marked, column.scale)
        started = time.process_time()
        for text in long[:20]:
            learner.forecast(features.transform([text])).offers()
        each = (time.process_time() - started) / 20
        found = learner.forecast(features.transform(texts[-TESTED:])).labels
        f1 = scores(tally(truth[-TESTED:], found).sum(axis=0))["f1"]
        row = [documents, words, f"{seconds:.1f}", f"{1000 * each:.0f}", f"{f1:.3f}"]
        show(["documents", "words", "refit, s", "suggestion, ms", "F1"], [row])
        return

    def line(name: str, found: list[Any], seconds: float) -> list[str]:
        figures = scores(tally(truth[-TESTED:], found).sum(axis=0))
        return [name, *(f"{figure:.3f}" for figure in figures.values()), f"{seconds:.2f}"]

    learner, seconds = _refit(features, texts[:labels], truth[:labels], column.scale)
    forecast = learner.forecast(features.transform(texts[-TESTED:]))
    lines = [
        line("ato", forecast.labels, seconds),
        line("on the page", forecast.with_spans_from(LIKELY).labels, seconds),
    ]
    if spacy:
        job = json.dumps({"train": file.table.rows[:labels], "test": texts[-TESTED:]}).encode()
        peer = json.loads(subprocess.check_output([spacy, "-P", Path(__file__).with_name("peer_spans.py")], input=job))
        lines.append(line("spaCy", [[Span(*span) for span in row] for row in peer["spans"]], peer["seconds"]))
    show(["", "F1", "precision", "recall", "CPU seconds"], lines)
    right = [
        span in true for spans, true in zip(list[Any](forecast.labels), truth[-TESTED:], strict=True) for span in spans
    ]
    error = calibration_error(np.concatenate(forecast.span_chances), right)
    print(f"Calibration error of the spans' chances: {error:.3f}")


def _refit(corpus: CorpusFeatures, texts: list[str], labels: list[Spans], scale: Scale) -> tuple[Learner, float]:
    started = time.process_time()
    return learn(corpus, corpus.transform(texts), labels, scale), time.process_time() - started


def _long(texts: list[str], labels: list[Spans], count: int, words: int) -> tuple[list[str], list[Spans]]:
    rng, size = np.random.default_rng(0), round(words / np.mean([len(text.split()) for text in texts]))
    joined, marked = [], []
    for rows in rng.integers(len(texts), size=(count, size)).tolist():
        starts = np.cumsum([0, *(len(texts[row]) + 1 for row in rows[:-1])]).tolist()
        joined.append(" ".join(texts[row] for row in rows))
        spans = ((at, span) for at, row in zip(starts, rows, strict=True) for span in labels[row])
        marked.append(tuple(Span(at + start, at + end, name) for at, (start, end, name) in spans))
    return joined, marked


if __name__ == "__main__":
    typer.run(main)
