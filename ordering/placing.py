"""Documents that join a queue after it was ordered."""

import zlib
from collections.abc import Sequence

import numpy as np

from ato.models.encoder import Encoder
from ato.ordering.batches import run_starts
from ato.ordering.positions import locate
from ato.ordering.queue import Order, order
from ato.ordering.space import POOL, TopicSpace, openings, pick
from ato.runtime import progress

BLOCK = 500


def place(
    queued: Sequence[str], current: Order, added: Sequence[str], *, encoder: str | None = None, seed: int = 0
) -> Order:
    """Add documents to an order, leaving the others in their sequence, batches and groups.

    Each joins a random batch, so that batches stay fair samples, and follows the document there that is most like
    it. A queue can only double in that way and keep its runs; the documents beyond that form new batches at its end.

    Args:
        queued: The texts that `current.indices` points into.

    Returns:
        An order whose indices point into `[*queued, *added]`.
    """
    size = len(current.indices)
    # Documents often come one at a time under one seed, and must not all draw the same batch.
    rng = np.random.default_rng([seed, size, zlib.crc32("".join(added[:1]).encode(errors="replace"))])
    joining, rest = np.split(rng.permutation(len(added)), [size])
    hosts = rng.permutation(size)[: len(joining)]
    edges = np.append(run_starts(current.batch), size)
    batches = np.searchsorted(edges, hosts, side="right") - 1
    sentences = None if encoder is None else Encoder(encoder)
    with progress.step("Placing new documents", len(joining)) as advance:
        for batch in np.unique(batches).tolist():
            places = rng.permutation(np.arange(edges[batch], edges[batch + 1]))[: POOL // 2]
            residents = pick(queued, current.indices[places])
            arrivals = np.flatnonzero(batches == batch)
            for part in np.array_split(arrivals, -(-len(arrivals) // (POOL // 2))):
                hosts[part] = places[_nearest(pick(added, joining[part]), residents, current.topics, sentences)]
                advance(len(part))

    beside = np.concatenate([np.arange(size), hosts])
    merged = np.argsort(beside, kind="stable")
    tail = order(pick(added, rest), n_labelled=2 * size, encoder=encoder, topics=current.topics, seed=seed)
    return Order(
        np.concatenate([np.append(current.indices, len(queued) + joining)[merged], len(queued) + rest[tail.indices]]),
        np.concatenate([current.batch[beside[merged]], current.batch.max(initial=-1) + 1 + tail.batch]).astype(int),
        np.concatenate([current.topic[beside[merged]], tail.topic]).astype(int),
        current.topics,
    )


def _nearest(texts: list[str], residents: list[str], space: TopicSpace, encoder: Encoder | None) -> np.ndarray:
    both = texts + residents
    tokens = openings(both)
    vectors, _ = locate(both, tokens, space.vocabulary.counts(tokens), space, encoder)
    blocks = np.array_split(vectors[: len(texts)], 1 + len(texts) // BLOCK)
    return np.concatenate([(block @ vectors[len(texts) :].T).argmax(axis=1) for block in blocks])
