"""How well a model does on labels that it has not seen."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from ato.corpus.intervals import Interval, dependence, jackknife_reach, share_interval
from ato.corpus.scale import Kind, Label, Scale, parts_of
from ato.models import metrics
from ato.models.calibration.choices import codes_of
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.multi_label import ticked
from ato.models.calibration.responses import usual_delta
from ato.models.calibration.tails import fit_warp, warp
from ato.models.copies import Estimate, accuracy_on_copies, mixture
from ato.models.spans import scoring as spans
from ato.runtime.json_types import Json

LEAST_TEXTS = 10
FEW_COPIES = 0.05
# Held-out losses are not independent, and people ask again as their labels grow, so one in twenty would be too lax.
CHANCE_OF_A_FLUKE = 0.0005
FIGURES = ("pr2", "log_pr2", "zero_one", "mae", "coverage", "accuracy", "macro_f1", "calibration_error")
HEADLINES = {"pr2": "pR²", "log_pr2": "pR² on a log scale", "mae": "mean absolute error", "accuracy": "accuracy"}
HEADLINES |= {"f1": "F1", "precision": "precision", "recall": "recall"}
BOUNDS = {"pr2": (-np.inf, 1.0), "log_pr2": (-np.inf, 1.0), "mae": (0.0, np.inf)}
"""Every other figure lies between 0 and 1."""
WIDENING_FOR_SIZES = 1.1
"""The figures in BOUNDS go by the sizes of errors. Held out, those run high by about a third of a standard error."""
WIDENING_FOR_SPANS = 1.15
"""A name that is learnt or missed recurs in many texts."""
RISES = {"accuracy": (0.045, 0.135), "macro_f1": (0.0, 0.6), "spans": (0.0, 0.1)}
"""Held out, a model has fewer labels to go by, so shares run low. An interval's ends rise by these times p(1-p)."""


