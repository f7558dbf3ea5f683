"""What a model learns from the labels, and how well another model answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from ato.analysis.annotations import Annotation, blind_ids, group_by, latest_of_each
from ato.analysis.report.agreements import Question
from ato.analysis.report.learning_curve import learning_curve
from ato.analysis.review import voter
from ato.analysis.review.voter import FEWEST_LABELS, MOST_LABELS, learnable_scale
from ato.corpus.codebook import Codebook
from ato.corpus.scale import Kind, Label, Scale
from ato.models.calibration.forecast import Forecast
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.prelabels import PrelabelQuality
from ato.runtime import progress
from ato.runtime.json_types import Json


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
    rows = [row for own in documents for row in latest_of_each([row for row in own if row.ground_truth] or own)]
    rows = sorted(rows, key=lambda row: (row.created_at or "", row.text, str(row.annotation_id)))[-MOST_LABELS:]
    labels = [row.labels[question.name] for row in rows]
    if len(rows) < FEWEST_LABELS or len(set(labels)) < 2:
        return {}, {}
    sample = blind_ids(annotations)
    blind = np.array([id(row) in sample for row in rows])
    if question.agreement_kind is Kind.SPANS:
        return _tagger_figures(rows, blind, question.name, codebook)
    if (scale := learnable_scale(question, labels)) is None:
        return {}, {}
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


def _tagger_figures(
    rows: Sequence[Annotation], blind: np.ndarray, name: str, codebook: Codebook | None
) -> tuple[Json, dict[object, float]]:
    texts, labels = [row.text or "" for row in rows], [row.labels[name] for row in rows]
    with progress.step("Checking the spans"):
        corpus = CorpusFeatures.fit(list(dict.fromkeys(texts)), spans=True)
        learner = learn(corpus, corpus.transform(texts), labels, Scale(Kind.SPANS), codebook=codebook, unassisted=blind)
    found = {key: getattr(learner.quality, key) for key in ("n_labels", "figures", "intervals", "by_label")}
    shown = (tuple(span for span, _ in offers) for offers in learner.held_out.offers())
    agreeing: dict[object, float] = {
        row.task_id: float(guess == row.labels[name]) for row, guess in zip(rows, shown, strict=True)
    }
    return {"tagger": found["by_label"] and {"control": name, **found}}, agreeing


def _other_model(rows: Sequence[Annotation]) -> tuple[str | None, list[Label | None] | None]:
    """The version that answers most rows, and its answers."""
    counts = Counter(version for row in rows for version in row.prelabels)
    version = max(counts, key=lambda each: (counts[each], each), default=None)
    return version, [row.prelabels.get(version) for row in rows] if version else None


def _told(quality: PrelabelQuality, version: str | None, question: Question) -> Json:
    by_class = [each | {"class": question.spell(each["class"])} for each in quality.by_class]
    found = asdict(replace(quality, by_class=by_class))
    return {"control": question.name, "model_version": version, "summary": quality.summary(), **found}


def _agrees(forecast: Forecast, labels: Sequence[Label], kind: Kind) -> list[bool]:
    """Numbers and dates seldom match exactly, so the nearer half of them count."""
    if kind not in (Kind.NUMBER, Kind.DATE):
        return [guess == label for guess, label in zip(forecast.labels, labels, strict=True)]
    misses = np.abs(np.subtract(forecast.labels, labels))
    return (misses <= np.median(misses)).tolist()
