"""Whether documents that are unlike the labelled ones are of classes that no label has, or merely differ.

No one sign tells, so five are weighed in a logistic formula. Its weights were fitted to some 640 one-sided samples of
eleven tasks, of the kinds that `benchmarks.unlike_labels` draws.
"""

from collections import Counter

import numpy as np
from scipy.special import expit

from ato.corpus.scale import parts_of
from ato.models.features import Features
from ato.models.resemblance.seen import Forecasts

BIAS, LESS_SURE, CROWDED, SKIPPED, UNDECLARED, EXPLAINED = -4.9, 7.4, 6.5, 4.7, 2.9, -6.4
LEAST_CHANCE_WHILE_GROWING, LONE_CLASSES, NOT_COVERED = 0.4, 5, 0.05
"""Where so many classes have one label, and the others are all strangers, more classes are sure to come."""
FOUND_FOR_EACH_NAMED = 2.0
"""A model that gives a class with no label to some documents, by its name, still gets about twice as many right."""


def chance_of_new_classes(forecasts: Forecasts, covered: float, explained: float) -> float:
    """`covered` is the `Comparison`'s, and `explained` is from `explained_by_sorting`."""
    scale, seen, own, others = forecasts
    strangers, used = 1.05 - covered, len(seen.uses) - seen.classes_used(0)
    before, now = Counter(own.labels), Counter(others.labels)
    # The documents of a new class pile up in the known class that is most like it.
    crowded = max(count / len(others) - before[label] / len(own) for label, count in now.items())
    # A random sample misses about as many classes as it meets only once.
    skipped = max(seen.classes_used(0) - seen.classes_used(1), 0) / len(seen.uses) * np.log(len(own) / used)
    less_sure = np.clip(_lead(own.confidence, others.confidence) / strangers, 0, 1)
    signs = np.array([1, less_sure, crowded / strangers, skipped, scale.open, explained])
    chance = expit(signs @ [BIAS, LESS_SURE, CROWDED, SKIPPED, UNDECLARED, EXPLAINED])
    is_growing = scale.open and seen.classes_used(1) >= LONE_CLASSES and covered < NOT_COVERED
    # The confidence has left room for the classes that a random sample would miss. A one-sided one misses more.
    least = np.sqrt(seen.classes_used(1) / sum(seen.uses.values())) / 2
    return float(max(chance, least, LEAST_CHANCE_WHILE_GROWING * is_growing))


def explained_by_sorting(labelled: Features, others: Features) -> float:
    """From 0 to 1, how well the texts' length or their alphabetical order tells the two sets apart."""
    keys = [[np.diff(each.views["words"].indptr) for each in (labelled, others)]]
    if "texts" in labelled.views and "texts" in others.views:
        starts = [np.array([text[:20] for text in each.views["texts"]]) for each in (labelled, others)]
        keys += [starts, [np.char.lower(each) for each in starts]]
    return max(abs(_lead(*pair)) for pair in keys)


def found_by_name(forecasts: Forecasts) -> float:
    """The share of the confidence that documents of classes with no label keep."""
    named = np.mean([not all(map(forecasts.seen.uses.get, parts_of(label))) for label in forecasts.others.labels])
    return float(min(1, FOUND_FOR_EACH_NAMED * named))


def _lead(one: np.ndarray, other: np.ndarray) -> float:
    """The chance that a value of `one` is greater than a value of `other`, less the chance that it is smaller."""
    rising = np.sort(other)
    return float(np.mean(rising.searchsorted(one, "left") + rising.searchsorted(one, "right")) / len(other) - 1)
