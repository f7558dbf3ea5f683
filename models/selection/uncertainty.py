"""Strategies that ask the model what it is unsure of (the thesis's appendix A; section 3.2 of the sLDA report)."""

import numpy as np
from scipy.special import entr

from ato.models.selection.context import Context, Strategy

COMMITTEE = 5
BINS = 5


def entropy(context: Context) -> np.ndarray:
    return _by_document(entr(np.asarray(context.model.predict(context.candidates).probabilities)))


def variance(context: Context) -> np.ndarray:
    return _draws(context).var(axis=1)


def doubt(context: Context) -> np.ndarray:
    """Minus the log of the peak: that of the labels' probabilities, or else that of a kernel density of the draws."""
    probabilities = context.model.predict(context.candidates).probabilities
    if probabilities is not None:
        return -_by_document(np.log(probabilities.max(axis=-1)))
    draws = _draws(context)
    widths = np.maximum(draws.std(axis=1) * draws.shape[1] ** -0.2, 1e-9)  # Scott's rule
    gaps = (draws[:, :, None] - draws[:, None, :]) / widths[:, None, None]
    return -np.log(np.exp(-(gaps**2) / 2).mean(axis=2).max(axis=1) / widths)


def disagreement(context: Context) -> np.ndarray:
    """The variance of the predictions of a committee, each member fitted to a random four fifths of the labels."""
    opinions = []
    for member in range(COMMITTEE):
        # Sampling with replacement would put a document on both sides of a model's own folds.
        kept = context.rng.permutation(len(context.labelled))[len(context.labelled) // COMMITTEE :]
        model = context.corpus.fit(context.labelled[kept], [context.labels[place] for place in kept], member)
        prediction = model.predict(context.candidates)
        opinions.append(prediction.probabilities if prediction.estimates is None else prediction.estimates)
    return _by_document(np.array(opinions).var(axis=0))


def within_bins(sign: int) -> Strategy:
    """The highest (+1) or lowest (-1) variance in each equal part of the labels' range, the parts taking turns."""

    def choose(context: Context, count: int) -> np.ndarray:
        draws, known = _draws(context), np.asarray(context.labels, dtype=float)
        bins = np.digitize(draws.mean(axis=1), np.linspace(known.min(), known.max(), BINS + 1)[1:-1])
        ranked = np.lexsort((-sign * draws.var(axis=1), bins))
        bins = bins[ranked]
        ranks = np.arange(len(bins)) - np.searchsorted(bins, bins)
        # The first turn moves on with each label, so that single picks go round the bins too.
        turns = (np.unique(bins, return_inverse=True)[1] - len(known)) % len(np.unique(bins))
        return ranked[np.lexsort((turns, ranks))[:count]]

    return choose


def _draws(context: Context) -> np.ndarray:
    return context.model.draws(context.candidates, context.rng)


def _by_document(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1).sum(axis=1)
