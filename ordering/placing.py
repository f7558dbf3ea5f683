"""Documents that join a queue after it was ordered."""

from collections.abc import Sequence

import numpy as np

from ato.ordering.queue import Order, order


def place(
    queued: Sequence[str], current: Order, added: Sequence[str], *, encoder: str | None = None, seed: int = 0
) -> Order:
    new = order(added, topics=current.topics, seed=seed)
    return Order(
        np.concatenate([current.indices, new.indices + len(queued)]),
        np.concatenate([current.batch, new.batch + current.batch.max(initial=-1) + 1]),
        np.concatenate([current.topic, new.topic]),
        current.topics,
    )
