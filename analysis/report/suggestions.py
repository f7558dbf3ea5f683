"""How often suggestions are kept, what time they save, and whether they sway the labels."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean

import numpy as np

from ato.analysis.annotations import SPAN_COLUMNS, Annotation
from ato.analysis.intervals import Z
from ato.analysis.saving import estimate_saving, stretch
from ato.runtime.json_types import Json

FEWEST = 15


def suggestions(annotations: Sequence[Annotation], agreeing: dict[object, float]) -> Json | None:
    """`agreeing` gives, by task, the share of its labels that match a model that had not seen them."""
    shown = [row for row in annotations if row.was_suggested]
    if not shown:
        return None
    start, end = (bound(row.created_at or "" for row in shown) for bound in (min, max))
    period = [row for row in annotations if start <= (row.created_at or "") <= end and not row.skipped]
    # Another model's pre-labels ignore our held-out tenth, and the tasks without one are then no random sample.
    is_random = not any(row.held_out for row in shown)

    def exposed(row: Annotation) -> bool:
        return not row.held_out if is_random else row.was_suggested

    saving = estimate_saving(period, exposed, stretch)
    times = ([row.work_seconds for row in period if row.is_timed and exposed(row) == side] for side in (True, False))
    sides = (dict.fromkeys(row.task_id for row in period if exposed(row) == side) for side in (True, False))
    return {
        "shown": len(shown),
        "kept": sum(row.suggestion == "kept" for row in shown),
        "spans": _span_edits(shown),
        "evidence": "randomised" if is_random else "association",
        "time_saved": saving and asdict(saving) | {"mean_seconds": list(map(fmean, times))},
        "sway": _sway(*([agreeing[task] for task in tasks if task in agreeing] for tasks in sides)),
    }


def _sway(exposed: Sequence[float], others: Sequence[float]) -> Json | None:
    """The difference of two shares, with Agresti and Caffo's interval."""
    if min(len(exposed), len(others)) < FEWEST:
        return None
    counts = np.array([len(exposed), len(others)]) + 2
    shares = (np.array([sum(exposed), sum(others)]) + 1) / counts
    middle, margin = float(shares[0] - shares[1]), float(Z * np.sqrt(np.sum(shares * (1 - shares) / counts)))
    return {
        "with_suggestions": float(np.mean(exposed)),
        "without": float(np.mean(others)),
        "n_with": len(exposed),
        "n_without": len(others),
        "low": middle - margin,
        "high": middle + margin,
        "is_clear": abs(middle) > margin,
    }


def _span_edits(annotations: Sequence[Annotation]) -> Json | None:
    """The sums of the export's counts. `removed` is None unless every row knows it."""
    rows = [row for row in annotations if row.spans_kept is not None]
    counts = {name.removeprefix("spans_"): [getattr(row, name) for row in rows] for name in SPAN_COLUMNS}
    return {name: None if None in own else sum(own) for name, own in counts.items()} if rows else None
