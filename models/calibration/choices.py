"""Classes, under a softmax, and ratings, under the ordinal softmax of the adjacent-categories model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.special import logit, logsumexp, softmax

from ato.corpus.scale import Label
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.numbers import COVERAGE
from ato.models.calibration.weights import FREE, Prior, least_squares_weights, softmax_weights
from ato.models.formulas import Formula, formula, linear, scaled, total
from ato.models.formulas.operations import hedge, lower_level
from ato.models.topics.algebra import single

IMAGINED_LABELS = 2.0
CLASS_PRIOR = Prior.from_rows((1.0, 1.0, 0.0), (2.0, 3.0, 0.0), (0.0, 0.3, FREE), (0.0, 1.5, FREE))
IMAGINED_PER_CLASS = 2.0
LOGIT_WEIGHT, LOGIT_SPREADS = 4.0, (1.8, 0.7)
RATE_PRIOR = 0.6, 0.4, FREE
DOUBT = 0.9
UNSEEN_SHRINKAGE = 2.2
UNSEEN_LIKENESS = 0.4
"""A class not yet seen is often much like a known one, so its logit follows this share of the known ones' level."""
RATING_WEIGHT, RATING_SPREADS, UNEXPECTED_SPREAD = 2.0, (0.27, 0.5), 0.08
CONTRAST_SHARES = (1.0, 0.5)
MOST_FREE_LEVELS = 11


@dataclass(frozen=True)
class Classes:
    """Members score each class. Their least-squares blend is a rough probability, which a softmax calibrates.

    Attributes:
        rates: Each class's share of the labels.
        slopes: The weights of `_terms`.
        lone: The places among the choices of the classes that only one text has, where more classes may exist. Held
            out, such a text is of a class not yet seen, so it shows how likely that is (as in Good-Turing estimation).
        unseen: The share of the labels that are of those classes. The forecast's probabilities leave room for it.
        own_share: What one label adds to its class's rate.
    """

    choices: tuple[Any, ...]
    weights: np.ndarray = field(default_factory=lambda: np.zeros((0, 1)))
    rates: np.ndarray = field(default_factory=lambda: np.ones(1))
    slopes: np.ndarray = field(default_factory=lambda: CLASS_PRIOR.mean)
    lone: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=int))
    unseen: float = 0.0
    own_share: float = 0.0

    def targets(self, labels: Sequence[Label]) -> np.ndarray:
        return single(codes_of(labels, self.choices)[:, None] == np.arange(len(self.choices)))

    def counted(self, labels: Sequence[Label]) -> Self:
        """With the rates of these labels."""
        codes = codes_of(labels, self.choices)
        uses = np.unique(codes, return_counts=True)[1]
        # Where each class was given as many examples, the class that is one short would give a held-out label away.
        is_quota = len(uses) and uses.min() > 1 and uses.var() < uses.mean() / 4
        own_share = 0.0 if is_quota else 1 / (len(codes) + self._imagined())
        return replace(self, rates=_rates(codes, len(self.choices), self._imagined()), own_share=own_share)

    def _imagined(self) -> float:
        return IMAGINED_LABELS

    def left_open(self, scores: np.ndarray, labels: Sequence[Label], units: np.ndarray) -> Self:
        """Find the lone classes, and lower their texts' held-out `scores` for them, in place.

        A model that had not seen such a text could not have named its class, even by the class's name.
        """
        codes = codes_of(labels, self.choices)
        uses = np.bincount(np.unique([codes, units], axis=1)[0], minlength=len(self.choices))
        rows = np.flatnonzero(uses[codes] == 1)
        scores[:, rows, codes[rows]] = scores[:, rows].min(axis=2)
        return replace(self, lone=np.flatnonzero(uses == 1))

    def calibrated(self, scores: np.ndarray, labels: Sequence[Label], shares: np.ndarray) -> Self:
        codes, width = codes_of(labels, self.choices), len(self.choices)
        is_lone = np.isin(codes, self.lone)
        errors = (self.targets(labels) * ~is_lone[:, None] - self.rates).ravel()
        weights = least_squares_weights(scores.reshape(len(scores), -1), errors, Prior.of(shares, 1.0))
        blended = replace(self, weights=weights[:, None], unseen=float(is_lone.sum() / (len(codes) + 1)))
        terms = blended._terms(np.tensordot(single(weights), scores, 1), self._rates_without(labels))
        design = single(terms.transpose(0, 2, 1))
        return replace(blended, slopes=softmax_weights(design, np.where(is_lone, width, codes), CLASS_PRIOR))

    def forecast(self, blend: np.ndarray) -> Forecast:
        return likeliest(self._logits(blend, self.rates), self.choices)

    def logits(self) -> Formula:
        """Those of `forecast`, from the view "scores", for a saved model."""
        width = len(self.choices)
        if not self.unseen:
            return self._known_logits()
        unseen = self.slopes @ self._terms(np.zeros((1, width)), self.rates)[:, 0, width]
        return linear(self._known_logits(), np.eye(width, width + 1), np.append(np.zeros(width), unseen))

    def _known_logits(self) -> Formula:
        width, slopes = len(self.choices), self.slopes
        rough = formula("at_least", scaled("scores", 1.0, self.rates), low=0.0)
        logs = formula("log", scaled(rough, np.ones(width), _floor(width)))
        own = scaled("scores", slopes[1] / np.sqrt(self.rates * width), slopes[2] * np.log(self.rates))
        return total([scaled(logs, slopes[0], np.zeros(width)), own])

    def held_out(self, blend: np.ndarray, labels: Sequence[Label], counted: np.ndarray) -> Forecast:
        """The forecast for labelled texts, each under rates that lack its own label, if that was `counted`."""
        rates = np.where(counted[:, None], self._rates_without(labels), self.rates)
        return likeliest(self._logits(blend, rates), self.choices)

    def _logits(self, blend: np.ndarray, rates: np.ndarray) -> np.ndarray:
        return np.tensordot(self.slopes, self._terms(blend, rates), 1)

    def _rates_without(self, labels: Sequence[Label]) -> np.ndarray:
        return self.rates - self.own_share * self.targets(labels)

    def _terms(self, blend: np.ndarray, rates: np.ndarray) -> np.ndarray:
        """The rough probability's logarithm, the score in units of the class's own spread, and the log rate.

        The classes not yet seen are one more column, which has the fourth term to itself.
        """
        rates, width = rates.astype(blend.dtype), len(self.choices)
        terms = np.zeros((4, len(blend), width + bool(self.unseen)), dtype=blend.dtype)
        terms[0, :, :width] = np.log(np.maximum(blend + self.rates.astype(blend.dtype), 0) + _floor(width))
        terms[1, :, :width], terms[2, :, :width] = blend / np.sqrt(rates * width), np.log(rates)
        if self.unseen:
            terms[:, :, width] = [[np.log(self.unseen)], [0], [np.log(self.unseen)], [1]]
        return terms