@dataclass(frozen=True)
class Quality:
    """Held-out figures. `dataclasses.asdict` gives plain JSON values.

    Attributes:
        n_labels: How many labels were judged.
        earned: Whether the model beats the best constant guess by more than luck could explain.
        loss_name: "squared error", "log loss" or "spans to correct".
        loss, constant_loss: The means for the model and for that guess; None without labels.
        figures: Those of `figures` below. They speak of documents like the labelled ones.
        intervals: For each figure, the ends of its 95% interval.
        delta: A number or date that is off by less than this counts as right.
        wild: The numbers that lie so far from the others that they were left out.
        accuracies: On texts that are "new" to the model, and on those that are "copied" from labelled ones.
        unlabelled: None unless the labelled documents were compared with the others. Then it has their number `n`,
            whether the two sets are `alike` and, only if so, the share of the others that are `copies`, and their
            `figures` and `intervals`. These hold `unless` many have what `Comparison.in_doubt` names.
        by_label: For spans, each label's `marked` and `predicted` spans, its figures and their `intervals`.
    """

    n_labels: int
    earned: bool
    loss_name: str
    loss: float | None
    constant_loss: float | None
    figures: dict[str, float]
    intervals: dict[str, Interval] = field(default_factory=dict)
    delta: float | None = None
    wild: list[float] = field(default_factory=list)
    accuracies: dict[str, Estimate] | None = None
    unlabelled: Json | None = None
    by_label: dict[str, Json] | None = None

    def summary(self) -> str:
        is_unlike = self.unlabelled is not None and not self.unlabelled["alike"]
        if not self.n_labels:
            why = "its labels are not like the other documents" if is_unlike else "there are no labels to judge it by"
            return f"The model is untested: {why}."
        rival = "a constant guess" if self.by_label is None else "marking nothing"
        verdict = f"beats {rival}" if self.earned else f"does not clearly beat {rival}"
        found = f"On {self.n_labels:,} held-out labels the model {verdict}"
        if self.wild:
            found += f" (leaving out {len(self.wild):,} wild value{'s' * (len(self.wild) > 1)})"
        shown = {key: name for key, name in HEADLINES.items() if key in self.intervals}
        if self.unlabelled and is_unlike:
            return (
                f"{found}. The labelled documents are not like the {self.unlabelled['n']:,} others, "
                "so there is no score for those."
            )
        if not shown:
            return f"{found}."
        stated, scope = asdict(self), "documents like the labelled ones"
        if self.unlabelled:
            stated = self.unlabelled
            scope = f"the {stated['n']:,} unlabelled documents, which resemble the labelled ones"
            if stated["copies"] >= FEW_COPIES:
                scope += f"; {stated['copies']:.0%} are near-copies of them"
                if shown.keys() != {"accuracy"}:
                    scope += ". Every figure but an accuracy is that of new texts: only its interval allows for copies"
            scope += _condition(stated.get("unless", {}))
        scores = ", ".join(
            f"{name} {stated['figures'][key]:z.2f} (95% interval {low:z.2f} to {high:z.2f})"
            for key, name in shown.items()
            for low, high in [stated["intervals"][key]]
        )
        return f"{found}: {scores}. This is for {scope}."

    def on_unlabelled(self, count: int, alike: bool, copies: float = 0.0, unless: Json | None = None) -> "Quality":
        """The figures for `count` other documents, of which a share are `copies` or near-copies of labelled ones.

        The accuracy is a mixture of two. The other figures are those of new texts, and their intervals reach as far as
        perfect copies would take them. So few documents are a sample too, which widens each interval.
        """
        if not alike:
            return replace(self, unlabelled={"n": count, "alike": False})
        expected, intervals, stretch = dict(self.figures), {}, np.sqrt(1 + self.n_labels / count)
        for name, (low, high) in self.intervals.items():
            if name == "accuracy" and self.accuracies:
                expected[name], (low, high) = mixture(self.accuracies["new"], self.accuracies["copied"], copies)
            elif name == "mae":
                low *= 1 - copies
            elif name != "calibration_error":
                high += copies * (1 - high)
            intervals[name] = bounded(name, expected[name] + stretch * (np.array([low, high]) - expected[name]))
        found = {"n": count, "alike": True, "copies": copies, "figures": expected, "intervals": intervals}
        return replace(self, unlabelled=found | {"unless": unless or {}})


def _condition(unless: Json) -> str:
    if unused := unless.get("unused"):
        classes = f"one of the {unused:,} classes" if unused > 1 else "the one class"
        return f". It holds only if few of them are of {classes} that no label has"
    ends = " or ".join(f"{side} {end:g}" for side, end in unless.items())
    return ends and f". It holds only if few of them deserve a rating {ends}, which no label has"


def judge(
    forecast: Forecast,
    labels: Sequence[Label],
    scale: Scale,
    copies: np.ndarray,
    units: np.ndarray,
    delta: float | None = None,
    with_intervals: bool = True,
    fitted: Callable[[np.ndarray], Forecast] | None = None,
) -> Quality:
    """Judge a held-out forecast.

    Args:
        copies: Texts with the same number are one piece of evidence.
        units: Those that were held out together. If there are enough of them, they are so for the intervals too.
        fitted: For some of the rows, the forecast of the model that has learnt from them all.
    """
    name = "squared error" if scale.is_numeric else "spans to correct" if scale.kind is Kind.SPANS else "log loss"
    if not labels:
        return Quality(0, False, name, None, None, {})
    losses, constant_losses = _losses(forecast, labels, scale)
    texts, units = (np.unique(numbers, return_inverse=True)[1] for numbers in (copies, units))
    gains = np.bincount(texts, constant_losses - losses) / np.bincount(texts)
    loss, constant_loss = float(losses.mean()), float(constant_losses.mean())
    earned = loss < constant_loss and _clearly_positive(gains)
    clusters = units if units.max() + 1 >= LEAST_TEXTS else texts
    if scale.kind is Kind.SPANS:
        counts, widening = spans.tally(labels, forecast.labels), dependence(()) * WIDENING_FOR_SPANS
        found, intervals = spans.scores(counts.sum(axis=0)), spans.intervals(counts, clusters, widening)
        intervals = {name: _raised(ends, "spans", found[name], 1) for name, ends in intervals.items()}
        # Marking nothing has an F1 of 0, whatever it costs to correct the wrong spans.
        earned = _clearly_positive(np.bincount(texts, counts[:, spans.RIGHT]) / np.bincount(texts))
        by_label = spans.by_label(labels, forecast.labels, clusters, widening)
        return Quality(len(labels), earned, name, loss, constant_loss, found, intervals, by_label=by_label)
    scoring = _Scoring(forecast, labels, scale, delta)
    intervals = scoring.intervals(clusters) if with_intervals else {}
    delta = scoring.delta if scale.kind in (Kind.NUMBER, Kind.DATE) else None
    found = scoring.figures()
    accuracies = None
    if fitted and "accuracy" in intervals:
        copied = accuracy_on_copies(
            labels,
            texts,
            scoring.right,
            lambda rows: metrics.matches([labels[row] for row in rows], fitted(rows).labels),
        )
        # A text with many copies would soon have had one labelled, so those that are left are like the rare ones.
        accuracies = {"new": scoring.accuracy(clusters, np.unique(texts, return_index=True)[1]), "copied": copied}
    return Quality(len(labels), earned, name, loss, constant_loss, found, intervals, delta, accuracies=accuracies)


