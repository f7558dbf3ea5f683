"""Topics and mixtures beside tomotopy's LDA and scikit-learn's NMF and LDA, and the supervised refit.

python -m benchmarks.topics CORPUS [--topics K] [--label COL] [--quick]

`--quick` leaves out all peers but tomotopy's plain LDA.
All models get the same counts and may use every core. Seconds are wall time, after tokenising and compiling. NPMI is
the mean over the pairs of each topic's ten likeliest words, counted by document in the same corpus; `distinct` is the
share of those words that are different.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tomotopy
import typer
from scipy import sparse
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import TfidfTransformer

from ato.corpus.counts import Vocabulary
from ato.corpus.tokens import tokenise
from ato.models.slda.gibbs import spell_out
from ato.models.topics.estimators import AnchorTopics, SupervisedAnchorClassifier, SupervisedAnchorRegressor
from benchmarks.corpora import labelled
from benchmarks.timing import show, timed

SWEEPS = 100
TOP_WORDS = 10
TEST_DOCUMENTS = 1500


def npmi(present: sparse.csc_array, words: np.ndarray) -> float:
    together = (present[:, words].T @ present[:, words]).toarray() / present.shape[0]
    pairs = np.triu_indices(len(words), 1)
    joint, apart = together[pairs] + 1e-12, np.outer(together.diagonal(), together.diagonal())[pairs]
    return float(np.where(together[pairs] > 0, np.log(joint / apart) / -np.log(joint), -1).mean())


def estimated(model: Any, counts: sparse.csr_array) -> tuple[np.ndarray, float]:
    _, seconds = timed(model.fit_transform, counts)
    return model.components_, seconds


def sampled(counts: sparse.csr_array, n_topics: int, weighting: Any) -> tuple[np.ndarray, float]:
    """Only the sweeps are timed, not the loading of the documents."""
    model = tomotopy.LDAModel(tw=weighting, k=n_topics, seed=0)
    for words in spell_out(counts):
        model.add_doc(words)
    _, seconds = timed(model.train, SWEEPS)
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
        _, seconds = timed(lambda *known: kind().fit(*known).predict(test), counts[:size], labels[:size], times=5)
        yield f"{size:,}", f"{1000 * seconds:.0f}"


def main(corpus: Path, topics: int = 80, label: str = "label", quick: bool = False) -> None:
    texts, labels, _ = labelled(corpus, label)
    tokens = tokenise(texts)
    counts = Vocabulary.fit(tokens).counts(tokens)
    present = (counts > 0).astype(float).tocsc()
    AnchorTopics(2).fit_transform(counts[:100])  # compile
    print(f"{counts.shape[0]:,} documents, {counts.shape[1]:,} words, {topics} topics")
    rows, peer_seconds = [], 0.0
    for name, (found, seconds) in fits(counts, topics, quick):
        peer_seconds = peer_seconds or seconds
        tops = np.argsort(-found, axis=1)[:, :TOP_WORDS]
        coherence = np.mean([npmi(present, words) for words in tops])
        distinct = len(np.unique(tops)) / tops.size
        rows.append((name, f"{seconds:.2f}", f"{peer_seconds / seconds:.1f}", f"{coherence:.3f}", f"{distinct:.2f}"))
    show(("model", "seconds", "times as fast", "NPMI", "distinct"), rows)
    show(("labels", f"ms to refit supervised anchors and predict {TEST_DOCUMENTS:,}"), refits(counts, labels))


if __name__ == "__main__":
    typer.run(main)
