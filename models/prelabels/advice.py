"""The last step of the stack: a forecast from the text, revised by another model's answer.

A text with no such answer keeps its forecast, so it is as well calibrated as if there were no other model.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import logit

from ato.corpus.scale import tame_range
from ato.models.calibration.choices import Classes, Ratings, codes_of, likeliest, rated
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.multi_label import MultiLabel, ticked
from ato.models.calibration.numbers import Numbers
from ato.models.calibration.responses import MOST_CHOICES, Response
from ato.models.calibration.tails import warp
from ato.models.calibration.weights import FREE, Prior, softmax_weights
from ato.models.prelabels.confusion import IMAGINED_ANSWERS, IMAGINED_SKILL, Confusion
from ato.models.topics.algebra import single

OURS, THEIRS = (1.0, 0.25, 0.0), (1.0, 0.4, 0.0)
TICK_STRENGTH = 6.0
TINY = 1e-7
LEAST_NUMBERS = 5


@dataclass(frozen=True)
class ChoiceAdvice:
    """For classes and ratings, by Bayes's rule, with a fitted power on each side: the two models may err together.

    Attributes:
        answers: The choices, then any other answers that the model gives, such as names of its own for the classes.
        evidence: Shape (answers, choices + 1): what each adds to the logits. The last is for classes not yet seen.
        power: That of the forecast's own probabilities.
        tilt, low, high: For ratings: what an answer adds by its size, within these bounds. It may have any scale.
    """

    answers: tuple[Any, ...]
    evidence: np.ndarray
    power: float
    tilt: np.ndarray
    low: float
    high: float

    @classmethod
    def fit(cls, forecast: Forecast, answers: list[Any], labels: list[Any]) -> Self:
        choices, is_rating = forecast.choices, forecast.estimates is not None
        # An answer that only one text has teaches nothing, and may quote that text.
        repeated = [answer for answer, uses in Counter(answers).most_common(MOST_CHOICES) if uses > 1]
        known = choices if is_rating else tuple(dict.fromkeys([*choices, *repeated]))
        low, high = tame_range(answers) if is_rating and answers else (0.0, 0.0)
        blank = cls(known, np.zeros(0), 1.0, np.zeros(0), low, high)
        classes, given = codes_of(labels, choices), blank._codes(answers, is_rating)
        forecast, classes, sizes = forecast[given >= 0], classes[given >= 0], blank._sizes(answers)[given >= 0]
        given = given[given >= 0]
        confusion = Confusion(classes, given, (len(choices), len(known)), is_rating)
        heights = np.append(np.linspace(-1, 1, len(choices)), 0) * is_rating
        theirs = np.log(np.column_stack([confusion.held_out(), confusion.overall[given]]) + TINY)
        design = np.array([_logs(forecast), theirs, np.outer(sizes, heights)]).transpose(0, 2, 1)
        prior = Prior.from_rows(OURS, THEIRS, (0.0, 2.0, FREE))
        power, weight, slope = softmax_weights(single(design), classes, prior)
        evidence = weight * np.log(np.vstack([confusion.chances(), confusion.overall]).T + TINY)
        return replace(blank, evidence=evidence, power=float(power), tilt=slope * heights)

    def revise(self, forecast: Forecast, answers: list[Any]) -> Forecast:
        is_rating = forecast.estimates is not None
        given = self._codes(answers, is_rating)
        revised = self.power * _logs(forecast) + self.evidence[given] + np.outer(self._sizes(answers), self.tilt)
        logits = np.where(given[:, None] >= 0, revised, _logs(forecast))
        return rated(logits[:, :-1], forecast.choices) if is_rating else likeliest(logits, forecast.choices)

    def _codes(self, answers: list[Any], is_rating: bool) -> np.ndarray:
        """A number counts as the nearest rating. An answer that was never seen is -1."""
        if is_rating:
            return np.abs(np.subtract.outer(np.array(answers, dtype=float), self.answers)).argmin(axis=1)
        codes = {answer: code for code, answer in enumerate(self.answers)}
        return np.array([codes.get(answer, -1) for answer in answers], dtype=int)

    def _sizes(self, answers: list[Any]) -> np.ndarray:
        return np.interp(answers, [self.low, self.high], [-1, 1]) if self.low < self.high else np.zeros(len(answers))


@dataclass(frozen=True)
class TagAdvice:
    """For multi-label answers: the same for each choice on its own.

    Attributes:
        evidence: Shape (2, choices): what is added to a choice's logit if the answer lacks it, and if it has it.
    """

    response: MultiLabel
    evidence: np.ndarray
    power: float

    @classmethod
    def fit(cls, forecast: Forecast, answers: list[Any], labels: list[Any], response: MultiLabel) -> Self:
        given, truth = (ticked(each, forecast.choices).astype(int) for each in (answers, labels))
        evidence, held_out = _tick_evidence(given, truth)
        design = np.zeros((3, 2, truth.size), dtype=np.float32)
        design[:, 1] = _odds(forecast).ravel(), held_out.ravel(), np.ones(truth.size)
        prior = Prior.from_rows(OURS, THEIRS, (0.0, 0.3, FREE))
        power, weight, offset = fitted = softmax_weights(design, truth.ravel(), prior)
        plain = replace(response, gains=np.ones(truth.shape[1]), offsets=np.zeros(truth.shape[1]))
        blend = (fitted @ design[:, 1]).reshape(truth.shape)
        return cls(plain.with_power(blend, truth), weight * evidence + offset, float(power))

    def revise(self, forecast: Forecast, answers: list[Any]) -> Forecast:
        evidence = np.where(ticked(answers, forecast.choices), self.evidence[1], self.evidence[0])
        return self.response.forecast(self.power * _odds(forecast) + evidence)


@dataclass(frozen=True)
class NumberAdvice:
    """For numbers and dates: a second blend, of the two estimates. Theirs may have any scale, and a bias.

    Attributes:
        low, high: The bounds of their answers, but for wild ones.
        centre, spread: Of their answers, warped as the labels are.
        weights: Those of our estimate and theirs.
    """

    response: Numbers
    weights: np.ndarray
    low: float
    high: float
    centre: float
    spread: float

    @classmethod
    def fit(cls, forecast: Forecast, answers: list[Any], labels: list[Any], response: Numbers) -> Self:
        low, high = tame_range(answers)
        warped = warp(np.clip(answers, low, high), response.origin, response.bend)
        blank = cls(response, np.zeros(2), low, high, float(warped.mean()), float(warped.std()) or 1.0)
        fitted = response.calibrated(blank._scores(forecast, answers), labels, np.array([0.5, 0.5]))
        return replace(blank, response=fitted, weights=fitted.weights[:, 0])

    def revise(self, forecast: Forecast, answers: list[Any]) -> Forecast:
        return self.response.forecast(np.tensordot(self.weights, self._scores(forecast, answers), 1))

    def _scores(self, forecast: Forecast, answers: list[Any]) -> np.ndarray:
        warped = warp(np.clip(answers, self.low, self.high), self.response.origin, self.response.bend)
        ours = self.response.targets(np.asarray(forecast.estimates).tolist())
        return np.array([ours, (warped[:, None] - self.centre) / self.spread])


Advice = ChoiceAdvice | TagAdvice | NumberAdvice


def fit_advice(response: Response, forecast: Forecast, answers: list[Any], labels: list[Any]) -> Advice | None:
    """From a held-out forecast. None while there are too few numbers to show what scale the other model uses."""
    if isinstance(response, Classes | Ratings):
        return ChoiceAdvice.fit(forecast, answers, labels)
    if isinstance(response, MultiLabel):
        return TagAdvice.fit(forecast, answers, labels, response)
    return NumberAdvice.fit(forecast, answers, labels, response) if len(labels) >= LEAST_NUMBERS else None


def advised(forecast: Forecast, advice: Advice | None, answers: np.ndarray | None) -> Forecast:
    """The forecast, revised for the texts that have an answer."""
    if advice is None or answers is None or not (has := is_answered(answers)).any():
        return forecast
    return Forecast.gather([forecast[~has], advice.revise(forecast[has], answers[has].tolist())], [~has, has])


def is_answered(answers: np.ndarray) -> np.ndarray:
    return np.array([answer is not None for answer in answers], dtype=bool)


def _logs(forecast: Forecast) -> np.ndarray:
    """Shape (n, choices + 1): the last is for the room that was left for other classes, if any."""
    chances = np.asarray(forecast.probabilities)
    room = 1 - chances.sum(axis=1)
    return np.column_stack([np.log(chances + TINY), np.where(room > 1e-4, np.log(np.maximum(room, TINY)), -50)])


def _odds(forecast: Forecast) -> np.ndarray:
    return logit(np.clip(np.asarray(forecast.probabilities, dtype=float), TINY, 1 - TINY))


def _tick_evidence(given: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log likelihood ratios: by their tick and the choice, and for each labelled cell by counts that lack it.

    Each choice's rates of hits and of false alarms are drawn towards those of all choices.
    """
    ticks = np.array([(given * (1 - truth)).sum(axis=0), (given * truth).sum(axis=0)])
    cells = np.array([(1 - truth).sum(axis=0), truth.sum(axis=0)])
    imagined = IMAGINED_ANSWERS * np.array([(1 - IMAGINED_SKILL) / truth.shape[1], IMAGINED_SKILL])
    pooled = (ticks.sum(axis=1) + imagined) / (cells.sum(axis=1) + IMAGINED_ANSWERS)
    ticks, cells = ticks + TICK_STRENGTH * pooled[:, None], cells + TICK_STRENGTH
    alarms, hits = ticks / cells
    evidence = np.log([(1 - hits) / (1 - alarms), hits / alarms])
    own = np.array([1 - truth, truth])
    alarms, hits = (ticks[:, None] - own * given) / (cells[:, None] - own)
    return evidence, np.log(np.where(given, hits / alarms, (1 - hits) / (1 - alarms)))
