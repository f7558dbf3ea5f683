"""What the labels are worth: how far annotators agree, and what a model learns from them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, Protocol, cast

import numpy as np

from ato.analysis.agreement import FEWEST_TASKS, agreement
from ato.analysis.annotations import Annotation, blind_ids, group_by
from ato.analysis.report.learning_curve import learning_curve
from ato.analysis.report.spans import tagger_figures
from ato.analysis.review import voter
from ato.analysis.review.span_agreement import span_agreement
from ato.analysis.review.voter import FEWEST_LABELS, MOST_LABELS, learnable_scale
from ato.corpus.codebook import Codebook
from ato.corpus.scale import Kind, Label
from ato.corpus.spans import Spans
from ato.models.calibration.forecast import Forecast
from ato.models.learning import learn
from ato.models.prelabels import PrelabelQuality
from ato.runtime import progress
from ato.runtime.json_types import Json

MOST_SUSPECTS = 50
EXCERPT = 280
ENOUGH_BLIND_TASKS = 30


class Question(voter.Question, Protocol):
    """What the report needs of a control. `studio.controls.control.Control` describes each member."""

    @property
    def name(self) -> str: ...
    @property
    def agreement_kind(self) -> Kind: ...
    def for_agreement(self, label: Label) -> Label: ...
    def from_cell(self, cell: Any) -> Label | None: ...
    def spell(self, label: Label) -> str: ...


def gold_label(row: Annotation, question: Question) -> Label | None:
    return None if row.gold is None else question.from_cell(row.gold)


def agreements(annotations: Sequence[Annotation], questions: Sequence[Question]) -> Json:
    """Only unassisted labels count. Where someone labelled a task twice, their last such label does.

    Those of the blind sample are used if they are enough. The others `lean_hard`: the model was unsure of their tasks.
    """
    blind = blind_ids(annotations)
    documents = [rows for rows in group_by(annotations, lambda row: row.document).values() if len(rows) > 1]
    found, spans, unmeasured = [], [], {}
    for question in questions:
        unassisted = (
            [row for row in rows if question.name in row.labels and not row.was_suggested] for rows in documents
        )
        several = [latest for rows in unassisted if len(latest := _latest(rows)) > 1]
        sample = [own for rows in several if len(own := [row for row in rows if id(row) in blind]) > 1]
        lean_hard = len(sample) < min(len(several), ENOUGH_BLIND_TASKS)
        used = several if lean_hard else sample
        tasks = [[question.for_agreement(row.labels[question.name]) for row in rows] for rows in used]
        if len(tasks) < FEWEST_TASKS:
            unmeasured[question.name] = "few"
        elif question.agreement_kind is Kind.SPANS:
            if on_spans := span_agreement(cast(list[list[Spans]], tasks)):
                spans.append({"control": question.name, **on_spans})
            else:
                unmeasured[question.name] = "no_spans"
        elif (result := agreement(tasks, question.agreement_kind)) is None:
            unmeasured[question.name] = "same"
        else:
            found.append(
                {"control": question.name, **asdict(result), "verdict": result.verdict, "lean_hard": lean_hard}
            )
    shared = [rows for rows in documents if len(_latest([row for row in rows if row.answers and not row.skipped])) > 1]
    others = {name for rows in shared for row in rows for name in row.answers} - {each.name for each in questions}
    unmeasured |= dict.fromkeys(sorted(others), "kind")
    return {
        "agreement": found,
        "span_agreement": spans,
        "no_agreement": [{"control": name, "reason": reason} for name, reason in unmeasured.items() if shared],
        "assisted_overlap": sum(any(row.was_suggested for row in rows) for rows in shared),
    }


def model_figures(
    annotations: Sequence[Annotation], question: Question, codebook: Codebook | None, has_model: bool
) -> tuple[Json, dict[object, float]]:
    """The sections that need a model and, by task, the share of its labels that the model would have given too.

    The scores are those of a model that also has what only a project holds: its `codebook`, and another model's
    answers. `has_model` says whether the one that votes beside people beats a guess.
    """
    documents = group_by(
        (row for row in annotations if row.text and question.name in row.labels), lambda row: row.document
    ).values()
    rows = [row for own in documents for row in _latest([row for row in own if row.ground_truth] or own)]
    rows = sorted(rows, key=lambda row: (row.created_at or "", row.text, str(row.annotation_id)))[-MOST_LABELS:]
    labels = [row.labels[question.name] for row in rows]
    if len(rows) < FEWEST_LABELS or len(set(labels)) < 2:
        return {}, {}
    if question.agreement_kind is Kind.SPANS:
        return tagger_figures(rows, annotations, question.name, codebook)
    if (scale := learnable_scale(question, labels)) is None:
        return {}, {}
    sample = blind_ids(annotations)
    blind = np.array([id(row) in sample for row in rows])
    corpus, features = voter.features_of([row.text or "" for row in rows])
    learner, by_task = None, defaultdict(list)
    with progress.step("Scoring the model"):
        if any(row.was_suggested for row in rows):
            learner = learn(corpus, features, labels, scale, unassisted=blind)
            for row, agrees in zip(rows, _agrees(learner.held_out, labels, scale.kind), strict=True):
                by_task[row.task_id].append(agrees)
        version, theirs = _other_model(rows)
        features, codebook = features.with_prelabels(theirs), None if scale.is_numeric else codebook
        if version or codebook:
            learner = learn(corpus, features, labels, scale, codebook=codebook, unassisted=blind)
    curve = learning_curve(corpus, features, labels, scale, blind, codebook)
    is_earned = learner.quality.earned if learner else has_model
    figures = {
        "learning": curve and {"control": question.name, "beats_constant_guess": is_earned, **curve},
        "other_model": learner and learner.prelabels and _told(learner.prelabels, version, question),
    }
    return figures, {task: sum(own) / len(own) for task, own in by_task.items()}


def _other_model(rows: Sequence[Annotation]) -> tuple[str | None, list[Label | None] | None]:
    """The version that answers most rows, and its answers."""
    counts = Counter(version for row in rows for version in row.prelabels)
    version = max(counts, key=lambda each: (counts[each], each), default=None)
    return version, [row.prelabels.get(version) for row in rows] if version else None


def _told(quality: PrelabelQuality, version: str | None, question: Question) -> Json:
    by_class = [each | {"class": question.spell(each["class"])} for each in quality.by_class]
    found = asdict(replace(quality, by_class=by_class))
    return {"control": question.name, "model_version": version, "summary": quality.summary(), **found}


def _latest(rows: Sequence[Annotation]) -> list[Annotation]:
    """Each person's last of a document's rows. Whoever imported several labels did not make them."""
    return list({(row.annotator, row.is_imported and id(row)): row for row in rows}.values())


def _agrees(forecast: Forecast, labels: Sequence[Label], kind: Kind) -> list[bool]:
    """Numbers and dates seldom match exactly, so the nearer half of them count."""
    if kind not in (Kind.NUMBER, Kind.DATE):
        return [guess == label for guess, label in zip(forecast.labels, labels, strict=True)]
    misses = np.abs(np.subtract(forecast.labels, labels))
    return (misses <= np.median(misses)).tolist()


def excerpt(text: str) -> str:
    text = " ".join(text[: 4 * EXCERPT].split())
    return text if len(text) <= EXCERPT else f"{text[:EXCERPT].rstrip()}…"
