"""The operations that formulas are made of.

Users' saved models name these, so what one computes must never change: add another in its place.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_expit, logsumexp, softmax

from ato.corpus.counts import tf_idf
from ato.models.formulas import reading
from ato.models.nystrom import gaussian_kernel
from ato.models.topics.algebra import unit_rows
from ato.models.topics.mixtures import mixtures


@dataclass(frozen=True)
class Operation:
    """A function, and the shapes that a saved model is checked against. All its results have a row for each text.

    Attributes:
        takes: The kind of each input: "texts", "tokens", "sparse", "dense", or "matrix" for either of those two.
        gives: The kind of the result, then its width: a size, or sizes to add up.
        constants: The type of each, then its sizes. Equal names stand for equal sizes, and `in` for the inputs' width.
    """

    run: Callable[..., Any]
    takes: str
    gives: str
    constants: dict[str, str] = field(default_factory=dict)


def narrow(view: sparse.csr_array, columns: np.ndarray, width: int) -> sparse.csr_array:
    """Move each column of `view` to the one that `columns` gives it."""
    return sparse.csr_array((view.data, columns[view.indices], view.indptr), shape=(view.shape[0], width))


def _embed(words: sparse.csr_array, vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The sum of a text's words' vectors, less the centre, at length one; zero if it has no known word."""
    sums = unit_rows(words @ vectors - centre)
    sums[np.diff(words.indptr) == 0] = 0
    return sums


def hedge(logits: np.ndarray, doubt: float) -> np.ndarray:
    """The logits of an even mixture of two softmaxes, one sharper and one flatter. Each row keeps its level."""
    mixture = sum(softmax(logits * np.exp(sign * doubt), axis=1) for sign in (1, -1)) / 2
    return np.log(mixture + 1e-30) + logsumexp(logits, axis=1, keepdims=True)


def lower_level(logits: np.ndarray, share: float) -> np.ndarray:
    """Take that share of each row's level off it. Only a logit that is set beside the row can tell."""
    return logits - share * logsumexp(logits, axis=1, keepdims=True)


def _slda_mixtures(counts: sparse.csr_array, topics: np.ndarray, alpha: float) -> np.ndarray:
    from ato.models.slda import inference

    return inference.mixtures(counts.astype(float), topics, alpha)


OPERATIONS = {
    "count_words": Operation(lambda tokens, words: words.counts(tokens), "tokens", "sparse v", {"words": "words v"}),
    "count_terms": Operation(reading.count_terms, "tokens", "sparse v s", {"words": "words v", "stems": "words s"}),
    "count_pairs": Operation(reading.count_pairs, "tokens", "sparse p", {"words": "words v", "pairs": "keys p"}),
    "count_runs": Operation(
        reading.count_runs,
        "texts",
        "sparse r",
        {"stems": "words s", "stop_words": "words v", "runs": "keys r", "language": "text"},
    ),
    "sentiment_signs": Operation(
        reading.sentiment_signs, "texts tokens", "dense 8", {"lexicon": "words v", "entries": "floats v 3"}
    ),
    "tf_idf": Operation(tf_idf, "sparse", "sparse in", {"idf": "floats in"}),
    "embed": Operation(_embed, "sparse", "dense r", {"vectors": "floats in r", "centre": "floats r"}),
    "topic_mixtures": Operation(mixtures, "sparse", "dense k", {"topics": "floats k in"}),
    "slda_mixtures": Operation(_slda_mixtures, "sparse", "dense k", {"topics": "floats in k", "alpha": "number"}),
    "gaussian_kernel": Operation(gaussian_kernel, "dense", "dense l", {"landmarks": "floats l in", "width": "number"}),
    "linear": Operation(
        lambda view, weights, bias: view @ weights + bias,
        "matrix",
        "dense m",
        {"weights": "floats in m", "bias": "floats m"},
    ),
    # `rows` gives each column its row of `weights`, so that the many columns that no label used can share one.
    "sparse_linear": Operation(
        lambda view, rows, weights: narrow(view, rows, len(weights)) @ weights,
        "sparse",
        "dense m",
        {"weights": "floats rows m", "rows": "indices in"},
    ),
    "add": Operation(np.add, "dense dense", "dense in"),
    "scale": Operation(
        lambda view, factors, bias: view * factors + bias,
        "dense",
        "dense in",
        {"factors": "floats in", "bias": "floats in"},
    ),
    "at_least": Operation(lambda view, low: np.maximum(view, low), "dense", "dense in", {"low": "number"}),
    "at_most": Operation(lambda view, high: np.minimum(view, high), "dense", "dense in", {"high": "number"}),
    "unit_rows": Operation(unit_rows, "dense", "dense in"),
    "sqrt": Operation(np.sqrt, "dense", "dense in"),
    "log": Operation(np.log, "dense", "dense in"),
    "log_sigmoid": Operation(log_expit, "dense", "dense in"),
    "hedge": Operation(hedge, "dense", "dense in", {"doubt": "number"}),
    "lower_level": Operation(lower_level, "dense", "dense in", {"share": "number"}),
    "softmax": Operation(partial(softmax, axis=1), "dense", "dense in"),
}
