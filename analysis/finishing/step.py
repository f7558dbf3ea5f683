"""One step toward a goal: a pure function of the goal, the stored state, the labels and the model.

Call `step` whenever `Step.next_batch` labels have been made, or at any other time: a call with nothing new changes
nothing. Store `Step.state` before anyone sees `Step.queue`, and keep suggestions off `Step.blind`.
"""

import json
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from ato.analysis.finishing import planning
from ato.analysis.finishing.audit import Evidence, read_audit
from ato.analysis.finishing.bounds import risk_of
from ato.analysis.finishing.goal import ROUNDING, Goal, Project
from ato.analysis.finishing.guesses import Forecasts, Guesses, guess
from ato.analysis.finishing.state import Audit, State

NEARLY_ALL = 0.85


class Model(Protocol):
    """`fitting.Fitter` is one. It is called only when a new batch is due, so it may fit lazily."""

    def forecasts(self, project: Project, state: State) -> Forecasts:
        """For an accuracy."""

    def likeness(self, goal: Goal, project: Project, state: State) -> np.ndarray:
        """For a search: a score for each document, higher where it is likelier to be in the class."""


@dataclass(frozen=True)
class Step:
    """Where a project stands, and what people should label next. `summary.summarise` gives the figures.

    Attributes:
        phase: "done" holds only while the goal is met: new tasks or a higher goal take it back.
        queue: The ids to label, earlier batches first. Empty when done, or if only skipped documents are left.
        batch: Those of them that this step added. Their order is free, so put them in topic order.
        blind: The ids that must show no suggestion. Some may not be queued yet.
        next_batch: How many labels to make before the next step.
        low: The accuracy or the recall that is guaranteed now, with 95% confidence.
        labels_left: The forecast, audit included; None until the model has seen enough labels.
        most_labels_left: The same if the model learnt no more.
        warning: A sentence for the admin, if the goal will take nearly every label or cannot be met.
    """

    state: State
    phase: Literal["labelling", "auditing", "done"]
    queue: list[int]
    batch: list[int]
    blind: list[int]
    next_batch: int
    labelled: int
    total: int
    low: float
    labels_left: int | None
    most_labels_left: int | None
    warning: str | None


def step(goal: Goal, state: State, project: Project, model: Model | None, ahead: int = 0) -> Step:
    """Read the labels, and queue a batch if one is due.

    Args:
        model: None only looks, as a status does: nothing is queued, and the state need not be stored.
        ahead: A batch is due when no more than this many are still queued, so that nobody runs out of work.
    """
    goal.check(project.questions)
    subject = json.dumps([goal.find, goal.delta, sorted(question.name for question in project.questions)])
    if subject != state.subject:
        state = replace(state, subject=subject, queued=[], searched=[], left=[], audit=None)
    now = _Standing(goal, state, project)
    before = now.queue
    if model and not now.is_done and len(before) <= ahead and now.free.any():
        choose = _toward_accuracy if goal.find is None else _toward_recall
        now = _Standing(goal, choose(now, model, 2 * ahead), project)
    queue, labelled = [] if now.is_done else now.queue, int(project.labelled.sum())
    audit = now.evidence.audit if now.evidence else None
    blind = project.among(now.state.random)
    if now.evidence:
        blind |= project.among(now.evidence.audit.ids[now.evidence.sample if goal.find is None else slice(None)])
    is_auditing = now.evidence is not None and len(now.evidence.waiting) > 0
    left = [min(max(end - labelled, len(queue)), int(project.open.sum())) for end in now.state.left]
    likely, most = (0, 0) if now.is_done else left or (None, None)
    return Step(
        replace(now.state, queued=queue, audit=audit),
        "done" if now.is_done else "auditing" if is_auditing else "labelling",
        queue,
        queue[len(before) :],
        [] if now.is_done else project.numbers[blind & ~project.labelled].tolist(),
        len(queue) - ahead if len(queue) > ahead else len(queue),
        labelled,
        len(project),
        now.low,
        likely,
        most,
        None if now.is_done else _warning(now, likely),
    )


