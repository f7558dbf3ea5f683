"""Replaying a goal on documents whose labels are known, to see what it costs and whether its claim comes true."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ato.analysis.finishing.batches import Model
from ato.analysis.finishing.goal import Goal, Project, Question, agree, is_member
from ato.analysis.finishing.guesses import machine_labels
from ato.analysis.finishing.state import State
from ato.analysis.finishing.step import step
from ato.analysis.finishing.summary import Summary, summarise
from ato.corpus.scale import Label, Scale

QUESTION = "label"


@dataclass(frozen=True)
class Replay:
    """One run, to its end.

    Attributes:
        order: The rows that people labelled, in that order.
        low: The accuracy or recall that was guaranteed.
        true: The one that the data set has.
        forecast: The first forecast of how many labels the run would take.
    """

    order: list[int]
    low: float
    true: float
    forecast: int | None
    summary: Summary


def replay(
    goal: Goal, labels: Sequence[Label], scale: Scale, model: Model, seed: int, known: Sequence[int] = ()
) -> Replay:
    """Simulated annotators give `labels` for each batch. The rows in `known` are labelled from the start."""
    answers: list[Label | None] = [None] * len(labels)
    state, order, batch, forecast = State(seed), [], list(known), None
    while True:
        for row in batch:
            answers[row] = labels[row]
        order += batch
        project = Project(np.arange(len(labels)), [Question(QUESTION, scale, list(answers))])
        now = step(goal, state, project, model)
        state, batch = now.state, now.queue
        if not batch:
            break
        if forecast is None and now.labels_left is not None:
            forecast = now.labelled + now.labels_left
    if goal.find is not None:
        members = np.array([is_member(label, goal.find) for label in labels])
        return Replay(
            order, now.low, float(members[order].sum() / members.sum()), forecast, summarise(goal, state, project)
        )
    forecasts = model.forecasts(project, state)
    machine = machine_labels(goal, state, project, forecasts)[QUESTION]
    wrong = sum(not agree(labels[row], machine.labels[row], machine.delta) for row in np.flatnonzero(~project.labelled))
    return Replay(order, now.low, 1 - wrong / len(labels), forecast, summarise(goal, state, project, forecasts))
