"""The lanes of a live project: those in force with what they lack, or a new deal."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from ato.ordering.lanes import Document, Lanes
from ato.projects.reorder.ranking import Entry
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.reorder.team import Team
from ato.projects.reorder.topics import fingerprint
from ato.runtime.json_types import Json
from ato.studio.api.client import ANNOTATED
from ato.studio.api.members import draft_writers
from ato.studio.queue.carriers import OPEN
from ato.studio.queue.lanes import lane_carrier, lane_version

# An annotator works on while the lanes are written, so their next few tasks stay theirs.
HELD_TASKS = 5


@dataclass(frozen=True)
class LaneAssignment:
    """`lanes` has each user's unfinished tasks in order, and `carriers` what the server lacks of them."""

    name: str
    lanes: dict[int, list[int]]
    carriers: list[Json]


class LaneAssigner:
    def __init__(self, snapshot: Snapshot, team: Team, queue: Sequence[Entry]) -> None:
        self._snapshot, self._queue = snapshot, queue
        self._users = list(team.emails)
        self._answered: dict[int, list[int]] = defaultdict(list)
        self._skipped: dict[int, list[int]] = defaultdict(list)
        skips_count = snapshot.project.fields["skip_queue"] == "IGNORE_SKIPPED"
        for task in snapshot.studio.tasks(snapshot.project.id, ["annotations"], [OPEN, ANNOTATED]):
            for annotation in task["annotations"]:
                people = self._skipped if annotation["was_cancelled"] and not skips_count else self._answered
                people[task["id"]].append(annotation["completed_by"])
        self._name = snapshot.note.deal if snapshot.note else ""
        self._standing = self._on_server(self._name)
        lanes = {email: lane for lane, email in enumerate(team.emails.values())}
        self._drafts = {
            task: {lanes[email] for email in emails if email in lanes}
            for task, emails in draft_writers(snapshot.studio, snapshot.project).items()
        }

    def extended(self) -> LaneAssignment:
        """The lanes in force, with any task that they lack at the end of one."""
        return self._deal(self._lanes(self._standing), self._name)

    def rebalanced(self, must_change: bool) -> LaneAssignment:
        lanes = self._lanes(self._standing)
        return self._deal(lanes) if lanes.rebalance() or must_change else self.extended()

    def anew(self) -> LaneAssignment:
        """For a new order. Each annotator keeps only the task that they may have open."""
        lanes = self._lanes([tasks[:1] for tasks in self._standing])
        lanes.rebalance()
        return self._deal(lanes)

    def _lanes(self, given: list[list[int]]) -> Lanes:
        holders: dict[int, set[int]] = {}
        keepers = {task: set(lanes) for task, lanes in self._drafts.items()}
        for lane, tasks in enumerate(given):
            for task in tasks:
                holders.setdefault(task, set()).add(lane)
            for task in tasks[:HELD_TASKS]:
                keepers.setdefault(task, set()).add(lane)
        documents = [self._document(entry, keepers.get(entry.task, set())) for entry in self._queue]
        lanes = (holders.get(entry.task) or self._drafts.get(entry.task, ()) for entry in self._queue)
        return Lanes(documents, len(self._users), lanes)

    def _document(self, entry: Entry, held: set[int]) -> Document:
        task, answered = self._snapshot.tasks[entry.task], self._answered[entry.task]
        return Document(
            entry.batch,
            entry.topic,
            length=len(task.text) + 1,
            need=max(task.overlap - len(answered), 1),
            barred=self._lanes_of(answered),
            skipped=self._lanes_of(self._skipped[entry.task]),
            held=frozenset(held),
        )

    def _lanes_of(self, users: list[int]) -> frozenset[int]:
        return frozenset(lane for lane, user in enumerate(self._users) if user in users)

    def _on_server(self, name: str) -> list[list[int]]:
        """What each lane of a deal has left to do, in the order in which its view serves it."""
        found: dict[str, dict[int, int]] = {lane_version(user, name): {} for user in self._users}
        for task_id, task in self._snapshot.tasks.items():
            for prediction in task.predictions:
                if prediction["model_version"] in found:
                    found[prediction["model_version"]].setdefault(task_id, prediction["id"])
        lanes = []
        for user, ids in zip(self._users, found.values(), strict=True):
            served = sorted((user in self._skipped[task], prediction, task) for task, prediction in ids.items())
            lanes.append([task for _, _, task in served if user not in self._answered[task]])
        return lanes

    def _deal(self, lanes: Lanes, name: str | None = None) -> LaneAssignment:
        wanted = [[self._queue[place] for place in lanes.places(lane)] for lane in range(len(self._users))]
        name = name or fingerprint((self._name, self._users, wanted))
        tasks, carriers = {}, []
        for user, entries, present in zip(self._users, wanted, self._on_server(name), strict=True):
            written = set(present)
            missing = [entry for entry in entries if entry.task not in written]
            if present:
                # A lane can only grow at its end, where strays from many batches make one batch.
                missing.sort(key=attrgetter("topic"))
            tasks[user] = present + [entry.task for entry in missing]
            carriers += [lane_carrier(entry.task, user, name) for entry in missing]
        return LaneAssignment(name, tasks, carriers)