def figures(forecast: Forecast, labels: Sequence[Any], scale: Scale, delta: float | None = None) -> dict[str, float]:
    """Score a forecast.

    Ratings, numbers and dates get `pr2`, `zero_one` at `delta`, `mae` and the intervals' `coverage`; with a long tail,
    also `log_pr2`. Ratings and classes get `accuracy` and `macro_f1`. These get `calibration_error` too. Spans get
    `f1`, `precision` and `recall`.
    """
    if scale.kind is Kind.SPANS:
        return spans.scores(spans.tally(labels, forecast.labels).sum(axis=0))
    return _Scoring(forecast, labels, scale, delta).figures()


def are_right(labels: Sequence[Any], guesses: Sequence[Any], scale: Scale, delta: float) -> np.ndarray:
    """What a confidence is the chance of. A number or date may be off by less than `delta`."""
    if scale.kind in (Kind.NUMBER, Kind.DATE):
        return np.abs(np.array(labels) - np.array(guesses)) < delta
    return metrics.matches(labels, guesses)


class _Scoring:
    """The figures of a forecast, for all of its rows or some."""

    def __init__(self, forecast: Forecast, labels: Sequence[Any], scale: Scale, delta: float | None) -> None:
        self.delta = usual_delta(labels, scale) if scale.is_numeric else 0.0
        self._widening = dependence(labels if scale.kind is Kind.CLASS else ())
        self._labels = labels
        self._hits: dict[str, np.ndarray] = {}
        self._scores: dict[str, tuple[Callable[..., float], Any, Any]] = {}
        if forecast.estimates is not None and forecast.intervals is not None:
            values = np.array(labels, dtype=float)
            self._scores["pr2"] = metrics.pr2, values, forecast.estimates
            if not scale.choices and (way := fit_warp(values))[1]:
                self._scores["log_pr2"] = metrics.pr2, warp(values, *way), warp(np.array(forecast.labels), *way)
            self._scores["mae"] = metrics.mae, values, forecast.estimates
            self._hits["zero_one"] = np.abs(values - forecast.estimates) < (delta or self.delta)
            self._hits["coverage"] = (forecast.intervals[:, 0] <= values) & (forecast.intervals[:, 1] >= values)
        self.right = right = are_right(labels, forecast.labels, scale, self.delta)
        if scale.kind not in (Kind.NUMBER, Kind.DATE):
            self._hits["accuracy"] = right
            self._scores["macro_f1"] = metrics.mean_f1, *metrics.choice_uses(labels, forecast.labels)
        self._scores["calibration_error"] = metrics.calibration_error, forecast.confidence, right

    def figures(self) -> dict[str, float]:
        found = self._scored(slice(None)) | {name: float(hits.mean()) for name, hits in self._hits.items()}
        return {name: found[name] for name in FIGURES if name in found}

    def intervals(self, clusters: np.ndarray) -> dict[str, Interval]:
        if not clusters.any():
            return {}
        found = {name: share_interval(hits, clusters, self._widening) for name, hits in self._hits.items()}
        reach, scored = jackknife_reach(self._scored, clusters), self._scored(slice(None))
        for name, figure in scored.items():
            widening = self._widening * (WIDENING_FOR_SIZES if name in BOUNDS else 1)
            found[name] = bounded(name, figure + widening * reach[name] * np.array([-1, 1]))
        if "macro_f1" in found:
            # With no error among the labels, the jackknife would see no doubt at all.
            doubt = self.right.mean() - found["accuracy"][0]
            low, high = found["macro_f1"]
            ends = [min(low, high - doubt), high]
            found["macro_f1"] = _raised(ends, "macro_f1", scored["macro_f1"], np.sqrt(np.mean(1 / self._sizes)))
            found["accuracy"] = self.accuracy(clusters, slice(None))[1:]
        return found

    def accuracy(self, clusters: np.ndarray, rows: np.ndarray | slice) -> Estimate:
        right = self.right[rows]
        share, ends = float(right.mean()), share_interval(right, clusters[rows], self._widening)
        return [share, *_raised(ends, "accuracy", share, np.cbrt(len(self._sizes) / len(right)))]

    @cached_property
    def _sizes(self) -> np.ndarray:
        """How many labels each class or tag has."""
        return np.array(list(Counter(part for label in self._labels for part in parts_of(label)).values()) or [1])

    def _scored(self, rows: np.ndarray | slice) -> dict[str, float]:
        return {name: score(one[rows], other[rows]) for name, (score, one, other) in self._scores.items()}


