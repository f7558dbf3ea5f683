"""Which of a project's predictions are carriers that have done their work."""

from collections import defaultdict
from collections.abc import Sequence

from ato.projects.reorder import settings
from ato.projects.reorder.snapshot import Snapshot
from ato.runtime.json_types import Json
from ato.studio.queue import lanes, notes
from ato.studio.queue.carriers import VERSION
from ato.studio.queue.ranks import Rank


class Leftovers:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._versions = {VERSION} | {note.version for note in notes.read_notes(snapshot.versions)}
        self._note = snapshot.note if snapshot.is_ordered or settings.undoing(snapshot) else None
        self._deals = {lane.deal for lane in snapshot.lane_views} | ({self._note.deal} if self._note else set())

    def of(self, task: Json) -> list[Json]:
        """The task's carriers of past orders, but for any that holds the last copy of a pre-label."""
        predictions = sorted(task["predictions"], key=lambda prediction: prediction["id"])
        own = [each for each in predictions if each["model_version"] == self._snapshot.shown_version]
        is_served = not task["is_labeled"] and self._snapshot.shown_version not in self._snapshot.backends
        old = [each for each in predictions if self._is_past(each) and not (is_served and [each] == own[-1:])]
        results = [each["result"] for each in predictions if each not in old]
        return [each for each in old if not each["result"] or each["result"] in results]

    def first_in_line(self, tasks: Sequence[Json], count: int) -> set[int]:
        """The first unfinished tasks of every order and lane that there has been: those that may be on a screen."""
        lines: dict[object, list[tuple[float, int]]] = defaultdict(list)
        for task in tasks:
            for prediction in () if task["is_labeled"] else task["predictions"]:
                if rank := self._rank(prediction):
                    lines[rank.band].append((rank.position, task["id"]))
                elif lanes.VERSION.fullmatch(prediction["model_version"] or ""):
                    lines[prediction["model_version"]].append((prediction["id"], task["id"]))
        return {task for line in lines.values() for _, task in sorted(line)[:count]}

    def _is_past(self, prediction: Json) -> bool:
        version, note = prediction["model_version"] or "", self._note
        if rank := self._rank(prediction):
            return note is None or (version, rank.band) != (note.version, note.band)
        if lane := lanes.VERSION.fullmatch(version):
            return lane["deal"] not in self._deals
        return any(each != note for each in notes.read_notes([version]))

    def _rank(self, prediction: Json) -> Rank | None:
        return Rank.of(prediction["score"]) if prediction["model_version"] in self._versions else None
