"""A step toward a project's goal, by the command or by the backend. The record is written first, then the queue."""

import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from ato.analysis.finishing.goal import Goal
from ato.analysis.finishing.state import State
from ato.analysis.finishing.step import Step, step
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind
from ato.projects.annotations.backlog import refuse_a_study
from ato.projects.finish import notice, serving
from ato.projects.finish.reading import Reader, Work
from ato.projects.finish.record import GoalRecord, read_goal, without_reused_ids, write_goal
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.runtime.locks import Busy
from ato.studio.api.client import Project
from ato.studio.api.connection import StudioError
from ato.studio.api.task_ids import last_task_time
from ato.studio.queue.state import read_state

ATTEMPTS = 3
WAIT_SECONDS = 600
MOST_NAMED = 20
MOST_HALF_DONE = 50
"""So many are ranked again with each batch, for a second coder who comes later."""


@dataclass(frozen=True)
class Standing:
    """Where a project stands. `step` is None if it has no goal."""

    work: Work
    record: GoalRecord
    step: Step | None

    @cached_property
    def progress(self) -> Json:
        """`labels_left` counts tasks. `hours_left` allows for those that several people label."""
        goal, now, answers = self.record.goal, self.step, self.work.answers
        labelled = int(answers.labelled.sum())
        found: Json = {
            "project": self.work.project.id,
            "goal": goal and asdict(goal) | {"label": self.record.control},
            "state": "labelling" if labelled < len(answers) else "done",
            "labelled": labelled,
            "total": len(answers),
            "next_batch": 0,
            **dict.fromkeys(("accuracy_low", "recall_low", "labels_left", "most_labels_left", "hours_left")),
            "warnings": [],
            "has_spans": any(control.scale.kind is Kind.SPANS for control in self.work.controls),
        }
        if goal is None or now is None:
            return found
        team = self.work.team
        of_team = self._why_open() if now.phase == "done" else team.disagreement(goal, self.work.controls)
        others = () if now.phase == "done" else (self._partly_answered(), self._passed_over(now), self._in_lanes())
        return found | {
            "state": now.phase,
            "next_batch": now.next_batch,
            "accuracy_low" if goal.find is None else "recall_low": now.low,
            "labels_left": now.labels_left,
            "most_labels_left": now.most_labels_left,
            "hours_left": team.hours_for(now.labels_left),
            "warnings": list(filter(None, (now.warning, *others, of_team))),
        }

    def _in_lanes(self) -> str | None:
        order = read_state(self.work.reader.studio, project := self.work.project)
        if order is None or not order.team:
            return None
        return (
            "Each batch makes new lanes, and a page that is open goes on with its old one, whose labels help less. "
            f"Have people reload after each batch, or run: ato reorder --project {project.id} --no-lanes"
        )

    def _partly_answered(self) -> str | None:
        if not (tasks := self.work.partly_answered):
            return None
        return (
            f"Finished tasks that lack an answer to some control count as skipped: {len(tasks):,}. Complete them, "
            f"starting at {self._link(min(tasks))}, or give the goal again with --label NAME to judge one control."
        )

    def _link(self, task: int) -> str:
        return f"{self.work.reader.studio.page_url(self.work.project.id)}?task={task}"

    def _passed_over(self, now: Step) -> str | None:
        """An audit cannot end without its sample, and Label All Tasks goes past a task that is postponed or held."""
        work, audit = self.work, now.state.audit
        if now.phase != "auditing" or audit is None or audit.find is not None or not audit.right:
            return None
        answered = (work.labels.tasks[key] for key in (*audit.right, *audit.wrong) if key in work.labels.tasks)
        if any(each.id in work.team.latest for task in answered for each in task.submissions):
            return None
        left = sorted(set(now.blind).intersection(now.queue, audit.ids.tolist()))
        named = ", ".join(map(str, left[:MOST_NAMED]))
        return (
            f"The audit waits for tasks that people have passed over, perhaps postponed or left open: {named}. "
            f"Open each and answer it, starting at {self._link(left[0])}"
        )

    def _why_open(self) -> str | None:
        project, count = self.work.project, len(self.work.half_done)
        if not self.work.left_behind or notice.is_closed(project):
            return None
        return (
            f"The queue stays open until the double-coded tasks have their second label: {count:,} are waiting. "
            "Whoever gave the first can stop. Have someone else press Label All Tasks, or do without: "
            f"ato reorder --project {project.id} --double-code 0, then ato finish --project {project.id}"
        )


def look(reader: Reader, project: Project, record: GoalRecord | None, control: str | None = None) -> Standing:
    """Nothing is fitted, stored or queued. `control` is for a project without a goal."""
    record = record and without_reused_ids(reader.studio, project, record)
    if record is None or record.goal is None:
        work, state = reader.read(project, control), record.state if record else State()
        # The audit of a goal that was dropped still speaks of the labels that it froze.
        if state.audit and state.audit.labels.keys() != {each.name for each in work.controls}:
            state = replace(state, audit=None)
        return Standing(work, GoalRecord(state, control=control), None)
    work = reader.read(project, record.control)
    now = step(record.goal, record.state, work.answers, None, work.ahead(record.state.queued))
    return Standing(work, replace(record, state=now.state), now)


