"""Each annotation's place in its annotator's sequence of work."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import groupby

import numpy as np

from ato.analysis.annotations import Annotation
from ato.corpus.errors import AtoError
from ato.corpus.tables.names import quoted

BREAK_SECONDS = 300
IDLE_DEVIATIONS = 3.0
FEWEST_FOR_OWN_LIMIT = 10
CLOCK_SLACK_SECONDS = 1.0
"""The browser times a task and the server stamps it, so a slow request can shorten the gap that follows."""


def seconds(stamp: str | None) -> float | None:
    """Seconds since 1970 for an ISO time stamp, taken as UTC if it names no zone."""
    if not stamp:
        return None
    try:
        moment = datetime.fromisoformat(stamp)
    except (TypeError, ValueError):
        fix = "Write it like 2025-01-31T09:30:00Z, or export again without saving the file in a spreadsheet."
        raise AtoError(f"has the time stamp {quoted(stamp)}. {fix}") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def robust_spread(residuals: np.ndarray) -> float:
    """The standard deviation that the median absolute residual implies."""
    return float(1.4826 * np.median(np.abs(residuals)))


def idle_limits(lead_times: Mapping[object, Sequence[float]]) -> dict[object, float]:
    """For each annotator, the lead time above which a tab was probably left open."""
    team = _idle_limit(np.concatenate([np.empty(0), *map(np.asarray, lead_times.values())]))
    return {
        annotator: _idle_limit(np.asarray(times)) if len(times) >= FEWEST_FOR_OWN_LIMIT else team
        for annotator, times in lead_times.items()
    }


def place(annotations: Iterable[Annotation], limits: dict[object, float]) -> Iterator[Annotation]:
    """Fill in the places and flags of annotations that come sorted by annotator, then time."""
    for annotator, own in groupby(annotations, key=lambda row: row.annotator):
        previous: Annotation | None = None
        for row in own:
            row.sequence = previous.sequence + 1 if previous else 1
            row.idle = (row.lead_time or 0) > limits.get(annotator, math.inf)
            row.pause = _pause(previous, row) if previous else 0.0
            row.after_break = previous is None or row.pause > BREAK_SECONDS
            row.overlong = not row.edited and row.pause < -CLOCK_SLACK_SECONDS
            if previous and None not in (previous.group, row.group) and previous.numbering == row.numbering:
                row.group_switch = previous.group != row.group
            if row.topic is not None:
                row.topic_switch = previous is not None and previous.topic != row.topic
                row.run_position = (previous.run_position or 0) + 1 if previous and not row.topic_switch else 1
            previous = row
            yield row


def _idle_limit(times: np.ndarray) -> float:
    """Lead times are close to log-normal, so the limit is set on their logarithms, by median and MAD.

    Where most documents take a glance, those that need reading lie far beyond that. So it also takes a break's length.
    """
    if not len(times):
        return math.inf
    logs = np.log(times)
    middle = np.median(logs)
    spread = robust_spread(logs - middle)
    return float(max(np.exp(middle + IDLE_DEVIATIONS * spread), np.exp(middle) + BREAK_SECONDS))


def _pause(previous: Annotation, row: Annotation) -> float:
    start, end = seconds(previous.created_at), seconds(row.created_at)
    return 0.0 if start is None or end is None else end - start - (row.lead_time or 0)
