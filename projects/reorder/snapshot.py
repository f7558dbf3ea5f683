"""A project as it stands on the server, which is all that a reorder goes by."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from ato.backend.store import Store
from ato.runtime import progress
from ato.runtime.fingerprints import fingerprint
from ato.runtime.json_types import Json
from ato.studio.api.client import ANNOTATED, SEQUENTIAL, UNFINISHED, Project, Studio, where
from ato.studio.api.predictions import MOST_AT_ONCE, predictions_by_task, read_versions
from ato.studio.api.views import read_views
from ato.studio.page import topic_line
from ato.studio.queue import lanes, notes
from ato.studio.queue.carriers import UNCERTAINTY, VERSION
from ato.studio.queue.state import OrderState, read_state, write_state
from ato.studio.texts import read_texts

PREDICTION_FIELDS = ("id", "model_version", "score", "result")
WAIT_SECONDS = 3600


@contextmanager
def taking_turns(store: Store, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """One change to a project's order at a time, among the processes that share ATO_HOME. Take the snapshot inside."""
    with ExitStack() as stack:
        with progress.step("Waiting for another reorder of this project"):
            stack.enter_context(store.lock("reorder", wait))
        yield


@dataclass(frozen=True)
class OpenTask:
    """An unfinished task; its predictions come oldest first."""

    text: str
    overlap: int
    predictions: Sequence[Json]
    topic_line: str | None = None


@dataclass(frozen=True)
class Visitors:
    """The users who have been at an unfinished task, once for each annotation. A skip that counts is a label."""

    labelled: Sequence[int] = ()
    skipped: Sequence[int] = ()

    def __contains__(self, user: int) -> bool:
        return user in self.labelled or user in self.skipped


