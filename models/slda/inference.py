"""Stochastic variational inference for sLDA: algorithm 1 of the sLDA report, as plain functions on arrays.

`topics` is λ, held as (words, topics).
"""

import numpy as np
from scipy import sparse
from scipy.special import digamma

from ato.models.slda import documents
from ato.models.slda.responses import Batch, Gaussian, Softmax


def share_topics(sizes: np.ndarray, n_topics: int) -> np.ndarray:
    """The group that each topic starts from: one for every group while they last, then by the groups' sizes."""
    owners, held = np.empty(n_topics, dtype=np.intp), np.zeros(len(sizes))
    for topic in range(n_topics):
        owners[topic] = np.argmax((sizes + 1) / (held + 1e-12))
        held[owners[topic]] += 1
    return owners


def seed_topics(
    counts: sparse.csr_array, groups: np.ndarray, owners: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """λ⁽⁰⁾ - η: each document's words, split at random among the topics of its group.

    A document's words outweigh its one label in the bound, so from a blind start topics form without regard to it.
    """
    members = groups[:, None] == owners
    members[~members.any(axis=1)] = True
    shares = members * rng.exponential(size=members.shape) ** 2
    return counts.T @ (shares / shares.sum(axis=1, keepdims=True))


def open_batch(
    counts: sparse.csr_array, targets: np.ndarray, topics: np.ndarray, alpha: float
) -> tuple[Batch, np.ndarray]:
    """A batch whose φ fits the words alone, and the words that it uses. A wordless document counts as unlabelled."""
    used, rows, beta, gamma = _inferred(counts, topics, alpha)
    phi = beta[rows.indices] * np.repeat(np.exp(digamma(gamma)), np.diff(rows.indptr), axis=0) + 1e-300
    phi /= phi.sum(axis=1, keepdims=True)
    lengths = rows.sum(axis=1)
    return Batch(rows, lengths, beta, alpha, phi, np.where(lengths > 0.5, targets, np.nan)), used


def step(
    topics: np.ndarray,
    response: Softmax | Gaussian,
    counts: sparse.csr_array,
    targets: np.ndarray,
    stands_for: np.ndarray,
    *,
    alpha: float,
    eta: float,
    rate: float,
) -> None:
    """One step of size `rate` (ρ) on one batch; `topics` and `response` change in place.

    `stands_for` is D / M for each document: how many of the corpus's it is a sample of.
    """
    batch, used = open_batch(counts, targets, topics, alpha)
    labelled = np.isfinite(batch.targets)
    if labelled.any():
        response.learn(batch, rate, stands_for[labelled].sum())
    rows = batch.counts
    scaled = rate * rows.data * np.repeat(stands_for, np.diff(rows.indptr))
    topics *= 1 - rate
    topics += rate * eta
    topics[used] += sparse.csc_array((scaled, rows.indices, np.arange(rows.nnz + 1)), (len(used), rows.nnz)) @ batch.phi


def mixtures(counts: sparse.csr_array, topics: np.ndarray, alpha: float) -> np.ndarray:
    """φ̄, the expected z̄ of documents whose labels are unknown, (documents, topics). No words give the corpus's."""
    shares = np.maximum(_inferred(counts, topics, alpha)[3] - alpha, 0)
    shares[shares.sum(axis=1) == 0] = topics.sum(axis=0)
    return shares / shares.sum(axis=1, keepdims=True)


def _inferred(
    counts: sparse.csr_array, topics: np.ndarray, alpha: float
) -> tuple[np.ndarray, sparse.csr_array, np.ndarray, np.ndarray]:
    """The words in use, the counts and exp E[log β] of those alone, and γ."""
    used, columns = np.unique(counts.indices, return_inverse=True)
    rows = sparse.csr_array((counts.data, columns, counts.indptr), (counts.shape[0], len(used)))
    # One index type, so that the kernels compile once.
    rows.indices, rows.indptr = rows.indices.astype(np.int64), rows.indptr.astype(np.int64)
    logs = digamma(topics[used]) - digamma(topics.sum(axis=0))
    beta = np.exp(logs - logs.max(axis=1, keepdims=True))
    gamma = np.ones((counts.shape[0], topics.shape[1]))
    documents.infer(rows.indptr, rows.indices, rows.data, beta, alpha, gamma)
    return used, rows, beta, gamma
