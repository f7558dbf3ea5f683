"""The queue as annotators met it, what is left of it, and how long that will take."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ato.analysis.annotations import Annotation, group_by
from ato.analysis.switches import Steps
from ato.runtime.json_types import Json

STRIP = 120
MOST_STRIPS = 8
RECENT = 300


@dataclass(frozen=True)
class Backlog:
    """The work that is not done.

    Attributes:
        n_tasks: All tasks, done or not.
        tasks_left, labels_left: They differ where a task needs several annotators.
        next_topics: The topics of the next STRIP tasks, if the order in which they will be served is known.
    """

    n_tasks: int
    tasks_left: int
    labels_left: int
    next_topics: Sequence[int] = ()


def queue(annotations: Sequence[Annotation], backlog: Backlog | None, seed: int) -> Json | None:
    """Strips of runs, as [topic, length] pairs, and the share of steps that changed topic."""
    placed = [row for row in annotations if row.topic is not None]
    served = Steps.served(annotations)
    steps = served if served.is_grouped else Steps.of(placed)
    if not steps.random_switch_rate:
        return None
    people = sorted(group_by(placed, lambda row: row.who).items(), key=lambda pair: -len(pair[1]))
    strips = [_strip("annotator", name, [row.topic for row in rows[-STRIP:]]) for name, rows in people[:MOST_STRIPS]]
    if backlog and backlog.next_topics:
        strips.append(_strip("next", "Next in the queue", backlog.next_topics))
    drawn = np.random.default_rng(seed).permutation(len(placed))[: max(strip["n"] for strip in strips)]
    strips.append(_strip("random", "Random order, for comparison", [placed[at].topic for at in drawn]))
    return {
        "steps": len(steps.rows),
        "of_ordered_tasks": steps is served and any(row.group is None for row in annotations),
        "switch_rate": steps.switch_rate,
        "random_switch_rate": steps.random_switch_rate,
        "strips": strips,
    }


def progress(annotations: Sequence[Annotation], backlog: Backlog | None) -> Json | None:
    days = Counter(day for row in annotations if not row.skipped and (day := row.day))
    figures: Json = {}
    if len(days) > 1:
        figures["by_day"] = [{"day": day, "labels": count} for day, count in sorted(days.items())]
    if backlog:
        recent = sorted((row for row in annotations if row.is_timed), key=lambda row: row.created_at or "")[-RECENT:]
        pace = float(np.mean([row.lead_time or 0 for row in recent])) if recent else None
        figures |= {
            "tasks": backlog.n_tasks,
            "tasks_done": backlog.n_tasks - backlog.tasks_left,
            "labels_left": backlog.labels_left,
            "seconds_a_label": pace,
            "hours_left": pace and pace * backlog.labels_left / 3600,
        }
    return figures or None


def _strip(kind: str, name: str, topics: Sequence[int | None]) -> Json:
    runs = [[topic, len(list(run))] for topic, run in groupby(topics)]
    return {"kind": kind, "name": name, "n": len(topics), "runs": runs}