class Snapshot:
    """Each part is read when it is first needed, and then stays.

    Attributes:
        recorded: The order's state as its record has it.
        state: The same, or else what the project shows of an order that has no record.
        order: The state, unless the order is undone.
    """

    def __init__(self, studio: Studio, project: Project) -> None:
        self.studio, self.project = studio, project
        self.versions = read_versions(studio, project)
        self.recorded = read_state(studio, project)
        self.state = self.recorded or notes.state_without_record(studio, project, self.versions)
        self.order: OrderState | None = None if self.state is None or self.state.is_undone else self.state
        self.skip_queue_fix = notes.skip_queue_to_restore(project, self.versions, self.recorded is not None)
        self.skip_queue: str = (project.fields | self.skip_queue_fix)["skip_queue"]
        self.shown_version: str = project.fields["model_version"] or ""

    @property
    def follows_ranks(self) -> bool:
        """Whether Label All Tasks serves the order."""
        is_by_score = self.project.fields["sampling"] == UNCERTAINTY
        return is_by_score and self.order is not None and self.shown_version == self.order.version

    @property
    def has_lanes(self) -> bool:
        return self.order is not None and bool(self.order.team)

    @property
    def is_ordered(self) -> bool:
        return self.follows_ranks or self.has_lanes

    @cached_property
    def defaults(self) -> list[Json]:
        return self.project.config.default_result()

    @property
    def defaults_name(self) -> str:
        return fingerprint(self.defaults) if self.defaults else ""

    @cached_property
    def views(self) -> list[Json]:
        return read_views(self.studio, self.project)

    @cached_property
    def tabs(self) -> dict[int, Json]:
        """The lanes' views, by user."""
        if self.order is None or not (self.order.team or self.order.tabs):
            return {}
        return lanes.own_tabs(self.views, self.order.tabs, lanes.TITLE if self.recorded else "")

    @property
    def tab_ids(self) -> dict[int, int]:
        return {user: tab["id"] for user, tab in self.tabs.items()}

    @cached_property
    def backends(self) -> dict[str, Json]:
        """By title."""
        return {backend["title"]: backend for backend in self.studio.backends(self.project.id)}

    @cached_property
    def tasks(self) -> dict[int, OpenTask]:
        """The unfinished tasks, by rising id."""
        self.project.config.require_text()
        total = self.project.fields["task_number"] - self.project.fields["finished_task_number"]
        tasks = []
        with progress.step("Reading tasks", total) as advance:
            for task in self.studio.tasks(self.project.id, ["data", "overlap"], [UNFINISHED]):
                tasks.append(task)
                advance(1)
        texts, predictions = read_texts(self.project.config, tasks), self.predictions
        return {
            task["id"]: OpenTask(texts[task["id"]], task["overlap"], predictions[task["id"]], task.get(topic_line.KEY))
            for task in tasks
        }

    @cached_property
    def visitors(self) -> defaultdict[int, Visitors]:
        """By task."""
        found = defaultdict[int, Visitors](Visitors)
        for task in self.studio.tasks(self.project.id, ["annotations"], [UNFINISHED, ANNOTATED]):
            people: tuple[list[int], list[int]] = [], []
            for annotation in task["annotations"]:
                is_skip = annotation["was_cancelled"] and self.skip_queue != lanes.SKIPS_COUNT
                people[is_skip].append(annotation["completed_by"])
            found[task["id"]] = Visitors(*people)
        return found

    def labels_needed(self, task_id: int) -> int:
        return max(self.tasks[task_id].overlap - len(set(self.visitors[task_id].labelled)), 1)

    def tasks_by_lane(self, tasks: Iterable[int]) -> defaultdict[lanes.Lane, list[int]]:
        """What every lane has left to serve, in its order. Earlier lanes count too: a page may still be open on one."""
        found = sorted(
            (place, lane, task)
            for task in tasks
            for lane, place in lanes.lanes_of(self.predictions[task]).items()
            if lane.user not in self.visitors[task]
        )
        by_lane = defaultdict[lanes.Lane, list[int]](list)
        for _, lane, task in found:
            by_lane[lane].append(task)
        return by_lane

    @cached_property
    def served_in_turn(self) -> list[int]:
        """The unfinished tasks as Label All Tasks serves them now, without those that it serves at random."""
        sampling = self.project.fields["sampling"]
        if sampling != UNCERTAINTY:
            return list(self.tasks) if sampling == SEQUENTIAL else []
        scores = {
            task_id: [each["score"] or 0 for each in task.predictions if each["model_version"] == self.shown_version]
            for task_id, task in self.tasks.items()
        }
        return sorted(filter(scores.get, scores), key=lambda task_id: min(scores[task_id]))

    @cached_property
    def texts(self) -> dict[int, str]:
        """By task, all that have been read."""
        return {task_id: task.text for task_id, task in self.tasks.items()}

    def read_all_texts(self) -> dict[int, str]:
        """Topics are found in finished tasks too, so that labelling changes nothing in them."""
        with progress.step("Reading finished tasks"):
            finished = self.studio.tasks(self.project.id, ["data"], [where("is_labeled", "equal", True, "Boolean")])
            self.texts |= read_texts(self.project.config, finished)
        return self.texts

    @cached_property
    def predictions(self) -> defaultdict[int, list[Json]]:
        """By task, oldest first; finished tasks may be left out."""
        by_task: defaultdict[int, list[Json]] = defaultdict(list)
        # Those of other versions have no bearing on the order.
        if not (self.state or {VERSION, self.shown_version} & self.versions.keys()):
            return by_task
        with progress.step("Reading predictions"):
            if sum(self.versions.values()) <= MOST_AT_ONCE:
                listed = iter(predictions_by_task(self.studio, self.project).items())
            else:
                tasks = self.studio.tasks(self.project.id, ["predictions"], [UNFINISHED])
                listed = ((task["id"], sorted(task["predictions"], key=itemgetter("id"))) for task in tasks)
            for task_id, own in listed:
                by_task[task_id] = [{key: prediction[key] for key in PREDICTION_FIELDS} for prediction in own]
        return by_task


def remember(snapshot: Snapshot, state: OrderState | None) -> None:
    """Record the state. Only the notes of ato 0.1 tell that it changed `skip_queue`, so that is restored first."""
    studio, project = snapshot.studio, snapshot.project
    studio.ensure_settings(project, **snapshot.skip_queue_fix)
    if state is not None:
        if state != snapshot.recorded:
            write_state(studio, project, state)
        notes.delete_notes(studio, project, snapshot.versions)