class _Standing:
    """What the labels prove so far."""

    def __init__(self, goal: Goal, state: State, project: Project) -> None:
        self.goal, self.state, self.project = goal, state, project
        self.evidence: Evidence | None = read_audit(goal, state, state.audit, project) if state.audit else None
        self.most_wrong = self.evidence.most_wrong if self.evidence else int((~project.labelled).sum())
        waiting = project.numbers[self.evidence.waiting].tolist() if self.evidence else []
        is_open = set(project.numbers[project.open].tolist())
        self.queue = [number for number in dict.fromkeys([*state.queued, *waiting]) if number in is_open]
        self.free = project.open & ~project.among(self.queue)

    @cached_property
    def found(self) -> np.ndarray:
        return np.array([self.goal.is_found(answer) for answer in self.project.questions[0].answers], dtype=bool)

    @cached_property
    def allowed(self) -> int:
        """The most wrong labels, or missed documents, that the goal leaves room for."""
        whole = len(self.project) if self.goal.find is None else self.found.sum() / self.goal.target
        return math.floor(whole * (1 - self.goal.target) + ROUNDING)

    @property
    def is_done(self) -> bool:
        return self.most_wrong <= self.allowed

    @property
    def low(self) -> float:
        whole = len(self.project) if self.goal.find is None else int(self.found.sum()) + self.most_wrong
        return 1 - self.most_wrong / whole if self.most_wrong else 1.0

    def best(self, scores: np.ndarray, count: int) -> list[int]:
        """The ids of the free documents with the highest scores. Ties fall at random."""
        rows = np.flatnonzero(self.free)
        rows = rows[self.state.shuffled(self.project.numbers[rows], 0)]
        return self.project.numbers[rows[np.argsort(-scores[rows], kind="stable")[:count]]].tolist()

    def with_audit(self, size: int, guesses: dict[str, Guesses]) -> State:
        """Freeze the model's labels. Queued documents may be on a screen with a suggestion, so they stay outside."""
        rows = np.flatnonzero(self.free)
        rows = rows[np.argsort(self.project.numbers[rows])]
        labels = {name: [each.labels[row] for row in rows] for name, each in guesses.items()}
        confidence = {name: each.confidence[rows] for name, each in guesses.items()}
        tries, deltas = self.state.tries + 1, {name: each.delta for name, each in guesses.items()}
        audit = Audit(Audit.pack(self.project.numbers[rows], labels, confidence), size, risk_of(tries), deltas)
        return replace(self.state, tries=tries, audit=audit, queued=self.queue)


def _toward_accuracy(now: _Standing, model: Model, least: int) -> State:
    state, project = now.state, now.project
    labelled = int(project.labelled.sum())
    size = max(planning.batch_size(labelled), least)
    if not state.chosen and not state.tries and (lack := planning.random_labels(len(project)) - len(state.random)) > 0:
        batch = now.best(np.zeros(len(project)), max(lack, least))
        return replace(state, queued=now.queue + batch, random=state.random + batch)
    guesses = guess(now.goal, project, model.forecasts(project, state))
    doubts = 1 - np.prod([each.confidence for each in guesses.values()], axis=0)
    scores = -np.min([each.lead for each in guesses.values()], axis=0)
    plan = planning.plan_audit(doubts[now.free], now.allowed - len(project.skipped), risk_of(state.tries + 1))
    if now.evidence is None:
        end = [labelled + plan.labels] * 2
        if plan.mending <= size:
            return replace(now.with_audit(plan.audit, guesses), left=end)
    else:
        mending = planning.labels_to_mend(doubts[now.free], now.most_wrong - now.allowed)
        end, size = [labelled + mending] * 2, max(min(size, mending), least, 5)
    batch = now.best(scores, size)
    return replace(state, queued=now.queue + batch, chosen=state.chosen + len(batch), left=end)


def _toward_recall(now: _Standing, model: Model, least: int) -> State:
    state, project = now.state, now.project
    size = max(planning.batch_size(int(project.labelled.sum())), least)
    if now.evidence:
        return replace(state, audit=replace(now.evidence.audit, size=now.evidence.audit.size + size))
    if len(state.searched) >= 100 and not now.found[project.among(state.searched)].any():
        return now.with_audit(size, {})
    batch = now.best(model.likeness(now.goal, project, state), size)
    searched = (state.searched + batch)[-200:]
    return replace(state, queued=now.queue + batch, chosen=state.chosen + len(batch), searched=searched)


def _warning(now: _Standing, labels_left: int | None) -> str | None:
    project = now.project
    if not project.open.any():
        skipped = int((~project.labelled).sum())
        return f"Everyone skipped the last {skipped:,} tasks, and the goal needs some of them. Label or delete them."
    if labels_left is not None and project.labelled.sum() + labels_left >= NEARLY_ALL * len(project):
        return f"This goal will take nearly every label: about {labels_left:,} more. A lower goal would take fewer."
    return None
