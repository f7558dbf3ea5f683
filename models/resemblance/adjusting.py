"""A learner with the quality and the confidence that hold for the documents that have no label."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ato.corpus.scale import Kind, Label, Scale
from ato.models.features import Features, Reader
from ato.models.learning import Learner
from ato.models.quality import LEAST_TEXTS
from ato.models.resemblance.comparison import HARDLY_COVERED, MOST_UNLABELLED, Comparison
from ato.models.resemblance.discount import Discount
from ato.models.resemblance.new_classes import found_by_name
from ato.models.resemblance.seen import Forecasts
from ato.runtime import progress

CARRIED_OVER = 0.9
"""The share of its confidence that a document unlike the labelled ones keeps, unless labels are classes or tags."""
LIKELY = 0.5
MOST_TRIED = 500
LACKING = "Many of the others seem to need labels that the model has not seen. "

log = logging.getLogger(__name__)


def sample_features(
    reader: Reader, texts: Sequence[str], seed: int, prelabels: Sequence[Label | None] | None = None
) -> Features:
    """Enough of the texts for a comparison."""
    rows = np.random.default_rng(seed).permutation(len(texts))[:MOST_UNLABELLED]
    features = reader.transform([texts[row] for row in rows])
    return features.with_prelabels(None if prelabels is None else [prelabels[row] for row in rows])


def for_unlabelled(
    learner: Learner,
    reader: Reader,
    scale: Scale,
    labelled: Sequence[str],
    others: Sequence[str],
    seed: int,
    prelabels: Sequence[Label | None] | None = None,
) -> Learner:
    """The learner has learnt from `labelled`. `prelabels` are another model's answers for `others`."""
    if not others or len(labelled) < LEAST_TEXTS:
        return learner
    own, sample = sample_features(reader, labelled, seed), sample_features(reader, others, seed, prelabels)
    return adjusted(learner, compare(learner, scale, own, sample, seed), scale, len(others))


def compare(learner: Learner, scale: Scale, labelled: Features, others: Features, seed: int) -> Comparison:
    with progress.step("Comparing the labelled documents with the others"):
        # Held-out forecasts that followed another model cannot be compared with those that do not.
        if learner.advice and "prelabels" not in others.views:
            return Comparison(labelled, others, seed)
        forecasts = Forecasts(scale, learner.seen, learner.held_out, learner.forecast(others))
        return Comparison(labelled, others, seed, forecasts)


def is_one_sided(
    learn: Callable[[np.ndarray], Learner],
    rows: np.ndarray,
    features: Features,
    others: Features,
    scale: Scale,
    seed: int,
) -> bool:
    """Whether a sample of `others` seems to need answers that some labels lack, as when those began a sorted file.

    `rows` are the places of those labels among the `features`, and `learn` gives a model of any rising part of them.
    """
    if scale.kind is Kind.SPANS or min(len(rows), len(others)) < LEAST_TEXTS:
        return False
    learner = learn(some := np.sort(np.random.default_rng(seed).permutation(rows)[:MOST_TRIED]))
    found = compare(learner, scale, features[some], others, seed)
    return not found.alike and (bool(found.missing_ends) or _chance_of_new_labels(learner, found, scale) > LIKELY)


def _chance_of_new_labels(learner: Learner, comparison: Comparison, scale: Scale) -> float:
    return comparison.chance_of_new_labels(scale, learner.forecast(comparison.labelled).estimates)


def adjusted(learner: Learner, comparison: Comparison, scale: Scale, count: int, is_sorted: bool = False) -> Learner:
    """For `count` other documents. `is_sorted` says that their file is, by its labels."""
    quality = learner.quality.on_unlabelled(count, comparison.alike, comparison.copies, comparison.in_doubt)
    learner = replace(learner, quality=quality)
    if comparison.alike:
        return learner
    ends, effect = comparison.missing_ends, ""
    chance = 1.0 if is_sorted else _chance_of_new_labels(learner, comparison, scale)
    if comparison.forecasts and scale.kind in (Kind.CLASS, Kind.MULTI):
        discount = comparison.discount(scale, 1 - chance * (1 - found_by_name(comparison.forecasts)))
        effect = LACKING * (chance > LIKELY)
    elif chance > LIKELY:
        discount, effect = comparison.discount(scale, 0.0), LACKING
    elif ends and comparison.covered >= HARDLY_COVERED:
        discount = Discount(None, ends.knots, ends.factors, exclusive=True)
        side = " or ".join(name for name, bound in [("lower", ends.low), ("higher", ends.high)] if bound is not None)
        effect = f"Some of the others seem to need a {side} {scale.kind} than any label has. "
        if scale.kind is Kind.RATING and scale.open:
            effect += "If the scale has no such point, declare its points in a codebook. "
    else:
        discount = comparison.discount(scale, CARRIED_OVER)
    log.warning(
        "The labelled documents are not a random sample of all. %sThe confidence allows for that. "
        "Labelling more documents, picked at random, will help.",
        effect,
    )
    return replace(learner, discount=replace(discount, low=ends.low, high=ends.high) if ends and effect else discount)
