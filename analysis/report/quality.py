"""What the labels are worth: how far annotators agree, what a model learns from them, and which look wrong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ato.analysis.agreement import agreement
from ato.analysis.annotations import Annotation, group_by
from ato.analysis.report.label_errors import likely_errors
from ato.analysis.report.labels import Question
from ato.analysis.report.learning_curve import learning_curve
from ato.corpus.scale import Kind, Label
from ato.models.calibration.forecast import Forecast
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.runtime import progress
from ato.runtime.json_types import Json

FEWEST_LABELS = 40
MOST_LABELS = 20_000
MOST_CHOICES = 200
MOST_SUSPECTS = 50
EXCERPT = 280


def agreements(annotations: Sequence[Annotation], questions: Sequence[Question], seed: int) -> list[Json]:
    """Where someone labelled a task twice, their last label counts."""
    tasks = [rows for rows in group_by(annotations, _document).values() if len(rows) > 1]
    found = []
    for question in questions:
        labels = [
            list({row.annotator: label for row in rows if (label := question.label(row)) is not None}.values())
            for rows in tasks
        ]
        if result := agreement(labels, question.kind, seed):
            found.append({"control": question.name, **asdict(result)})
    return found


def model_figures(
    annotations: Sequence[Annotation], question: Question, unlabelled: Sequence[str], seed: int
) -> tuple[Json, dict[object, float]]:
    """The sections that need a model and, by task, the share of its labels that the model would have given too."""
    rows = [row for row in annotations if row.text and question.label(row) is not None]
    rows = sorted(rows, key=lambda row: row.created_at or "")[-MOST_LABELS:]
    labels: list[Any] = [question.label(row) for row in rows]
    if (
        len(rows) < FEWEST_LABELS
        or len(set(labels)) < 2
        or len((scale := question.scale(labels)).choices) > MOST_CHOICES
    ):
        return {}, {}
    texts, judged = [row.text or "" for row in rows], np.array([not row.was_suggested for row in rows])
    corpus = CorpusFeatures.fit([*dict.fromkeys(texts), *unlabelled], seed=seed)
    features = corpus.transform(texts)
    with progress.step("Checking the labels"):
        learner = learn(corpus, features, labels, scale, seed=seed)
    forecast = learner.held_out
    suspects = likely_errors(forecast, labels, scale.kind) if learner.quality.earned else []
    votes = Counter(zip(map(_document, rows), labels, strict=True))
    votes.update({(_document(row), question.read(row.gold)) for row in rows})
    # A second annotator or the gold label outvotes the model.
    suspects = [at for at in suspects if votes[_document(rows[at]), labels[at]] == 1][:MOST_SUSPECTS]
    curve = learning_curve(corpus, features, labels, scale, judged, seed)
    figures = {
        "learning": curve and {"control": question.name, "beats_constant_guess": learner.quality.earned, **curve},
        "label_errors": [_suspect(rows[at], labels[at], forecast.labels[at], question) for at in suspects],
    }
    by_task = defaultdict(list)
    for row, agrees in zip(rows, _agrees(forecast, labels, scale.kind), strict=True):
        by_task[row.task_id].append(agrees)
    return figures, {task: sum(own) / len(own) for task, own in by_task.items()}


def _document(row: Annotation) -> object:
    """A study gives each seat its own copy of a task."""
    return row.task_id if row.source_task_id is None else row.source_task_id


def _agrees(forecast: Forecast, labels: Sequence[Label], kind: Kind) -> list[bool]:
    """Numbers and dates seldom match exactly, so the nearer half of them count."""
    if kind not in (Kind.NUMBER, Kind.DATE):
        return [guess == label for guess, label in zip(forecast.labels, labels, strict=True)]
    misses = np.abs(np.subtract(forecast.labels, labels))
    return (misses <= np.median(misses)).tolist()


def _suspect(row: Annotation, label: Label, expected: Label, question: Question) -> Json:
    text = " ".join((row.text or "")[: 4 * EXCERPT].split())
    return {
        "task_id": row.task_id,
        "annotator": row.who,
        "label": question.spell(label),
        "expected": question.spell(expected),
        "text": text if len(text) <= EXCERPT else f"{text[:EXCERPT].rstrip()}…",
    }
