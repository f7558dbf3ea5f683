"""Having Label All Tasks serve a goal's tasks next, and those of a random sample with nothing filled in."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import accumulate

from ato.backend.store import Store
from ato.projects.reorder.arranging import Arranger, find_topics
from ato.projects.reorder.run import serve_next
from ato.projects.reorder.snapshot import OpenTask, Snapshot, taking_turns
from ato.runtime.json_types import Json
from ato.studio.answers.submissions import OURS
from ato.studio.api.client import Project, Studio
from ato.studio.api.predictions import add_prediction, tasks_with_predictions
from ato.studio.api.reviewing import empty_suggestions
from ato.studio.queue import carriers
from ato.studio.queue.ranks import BATCH_MARKS, START, Rank
from ato.studio.queue.state import OrderState
from ato.studio.texts import task_text

GAP = 2**6
"""Between the positions of queued tasks. The room before `GoalRecord.front` then lasts for two million."""
TASKS_A_REQUEST = 50
"""The server recounts about this many tasks in the time that it takes to store one prediction sent alone."""
PREDICTIONS_A_PART = 120
"""Sent alone, they take three or four seconds."""


class Queued(Snapshot):
    """A snapshot whose `tasks` are only some of the unfinished ones, so that a large project is not read."""

    def __init__(self, studio: Studio, project: Project, ids: Sequence[int]) -> None:
        super().__init__(studio, project)
        self.ids = ids

    @cached_property
    def tasks(self) -> dict[int, OpenTask]:
        config = self.project.config
        read = tasks_with_predictions(self.studio, self.project, self.ids, ["data", "overlap", "is_labeled"])
        return {
            task["id"]: OpenTask(task_text(config, task), task["overlap"], task["predictions"])
            for task in read
            if not task["is_labeled"]
        }

    @property
    def is_quick(self) -> bool:
        """Whether tasks can be moved to the front without a new order for the whole queue."""
        return self.follows_ranks and not self.has_lanes

    def part_of(self, waiting: Sequence[int], blind: Collection[int]) -> int:
        """How many of these tasks to rank now, if the rest can wait until people get near them."""
        if not self.is_quick or self.project.fields["task_number"] < TASKS_A_REQUEST * PREDICTIONS_A_PART:
            return len(waiting)
        return bisect_right(list(accumulate(1 + (key in blind) for key in waiting)), PREDICTIONS_A_PART)


def name_of(order: OrderState | None) -> str:
    """A new order has a new name, and in it the goal's tasks must be queued again."""
    return f"{order.band} {order.version}" if order else ""


def serve(queued: Queued, blind: Collection[int], earlier: Collection[int], front: int, store: Store) -> None:
    """Rank the tasks just before `front`. A project that has no order yet, or has lanes, is reordered whole.

    Those that were queued `earlier` keep their order, and the others follow them in topic order.
    """
    studio, project, order = queued.studio, queued.project, queued.order
    hidden = {key: task for key, task in queued.tasks.items() if key in blind}
    marks = [
        {"task": key, "result": queued.defaults, "score": 1.0, "model_version": version}
        for key, task in hidden.items()
        if not carriers.is_blind(task.predictions)
        for version in (carriers.BLIND, *_other_backend_versions(queued))
    ]
    is_quick = queued.is_quick and front > GAP * len(queued.tasks)
    with taking_turns(store):
        ranked = _carriers(queued, order, hidden, earlier, front, store) if order and is_quick else []
        _send(queued, marks, ranked, is_quick)
        for task in hidden.values():
            empty_suggestions(studio, task.predictions, queued.defaults)
    if not is_quick:
        serve_next(studio, project, queued.tasks)


def _send(queued: Queued, marks: list[Json], ranked: list[Json], is_quick: bool) -> None:
    """After an upload the server recounts every task, which stalls annotators.

    So in a large project they are sent singly, unless a whole order is about to be uploaded anyway.
    """
    predictions = [*marks, *ranked]
    if not is_quick or TASKS_A_REQUEST * len(predictions) > queued.project.fields["task_number"]:
        carriers.upload(queued.studio, queued.project, predictions, lambda _: None)
        return
    # In the order of the queue, each mark before its rank: the first tasks are served while the rest are sent.
    places = {each["task"]: place for place, each in enumerate(ranked)}
    for prediction in sorted(predictions, key=lambda each: places.get(each["task"], 0)):
        add_prediction(queued.studio, prediction)


def _carriers(
    queued: Queued, order: OrderState, blind: Collection[int], earlier: Collection[int], front: int, store: Store
) -> list[Json]:
    ranks = {key: carriers.rank_of(task.predictions, order.version) for key, task in queued.tasks.items()}
    standing = {key: rank for key, rank in ranks.items() if rank and rank.band == order.band}
    leading = {key: rank for key, rank in standing.items() if key in earlier or rank.position < START}
    places = [(key, rank.batch_mark, rank.topic) for key, rank in sorted(leading.items(), key=lambda pair: pair[1])]
    if new := ranks.keys() - leading.keys():
        topics = find_topics(queued, store, standing, order.options, renew=False)
        mark = (places[-1][1] + 1) % BATCH_MARKS if places else 0
        batch = Arranger(queued, order.options, topics.space).led_by(new, [])
        places += [(entry.task, mark, entry.topic) for entry in batch]
    found = []
    for place, (key, mark, topic) in enumerate(places):
        own, rank = queued.tasks[key].predictions, Rank(order.band, front - GAP * (len(places) - place), mark, topic)
        result = queued.defaults if key in blind else carriers.result_to_carry(own, order.version, queued.defaults)
        found.append({"task": key, "result": result, "score": rank.score, "model_version": order.version})
    return found


def _other_backend_versions(queued: Queued) -> list[str]:
    """Label Studio does not ask another model's backend about a task that has a prediction of its current version."""
    shown = queued.shown_version
    if not shown or OURS.match(shown) or shown not in queued.backends:
        return []
    return [queued.backends[shown]["model_version"]]
