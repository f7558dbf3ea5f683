"""Where the labelling time goes."""

from collections.abc import Sequence

import numpy as np

from ato.analysis.annotations import Annotation, group_by
from ato.analysis.cost_model import LAST_PLACE
from ato.analysis.report.headline import treatment_of
from ato.runtime.json_types import Json

SIDES = {
    "paired": {False: "Random order", True: "Topic order"},
    "groups": {False: "First of a topic group", True: "Later in the group"},
    "observed": {False: "After a change of topic", True: "Same topic as before"},
}
FEWEST_AT_A_POINT = 5
LENGTH_BINS = 10


def totals(annotations: Sequence[Annotation]) -> Json:
    times = [row.lead_time or 0 for row in annotations if row.is_timed]
    stamps = [row.created_at[:10] for row in annotations if row.created_at]
    return {
        "annotations": len(annotations),
        "annotators": len({row.annotator for row in annotations}),
        "first_day": min(stamps, default=None),
        "last_day": max(stamps, default=None),
        "timed": len(times),
        "median_seconds": float(np.median(times)) if times else None,
        "hours": sum(max(row.lead_time or 0, 0) for row in annotations if not row.idle) / 3600,
        "idle_hours": sum(row.lead_time or 0 for row in annotations if row.idle) / 3600,
        **{flag: sum(getattr(row, flag) for row in annotations) for flag in ("skipped", "edited", "idle")},
    }


def breakdowns(annotations: Sequence[Annotation], counted: Sequence[Annotation], design: str) -> Json:
    """Treatments and places use the `counted` rows of a study; topics and people use all the work."""
    timed, compared = ([row for row in rows if row.is_timed] for rows in (annotations, counted))
    sides = group_by(compared, lambda row: treatment_of(row, design))
    places = group_by(compared, lambda row: row.run_position and min(row.run_position, LAST_PLACE))
    topics = group_by(timed, lambda row: row.topic)
    people = group_by(timed, lambda row: row.who)
    tables = {
        "by_treatment": [{"name": SIDES[design][side], **_spread(sides[side])} for side in sorted(sides)],
        "by_place": [
            {"place": at, **_spread(places[at])} for at in sorted(places) if len(places[at]) >= FEWEST_AT_A_POINT
        ],
        "by_length": _by_length([row for row in timed if row.length is not None]),
        "by_topic": _longest_first(
            [{"topic": topic, "name": topic_name(rows[0]), **_spread(rows)} for topic, rows in topics.items()]
        ),
    }
    by_annotator = _longest_first([{"name": name, **_spread(rows)} for name, rows in people.items()])
    return {name: table for name, table in tables.items() if len(table) > 1} | (
        {"by_annotator": by_annotator} if by_annotator else {}
    )


def topic_name(row: Annotation) -> str:
    return row.topic_words or f"Topic {row.topic}"


def _spread(rows: Sequence[Annotation]) -> Json:
    times = np.array([row.lead_time for row in rows], dtype=float)
    lower, median, upper = np.quantile(times, [0.25, 0.5, 0.75]).tolist()
    return {"n": len(rows), "median": median, "lower": lower, "upper": upper, "mean": float(times.mean())}


def _longest_first(table: list[Json]) -> list[Json]:
    return sorted(table, key=lambda line: -line["n"] * line["mean"])


def _by_length(timed: Sequence[Annotation]) -> list[Json]:
    """Bins with about as many labels in each."""
    n_bins = min(LENGTH_BINS, len(timed) // (2 * FEWEST_AT_A_POINT))
    if n_bins < 2:
        return []
    edges = np.quantile(np.array([row.length for row in timed]), np.arange(1, n_bins) / n_bins)
    bins = group_by(timed, lambda row: int(np.searchsorted(edges, row.length or 0)))
    return [
        {"words": float(np.median([row.length or 0 for row in bins[at]])), **_spread(bins[at])} for at in sorted(bins)
    ]
