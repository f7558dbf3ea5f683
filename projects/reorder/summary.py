"""What a reorder tells the admin, as plain data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from ato.projects.reorder import settings
from ato.projects.reorder.plan import Plan
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.reorder.team import why_lanes
from ato.runtime.json_types import Json
from ato.studio.api.client import SEQUENTIAL
from ato.studio.api.views import BUTTON, view_url
from ato.studio.queue.carriers import UNCERTAINTY, UNSHOWN

WORDS = 6


def summarise_settings(snapshot: Snapshot, changes: settings.Settings) -> Json:
    now = settings.current(snapshot)
    return {
        "project": snapshot.project.id,
        "url": snapshot.studio.page_url(snapshot.project.id),
        "changed": bool(changes),
        "settings": {name: {"from": now[name], "to": value} for name, value in changes.items()},
    }


def summarise(plan: Plan, views: dict[int, Json] | None) -> Json:
    """`views` is None for a dry run."""
    snapshot, queue = plan.snapshot, plan.queue
    topic_of = {entry.task: entry.topic for entry in queue}
    tasks = Counter(topic_of.values())
    groups = Counter(topic for (_, topic), _ in groupby(queue, key=lambda entry: (entry.batch, entry.topic)))
    standing = {lane.user: lane.view for lane in snapshot.lane_views}
    wanted = [(user, plan.deal.name, True) for user in plan.team.emails]
    lanes_change = sorted((lane.user, lane.deal, lane.is_sorted) for lane in snapshot.lane_views) != wanted
    links = standing if views is None else views
    return summarise_settings(snapshot, plan.settings) | {
        "changed": bool(plan.predictions or plan.settings or lanes_change or links != standing),
        "tasks": len(queue),
        "ranked": len(plan.carriers),
        "batches": len({entry.batch for entry in queue}),
        "topics": [
            {"topic": topic, "tasks": count, "groups": groups[topic], "words": plan.topics.space.words(topic, WORDS)}
            for topic, count in tasks.items()
        ],
        "switches": {"before": _switches_before(snapshot, topic_of), "after": _switches(topic_of.values())},
        "button": BUTTON if plan.team.emails else "Label All Tasks",
        "why_lanes": _why_lanes(plan),
        "lanes_changed": bool(lanes_change and standing),
        "lanes": [
            {
                "annotator": plan.team.emails[user],
                "tasks": len(lane),
                "characters": sum(len(snapshot.tasks[task].text) for task in lane),
                "switches": _switches(topic_of[task] for task in lane),
                "url": view_url(snapshot.studio, snapshot.project, links[user]) if user in links else None,
            }
            for user, lane in plan.deal.lanes.items()
        ],
    }


def _why_lanes(plan: Plan) -> str | None:
    if plan.note.version == UNSHOWN:
        return "Label All Tasks keeps its own order, since ranks there would clash with the pre-labels."
    return why_lanes(plan.snapshot)


def _switches(topics: Iterable[int]) -> int:
    return sum(topic != following for topic, following in pairwise(topics))


def _switches_before(snapshot: Snapshot, topic_of: dict[int, int]) -> int:
    """Along the order that Label All Tasks serves now; where that is random, the number to expect."""
    sampling = snapshot.project.fields["sampling"]
    if sampling == SEQUENTIAL:
        return _switches(topic_of[task] for task in snapshot.tasks)
    scores = {
        task_id: min(own)
        for task_id, task in snapshot.tasks.items()
        if sampling == UNCERTAINTY
        and (
            own := [each["score"] or 0 for each in task.predictions if each["model_version"] == snapshot.shown_version]
        )
    }
    at_random = [topic for task, topic in topic_of.items() if task not in scores]
    return _switches(topic_of[task] for task in sorted(scores, key=scores.__getitem__)) + _expected_switches(at_random)


def _expected_switches(topics: Sequence[int]) -> int:
    return round(len(topics) - sum(count**2 for count in Counter(topics).values()) / max(len(topics), 1))
