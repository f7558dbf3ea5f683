"""Whether numbers are quantities, such as stars and years, or mere codes of classes. Held-out labels decide."""

from collections.abc import Sequence

import numpy as np

from ato.corpus.scale import Kind, Scale, wild_places
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import learn
from ato.models.quality import LEAST_TEXTS
from ato.models.stack.folds import duplicate_groups
from ato.models.stack.ridge import Ridge, RidgeSolver

MOST_LABELS = 500
RENUMBERINGS = 50
LEAST_DEVIATIONS = 2.0
SHORT_SCALE = 11
STARS = (1, 2, 3, 4, 5)
RIDGE = Ridge({"words": 0.5, "usage": 1.0, "regions": 1.0}, 0.5)


def are_codes(corpus: CorpusFeatures, features: Features, numbers: Sequence[float], scale: Scale, seed: int) -> bool:
    """`scale` is the numbers' reading as quantities, which holds unless the labels speak against it."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(numbers))[:MOST_LABELS]
    features, values = features[rows], np.array(numbers, dtype=float)[rows]
    tame = np.delete(np.arange(len(rows)), wild_places(values.tolist(), scale))
    distinct, uses = np.unique(values[tame], return_counts=True)
    if len(tame) < LEAST_TEXTS or len(distinct) < 3:
        return False
    points = np.ptp(distinct) / np.gcd.reduce(np.diff(distinct * 100).round().clip(1, 1e15).astype(int)) * 100 + 1
    is_short_scale = points <= SHORT_SCALE and 2 * len(distinct) > points
    if is_short_scale and _follow_sentiment(features[tame], values[tame]):
        return False
    if _order_helps(features[tame], values[tame], rng):
        return False
    # A few scattered values that each recur, like 3, 41 and 76, are no sample of a quantity.
    if len(distinct) <= SHORT_SCALE and 2 * len(distinct) <= points and np.sum(uses == 1) <= len(tame) / 20:
        return True
    return _classes_win(corpus, features, values, scale, seed)


def _follow_sentiment(features: Features, values: np.ndarray) -> bool:
    polarity = features.views["sentiment"][:, 0]
    return bool(np.ptp(polarity)) and abs(np.corrcoef(polarity, values)[0, 1]) > max(0.4, 3 / np.sqrt(len(values)))


def _order_helps(features: Features, values: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether the numbers are far easier to regress than they would be if the classes swapped them at random.

    Years pass this test, though the passages of one speech make each year a class that can be recognised too.
    """
    distinct, codes = np.unique(values, return_inverse=True)
    targets = np.column_stack([distinct, *(rng.permutation(distinct) for _ in range(RENUMBERINGS))])[codes]
    targets = (targets - targets.mean(axis=0)) / targets.std(axis=0)
    scores = RidgeSolver(features, targets, duplicate_groups(features), 0).fit(RIDGE)[1]
    # The constant keeps two errors that are both next to nothing from counting as different.
    own, *swapped = ((targets - scores) ** 2).mean(axis=0) + 0.1
    return bool(own < 0.45 * np.mean(swapped))


def _classes_win(corpus: CorpusFeatures, features: Features, values: np.ndarray, scale: Scale, seed: int) -> bool:
    """Whether classes get clearly more held-out labels exactly right than a quantity does, or the commonest value."""
    names = [repr(value) for value in values.tolist()]
    classes = Scale(Kind.CLASS, tuple(sorted(set(names))), open=True)
    right = np.array(learn(corpus, features, names, classes, with_intervals=False, seed=seed).held_out.labels) == names
    commonest = np.unique(values, return_counts=True)[1].max()
    if right.sum() <= commonest + np.sqrt(commonest * (1 - commonest / len(values))):
        return False
    rival = learn(corpus, features, values.tolist(), scale, with_intervals=False, seed=seed)
    # Five stars are so much more usual than five codes that a good fit is enough for them.
    if scale.choices and scale.choices == STARS[-len(scale.choices) :] and rival.quality.figures["pr2"] >= 0.9:
        return False
    rival_right = np.array(rival.held_out.labels) == values
    return bool(right.sum() - rival_right.sum() > LEAST_DEVIATIONS * np.sqrt(np.sum(right != rival_right)))
