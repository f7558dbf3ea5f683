"""A whole queue in order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ato.ordering.batches import FULL_BATCH, batch_sizes
from ato.ordering.paths import greedy_path
from ato.ordering.space import TopicSpace


@dataclass(frozen=True)
class Order:
    indices: np.ndarray
    batch: np.ndarray
    topic: np.ndarray
    topics: TopicSpace


def order(
    texts: Sequence[str],
    *,
    method: str = "default",
    batch_size: int | None = None,
    n_topics: int | None = None,
    annotators: int = 1,
    n_labelled: int = 0,
    encoder: str | None = None,
    topics: TopicSpace | None = None,
    seed: int = 0,
) -> Order:
    rng = np.random.default_rng(seed)
    topics = topics or TopicSpace.fit(texts, method=method, n_topics=n_topics, seed=seed)
    batch_size = batch_size or (FULL_BATCH if method == "thesis" else None)
    sizes = batch_sizes(len(texts), batch_size=batch_size, annotators=annotators, n_labelled=n_labelled)
    top = topics.assign(texts)
    parts = []
    for members in np.split(rng.permutation(len(texts)), np.cumsum(sizes, dtype=int)[:-1]):
        present, groups = np.unique(top[members], return_inverse=True)
        chain = greedy_path(topics.divergences[np.ix_(present, present)], int(rng.integers(len(present))))
        parts.append(members[np.argsort(np.argsort(chain)[groups], kind="stable")])
    indices = np.concatenate(parts)
    return Order(indices, np.repeat(np.arange(len(sizes)), sizes), top[indices], topics)
