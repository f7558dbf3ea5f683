"""Which tasks each lane of a live project is given."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from ato.ordering.lanes import Document, Lanes
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.reorder.team import Team
from ato.runtime.fingerprints import fingerprint
from ato.runtime.json_types import Json
from ato.studio.api import members
from ato.studio.queue.lanes import Lane, lane_carrier
from ato.studio.queue.ranks import Entry

# An annotator works on while the lanes are written, so their next few tasks stay theirs.
HELD_TASKS = 5


@dataclass(frozen=True)
class LaneAssignment:
    """`lanes` has each user's unfinished tasks in order, and `carriers` what the server lacks to serve them so."""

    name: str = ""
    lanes: dict[int, list[int]] = field(default_factory=dict)
    carriers: list[Json] = field(default_factory=list)


def leaving(snapshot: Snapshot, lanes: Mapping[Lane, list[int]], kept: Mapping[int, Container[int]]) -> list[Json]:
    """The carriers that take out of each user's lanes every task but those `kept`."""
    in_force = snapshot.order.lanes if snapshot.order else ""
    return [
        lane_carrier(task, lane.leaving, snapshot.defaults)
        for lane, tasks in lanes.items()
        # No page on an earlier lane of ato 0.1 would heed them.
        if lane.name == in_force or not lane.is_old
        for task in tasks
        if task not in kept.get(lane.user, ())
    ]


class LaneAssigner:
    """Shares a queue among a team. Nobody gets a task that they have labelled or skipped."""

    def __init__(self, snapshot: Snapshot, team: Team, queue: Sequence[Entry]) -> None:
        self._snapshot, self._queue = snapshot, queue
        self._users = list(team.emails)
        self._name = snapshot.order.lanes if snapshot.order else ""
        self._on_server = snapshot.tasks_by_lane(snapshot.tasks)
        numbers = {email: number for number, email in enumerate(team.emails.values())}
        # The lanes whose annotator may have a task open: it is their next one, or they have a draft of it.
        self._open = defaultdict[int, set[int]](set)
        for task, emails in members.draft_writers(snapshot.studio, snapshot.project).items():
            self._open[task] |= {numbers[email] for email in emails if email in numbers}
        # Tasks that may be open on the screen of someone unknown. They go last, to be done before a lane gets there.
        self._late = set(snapshot.served_in_turn[: len(self._users)])
        for lane, tasks in self._on_server.items():
            if lane.user not in team.emails:
                self._late.add(tasks[0])
            elif lane.name == self._name or not lane.is_old:
                self._open[tasks[0]].add(self._users.index(lane.user))

    def extended(self) -> LaneAssignment:
        """The lanes in force, with added and skipped tasks at the end of one. No tab has to change."""
        return self._assignment(self._lanes(self._name), self._name)

    def rebalanced(self, must_change: bool) -> LaneAssignment:
        lanes = self._lanes(self._name)
        if not lanes.rebalance() and not must_change:
            lanes = self._lanes(self._name)
        # A task cannot come back to a lane that it has left.
        comes_back = any(
            self._has_left(entry.task, Lane(self._users[number], self._name))
            for entry, holders in zip(self._queue, lanes.holders, strict=True)
            for number in holders
        )
        return self._assignment(lanes, None if comes_back else self._name)

    def anew(self) -> LaneAssignment:
        """For a new order. Each annotator keeps only the tasks that they may have open."""
        lanes = self._lanes(None)
        lanes.rebalance()
        return self._assignment(lanes, None)

    def _lanes(self, name: str | None) -> Lanes:
        given, held = defaultdict[int, set[int]](set), defaultdict[int, set[int]](set)
        for number, user in enumerate(self._users if name else ()):
            for place, task in enumerate(self._on_server.get(Lane(user, self._name), ())):
                given[task].add(number)
                if place < HELD_TASKS:
                    held[task].add(number)
        documents = [self._document(entry, self._open[entry.task] or held[entry.task]) for entry in self._queue]
        return Lanes(documents, len(self._users), (given[task] or self._open[task] for task, _, _ in self._queue))

    def _document(self, entry: Entry, held: set[int]) -> Document:
        visitors = self._snapshot.visitors[entry.task]
        return Document(
            entry.batch,
            entry.topic,
            length=len(self._snapshot.tasks[entry.task].text) + 1,
            need=self._snapshot.labels_needed(entry.task),
            barred=frozenset(number for number, user in enumerate(self._users) if user in visitors),
            held=frozenset(held),
        )

    def _has_left(self, task: int, lane: Lane) -> bool:
        return any(each["model_version"] == lane.leaving for each in self._snapshot.predictions[task])

    def _assignment(self, lanes: Lanes, name: str | None) -> LaneAssignment:
        wanted = {user: [self._queue[at] for at in lanes.places(number)] for number, user in enumerate(self._users)}
        name = name or fingerprint((sorted(filter(Lane.of, self._snapshot.versions)), wanted))
        kept = {user: {entry.task for entry in entries} for user, entries in wanted.items()}
        tasks, carriers = {}, leaving(self._snapshot, self._on_server, kept)
        for user, entries in wanted.items():
            lane = Lane(user, name)
            present = [task for task in self._on_server.get(lane, ()) if task in kept[user]]
            written = set(present)
            missing = [each for each in entries if each.task not in written and not self._has_left(each.task, lane)]
            if present:
                # A lane can only grow at its end, where strays from many batches make one batch.
                missing.sort(key=attrgetter("topic"))
            missing.sort(key=lambda entry: entry.task in self._late and not self._open[entry.task])
            tasks[user] = present + [entry.task for entry in missing]
            carriers += [lane_carrier(entry.task, lane.entering, self._snapshot.defaults) for entry in missing]
        return LaneAssignment(name, tasks, carriers)
