"""A project's goal and how far it has come. It is a record on the server, so any machine can take the next step."""

from dataclasses import asdict, dataclass, field, replace

from ato.analysis.finishing.goal import Goal
from ato.analysis.finishing.state import State
from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio
from ato.studio.api.records import read_record, write_record
from ato.studio.api.task_ids import first_reused_id
from ato.studio.queue.ranks import START

RECORD = "goal"


@dataclass(frozen=True)
class GoalRecord:
    """It outlasts a goal that is dropped, since `state` counts the project's audits.

    Attributes:
        control: The one that the goal is judged on; None for all.
        front: The next batch is ranked just before this position.
        order: Names the order in which tasks were last queued.
        is_queued: Label Studio serves `state.queued` first, but for those that are `held_back`.
        held_back: The rest of a batch that a backend ranks in parts.
        last_time: No task that `state` names was made after it.
    """

    state: State
    goal: Goal | None = None
    control: str | None = None
    front: int = START // 2
    order: str = ""
    is_queued: bool = False
    held_back: list[int] = field(default_factory=list)
    last_time: str = ""

    def to_json(self) -> Json:
        return vars(self) | {"state": self.state.to_json(), "goal": self.goal and asdict(self.goal)}

    def says_more_than(self, stored: "GoalRecord | None") -> bool:
        """That queued tasks have been labelled is no news: the project shows it."""
        if stored is None or not set(self.state.queued) <= set(stored.state.queued):
            return True
        return replace(self, state=replace(self.state, queued=stored.state.queued)) != stored


def read_goal(studio: Studio, project: Project) -> GoalRecord | None:
    """None if the project has never had a goal."""
    if not (stored := read_record(studio, project, RECORD)):
        return None
    state, goal = State.from_json(stored.pop("state")), stored.pop("goal")
    return GoalRecord(state, goal and Goal(**goal), **stored)


def without_reused_ids(studio: Studio, project: Project, record: GoalRecord) -> GoalRecord:
    """Or else a new task would get the audited label, and the place in a sample, of a deleted one that had its id."""
    state = record.state
    audited = state.audit.ids.tolist() if state.audit else []
    last = max([*state.queued, *state.random, *state.searched, *audited], default=0)
    if not record.last_time or (first := first_reused_id(studio, project, last, record.last_time)) is None:
        return record
    queued, random, searched = (
        [key for key in ids if key < first] for ids in (state.queued, state.random, state.searched)
    )
    audit = None if max(audited, default=0) >= first else state.audit
    state = replace(state, queued=queued, random=random, searched=searched, trial=None, left=[], audit=audit)
    return replace(record, state=state)


def write_goal(studio: Studio, project: Project, record: GoalRecord) -> None:
    write_record(studio, project, RECORD, record.to_json())
