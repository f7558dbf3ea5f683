"""What a reorder would write, worked out from the server's state alone. Planning writes nothing."""

from dataclasses import dataclass, replace

from ato.backend.store import Store
from ato.backend.stored_topics import NamedTopics
from ato.corpus.errors import AtoError
from ato.projects.finish.record import read_goal
from ato.projects.reorder import settings
from ato.projects.reorder.arranging import Arranger, choose_tasks, find_topics
from ato.projects.reorder.lanes import LaneAssigner, LaneAssignment, leaving
from ato.projects.reorder.options import ReorderOptions
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.reorder.team import Team, choose_team, standing_team
from ato.projects.reorder.topic_lines import TopicLines
from ato.runtime.json_types import Json
from ato.studio.api.members import recent_annotators
from ato.studio.queue.carriers import UNSHOWN, copies_of_deleted, fills_in_rightly, rank_of, result_to_carry
from ato.studio.queue.ranks import Entry, Rank, backwards, queue_of, rank_anew, rank_between
from ato.studio.queue.state import OrderOptions, OrderState

# Each takes a request of its own. The rest are behind a new carrier until a later run.
MOST_EMPTIED = 500


@dataclass(frozen=True)
class ReorderPlan:
    """`carriers` are the ranks that the server lacks, and `settings` only those that change."""

    snapshot: Snapshot
    state: OrderState
    topics: NamedTopics
    queue: list[Entry]
    carriers: list[Json]
    team: Team
    assignment: LaneAssignment
    settings: settings.Settings
    lines: TopicLines

    @property
    def predictions(self) -> list[Json]:
        return [*self.carriers, *self.assignment.carriers]

    @property
    def emptied(self) -> list[int]:
        """The ids of copies of deleted pre-labels. Behind a new carrier, each would still show as a tab."""
        copies = (copies_of_deleted(task.predictions, self.state.version) for task in self.snapshot.tasks.values())
        return [each for own in copies for each in own][:MOST_EMPTIED]


def plan_reorder(snapshot: Snapshot, asked: ReorderOptions, store: Store) -> ReorderPlan:
    old, team = snapshot.state, choose_team(snapshot, asked)
    has_lanes = bool(team.emails)
    version = _version(snapshot, has_lanes)
    options = _options(snapshot, asked, len(team.emails))
    standing = _ranks_in_force(snapshot)
    topics = find_topics(snapshot, store, standing, options, asked.new_topics)
    if old is None or (options, topics.name) != (old.options, old.topics):
        standing = {}
    arranger = Arranger(snapshot, options, topics.space)
    queue = _completed(snapshot, arranger, standing)
    chosen = snapshot.tasks.keys() & (asked.first or (() if standing else _queued_for_a_goal(snapshot)))
    if asked.select:
        chosen = choose_tasks(snapshot, asked.select, asked.model, arranger.next_batch_size(), options)
    moved = set() if chosen == {entry.task for entry in queue[: len(chosen)]} else chosen
    if moved:
        queue = arranger.led_by(moved, queue)
    # A task's lowest score counts, so within a band it can only move to the front.
    can_stay = old and (old.version, old.is_backwards) == (version, has_lanes) and not (has_lanes and moved)
    ranks = _ranks(snapshot, backwards(queue) if has_lanes else queue, standing if can_stay else {}, moved, version)

    if not has_lanes:
        assignment = LaneAssignment(carriers=leaving(snapshot, snapshot.tasks_by_lane(snapshot.tasks), {}))
    elif snapshot.order and snapshot.order.lanes and standing and not moved:
        assignment = LaneAssigner(snapshot, team, queue).rebalanced(tuple(team.emails) != snapshot.order.team)
    else:
        assignment = LaneAssigner(snapshot, team, queue).anew()
    changes, before = settings.for_order(snapshot, version)
    state = OrderState(
        band=ranks[queue[0].task].band,
        version=version,
        topics=topics.name,
        options=options,
        before=before,
        versions=tuple(sorted({version, *(old.versions if old else ())})),
        defaults=snapshot.defaults_name,
        is_backwards=has_lanes,
        team=tuple(team.emails),
        is_named=team.is_named,
        lanes=assignment.name,
        tabs=snapshot.tab_ids,
    )
    carriers = _carriers(snapshot, ranks, version)
    lines = TopicLines.plan(snapshot, queue, topics.space, asked.topic_line)
    return ReorderPlan(snapshot, state, topics, queue, carriers, team, assignment, changes, lines)