@dataclass(frozen=True)
class LogitClasses(Classes):
    """Members' scores add up in the softmax itself, so each may have units of its own, such as a cosine's.

    With few labels for each class this is sharper than a blend of probabilities: the members' evidence multiplies.

    Attributes:
        doubt: That of `hedge`. A softmax that often errs is too sure of its surest answers, and too shy of the rest.
    """

    doubt: float = 0.0

    def calibrated(self, scores: np.ndarray, labels: Sequence[Label], shares: np.ndarray) -> Self:
        codes, width = codes_of(labels, self.choices), len(self.choices)
        is_lone = np.isin(codes, self.lone)
        counted = replace(self, unseen=float(is_lone.sum() / (len(codes) + 1)))
        others = counted._terms(np.zeros(scores.shape[1:], np.float32), self._rates_without(labels))[1:]
        design = np.zeros((len(scores) + len(others), others.shape[2], len(codes)), dtype=np.float32)
        design[: len(scores), :width], design[len(scores) :] = scores.transpose(0, 2, 1), others.transpose(0, 2, 1)
        prior = Prior.of(shares, LOGIT_WEIGHT, RATE_PRIOR, (0.0, 1.5, FREE))
        # A member that is not expected to help must not be let in by a few lucky labels.
        prior.spread[: len(shares)] = np.where(shares > 0, *LOGIT_SPREADS)
        if counted.unseen:
            # Classes not yet seen start out with their share beside the others, whatever the level of those logits.
            usual = logsumexp(np.tensordot(single(prior.mean), design[:, :width], 1), axis=0)
            prior.mean[-1] = usual.mean() + logit(counted.unseen)
        start = np.append(self.weights[:, 0], self.slopes[1:]) if len(self.weights) else None
        fitted = softmax_weights(design, np.where(is_lone, width, codes), prior, start)
        known = np.tensordot(single(fitted), design[:, :width], 1)
        chances = softmax(known, axis=0)
        doubt = DOUBT * (np.sum(1 - chances.max(axis=0)) + 0.5) / (len(codes) + 1)
        if counted.unseen:
            # A large share of unseen classes is more often an overestimate than an underestimate, and costs more.
            fitted[-1] -= UNSEEN_SHRINKAGE * counted.unseen**2 + UNSEEN_LIKENESS * logsumexp(known, axis=0).mean()
        return replace(counted, weights=fitted[:-2, None], slopes=np.append(1.0, fitted[-2:]), doubt=float(doubt))

    def _logits(self, blend: np.ndarray, rates: np.ndarray) -> np.ndarray:
        logits, width = super()._logits(blend, rates), len(self.choices)
        logits[:, :width] = hedge(logits[:, :width], self.doubt)
        if self.unseen:
            logits[:, :width] = lower_level(logits[:, :width], UNSEEN_LIKENESS)
        return logits

    def _imagined(self) -> float:
        return max(IMAGINED_LABELS, IMAGINED_PER_CLASS * len(self.choices))

    def _known_logits(self) -> Formula:
        offsets = self.slopes[1] * np.log(self.rates * len(self.choices))
        hedged = formula("hedge", scaled("scores", 1.0, offsets), doubt=self.doubt)
        return formula("lower_level", hedged, share=UNSEEN_LIKENESS) if self.unseen else hedged

    def _terms(self, blend: np.ndarray, rates: np.ndarray) -> np.ndarray:
        """The blend and the log rate. The classes not yet seen are one more column, with the third term to itself."""
        width = len(self.choices)
        terms = np.zeros((3, len(blend), width + bool(self.unseen)), dtype=blend.dtype)
        terms[0, :, :width], terms[1, :, :width], terms[2, :, width:] = blend, np.log(rates * width), 1
        return terms


