"""What a reorder tells the admin, as plain data."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from ato.projects.reorder import settings
from ato.projects.reorder.plan import ReorderPlan
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.reorder.team import why_lanes
from ato.runtime.json_types import Json
from ato.studio.api.views import BUTTON, view_url
from ato.studio.page import topic_line
from ato.studio.queue.carriers import UNSHOWN
from ato.studio.queue.lanes import Lane, opens_on_no_tasks

WORDS = 6


def summarise_settings(snapshot: Snapshot, changes: settings.Settings) -> Json:
    now, changes = settings.current(snapshot), changes | snapshot.skip_queue_fix
    return {
        "project": snapshot.project.id,
        "url": snapshot.studio.page_url(snapshot.project.id),
        "changed": bool(changes),
        "settings": {name: {"from": now[name], "to": value} for name, value in changes.items()},
    }


def summarise(plan: ReorderPlan, tabs: dict[int, Json] | None) -> Json:
    """`tabs` is None for a dry run."""
    snapshot, queue, team = plan.snapshot, plan.queue, plan.team.emails
    topic_of = {entry.task: entry.topic for entry in queue}
    tasks = Counter(topic_of.values())
    groups = Counter(topic for (_, topic), _ in groupby(queue, key=lambda entry: (entry.batch, entry.topic)))
    standing = snapshot.tabs
    changed_tabs = {user for user, tab in standing.items() if not Lane(user, plan.state.lanes).is_shown_by(tab)}
    tabs_change = changed_tabs or standing.keys() != team.keys() or (team and not opens_on_no_tasks(snapshot.views))
    links = standing if tabs is None else tabs
    summary = summarise_settings(snapshot, plan.settings)
    is_written = plan.predictions or plan.emptied or plan.state != snapshot.recorded or tabs_change or links != standing
    return summary | {
        "changed": bool(summary["changed"] or is_written or plan.lines.count or plan.lines.label_config),
        "topic_lines": plan.lines.count,
        "tasks": len(queue),
        "ranked": len(plan.carriers),
        "batches": len({entry.batch for entry in queue}),
        "topics": [
            {"topic": topic, "tasks": count, "groups": groups[topic], "words": plan.topics.space.words(topic, WORDS)}
            for topic, count in tasks.items()
        ],
        "switches": {"before": _switches_before(snapshot, topic_of), "after": _switches(topic_of.values())},
        "button": BUTTON if team else "Label All Tasks",
        "why_lanes": _why_lanes(plan),
        "warnings": list(_warnings(plan)),
        "lanes_changed": bool(changed_tabs or standing.keys() - team.keys()),
        "lanes_removed": len(standing.keys() - team.keys()),
        "lanes": [
            {
                "annotator": team[user],
                "tasks": len(lane),
                "characters": sum(len(snapshot.tasks[task].text) for task in lane),
                "switches": _switches(topic_of[task] for task in lane),
                "url": view_url(snapshot.studio, snapshot.project, links[user]) if user in links else None,
            }
            for user, lane in plan.assignment.lanes.items()
        ],
    }


def _why_lanes(plan: ReorderPlan) -> str | None:
    if plan.state.version == UNSHOWN:
        return "Label All Tasks keeps its own order, since ranks there would clash with the pre-labels."
    return why_lanes(plan.snapshot)


def _warnings(plan: ReorderPlan) -> Iterator[str]:
    if plan.lines.label_config:
        change = "names" if topic_line.is_in(plan.lines.label_config) else "no longer names"
        yield f"The page {change} each text's topic. Annotators see that after a reload."
    if plan.team.refusal:
        yield f"The lanes are removed. {plan.team.refusal}"
    if plan.settings and settings.has_scored_pre_labels(plan.snapshot, plan.state.version):
        yield "The column Prediction score now holds the ranks. To filter by the pre-labels' scores, --undo first."


def _switches(topics: Iterable[int]) -> int:
    return sum(topic != following for topic, following in pairwise(topics))


def _switches_before(snapshot: Snapshot, topic_of: dict[int, int]) -> int:
    """Along the order that Label All Tasks serves now; where that is random, the number to expect."""
    in_turn = [topic_of[task] for task in snapshot.served_in_turn]
    at_random = Counter(topic_of.values()) - Counter(in_turn)
    expected = at_random.total() - sum(count**2 for count in at_random.values()) / max(at_random.total(), 1)
    return _switches(in_turn) + round(expected)
