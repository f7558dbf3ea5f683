"""Where the labelling time goes. Each table holds every annotation once, so each adds up to the totals."""

from collections.abc import Sequence

import numpy as np

from ato.analysis.annotations import Annotation, group_by
from ato.analysis.cost_model import LAST_PLACE
from ato.runtime.json_types import Json

SIDES = {
    "paired": ("Random order", "Topic order", "Not compared: practice and labels left out"),
    "groups": ("First of a topic group", "Later in the group", "Not compared: first labels and labels left out"),
    "observed": ("After a change of topic", "Same topic as before", "Not compared: first and unordered labels"),
}
FEWEST_AT_A_POINT = 5
LENGTH_BINS = 10


def totals(annotations: Sequence[Annotation]) -> Json:
    days = {day for row in annotations if not row.is_imported and (day := row.day)}
    whole = _line(annotations)
    return {
        "annotations": len(annotations),
        "labels": whole["labels"],
        "annotators": len({row.annotator for row in annotations if not row.is_imported}),
        "imported": sum(row.is_imported for row in annotations),
        "first_day": min(days, default=None),
        "last_day": max(days, default=None),
        "timed": whole["n"],
        "median_seconds": whole["median"],
        "hours": whole["hours"],
        "idle_hours": sum(row.lead_time or 0 for row in annotations if row.idle) / 3600,
        "overlong_hours": sum(min(-row.pause, row.work_seconds) for row in annotations if row.overlong) / 3600,
        **{flag: sum(getattr(row, flag) for row in annotations) for flag in ("skipped", "edited", "idle", "overlong")},
    }


def breakdowns(annotations: Sequence[Annotation], counted: Sequence[Annotation], design: str) -> Json:
    """Treatments and places compare only the `counted` rows of a study."""
    places = group_by(
        (row for row in counted if row.is_timed), lambda row: row.run_position and min(row.run_position, LAST_PLACE)
    )
    topics = group_by(annotations, lambda row: -1 if row.topic is None else row.topic)
    tables = {
        "by_treatment": _by_treatment(annotations, counted, design),
        "by_place": [
            {"place": at, **_line(places[at])} for at in sorted(places) if len(places[at]) >= FEWEST_AT_A_POINT
        ],
        "by_length": _by_length([row for row in annotations if row.is_timed and row.length is not None]),
        "by_topic": _longest_first(
            [{"topic": rows[0].topic, "name": _topic_name(rows[0]), **_line(rows)} for rows in topics.values()]
        ),
    }
    people = group_by(annotations, lambda row: () if row.is_imported else (row.annotator,)).values()
    by_annotator = _longest_first([{"name": _person(own), **_line(own)} for own in people])
    return {name: table for name, table in tables.items() if len(table) > 1} | {"by_annotator": by_annotator}


def _by_treatment(annotations: Sequence[Annotation], counted: Sequence[Annotation], design: str) -> list[Json]:
    compared = set(map(id, counted))

    def side(row: Annotation) -> int:
        if id(row) not in compared or (design != "paired" and row.group_switch is None):
            return 2
        return int(row.treatment == "ordered" if design == "paired" else not row.group_switch)

    sides = group_by(annotations, side)
    if not sides.keys() >= {0, 1}:
        return []
    return [{"name": SIDES[design][at], **_line(sides[at])} for at in sorted(sides)]


def _person(rows: Sequence[Annotation]) -> str:
    return "Imported labels" if rows[0].is_imported else next((row for row in rows if row.annotator_name), rows[0]).who


def _topic_name(row: Annotation) -> str:
    return "No topic" if row.topic is None else row.topic_words or f"Topic {row.topic}"


def _line(rows: Sequence[Annotation]) -> Json:
    """`labels`, `skips` and `hours` count every row. The rest describe the `n` whose lead time is that of one label."""
    times = np.array([row.lead_time for row in rows if row.is_timed], dtype=float)
    spread = [*np.quantile(times, [0.25, 0.5, 0.75]).tolist(), float(times.mean())] if len(times) else [None] * 4
    skips = sum(row.skipped for row in rows)
    return {
        "labels": len(rows) - skips,
        "skips": skips,
        "hours": sum(row.work_seconds for row in rows) / 3600,
        "n": len(times),
        **dict(zip(("lower", "median", "upper", "mean"), spread, strict=True)),
    }


def _longest_first(table: list[Json]) -> list[Json]:
    return sorted(table, key=lambda line: (-line["hours"], -line["labels"]))


def _by_length(timed: Sequence[Annotation]) -> list[Json]:
    """Bins with about as many labels in each."""
    n_bins = min(LENGTH_BINS, len(timed) // (2 * FEWEST_AT_A_POINT))
    if n_bins < 2:
        return []
    edges = np.quantile(np.array([row.length for row in timed]), np.arange(1, n_bins) / n_bins)
    bins = group_by(timed, lambda row: int(np.searchsorted(edges, row.length or 0)))
    return [
        {"words": float(np.median([row.length or 0 for row in bins[at]])), **_line(bins[at])} for at in sorted(bins)
    ]
