"""The model's side of a step: its label for each document, and how likely that is to be right."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from ato.analysis.finishing.goal import ROUNDING, Goal, Project, Question
from ato.analysis.finishing.state import Frozen, State
from ato.corpus.scale import Kind, Label
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.numbers import COVERAGE
from ato.models.calibration.responses import usual_delta

Forecasts = Mapping[str, Forecast]
"""By the question's name, with a row for each document of the project. A labelled one's row is a held-out forecast."""


@dataclass(frozen=True)
class Guesses:
    """One question's labels from the model, with a row for each document.

    Attributes:
        confidence: The chance of being right, that is within `delta` where there is one.
        lead: How far the label is ahead of the next best. People's labels teach most where it is small.
    """

    labels: list[Label]
    confidence: np.ndarray
    lead: np.ndarray
    delta: float | None

    @classmethod
    def of(cls, forecast: Forecast, question: Question, delta: float | None) -> Self:
        chances, confidence, labels = forecast.probabilities, forecast.confidence, list(forecast.labels)
        if not question.scale.is_numeric:
            if question.scale.kind is Kind.CLASS and chances is not None and chances.shape[1] > 1:
                return cls(labels, confidence, confidence - np.partition(chances, -2, axis=1)[:, -2], None)
            return cls(labels, confidence, 2 * confidence - 1, None)
        is_usual = delta is None
        if delta is None:
            delta = usual_delta([answer for answer in question.answers if answer is not None], question.scale)
        if chances is not None:
            levels = np.array(forecast.choices, dtype=float)
            near = chances @ (np.abs(levels[:, None] - levels) <= delta + ROUNDING)
            best = (near + ROUNDING * chances).argmax(axis=1)
            labels, confidence = [forecast.choices[level] for level in best], near.max(axis=1).clip(0, 1)
        elif forecast.intervals is not None:
            spread = np.ptp(forecast.intervals, axis=1) / (2 * ndtri((1 + COVERAGE) / 2))
            confidence = 2 * ndtr(max(delta, (question.scale.step or 0) / 2) / (spread + ROUNDING)) - 1
            # Only the forecast's own confidence is lowered for documents unlike the labelled ones.
            confidence = np.minimum(confidence, forecast.confidence) if is_usual else confidence
        return cls(labels, confidence, 2 * confidence - 1, delta)


def guess(goal: Goal | None, project: Project, forecasts: Forecasts) -> dict[str, Guesses]:
    delta = goal.delta if goal else None
    return {question.name: Guesses.of(forecasts[question.name], question, delta) for question in project.questions}


def machine_labels(goal: Goal | None, state: State, project: Project, forecasts: Forecasts) -> dict[str, Guesses]:
    """The labels for a data set's unlabelled rows: those that were audited where there are any, else the forecasts'.

    Give the state that `step` returned. The guarantee is for these labels, and not for those of a later fit.
    """
    guesses = guess(goal, project, forecasts)
    return with_frozen(state.audit, project, guesses) if state.audit else guesses


def with_frozen(frozen: Frozen, project: Project, guesses: dict[str, Guesses]) -> dict[str, Guesses]:
    rows, guesses = project.rows(frozen.ids), dict(guesses)
    places = np.flatnonzero(rows >= 0)
    for name in guesses.keys() & frozen.labels.keys():
        labels, confidence = list(guesses[name].labels), guesses[name].confidence.copy()
        for place, row in zip(places.tolist(), rows[places].tolist(), strict=True):
            labels[row] = frozen.labels[name][place]
        confidence[rows[places]] = frozen.confidence[name][places]
        guesses[name] = Guesses(labels, confidence, guesses[name].lead, frozen.deltas[name])
    return guesses
