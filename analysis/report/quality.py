"""What the labels are worth: how far annotators agree, what a model learns from them, and which look wrong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, Protocol, cast

import numpy as np

from ato.analysis.agreement import FEWEST_TASKS, agreement
from ato.analysis.annotations import Annotation, blind_ids, group_by
from ato.analysis.report.label_errors import likely_errors
from ato.analysis.report.learning_curve import learning_curve
from ato.analysis.report.spans import tagger_figures
from ato.analysis.review import voter
from ato.analysis.review.span_agreement import span_agreement
from ato.analysis.review.voter import FEWEST_LABELS, MOST_LABELS, learnable_scale
from ato.corpus.codebook import Codebook
from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spans import Spans
from ato.models.calibration.forecast import Forecast
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import Learner, learn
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
    annotations: Sequence[Annotation], question: Question, codebook: Codebook | None = None
) -> tuple[Json, dict[object, float]]:
    """The sections that need a model and, by task, the share of its labels that the model would have given too.

    Likely errors depend on the labels and their texts alone, so a project and its exports give the same. The scores
    are those of a model that also has what only a project holds: its `codebook`, and another model's answers.
    """
    documents = group_by(
        (row for row in annotations if row.text and question.name in row.labels), lambda row: row.document
    ).values()
    standing = [_latest([row for row in own if row.ground_truth] or own) for own in documents]
    rows = [row for own in standing for row in own]
    rows = sorted(rows, key=lambda row: (row.created_at or "", row.text, str(row.annotation_id)))[-MOST_LABELS:]
    labels = [row.labels[question.name] for row in rows]
    if len(rows) < FEWEST_LABELS or len(set(labels)) < 2:
        return {}, {}
    if question.agreement_kind is Kind.SPANS:
        return tagger_figures(rows, annotations, question.name, codebook)
    if (scale := learnable_scale(question, labels)) is None:
        return {}, {}
    texts, unassisted = [row.text or "" for row in rows], np.array([not row.was_suggested for row in rows])
    sample = blind_ids(annotations)
    blind = np.array([id(row) in sample for row in rows])
    corpus = CorpusFeatures.fit(list(dict.fromkeys(texts)))
    features = corpus.transform(texts)
    with progress.step("Checking the labels"):
        learner = informed = learn(corpus, features, labels, scale, unassisted=blind)
        second_opinion = _second_opinion(learner, corpus, features, labels, scale, unassisted)
        version, theirs = _other_model(rows)
        features, codebook = features.with_prelabels(theirs), None if scale.is_numeric else codebook
        if version or codebook:
            informed = learn(corpus, features, labels, scale, codebook=codebook, unassisted=blind)
    doubted: list[int] = []
    suspects = []
    if second_opinion is not None:
        confirmed = {id(row) for own in standing for row in own if _is_confirmed(row, own, question)}
        doubted = [at for at in likely_errors(second_opinion, labels, scale.kind) if id(rows[at]) not in confirmed]
        suspects = [_suspect(rows[at], second_opinion.labels[at], question) for at in doubted[:MOST_SUSPECTS]]
    curve = learning_curve(corpus, features, labels, scale, blind, codebook)
    figures = {
        "learning": curve and {"control": question.name, "beats_constant_guess": informed.quality.earned, **curve},
        "other_model": informed.prelabels and _told(informed.prelabels, version, question),
        "label_errors": suspects,
        "label_errors_found": len(doubted),
    }
    by_task = defaultdict(list)
    for row, agrees in zip(rows, _agrees(learner.held_out, labels, scale.kind), strict=True):
        by_task[row.task_id].append(agrees)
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


def _second_opinion(
    learner: Learner,
    corpus: CorpusFeatures,
    features: Features,
    labels: Sequence[Label],
    scale: Scale,
    unassisted: np.ndarray,
) -> Forecast | None:
    """For every label, what a model of the other unassisted labels expects. None if it is no better than a guess.

    A model that learnt from kept suggestions would side with them, and call people's own judgement an error.
    """
    if unassisted.all():
        return learner.held_out if learner.quality.earned else None
    own, others = np.flatnonzero(unassisted), np.flatnonzero(~unassisted)
    if len(own) < FEWEST_LABELS:
        return None
    learner = learn(corpus, features[own], [labels[at] for at in own], scale)
    if not learner.quality.earned:
        return None
    return Forecast.gather([learner.held_out, learner.forecast(features[others])], [unassisted, ~unassisted])


def _latest(rows: Sequence[Annotation]) -> list[Annotation]:
    """Each person's last of a document's rows. Whoever imported several labels did not make them."""
    return list({(row.annotator, row.is_imported and id(row)): row for row in rows}.values())


def _is_confirmed(row: Annotation, document: Sequence[Annotation], question: Question) -> bool:
    """Ground truth, the gold label and a second person's own judgement all outvote the model."""
    seconds = (other.labels[question.name] for other in document if other is not row and not other.was_suggested)
    return bool(row.ground_truth) or row.labels[question.name] in (gold_label(row, question), *seconds)


def _agrees(forecast: Forecast, labels: Sequence[Label], kind: Kind) -> list[bool]:
    """Numbers and dates seldom match exactly, so the nearer half of them count."""
    if kind not in (Kind.NUMBER, Kind.DATE):
        return [guess == label for guess, label in zip(forecast.labels, labels, strict=True)]
    misses = np.abs(np.subtract(forecast.labels, labels))
    return (misses <= np.median(misses)).tolist()


def _suspect(row: Annotation, expected: Label, question: Question) -> Json:
    return {
        "task_id": row.task_id,
        "annotation_id": row.annotation_id,
        "annotator": "The import" if row.is_imported else row.who,
        "label": question.spell(row.labels[question.name]),
        "suggestion": row.suggestion,
        "expected": question.spell(expected),
        "text": excerpt(row.text or ""),
    }


def excerpt(text: str) -> str:
    text = " ".join(text[: 4 * EXCERPT].split())
    return text if len(text) <= EXCERPT else f"{text[:EXCERPT].rstrip()}…"
