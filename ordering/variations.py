"""Orders for annotators who all label the same documents."""

import numpy as np

from ato.ordering.batches import run_starts


def vary(batch: np.ndarray, topic: np.ndarray, annotator: int) -> np.ndarray:
    """Places in a queue, rearranged inside each topic group so that no two annotators see the same pair in a row.

    Annotator 0 keeps the order and annotator 1 goes backwards; the next two take every second document, forwards and
    backwards, and so on. Neighbours stay alike. A group much smaller than the team has too few pairs to go round.

    Args:
        batch, topic: Those of each place in the queue, as in `Order`.
        annotator: Counted from 0.
    """
    starts = run_starts(batch, topic)
    group = np.searchsorted(starts, np.arange(len(batch)), side="right") - 1
    place = np.arange(len(batch)) - starts[group]
    stride = 1 + annotator // 2 % np.maximum(np.bincount(group)[group] - 1, 1)
    direction = -1 if annotator % 2 else 1
    return np.lexsort((direction * place, direction * (place % stride), group))
