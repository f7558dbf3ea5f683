"""Topics as a person reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ato.corpus.text.markup import without_markup
from ato.ordering.space import TopicSpace

EXAMPLES = 3
EXCERPT = 200


@dataclass(frozen=True)
class TopicSummary:
    """A topic's number, how many documents have it as their top topic, its words, and typical documents' openings."""

    topic: int
    size: int
    words: list[str]
    examples: list[str]


def summarise(texts: Sequence[str], topics: TopicSpace) -> list[TopicSummary]:
    """Every topic, the largest first."""
    blocks = [(block.argmax(axis=1), block.max(axis=1)) for block in topics.mixtures(texts)]
    tops, shares = map(np.concatenate, zip(*blocks, strict=True))
    ranked = np.argsort(-shares, kind="stable")
    summaries = []
    for topic in range(len(topics)):
        members = ranked[tops[ranked] == topic]
        distinct = islice(dict.fromkeys(texts[index] for index in members.tolist()), 10 * EXAMPLES)
        examples = [excerpt for excerpt in dict.fromkeys(map(_excerpt, distinct)) if excerpt][:EXAMPLES]
        summaries.append(TopicSummary(topic, len(members), topics.words(topic), examples))
    return sorted(summaries, key=lambda summary: -summary.size)


def _excerpt(text: str) -> str:
    line = " ".join(without_markup(text[: 10 * EXCERPT]).split())
    return line if len(line) <= EXCERPT else line[: EXCERPT - 1] + "…"