def plan_joining(snapshot: Snapshot, old: OrderState, store: Store) -> ReorderPlan:
    """Only add what the order and its lanes lack. No setting or tab changes."""
    standing, team = _ranks_in_force(snapshot), standing_team(snapshot)
    topics = find_topics(snapshot, store, standing, old.options, renew=False)
    queue = _completed(snapshot, Arranger(snapshot, old.options, topics.space), standing)
    ranks = _ranks(snapshot, backwards(queue) if old.is_backwards else queue, standing, set(), old.version)
    assignment = LaneAssigner(snapshot, team, queue).extended() if team.emails else LaneAssignment()
    band = ranks[queue[0].task].band
    state = replace(old, band=band, topics=topics.name, defaults=snapshot.defaults_name, tabs=snapshot.tab_ids)
    carriers, lines = _carriers(snapshot, ranks, old.version), TopicLines.plan(snapshot, queue, topics.space)
    return ReorderPlan(snapshot, state, topics, queue, carriers, team, assignment, {}, lines)


def _queued_for_a_goal(snapshot: Snapshot) -> list[int]:
    """A new order keeps these first."""
    record = read_goal(snapshot.studio, snapshot.project)
    return record.state.queued if record and record.goal else []


def _version(snapshot: Snapshot, has_lanes: bool) -> str:
    version = settings.carrier_version(snapshot)
    obstacle = settings.rival_predictions(snapshot, version) or settings.obstacle(snapshot, version)
    if obstacle and not has_lanes:
        raise AtoError(f"{obstacle[0]} {obstacle[1]}, or order by --lanes, which leave the pre-labels alone.")
    return UNSHOWN if obstacle else version


def _options(snapshot: Snapshot, asked: ReorderOptions, lanes: int) -> OrderOptions:
    """The team is counted for the first order and for the first lanes. Someone who joins later shuffles nothing."""
    old = snapshot.state
    options = old.options if old else OrderOptions()
    if lanes and not (old and old.lanes):
        options = replace(options, annotators=lanes)
    elif old is None:
        options = replace(options, annotators=max(len(recent_annotators(snapshot.studio, snapshot.project)), 1))
    return asked.over(options)


def _ranks_in_force(snapshot: Snapshot) -> dict[int, Rank]:
    """Ranks of earlier bands are left out: they are what a run that was cut short did not get to."""
    if (state := snapshot.state) is None:
        return {}
    ranks = {task_id: rank_of(task.predictions, state.version) for task_id, task in snapshot.tasks.items()}
    if any(rank and rank.band > state.band for rank in ranks.values()):
        return {}
    return {task_id: rank for task_id, rank in ranks.items() if rank and rank.band == state.band}


def _completed(snapshot: Snapshot, arranger: Arranger, standing: dict[int, Rank]) -> list[Entry]:
    if not standing or snapshot.state is None:
        return arranger.anew()
    queue = queue_of(standing)
    return arranger.completed(backwards(queue) if snapshot.state.is_backwards else queue)


def _ranks(
    snapshot: Snapshot, served: list[Entry], standing: dict[int, Rank], moved: set[int], version: str
) -> dict[int, Rank]:
    kept = {task: rank for task, rank in standing.items() if task not in moved}
    if kept and (ranks := rank_between(served, kept, min(standing.values()))):
        return ranks
    bands = [rank.band for task in snapshot.tasks.values() if (rank := rank_of(task.predictions, version))]
    return rank_anew(served, max([*bands, *([snapshot.order.band] if snapshot.order else [])], default=None))


def _carriers(snapshot: Snapshot, ranks: dict[int, Rank], version: str) -> list[Json]:
    defaults = snapshot.defaults
    return [
        {"task": task, "result": result_to_carry(own, version, defaults), "score": rank.score, "model_version": version}
        for task, rank in ranks.items()
        if rank_of(own := snapshot.predictions[task], version) != rank or not fills_in_rightly(own, version, defaults)
    ]
