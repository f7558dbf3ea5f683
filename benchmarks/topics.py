"""Topics and mixtures beside tomotopy's LDA and scikit-learn's NMF and LDA, and the supervised refit.

python -m benchmarks.topics CORPUS [--topics K] [--label COL] [--quick]

All models get the same counts. Seconds are CPU time on one thread, with tokenising and compiling done. NPMI is the
mean over the pairs of each topic's ten likeliest words, counted by document in the same corpus; `distinct` is the
share of those words that are different.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tomotopy
from scipy import sparse
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import TfidfTransformer
from threadpoolctl import threadpool_limits

from ato.cli import printing
from ato.corpus.counts import Vocabulary
from ato.corpus.tokens import tokenise
from ato.models.slda.gibbs import spell_out
from ato.models.topics.estimators import AnchorTopics, SupervisedAnchorClassifier, SupervisedAnchorRegressor
from benchmarks.corpora import load

SWEEPS = 100
TOP_WORDS = 10
TEST_DOCUMENTS = 1500


def npmi(present: sparse.csc_array, words: np.ndarray) -> float:
    together = (present[:, words].T @ present[:, words]).toarray() / present.shape[0]
    pairs = np.triu_indices(len(words), 1)
    joint, apart = together[pairs] + 1e-12, np.outer(together.diagonal(), together.diagonal())[pairs]
    return float(np.where(together[pairs] > 0, np.log(joint / apart) / -np.log(joint), -1).mean())


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def estimated(model: Any, counts: sparse.csr_array) -> tuple[np.ndarray, float]:
    _, seconds = timed(model.fit_transform, counts)
    return model.components_, seconds


def sampled(counts: sparse.csr_array, n_topics: int, weighting: Any) -> tuple[np.ndarray, float]:
    """Only the sweeps are timed, not the loading of the documents."""
    model = tomotopy.LDAModel(tw=weighting, k=n_topics, seed=0)
    for words in spell_out(counts):
        model.add_doc(words)
    _, seconds = timed(model.train, SWEEPS, 1)
    topics = np.zeros((n_topics, counts.shape[1]))
    topics[:, list(map(int, model.used_vocabs))] = [model.get_topic_word_dist(topic) for topic in range(n_topics)]
    return topics, seconds


def fits(counts: sparse.csr_array, n_topics: int, quick: bool) -> Iterator[tuple[str, tuple[np.ndarray, float]]]:
    yield f"tomotopy LDA, {SWEEPS} sweeps", sampled(counts, n_topics, tomotopy.TermWeight.ONE)
    yield "ato", estimated(AnchorTopics(n_topics), counts)
    yield "ato, plain anchors", estimated(AnchorTopics(n_topics, refine=False), counts)
    if not quick:
        yield "tomotopy LDA, IDF weights", sampled(counts, n_topics, tomotopy.TermWeight.IDF)
        weights = TfidfTransformer().fit_transform(counts)
        yield "scikit-learn NMF", estimated(NMF(n_topics, max_iter=100, random_state=0), weights)
        yield "scikit-learn LDA", estimated(LatentDirichletAllocation(n_topics, random_state=0), counts)


def refits(counts: sparse.csr_array, labels: np.ndarray) -> Iterator[tuple[str, ...]]:
    kind = SupervisedAnchorClassifier if labels.dtype.kind in "UO" else SupervisedAnchorRegressor
    test = counts[-TEST_DOCUMENTS:]
    for size in (20, 300, 1000):
        known = counts[:size], labels[:size]
        seconds = [timed(lambda *known: kind().fit(*known).predict(test), *known)[1] for _ in range(5)]
        yield f"{size:,}", f"{1000 * np.median(seconds):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--topics", type=int, default=80)
    parser.add_argument("--label", default="label")
    parser.add_argument("--quick", action="store_true", help="leave out all peers but tomotopy's plain LDA")
    options = parser.parse_args()
    rows = load(options.corpus)
    tokens = tokenise(row["text"] for row in rows)
    counts = Vocabulary.fit(tokens).counts(tokens)
    present = (counts > 0).astype(float).tocsc()
    AnchorTopics(2).fit_transform(counts[:100])  # compile
    table, peer_seconds = [], 0.0
    with threadpool_limits(1):
        for name, (topics, seconds) in fits(counts, options.topics, options.quick):
            peer_seconds = peer_seconds or seconds
            tops = np.argsort(-topics, axis=1)[:, :TOP_WORDS]
            coherence = np.mean([npmi(present, words) for words in tops])
            distinct = len(np.unique(tops)) / tops.size
            table.append(
                (name, f"{seconds:.2f}", f"{peer_seconds / seconds:.1f}", f"{coherence:.3f}", f"{distinct:.2f}")
            )
        lines = printing.table(("model", "seconds", "times as fast", "NPMI", "distinct"), table)
        header = ("labels", f"ms to refit and predict {TEST_DOCUMENTS:,}")
        lines += ["", *printing.table(header, refits(counts, np.array([row[options.label] for row in rows])))]
    print(f"{counts.shape[0]:,} documents, {counts.shape[1]:,} words, {options.topics} topics", *lines, sep="\n")


if __name__ == "__main__":
    main()
