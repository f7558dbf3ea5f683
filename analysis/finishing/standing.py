"""What the labels prove so far, and which documents are still to be had."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ato.analysis.finishing.audit import read_audit
from ato.analysis.finishing.bounds import risk_of
from ato.analysis.finishing.goal import ROUNDING, Goal, Project
from ato.analysis.finishing.guesses import Guesses
from ato.analysis.finishing.state import Audit, Frozen, State

STRAGGLERS = 0.02


class Standing:
    """A goal, a state and a project at one moment.

    Attributes:
        most_wrong: The bound on the model's wrong labels, or on the members that a search has missed.
        queue: The ids that have been asked for and are still open.
        free: Marks the open documents that are not in the queue.
    """

    def __init__(self, goal: Goal, state: State, project: Project) -> None:
        self.goal, self.state, self.project = goal, state, project
        self.labelled, self.skipped = int(project.labelled.sum()), int((~project.labelled & ~project.open).sum())
        self.evidence = read_audit(state, state.audit, project) if state.audit else None
        self.most_wrong = self.evidence.most_wrong if self.evidence else len(project) - self.labelled
        waiting = project.numbers[self.evidence.waiting].tolist() if self.evidence else []
        is_open = set(project.numbers[project.open].tolist())
        self.queue = [number for number in dict.fromkeys([*state.queued, *waiting]) if number in is_open]
        self.free = project.open & ~project.among(self.queue)

    @cached_property
    def found(self) -> np.ndarray:
        return self.project.members(self.goal.find)

    @cached_property
    def allowed(self) -> int:
        """The most that the goal leaves room for."""
        whole = len(self.project) if self.goal.find is None else self.found.sum() / self.goal.target
        return math.floor(whole * (1 - self.goal.target) + ROUNDING)

    @property
    def is_done(self) -> bool:
        """The figures need the audit's whole sample, but a task or two that nobody gets to must not hold it up."""
        audit = self.evidence
        if audit and self.goal.find is None and len(audit.waiting) > max(1, STRAGGLERS * len(audit.sample)):
            return False
        return self.most_wrong <= self.allowed

    @property
    def low(self) -> float:
        whole = len(self.project) if self.goal.find is None else int(self.found.sum()) + self.most_wrong
        return (whole - self.most_wrong) / whole if whole else 1.0

    @property
    def next_risk(self) -> float:
        return risk_of(self.state.tries + 1)

    @cached_property
    def outside(self) -> np.ndarray:
        """Marks the free documents that the audit's pool lacks, such as tasks added since."""
        return self.free & ~self.project.among(self.state.audit.ids if self.state.audit else ())

    def at_random(self, count: int | None = None) -> np.ndarray:
        """The rows of some free documents, or of all, in a random order."""
        rows = np.flatnonzero(self.free)
        return rows[self.state.shuffled(self.project.numbers[rows], 0)[:count]]

    def best(self, scores: np.ndarray, count: int) -> np.ndarray:
        """The rows of the free documents with the highest scores. Ties fall at random."""
        rows = self.at_random()
        return rows[np.argsort(-scores[rows], kind="stable")[:count]]

    def freeze(self, rows: np.ndarray, guesses: dict[str, Guesses]) -> Frozen:
        rows = rows[np.argsort(self.project.numbers[rows])]
        labels = {name: [each.labels[row] for row in rows.tolist()] for name, each in guesses.items()}
        confidence = {name: each.confidence[rows] for name, each in guesses.items()}
        deltas = {name: each.delta for name, each in guesses.items()}
        return Frozen(Frozen.pack(self.project.numbers[rows], labels, confidence), deltas)

    def with_chosen(self, rows: np.ndarray) -> State:
        batch = self.project.numbers[rows].tolist()
        return replace(self.state, queued=self.queue + batch, chosen=self.state.chosen + len(batch))

    def with_audit(self, size: int, guesses: dict[str, Guesses]) -> State:
        """Queued documents may be on a screen with a suggestion, so they stay outside its pool."""
        pool = self.freeze(np.flatnonzero(self.free), guesses)
        audit = Audit(pool.packed, pool.deltas, self.goal.find, size, self.next_risk)
        return replace(self.state, tries=self.state.tries + 1, audit=audit, queued=self.queue)
