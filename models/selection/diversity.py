"""Strategies that look for documents unlike the labelled ones: a representation, a comparison and a distance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ato.models.divergence import jensen_shannon
from ato.models.selection.context import Context

MOST_LABELLED = 2000
MOST_WORDS = 2000

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]
Representation = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From mixtures and topics to the distinct points, and each document's point."""

DISTANCES: dict[str, Distance] = {
    "l1": lambda first, second: cdist(first, second, "cityblock"),
    "l2": cdist,
    "jsd": jensen_shannon,
}


def top_topic(mixtures: np.ndarray, topics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return topics.compress(topics.any(axis=0), axis=1), mixtures.argmax(axis=1)


def topic_composition(mixtures: np.ndarray, topics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return mixtures, np.arange(len(mixtures))


def topic_words(mixtures: np.ndarray, topics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each document's own word distribution. To bound the cost, the lightest words count as one."""
    heavy, light = np.split(np.argsort(-topics.sum(axis=0), kind="stable"), [MOST_WORDS])
    return mixtures @ np.column_stack([topics[:, heavy], topics[:, light].sum(axis=1)]), np.arange(len(mixtures))


REPRESENTATIONS = {"top-topic": top_topic, "topic-composition": topic_composition, "topic-words": topic_words}


@dataclass(frozen=True)
class Diverse:
    """Picks one document at a time, and counts each as labelled before the next: else all would be alike.

    Attributes:
        comparison: "centroid" for the distance from the labelled documents' mean, "sum" for the sum of the distances
            from each, "balanced" for the first less the distance from the candidates' mean.
    """

    represent: Representation
    comparison: str
    distance: Distance

    def __call__(self, context: Context, count: int) -> np.ndarray:
        labelled = context.rng.permutation(context.labelled)[:MOST_LABELLED]
        model = context.model
        points, places = self.represent(model.mixtures(np.append(labelled, context.candidates)), model.topics)
        held, uses = np.unique(places[: len(labelled)], return_counts=True)
        offered, choices, offers = np.unique(places[len(labelled) :], return_inverse=True, return_counts=True)
        known, options, uses = points[held], points[offered], uses.astype(points.dtype)

        def away(point: np.ndarray) -> np.ndarray:
            return self.distance(options, point[None])[:, 0]

        is_sum = self.comparison == "sum"
        total = self.distance(options, known) @ uses if is_sum else uses @ known
        offsets = np.zeros(len(choices))
        if self.comparison == "balanced":
            offsets -= away(offers @ options / len(choices))[choices]
        picks: list[int] = []
        for _ in range(min(count, len(choices))):
            if picks:
                last = options[choices[picks[-1]]]
                total += away(last) if is_sum else last
            scores = total if is_sum else away(total / (len(labelled) + len(picks)))
            picks.append(int(np.argmax(scores[choices] + offsets)))
            offsets[picks[-1]] = -np.inf
        return np.array(picks, dtype=np.intp)