def bounded(name: str, ends: np.ndarray) -> Interval:
    return ends.clip(*BOUNDS.get(name, (0.0, 1.0))).tolist()


def _raised(ends: Interval, cause: str, share: float, weight: float) -> Interval:
    return bounded(cause, ends + np.array(RISES[cause]) * share * (1 - share) * weight)


def _losses(forecast: Forecast, labels: Sequence[Label], scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """Each label's loss under the forecast, and under the constant guess that is best in hindsight."""
    if scale.kind is Kind.SPANS:
        right, shown, marked = spans.tally(labels, forecast.with_spans_from(spans.LIKELY).labels).T
        return shown + marked - 2 * right, marked
    if scale.is_numeric:
        values, guesses = np.array(labels, dtype=float), forecast.estimates
        if not scale.choices and (way := fit_warp(values))[1]:
            values, guesses = warp(values, *way), warp(np.array(forecast.labels), *way)
        return (values - guesses) ** 2, (values - values.mean()) ** 2
    chances = np.clip(np.asarray(forecast.probabilities), 1e-6, 1 - 1e-6)
    if scale.kind is Kind.MULTI:
        truth = ticked(labels, forecast.choices) > 0
        model, constant = (-np.log(np.where(truth, p, 1 - p)).sum(axis=1) for p in (chances, truth.mean(axis=0)))
        return model, constant
    codes = codes_of(labels, forecast.choices)
    uses, given = np.bincount(codes)[codes], chances[np.arange(len(codes)), codes]
    if scale.open and (uses == 1).any():
        # The classes with one label were unseen when it was held out. They share the room that was left for such.
        given = np.where(uses == 1, np.maximum(given, (1 - chances.sum(axis=1)) / (uses == 1).sum()), given)
    return -np.log(given), -np.log(uses / len(codes))


def _clearly_positive(gains: np.ndarray) -> bool:
    """A one-sided t test."""
    if len(gains) < LEAST_TEXTS:
        return False
    margin = special.stdtrit(len(gains) - 1, 1 - CHANCE_OF_A_FLUKE) * gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(gains.mean() > margin)
