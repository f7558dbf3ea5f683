"""A whole queue in order."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ato.corpus.tokens import Tokens
from ato.models.encoder import Encoder
from ato.models.inputs import as_texts
from ato.models.topics.mixtures import mixtures
from ato.ordering.batches import FULL_BATCH, batch_sizes
from ato.ordering.groups import redraw_borders, smooth_groups, thesis_groups
from ato.ordering.options import check_options
from ato.ordering.positions import locate
from ato.ordering.space import POOL, TopicSpace, openings, pick
from ato.runtime import progress


@dataclass(frozen=True)
class Order:
    """Documents in the order in which to label them.

    Attributes:
        indices: Shape (n,): which of the given texts comes first, second and so on.
        batch: Shape (n,): the batch of each place in the order, counted from 0.
        topic: Shape (n,): the topic of each place's group, counted from 0.
        topics: The topics themselves.
    """

    indices: np.ndarray
    batch: np.ndarray
    topic: np.ndarray
    topics: TopicSpace

    def __repr__(self) -> str:
        return f"<Order of {len(self.indices):,} texts: see indices, batch, topic and topics>"


def order(
    texts: Iterable[str],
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
    """Draw random batches, and put each in order of topic.

    Args:
        texts: A list, a Series or a DataFrame with one column. `Order.indices` are positions in it.
        method: "default", or "thesis" for the order of the thesis's section 5.1.
        batch_size: By default batches start small and grow; the thesis's are 1,000.
        n_topics: By default chosen from the data; the thesis has 80.
        annotators: How many people share the queue. Growing batches are multiplied by it.
        n_labelled: How many documents were labelled before these. Batches go on growing from there.
        encoder: A sentence encoder's name on Hugging Face, or its folder.
        topics: Topics learned before, to use in place of new ones.
    """
    texts = as_texts(texts)
    check_options(method=method, n_topics=n_topics, batch_size=batch_size, annotators=annotators, encoder=encoder)
    sentences = None if encoder is None else Encoder(encoder)
    if sentences is not None:
        sentences.check()
    # Topics take their sample from this same shuffle, so `TopicSpace.fit` finds the same ones with the same seed.
    rng = np.random.default_rng(seed)
    drawn = rng.permutation(len(texts))
    shuffled = pick(texts, drawn)
    tokens = openings(shuffled[:POOL])
    if topics is None:
        topics, counts = TopicSpace.fit_counting(tokens, method, n_topics, seed)
    else:
        counts = topics.vocabulary.counts(tokens)
    if not shuffled:
        return Order(drawn, drawn, drawn, topics)

    is_thesis = method == "thesis"
    batch_size = batch_size or (FULL_BATCH if is_thesis else None)
    sizes = batch_sizes(len(drawn), batch_size=batch_size, annotators=annotators, n_labelled=n_labelled)
    vectors, topic = _locate_all(shuffled, tokens, counts, topics, sentences, is_thesis)
    places = np.empty_like(drawn)
    with progress.step("Ordering", len(drawn)) as advance:
        start, before = 0, np.zeros_like(vectors[0])
        for size in sizes:
            batch = slice(start, start + size)
            if is_thesis:
                places[batch] = start + thesis_groups(topic[batch], topics.divergences, rng)
            else:
                topic[batch] = redraw_borders(vectors[batch], topic[batch])
                places[batch] = start + smooth_groups(vectors[batch], topic[batch], topics.divergences, before)
            start, before = batch.stop, vectors[places[batch.stop - 1]]
            advance(size)
    return Order(drawn[places], np.repeat(np.arange(len(sizes)), sizes), topic[places], topics)


def _locate_all(
    texts: list[str],
    tokens: Tokens,
    counts: sparse.csr_array,
    space: TopicSpace,
    encoder: Encoder | None,
    is_thesis: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Vectors (none for the thesis) and top topics, a pool at a time. `tokens` and `counts` start at the first text."""
    vectors, topics = np.empty((len(texts), 0), np.float32), np.empty(len(texts), np.int64)
    with progress.step("Comparing documents", len(texts)) as advance:
        for pool in np.array_split(np.arange(len(texts)), -(-len(texts) // POOL)):
            members = texts[pool[0] : pool[-1] + 1]
            if pool[0]:
                counts = space.vocabulary.counts(tokens := openings(members))
            elif len(pool) < len(tokens):
                starts = tokens.starts[: len(pool) + 1]
                tokens, counts = Tokens(tokens.words, tokens.ids[: starts[-1]], starts), counts[: len(pool)]
            if is_thesis:
                topics[pool] = mixtures(counts, space.distributions).argmax(axis=1)
            else:
                found, topics[pool] = locate(members, tokens, counts, space, encoder)
                if pool[0] == 0:
                    vectors = np.empty((len(texts), found.shape[1]), np.float32)
                vectors[pool] = found
            advance(len(pool))
    return vectors, topics