@dataclass(frozen=True)
class Ratings:
    """Members give two scores: one tilts the levels' probabilities up the scale, the other out to both of its ends.

    The second is what tells a warm review from a rapturous one.

    Attributes:
        contrasts: Shape (choices, 1 or 2): each level's targets, a line and a parabola, orthonormal over the labels.
        offsets: Each level's logit where the scores are zero.
    """

    choices: tuple[Any, ...]
    contrasts: np.ndarray
    weights: np.ndarray = field(default_factory=lambda: np.zeros((0, 1)))
    offsets: np.ndarray | float = 0.0

    @classmethod
    def of(cls, choices: tuple[Any, ...], labels: Sequence[Label]) -> Self:
        values = np.array(choices, dtype=float)
        roots = np.sqrt(_rates(codes_of(labels, choices), len(choices)))[:, None]
        powers = np.vander(values - values.mean(), min(3, len(choices)), increasing=True)
        contrasts = (np.linalg.qr(roots * powers)[0] / roots)[:, len(choices) > 1 :]
        return cls(choices, contrasts * np.where(contrasts[-1] < 0, -1, 1))

    def targets(self, labels: Sequence[Label]) -> np.ndarray:
        return single(self.contrasts[codes_of(labels, self.choices)])

    def calibrated(self, scores: np.ndarray, labels: Sequence[Label], shares: np.ndarray) -> Self:
        codes, (n_levels, columns) = codes_of(labels, self.choices), self.contrasts.shape
        own = np.eye(n_levels)[: n_levels * (n_levels <= MOST_FREE_LEVELS)]
        terms = np.vstack([np.log(_rates(codes, n_levels)), self.contrasts.T, own])
        others = [(1.0, 0.1, 0.0), *[(0.0, 0.6, FREE)] * columns, *[(0.0, 0.15, FREE)] * len(own)]
        prior = Prior.of(np.outer(shares, CONTRAST_SHARES[:columns]).ravel(), RATING_WEIGHT, *others)
        # Among many members, a few lucky labels must not move one far from its share, nor let in one that has none.
        spreads = np.where(shares > 0, shares.clip(*RATING_SPREADS), UNEXPECTED_SPREAD)
        prior.spread[: len(shares) * columns] = RATING_WEIGHT * np.repeat(spreads, columns)
        tilts = np.einsum("ct,mnt->mtcn", single(self.contrasts), scores)
        design = np.concatenate([*tilts, np.broadcast_to(terms[:, :, None], (*terms.shape, len(codes)))])
        weights, slopes = np.split(softmax_weights(single(design), codes, prior), [len(shares) * columns])
        return replace(self, weights=weights.reshape(-1, columns), offsets=slopes @ terms)

    def forecast(self, blend: np.ndarray) -> Forecast:
        return rated(blend @ self.contrasts.T + self.offsets, self.choices)


def rated(logits: np.ndarray, choices: tuple[Any, ...]) -> Forecast:
    forecast = likeliest(logits, choices)
    chances, values = np.asarray(forecast.probabilities), np.array(choices, dtype=float)
    below = chances.cumsum(axis=1)
    ends = [(below > tail).argmax(axis=1) for tail in ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)]
    return replace(forecast, estimates=chances @ values, intervals=values[np.column_stack(ends)])


def codes_of(labels: Sequence[Label], choices: tuple[Any, ...]) -> np.ndarray:
    numbers = {choice: code for code, choice in enumerate(choices)}
    return np.array([numbers[label] for label in labels], dtype=int)


def _floor(width: int) -> float:
    return min(0.03, 0.5 / width)


def _rates(codes: np.ndarray, width: int, imagined: float = IMAGINED_LABELS) -> np.ndarray:
    return (np.bincount(codes, minlength=width) + imagined / width) / (len(codes) + imagined)


def likeliest(logits: np.ndarray, choices: tuple[Any, ...]) -> Forecast:
    chances = softmax(logits, axis=1)[:, : len(choices)]
    labels = [choices[code] for code in chances.argmax(axis=1)]
    return Forecast(labels, chances.max(axis=1), probabilities=chances, choices=choices)