def advance(reader: Reader, project: Project, goal: Goal | None = None, control: str | None = None) -> Standing:
    """The command's step, toward `goal` if one is given. It gives the project an order if it has none in force."""
    if goal:
        refuse_a_study(reader.studio, project)
    with reader.store.lock("finish", WAIT_SECONDS):
        for _ in range(ATTEMPTS):
            stored = read_goal(reader.studio, project)
            record = stored or GoalRecord(State(seed=secrets.randbits(32)))
            if goal:
                record = replace(record, goal=goal, control=control)
            if record.goal is None:
                return look(reader, project, stored, control)
            if standing := _step(reader, project, stored, record, may_order=True):
                return standing
            project = reader.studio.project(project.id)
    raise AtoError("Another machine keeps changing this project's goal. Wait a moment, then run this again.")


def follow(reader: Reader, project: Project) -> None:
    """The backend's step. It brings back no order that was undone, and costs one request if there is no goal."""
    with suppress(Busy), reader.store.lock("finish"):
        record = read_goal(reader.studio, project)
        if record is None or record.goal is None:
            return
        standing = _step(reader, project, record, record, may_order=False)
        if standing and standing.step and standing.step.phase != "done" and not reader.has_features:
            # Or else the next batch would wait for the whole project to be read.
            reader.features(project, standing.work.ids)


def drop(reader: Reader, project: Project) -> bool:
    """End the goal and open the queue again. False if there was none."""
    with reader.store.lock("finish", WAIT_SECONDS):
        record = read_goal(reader.studio, project)
        if record and record.goal:
            write_goal(reader.studio, project, replace(record, goal=None, control=None, order="", is_queued=False))
        notice.withdraw(reader.studio, reader.studio.project(project.id))
    return bool(record and record.goal)


def _step(
    reader: Reader, project: Project, stored: GoalRecord | None, record: GoalRecord, may_order: bool
) -> Standing | None:
    """None if another machine changed the record meanwhile, in which case nothing is done."""
    studio, goal = reader.studio, record.goal
    assert goal is not None
    work = reader.read(project, record.control)
    if not work.ids:
        return Standing(work, record, None)
    record = without_reused_ids(studio, project, record)
    with progress.step("Choosing tasks"):
        now = step(goal, record.state, work.answers, work, work.ahead(record.state.queued))
    asked = set(record.state.queued if record.is_queued else ())
    if now.phase == "done" and not notice.is_closed(project):
        # The queue stays open for these alone. They are ranked anew only when those that have a rank are done.
        owed = [key for key in work.left_behind if key in asked] or work.left_behind
        now = replace(now, queue=owed, state=replace(now.state, queued=owed))
    earlier = asked.difference(record.held_back)
    record = replace(record, state=now.state, is_queued=record.is_queued and asked.issuperset(now.queue))
    if record.says_more_than(stored):
        if read_goal(studio, project) != stored:
            return None
        record = replace(record, last_time=last_task_time(studio, project))
        write_goal(studio, project, record)
    if now.queue:
        _queue(work, notice.withdraw(studio, studio.project(project.id)), record, now, earlier, may_order)
    elif now.phase == "done":
        notice.announce(studio, studio.project(project.id))
    return Standing(work, record, now)


def _queue(work: Work, project: Project, record: GoalRecord, now: Step, earlier: set[int], may_order: bool) -> None:
    """Those that were queued `earlier` have their ranks. A backend ranks a large batch in parts, as people go."""
    studio, blind = work.reader.studio, set(now.blind)
    earlier = earlier.union(half_done := work.half_done[-MOST_HALF_DONE:])
    ids = list(dict.fromkeys([*half_done, *now.queue]))
    ranked, waiting = ([key for key in ids if (key in earlier) == side] for side in (True, False))
    is_due = may_order or sum(key not in work.labels.tasks for key in ranked) <= work.ahead(ranked)
    for attempts_left in reversed(range(ATTEMPTS)):
        queued, held_back = serving.Queued(studio, project, ids), []
        is_ranked = record.order == serving.name_of(queued.order) and project.fields["total_predictions_number"]
        is_served = queued.is_ordered and record.is_queued and is_ranked
        if (is_served and not (waiting and is_due)) or not (queued.is_ordered or may_order):
            return
        if not may_order and queued.part_of(waiting, blind) < len(waiting):
            waiting = work.by_topic(waiting)
            size = queued.part_of(waiting, blind)
            queued.ids, held_back = [*ranked, *waiting[:size]], waiting[size:]
        before = read_goal(studio, project)
        try:
            with progress.step("Queueing tasks"):
                serving.serve(queued, blind, earlier, record.front, work.reader.store)
            break
        except StudioError as error:
            # A request that names a task deleted meanwhile is refused whole.
            if error.status != 400 or not attempts_left:
                raise
    # Another machine may have gone on meanwhile, and then its record stands.
    if before and not record.says_more_than(before) and read_goal(studio, project) == before:
        front, order = record.front - serving.GAP * len(queued.ids), serving.name_of(read_state(studio, project))
        write_goal(studio, project, replace(record, front=front, order=order, is_queued=True, held_back=held_back))
