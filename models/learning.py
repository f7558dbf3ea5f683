"""From labelled texts to a calibrated model that knows how good it is. Every `--model` goes this one way."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import cast

import numpy as np

from ato.corpus.scale import Label, Scale, wild_places
from ato.models.calibration.choices import Classes
from ato.models.calibration.forecast import Forecast, Suggestion
from ato.models.calibration.responses import Response, response_for
from ato.models.features import CorpusFeatures, Features
from ato.models.quality import Quality, judge
from ato.models.registry import check_model
from ato.models.resemblance import Discount
from ato.models.stack.blend import Blend, CrossFit
from ato.models.stack.folds import duplicate_groups, group_folds, held_out_units
from ato.models.stack.members import Member, Problem
from ato.models.stack.recipes import choose_members

__all__ = ["Forecast", "Learner", "Quality", "Suggestion", "learn"]

LARGEST_GROUP_SHARE = 0.8
CALIBRATION_FOLDS = 5
MOST_CALIBRATION_CELLS = 200_000
LEAST_CALIBRATION_LABELS = 100


@dataclass(frozen=True)
class Forecaster:
    """The part of a fitted model that predicts."""

    blend: Blend
    response: Response

    def forecast(self, features: Features) -> Forecast:
        return self.response.forecast(self.blend.scores(features))

    def suggest(self, features: Features) -> list[Suggestion]:
        return self.forecast(features).suggestions()


@dataclass(frozen=True)
class Learner(Forecaster):
    """A fitted model. It predicts whatever its quality: show its suggestions to annotators only if `quality.earned`.

    Attributes:
        held_out: For each training label, the forecast of a model that had not seen it.
        weights: Each member's weight in the blend.
        discount: Only for predicting a set of documents that was found to be unlike the labelled ones.
    """

    quality: Quality
    held_out: Forecast
    weights: dict[str, float]
    discount: Discount | None = None

    def forecast(self, features: Features) -> Forecast:
        forecast = super().forecast(features)
        return self.discount.apply(forecast, features) if self.discount else forecast


def learn(
    corpus: CorpusFeatures,
    features: Features,
    labels: Sequence[Label],
    scale: Scale,
    *,
    model: str = "auto",
    members: Sequence[Member] = (),
    groups: Sequence[Hashable] | np.ndarray | None = None,
    unassisted: Sequence[bool] | np.ndarray | None = None,
    seed: int = 0,
) -> Learner:
    """Fit a model to any number of labels, none included.

    Args:
        features: Those of the labelled texts, from `corpus.transform`.
        labels: A wild number among them is neither learnt from nor judged. `quality.wild` lists it.
        members: The caller's own, which join those of `model`.
        groups: Texts with the same group are held out together, as copies and near-copies always are. Groups are
            ignored if one has nearly all the texts, since too few would be left to learn from.
        unassisted: Marks the labels that were made with no suggestion on screen. All are learnt from, but only these
            count towards the quality, and towards the calibration once there are enough of them.
    """
    check_model(model, scale.kind)
    labels = list(labels)
    unassisted = np.ones(len(labels), dtype=bool) if unassisted is None else np.asarray(unassisted, dtype=bool)
    wild = {place: labels[place] for place in wild_places(labels, scale)}
    if wild:
        # The usual label teaches the model next to nothing, and the row keeps its place in `held_out`.
        usual = sorted(labels)[len(labels) // 2]
        labels = [usual if place in wild else label for place, label in enumerate(labels)]
        unassisted = unassisted & ~np.isin(np.arange(len(labels)), list(wild))
    response = response_for(labels, scale)
    copies = duplicate_groups(features)
    units = held_out_units(copies, groups)
    if np.bincount(units, minlength=1).max() > LARGEST_GROUP_SHARE * len(units):
        units = copies
    problem = Problem(corpus, scale, response, seed)
    members = choose_members(model, problem, len(labels), members)
    shares = np.array([member.share for member in members])
    cross_fit = CrossFit(members, features, response.targets(labels), units, problem)
    scores = cross_fit.scores

    def calibrate(start: Response, rows: np.ndarray) -> Response:
        return start.calibrated(scores[:, rows], [labels[row] for row in rows], shares)

    rows = _calibration_rows(unassisted, scores.shape[2], seed)
    if isinstance(response, Classes):
        response = response.counted([labels[row] for row in rows])
        if scale.open and set(labels) == set(response.choices):
            response = response.left_open(scores, labels, units)
    response = calibrate(response, rows)
    # The blend and its calibration learn from labels too, so they are also judged on others.
    folds = group_folds(units, CALIBRATION_FOLDS, seed) or [unassisted]
    parts, is_counted = [], np.isin(np.arange(len(labels)), rows)
    for fold in folds:
        blind = calibrate(response, rows[~fold[rows]])
        blend = (blind.weights[:, None] * scores[:, fold]).sum(axis=0)
        if isinstance(blind, Classes):
            parts.append(blind.held_out(blend, list(compress(labels, fold)), is_counted[fold]))
        else:
            parts.append(blind.forecast(blend))
    held_out = Forecast.gather(parts, folds)
    judged = list(compress(labels, unassisted))
    quality = judge(held_out[unassisted], judged, scale, copies[unassisted], units[unassisted])
    quality = replace(quality, wild=sorted({cast(float, label) for label in wild.values()}))
    named_weights = {member.name: float(weight) for member, weight in zip(members, response.weights[:, 0], strict=True)}
    return Learner(cross_fit.blend(response.weights), response, quality, held_out, named_weights)


def _calibration_rows(unassisted: np.ndarray, width: int, seed: int) -> np.ndarray:
    """A bounded sample of the unassisted labels, made up with others while there are few."""
    rows = np.random.default_rng(seed).permutation(len(unassisted))
    rows = rows[np.argsort(~unassisted[rows], kind="stable")]
    return rows[: max(LEAST_CALIBRATION_LABELS, min(unassisted.sum(), MOST_CALIBRATION_CELLS // max(width, 20)))]
