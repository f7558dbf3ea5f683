"""The local step of sLDA: coordinate ascent on each document's γ and φ, with the topics held still.

Documents are the rows of a CSR matrix (`starts`, `words`, `counts`). The repeats of a word in a document share one
row of φ. `beta` is exp E[log β], (words, topics). A target of NaN marks a document with no label.
"""

import math

import numpy as np

from ato.runtime.compiled import kernel

MAX_PASSES = 50


@kernel
def _exp_digamma(x: float) -> float:
    shift = 0.0
    while x < 6.0:
        shift += 1.0 / x
        x += 1.0
    square = 1.0 / (x * x)
    return x * math.exp(-shift - 0.5 / x - square * (1 / 12 - square * (1 / 120 - square / 252)))


@kernel
def infer(
    starts: np.ndarray, words: np.ndarray, counts: np.ndarray, beta: np.ndarray, alpha: float, gamma: np.ndarray
) -> None:
    """Fit γ (documents, topics) to the words alone, in place, until under 1% of the words change topic."""
    n_topics = beta.shape[1]
    theta, share = np.empty(n_topics), np.empty(n_topics)
    for d in range(len(starts) - 1):
        for _ in range(MAX_PASSES):
            for k in range(n_topics):
                theta[k] = _exp_digamma(gamma[d, k])
                share[k] = 0.0
            length = 0.0
            for n in range(starts[d], starts[d + 1]):
                row, total = beta[words[n]], 1e-300
                for k in range(n_topics):
                    total += theta[k] * row[k]
                for k in range(n_topics):
                    share[k] += counts[n] / total * row[k]
                length += counts[n]
            moved = 0.0
            for k in range(n_topics):
                moved += abs(alpha + theta[k] * share[k] - gamma[d, k])
                gamma[d, k] = alpha + theta[k] * share[k]
            if moved <= 0.02 * length:
                break


@kernel
def _move_word(phi: np.ndarray, beta: np.ndarray, theta: np.ndarray, pull: np.ndarray) -> None:
    """φ ∝ exp(E[log θ] + E[log β] + the response's pull), in place."""
    top, total = -math.inf, 0.0
    for k in range(len(phi)):
        top = max(top, pull[k])
    for k in range(len(phi)):
        phi[k] = theta[k] * beta[k] * math.exp(pull[k] - top) + 1e-300
        total += phi[k]
    for k in range(len(phi)):
        phi[k] /= total


@kernel
def _recount(phi: np.ndarray, counts: np.ndarray, first: int, last: int, alpha: float, theta: np.ndarray) -> None:
    """exp E[log θ], up to a factor, for γ = α + Σ φ, in place."""
    for k in range(len(theta)):
        gamma = alpha
        for n in range(first, last):
            gamma += counts[n] * phi[n, k]
        theta[k] = _exp_digamma(gamma)


@kernel
def pull_to_numbers(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    beta: np.ndarray,
    alpha: float,
    phi: np.ndarray,
    lengths: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    variance: float,
    passes: int,
) -> None:
    """Move φ (entries, topics) towards a response y ~ N(weights · z̄, variance), in place."""
    n_topics = beta.shape[1]
    theta, pull = np.empty(n_topics), np.empty(n_topics)
    for d in range(len(targets)):
        if math.isnan(targets[d]):
            continue
        length, fitted = lengths[d], 0.0
        for n in range(starts[d], starts[d + 1]):
            fitted += counts[n] * _dot(phi[n], weights) / length
        for _ in range(passes):
            _recount(phi, counts, starts[d], starts[d + 1], alpha, theta)
            for n in range(starts[d], starts[d + 1]):
                own = _dot(phi[n], weights) / length
                for k in range(n_topics):
                    part = weights[k] / length
                    pull[k] = part * (targets[d] - fitted + own - part / 2) / variance
                _move_word(phi[n], beta[words[n]], theta, pull)
                fitted += counts[n] * (_dot(phi[n], weights) / length - own)


@kernel
def pull_to_classes(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    beta: np.ndarray,
    alpha: float,
    phi: np.ndarray,
    lengths: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
    passes: int,
) -> None:
    """Move φ towards a response c ~ softmax(μ z̄), in place, and add the bound's gradient in μ to `gradient`.

    The bound (Wang, Blei and Li) is μ_c · φ̄ - log Σ_l Π_n s_ln, where s_ln = Σ_k φ_nk exp(μ_lk / N).
    `weights` is μ, (classes, topics).
    """
    n_classes, n_topics = weights.shape
    theta, pull = np.empty(n_topics), np.empty(n_topics)
    lift, sums = np.empty((n_classes, n_topics)), np.empty((len(counts), n_classes))
    logits, chance = np.empty(n_classes), np.empty(n_classes)
    for d in range(len(targets)):
        if math.isnan(targets[d]):
            continue
        length, label = lengths[d], int(targets[d])
        for c in range(n_classes):
            logits[c] = 0.0
            for k in range(n_topics):
                lift[c, k] = math.exp(weights[c, k] / length)
            for n in range(starts[d], starts[d + 1]):
                sums[n, c] = _dot(phi[n], lift[c])
                logits[c] += counts[n] * math.log(sums[n, c])
        for _ in range(passes):
            _recount(phi, counts, starts[d], starts[d + 1], alpha, theta)
            for n in range(starts[d], starts[d + 1]):
                _softmax(logits, chance)
                for k in range(n_topics):
                    pull[k] = weights[label, k] / length
                for c in range(n_classes):
                    part = chance[c] / sums[n, c]
                    for k in range(n_topics):
                        pull[k] -= part * lift[c, k]
                _move_word(phi[n], beta[words[n]], theta, pull)
                for c in range(n_classes):
                    new = _dot(phi[n], lift[c])
                    logits[c] += counts[n] * math.log(new / sums[n, c])
                    sums[n, c] = new
        _softmax(logits, chance)
        for n in range(starts[d], starts[d + 1]):
            for c in range(n_classes):
                part, own = chance[c] / sums[n, c], 1.0 if c == label else 0.0
                for k in range(n_topics):
                    gradient[c, k] += counts[n] / length * phi[n, k] * (own - part * lift[c, k])


@kernel
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@kernel
def _softmax(logits: np.ndarray, out: np.ndarray) -> None:
    top, total = -math.inf, 0.0
    for c in range(len(out)):
        top = max(top, logits[c])
    for c in range(len(out)):
        out[c] = math.exp(logits[c] - top)
        total += out[c]
    for c in range(len(out)):
        out[c] /= total
