"""The people at work on a project: who they are, how fast they go, and whether they agree as well as a goal asks."""

import heapq
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations
from statistics import fmean

import numpy as np

from ato.analysis.finishing.goal import Goal, agree
from ato.backend.training.label_cache import LabelCache
from ato.corpus.intervals import share_interval
from ato.corpus.scale import Label
from ato.models.calibration.responses import usual_delta
from ato.studio.answers.submissions import Submission
from ato.studio.controls.control import NONE, Control

RECENT = 100
LATEST = 10
"""People who work at the same time both label a double-coded task within this many labels."""
IDLE = 10
"""A lead time counts as at most this many medians: the rest was a break."""
STEP_SECONDS = 30
FEWEST_IN_HAND, MOST_IN_HAND = 3, 10
FEWEST_COMPARED = 10


class Team:
    def __init__(self, labels: LabelCache, overlap: int) -> None:
        """`overlap` is the project's setting, which single tasks may differ from."""
        made_here = (
            task for task in labels.tasks.values() if any(not each.came_with_task for each in task.submissions)
        )
        self._labels, self._overlap = labels, fmean([task.overlap for task in made_here] or [overlap])

    @cached_property
    def _recent(self) -> list[Submission]:
        made = (each for task in self._labels.tasks.values() for each in (*task.submissions, *task.unlabelled))
        timed = (each for each in made if each.lead_time is not None and not each.came_with_task)
        return heapq.nlargest(RECENT, timed, key=lambda each: each.id)

    @cached_property
    def latest(self) -> set[int]:
        """The ids of the last few annotations."""
        return {each.id for each in self._recent[:LATEST]}

    @cached_property
    def people(self) -> set[int | str | None]:
        """Those who have lately labelled or skipped."""
        return {each.annotator for each in self._recent}

    @cached_property
    def seconds_a_label(self) -> float | None:
        times = np.array([each.lead_time for each in self._recent if each.origin.is_label])
        return float(times.clip(max=IDLE * np.median(times)).mean()) if len(times) else None

    @property
    def ahead(self) -> int:
        """How many queued tasks keep everyone busy while the next batch is chosen."""
        each = np.clip(STEP_SECONDS / (self.seconds_a_label or STEP_SECONDS), FEWEST_IN_HAND, MOST_IN_HAND)
        return math.ceil(each * max(len(self.people) / self._overlap, 1))

    def hours_for(self, tasks: int | None) -> float | None:
        if tasks is None or self.seconds_a_label is None:
            return None
        return tasks * self._overlap * self.seconds_a_label / 3600

    def disagreement(self, goal: Goal, controls: Sequence[Control]) -> str | None:
        """A warning, if two people give a task the same answer clearly less often than the goal asks of the model."""
        pairs = list(self._pairs(goal, controls))
        if len({task for task, _ in pairs}) < FEWEST_COMPARED:
            return None
        tasks, same = np.unique([task for task, _ in pairs], return_inverse=True)[1], np.array(pairs)[:, 1]
        low, high = share_interval(same, tasks)
        if high >= goal.target:
            return None
        what = "give a task the same answer" if goal.find is None else "confirm each other's finds"
        return (
            f"Annotators {what} {same.mean():.0%} of the time (95% interval: {low:.0%} to {high:.0%}, on "
            f"{tasks.max() + 1:,} tasks), which is less than the goal asks of the model. Most of the work will then "
            "fall to people. Make the codebook clearer, or set a lower goal."
        )

    def _pairs(self, goal: Goal, controls: Sequence[Control]) -> Iterator[tuple[int, bool]]:
        """For each two people who labelled a task with no suggestion: its id, and whether they agree."""
        deltas = {control.name: self._delta(goal, control) for control in controls}
        for key, task in self._labels.tasks.items():
            own = {each.annotator: each for each in task.submissions if each.origin.is_unassisted}
            if len(own) < 2:
                continue
            given = [self._labels.questions.labels(each) for each in own.values() if not each.is_ground_truth]
            for one, other in permutations([labels for labels in given if deltas.keys() <= labels.keys()], 2):
                if goal.find is None:
                    yield key, all(_same(one[name], other[name], delta) for name, delta in deltas.items())
                elif goal.is_found(one[controls[0].name]):
                    yield key, goal.is_found(other[controls[0].name])

    def _delta(self, goal: Goal, control: Control) -> float | None:
        if not control.scale.is_numeric:
            return None
        given = [each.labels[control.name] for each in self._labels.examples.values() if control.name in each.labels]
        return usual_delta(given, control.scale) if goal.delta is None else goal.delta


def _same(one: Label, other: Label, delta: float | None) -> bool:
    return one == other if NONE in (one, other) else agree(one, other, delta)
