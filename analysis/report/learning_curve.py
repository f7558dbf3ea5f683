"""How the model's quality has grown with the number of labels, and whether it still does."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ato.analysis.intervals import mean_interval
from ato.corpus.codebook import Codebook
from ato.corpus.intervals import share_interval
from ato.corpus.scale import Kind, Scale
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import learn
from ato.models.stack.folds import duplicate_groups, group_folds
from ato.runtime import progress
from ato.runtime.json_types import Json

FOLDS = 5
ENOUGH_TESTED = 1000
FEWEST_TRAINED = 15
MOST_HALVINGS = 5
SMALL_GAIN = 0.03
"""A doubling that surely gains under this share of the score means that the curve has levelled off."""
YEAR = 365.25
MEASURES = {
    Kind.RATING: "average error in points",
    Kind.NUMBER: "average error",
    Kind.DATE: "average error in days",
    Kind.CLASS: "accuracy",
    Kind.MULTI: "overlap with the choices ticked",
}


def learning_curve(
    corpus: CorpusFeatures,
    features: Features,
    labels: Sequence[Any],
    scale: Scale,
    blind: np.ndarray,
    codebook: Codebook | None,
) -> Json | None:
    """Train on random subsets of doubling size, each scored on the same held-out labels of the `blind` sample."""
    duplicates = duplicate_groups(features)
    folds = [fold for fold in group_folds(duplicates, FOLDS, 0) if (fold & blind).any()]
    folds = folds[: 1 + int(np.searchsorted(np.cumsum([(fold & blind).sum() for fold in folds]), ENOUGH_TESTED))]
    largest = min((int((~fold).sum()) for fold in folds), default=0)
    sizes = [largest >> halvings for halvings in range(MOST_HALVINGS, -1, -1) if largest >> halvings >= FEWEST_TRAINED]
    if len(sizes) < 2 or blind.sum() < FEWEST_TRAINED:
        return None
    rng, parts = np.random.default_rng(0), []
    with progress.step("Drawing the learning curve", len(folds)) as advance:
        for fold in folds:
            train, test = rng.permutation(np.flatnonzero(~fold)), np.flatnonzero(fold & blind)
            known, truth = [labels[at] for at in train], [labels[at] for at in test]
            usual = np.median(known) if scale.is_numeric else Counter(known).most_common(1)[0][0]
            guesses = [[usual] * len(test)]
            for size in sizes:
                rows = train[:size]
                learner = learn(corpus, features[rows], known[:size], scale, codebook=codebook, unassisted=blind[rows])
                forecast = learner.forecast(features[test])
                guesses.append(forecast.labels if forecast.estimates is None else forecast.estimates.tolist())
            parts.append([_scores(each, truth, scale) for each in guesses])
            advance(1)
    table = np.concatenate(parts, axis=1)
    texts = np.unique(np.concatenate([duplicates[fold & blind] for fold in folds]), return_inverse=True)[1]
    in_years = scale.kind is Kind.DATE and table[0].mean() > 2 * YEAR
    constant, *scores = table / YEAR if in_years else table
    # One doubling is much at the mercy of the draw, so the last two are read together.
    gains = [
        mean_interval((scores[-1] - earlier) * (-1 if scale.is_numeric else 1), texts) for earlier in scores[-2:-4:-1]
    ]
    gain, small = gains[0], SMALL_GAIN * scores[-1].mean()
    is_rising = gain["mean"] > small / 2 and any(one["low"] > 0 for one in gains)
    is_level = len(gains) == 2 and gain["high"] <= small and gains[1]["high"] <= 2 * small
    return {
        "measure": "average error in years" if in_years else MEASURES[scale.kind],
        "is_share": not scale.is_numeric,
        "points": [{"labels": size, **_mean(own, texts, scale)} for size, own in zip(sizes, scores, strict=True)],
        "constant_guess": float(constant.mean()),
        "constant": _mean(constant, texts, scale),
        "tested": len(constant),
        "last_gain": gain,
        "verdict": "still_helping" if is_rising else "levelled_off" if is_level else "unclear",
    }


def _scores(guesses: Sequence[Any], truth: Sequence[Any], scale: Scale) -> np.ndarray:
    pairs = zip(guesses, truth, strict=True)
    if scale.kind is Kind.MULTI:
        return np.array([len({*a} & {*b}) / len({*a, *b}) if a or b else 1.0 for a, b in pairs])
    return np.array([abs(guess - label) if scale.is_numeric else guess == label for guess, label in pairs], dtype=float)


def _mean(values: np.ndarray, texts: np.ndarray, scale: Scale) -> dict[str, float]:
    if scale.is_numeric:
        return mean_interval(values, texts, least=0)
    low, high = share_interval(values, texts)
    return {"mean": float(values.mean()), "low": low, "high": high}
