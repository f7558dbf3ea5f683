"""What a reorder would write, worked out from the server's state alone. Planning writes nothing."""

from dataclasses import dataclass, replace

from ato.backend.store import Store
from ato.corpus.errors import AtoError
from ato.projects.reorder import pre_labels, settings
from ato.projects.reorder.arranging import Arranger
from ato.projects.reorder.dealing import LaneAssigner, LaneAssignment
from ato.projects.reorder.options import ReorderOptions
from ato.projects.reorder.ranking import Entry, queue_of, rank_anew, rank_between
from ato.projects.reorder.selecting import choose_tasks
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.reorder.team import Team, settle_team, standing_team
from ato.projects.reorder.topics import Topics, settle_topics
from ato.runtime.json_types import Json
from ato.studio.api.members import recent_annotators
from ato.studio.queue.carriers import UNSHOWN, rank_of
from ato.studio.queue.notes import OrderOptions, OrderState
from ato.studio.queue.ranks import Rank

NO_DEAL = LaneAssignment("", {}, [])


@dataclass(frozen=True)
class Plan:
    """`carriers` are the rank carriers that the server lacks, and `settings` only those that change."""

    snapshot: Snapshot
    note: OrderState
    topics: Topics
    queue: list[Entry]
    carriers: list[Json]
    team: Team
    deal: LaneAssignment
    settings: settings.Settings

    @property
    def predictions(self) -> list[Json]:
        """All to upload. The note leads, so that no rank is ever stored without it."""
        # It goes on two tasks, in case one is deleted.
        ends = dict.fromkeys(entry.task for entry in (self.queue[0], self.queue[-1]) if self.note != self.snapshot.note)
        notes = [{"task": task, "result": [], "score": 1.0, "model_version": str(self.note)} for task in ends]
        return [*notes, *self.carriers, *self.deal.carriers]


def ranks_in_force(snapshot: Snapshot) -> dict[int, Rank]:
    """Ranks of earlier bands are left out: they are what a run that was cut short did not get to."""
    if (note := snapshot.note) is None:
        return {}
    ranks = {task_id: rank_of(task.predictions, note.version) for task_id, task in snapshot.tasks.items()}
    if any(rank and rank.band > note.band for rank in ranks.values()):
        return {}
    return {task_id: rank for task_id, rank in ranks.items() if rank and rank.band == note.band}


def plan_reorder(snapshot: Snapshot, wishes: ReorderOptions, store: Store) -> Plan:
    old, team = snapshot.note, settle_team(snapshot, wishes)
    version = pre_labels.carrier_version(snapshot)
    if obstacle := pre_labels.obstacle(snapshot, version):
        if not team.emails:
            raise AtoError(f"{obstacle}, or order by --lanes, which leave the pre-labels alone.")
        version = UNSHOWN
    shape = _shape(snapshot, wishes, team)
    standing = ranks_in_force(snapshot)
    topics = settle_topics(snapshot, store, standing, shape, wishes.new_topics)
    if old is None or (shape, topics.name) != (old.shape, old.topics):
        standing = {}
    arranger = Arranger(snapshot, shape, topics.space)
    queue = arranger.completed(queue_of(standing)) if standing else arranger.anew()
    moved: set[int] = set()
    if wishes.select:
        chosen = choose_tasks(snapshot, wishes.select, wishes.model, arranger.next_batch_size(), shape.seed)
        if chosen != {entry.task for entry in queue[: len(chosen)]}:
            queue, moved = arranger.led_by(chosen, queue), chosen
    ranks = _ranks(snapshot, queue, standing if old and old.version == version else {}, moved, version)

    deal = NO_DEAL
    if team.emails:
        dealer = LaneAssigner(snapshot, team, queue)
        if old and old.deal and standing and not moved:
            deal = dealer.rebalanced(must_change=tuple(team.emails) != old.team)
        else:
            deal = dealer.anew()
    wanted = settings.with_order(snapshot, version, bool(team.emails))
    note = OrderState(
        band=ranks[queue[0].task].band,
        number=old.number if old else 0,
        version=version,
        topics=topics.name,
        shape=shape,
        before=settings.differing(settings.before_order(snapshot), wanted),
        team=tuple(team.emails),
        is_named=team.is_named,
        deal=deal.name,
    )
    changes = settings.differing(wanted, settings.current(snapshot))
    return Plan(snapshot, _numbered(note, old), topics, queue, _carriers(snapshot, ranks, version), team, deal, changes)


def plan_joining(snapshot: Snapshot, old: OrderState, store: Store) -> Plan:
    """Only add what the order and its lanes lack. No setting changes, and no task moves."""
    standing, team = ranks_in_force(snapshot), standing_team(snapshot)
    topics = settle_topics(snapshot, store, standing, old.shape, renew=False)
    arranger = Arranger(snapshot, old.shape, topics.space)
    queue = arranger.completed(queue_of(standing)) if standing else arranger.anew()
    ranks = _ranks(snapshot, queue, standing, set(), old.version)
    deal = LaneAssigner(snapshot, team, queue).extended() if team.emails else NO_DEAL
    note = _numbered(replace(old, band=ranks[queue[0].task].band, topics=topics.name), old)
    return Plan(snapshot, note, topics, queue, _carriers(snapshot, ranks, old.version), team, deal, {})


def _shape(snapshot: Snapshot, wishes: ReorderOptions, team: Team) -> OrderOptions:
    """The team is counted for the first order and for the first lanes. Someone who joins later shuffles nothing."""
    old = snapshot.note
    shape = old.shape if old else OrderOptions()
    if team.emails and not (old and old.deal):
        shape = replace(shape, annotators=len(team.emails))
    elif old is None:
        shape = replace(shape, annotators=max(len(recent_annotators(snapshot.studio, snapshot.project)), 1))
    return wishes.over(shape)


def _ranks(
    snapshot: Snapshot, queue: list[Entry], standing: dict[int, Rank], moved: set[int], version: str
) -> dict[int, Rank]:
    kept = {task: rank for task, rank in standing.items() if task not in moved}
    if kept and (ranks := rank_between(queue, kept, min(standing.values()))):
        return ranks
    bands = [rank.band for task in snapshot.tasks.values() if (rank := rank_of(task.predictions, version))]
    return rank_anew(queue, max([*bands, *([snapshot.note.band] if snapshot.note else [])], default=None))


def _carriers(snapshot: Snapshot, ranks: dict[int, Rank], version: str) -> list[Json]:
    tasks = ((task_id, snapshot.tasks[task_id], rank) for task_id, rank in ranks.items())
    return [
        pre_labels.carrier(task_id, task, rank, version)
        for task_id, task, rank in tasks
        if rank_of(task.predictions, version) != rank or not pre_labels.shows_pre_label(task, version)
    ]


def _numbered(note: OrderState, old: OrderState | None) -> OrderState:
    return note if note == old else replace(note, number=note.number + 1)
