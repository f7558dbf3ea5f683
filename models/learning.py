"""From labelled texts to a calibrated model that knows how good it is. Every `--model` goes this one way."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from typing import Any, Self, cast

import numpy as np

from ato.corpus.codebook import Codebook
from ato.corpus.scale import Kind, Label, Scale, wild_places
from ato.corpus.spans import trimmed
from ato.models.calibration.choices import Classes
from ato.models.calibration.forecast import Forecast, Suggestion
from ato.models.calibration.responses import Response, choices_of, response_for
from ato.models.features import CHUNK_DOCUMENTS, CorpusFeatures, Features
from ato.models.prelabels import PrelabelQuality
from ato.models.prelabels.advice import Advice, advised, fit_advice, is_answered
from ato.models.quality import LEAST_TEXTS, Quality, judge
from ato.models.registry import check_model
from ato.models.resemblance.discount import Discount
from ato.models.resemblance.seen import Seen
from ato.models.spans.words import Lexicon
from ato.models.stack.blend import Blend, CrossFit
from ato.models.stack.folds import duplicate_groups, group_folds, held_out_units
from ato.models.stack.members import Member, Problem
from ato.models.stack.recipes import choose_members
from ato.runtime.json_types import Json

__all__ = ["Forecast", "Learner", "Quality", "Suggestion", "learn"]

LARGEST_GROUP_SHARE = 0.8
CALIBRATION_FOLDS = 5
MOST_CALIBRATION_CELLS = 200_000
LEAST_CALIBRATION_LABELS = 100


@dataclass(frozen=True)
class Forecaster:
    """The part of a fitted model that predicts.

    Attributes:
        advice: How another model's answers revise a forecast, for features that have them.
        discount: Only for predicting a set of documents that was found to be unlike the labelled ones.
    """

    blend: Blend
    response: Response
    advice: Advice | None = field(default=None, kw_only=True)
    discount: Discount | None = field(default=None, kw_only=True)

    def forecast(self, features: Features) -> Forecast:
        if len(features) > CHUNK_DOCUMENTS:
            # On the way there are a dozen arrays with a number for each text and class.
            starts = range(0, len(features), CHUNK_DOCUMENTS)
            return Forecast.concatenate([self.forecast(features[start : start + CHUNK_DOCUMENTS]) for start in starts])
        forecast = self.response.forecast(self.blend.scores(features))
        forecast = advised(forecast, self.advice, features.views.get("prelabels"))
        return self.discount.apply(forecast, features) if self.discount else forecast

    def suggest(self, features: Features) -> list[Suggestion]:
        return self.forecast(features).suggestions()


@dataclass(frozen=True)
class Learner(Forecaster):
    """A fitted model. It predicts whatever its quality: `quality.earned` says whether it beats a constant guess.

    Attributes:
        held_out: For each training label, the forecast of a model that had not seen it.
        weights: Each member's weight in the blend.
        prelabels: If the features had another model's answers: how good those are, and how good the blend is.
    """

    quality: Quality
    held_out: Forecast
    weights: dict[str, float]
    seen: Seen
    prelabels: PrelabelQuality | None = None

    def figures(self) -> Json:
        """`quality` as JSON values, with any figures of another model under "prelabels"."""
        return asdict(self.quality) | ({"prelabels": asdict(self.prelabels)} if self.prelabels else {})

    def summary(self) -> list[str]:
        return [each.summary() for each in (self.quality, self.prelabels) if each]


def learn(
    corpus: CorpusFeatures,
    features: Features,
    labels: Sequence[Label],
    scale: Scale,
    *,
    model: str = "auto",
    members: Sequence[Member] = (),
    codebook: Codebook | None = None,
    groups: Sequence[Hashable] | np.ndarray | None = None,
    unassisted: Sequence[bool] | np.ndarray | None = None,
    blind: Sequence[bool] | np.ndarray | None = None,
    one_sided: Sequence[bool] | None = None,
    given: Sequence[Label] | None = None,
    with_intervals: bool = True,
    seed: int = 0,
) -> Learner:
    """Fit a model to any number of labels, none included.

    Args:
        features: Those of the labelled texts, from `corpus.transform`. If they come `with_prelabels`, the model
            learns how far to follow those, and follows them for any texts whose features have them too.
        labels: A wild number among them is neither learnt from nor judged. `quality.wild` lists it.
        members: The caller's own, which join those of `model`.
        codebook: What the team has written down about the scale's choices. Without one, `auto` has only their names.
        groups: Texts with the same group are held out together, as copies and near-copies always are. Groups are
            ignored if one has nearly all the texts, since too few would be left to learn from.
        unassisted: Marks the labels that were made with no suggestion on screen. All are learnt from, but only these
            count towards the quality, and towards the calibration once there are enough of them.
        blind: If only some of the unassisted labels are a random sample, it marks those, and only they count towards
            the quality. The others still calibrate, provided that they were picked by their texts and not their labels.
        one_sided: Marks assisted labels that lack part of the scale. They calibrate only until there are a few others.
        given: People's own answers, if a model had a say in `labels`. The quality is then judged on these.
        with_intervals: A caller that shows no figure of the quality saves a fifth of a small fit by leaving them out.
    """
    check_model(model, scale.kind)
    sample = replace(
        _Sample.of(features, labels, scale, groups, unassisted, blind), given=given, with_intervals=with_intervals
    )
    if scale.kind is Kind.SPANS:
        return _learn_spans(corpus, features, sample, codebook, seed)
    labels, units = sample.labels, sample.units
    response = response_for(labels, scale, model)
    problem = Problem(corpus, scale, response, seed, codebook)
    members = choose_members(model, problem, len(labels), members)
    shares = np.array([member.share for member in members])
    cross_fit = CrossFit(members, features, response.targets(labels), units, problem)
    scores = cross_fit.scores

    def calibrate(start: Response, rows: np.ndarray) -> Response:
        return start.calibrated(scores[:, rows], [labels[row] for row in rows], shares)

    rows = _calibration_rows(sample.unassisted, scores.shape[2], seed, one_sided)
    if isinstance(response, Classes):
        response = response.counted([labels[row] for row in rows])
        if scale.open and set(labels) == set(response.choices):
            response = response.left_open(scores, labels, units)
    response = calibrate(response, rows)
    # The blend and its calibration learn from labels too, so they are also judged on others.
    folds = group_folds(units, CALIBRATION_FOLDS, seed) or [sample.unassisted]
    parts, is_counted = [], np.isin(np.arange(len(labels)), rows)
    for fold in folds:
        without = calibrate(response, rows[~fold[rows]])
        blend = (without.weights[:, None] * scores[:, fold]).sum(axis=0)
        if isinstance(without, Classes):
            parts.append(without.held_out(blend, list(compress(labels, fold)), is_counted[fold]))
        else:
            parts.append(without.forecast(blend))
    held_out = Forecast.gather(parts, folds)
    advice = prelabels = None
    if (answers := features.views.get("prelabels")) is not None:
        alone = held_out
        advice, held_out = _follow(response, alone, answers, sample, folds, seed)
        prelabels = PrelabelQuality.of(answers, alone, held_out, given or labels, scale, sample.blind, sample.copies)
    weights = {member.name: float(weight) for member, weight in zip(members, response.weights[:, 0], strict=True)}
    fitted = Forecaster(cross_fit.blend(response.weights), response, advice=advice)
    quality = sample.quality(held_out, lambda rows: fitted.forecast(features[np.flatnonzero(sample.blind)[rows]]))
    seen = Seen.of(features, labels, scale, sample.copies)
    return Learner(fitted.blend, response, quality, held_out, weights, seen, prelabels, advice=advice)


@dataclass(frozen=True)
class _Sample:
    """The labels, and what each is evidence of. `judge` describes `copies` and `units`."""

    labels: list[Any]
    scale: Scale
    copies: np.ndarray
    units: np.ndarray
    unassisted: np.ndarray
    blind: np.ndarray
    wild: list[float]
    given: Sequence[Any] | None = None
    with_intervals: bool = True

    @classmethod
    def of(
        cls, features: Features, labels: Sequence[Any], scale: Scale, groups: Any, unassisted: Any, blind: Any
    ) -> Self:
        labels = list(labels)
        unassisted = np.ones(len(labels), dtype=bool) if unassisted is None else np.array(unassisted, dtype=bool)
        places = list(wild_places(labels, scale))
        wild = {labels[place] for place in places}
        if wild:
            # The usual label teaches the model next to nothing, and the row keeps its place in `held_out`.
            usual = sorted(labels)[len(labels) // 2]
            labels, unassisted[places] = [usual if label in wild else label for label in labels], False
        copies = duplicate_groups(features)
        units = held_out_units(copies, groups)
        if np.bincount(units, minlength=1).max() > LARGEST_GROUP_SHARE * len(units):
            units = copies
        blind = unassisted if blind is None else unassisted & np.asarray(blind, dtype=bool)
        return cls(labels, scale, copies, units, unassisted, blind, sorted(wild))

    def quality(self, held_out: Forecast, fitted: Callable[[np.ndarray], Forecast] | None = None) -> Quality:
        rows = self.blind
        labels = list(compress(self.given or self.labels, rows))
        found = judge(
            held_out[rows], labels, self.scale, self.copies[rows], self.units[rows], None, self.with_intervals, fitted
        )
        return replace(found, wild=self.wild)


def _learn_spans(
    corpus: CorpusFeatures, features: Features, sample: _Sample, codebook: Codebook | None, seed: int
) -> Learner:
    """The tagger stands in for the blend, and its chances for the response."""
    from ato.models.spans.fitting import fit_tagger

    texts = features.views["texts"].tolist()
    labels = [trimmed(label, text) for label, text in zip(sample.labels, texts, strict=True)]
    lexicon = corpus.lexicon or Lexicon.fit(texts, corpus.encoder, seed=seed)
    choices = choices_of(sample.scale, [span.label for label in labels for span in label])
    tagger, chances, held_out = fit_tagger(lexicon, texts, labels, choices, codebook, sample.units, sample.blind, seed)
    quality = replace(sample, labels=labels).quality(held_out)
    seen = Seen.of(features, labels, sample.scale, sample.copies)
    return Learner(cast(Blend, tagger), cast(Response, chances), quality, held_out, {"tagger": 1.0}, seen)


def _follow(
    response: Response, alone: Forecast, answers: np.ndarray, sample: _Sample, folds: list[np.ndarray], seed: int
) -> tuple[Advice | None, Forecast]:
    """How to follow another model's answers, and the held-out forecast that does so."""
    answered = np.flatnonzero(is_answered(answers))
    # Each class's habits of error must be counted, which takes more labels than a few weights do.
    rows = answered[_calibration_rows(sample.unassisted[answered], len(response.choices) // 5, seed)]

    def fit(rows: np.ndarray) -> Advice | None:
        return fit_advice(response, alone[rows], answers[rows].tolist(), [sample.labels[row] for row in rows])

    parts = [advised(alone[fold], fit(rows[~fold[rows]]), answers[fold]) for fold in folds]
    return fit(rows), Forecast.gather(parts, folds)


def _calibration_rows(
    unassisted: np.ndarray, width: int, seed: int, one_sided: Sequence[bool] | None = None
) -> np.ndarray:
    """A bounded sample of the unassisted labels, made up with others while there are few."""
    rows = np.random.default_rng(seed).permutation(len(unassisted))
    is_last = np.array(one_sided or [False] * len(rows), dtype=bool)
    rows = rows[np.lexsort([~unassisted[rows], is_last[rows]])]
    least = np.clip(np.sum(~is_last), LEAST_TEXTS, LEAST_CALIBRATION_LABELS)
    return rows[: max(least, min(unassisted.sum(), MOST_CALIBRATION_CELLS // max(width, 20)))]
