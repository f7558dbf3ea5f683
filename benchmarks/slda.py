"""The experiments of the sLDA report, on any corpus of classes.

python -m benchmarks.slda CORPUS [--label COL] [--splits N] [--only gibbs|sweeps|features|start]

Every figure is a mean over random 90/10 splits. Seconds are for one thread, with the counts already made.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import tomotopy
import typer
from scipy import sparse
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from ato.corpus.counts import Vocabulary
from ato.corpus.tokens import tokenise
from ato.models.slda.estimators import SLDAClassifier
from ato.models.slda.gibbs import GibbsSLDAClassifier, spell_out
from ato.models.slda.phrases import BestFeatures, PhraseCounts
from ato.models.slda.responses import Softmax
from benchmarks.corpora import labelled
from benchmarks.timing import seconds_of, show

PARTS = ("gibbs", "sweeps", "features", "start")
PEER_TOPICS, PEER_SWEEPS, PEER_CHECK = 50, 200, 20

Rows = Iterator[tuple[str, ...]]


class BlindStart(SLDAClassifier):
    """λ⁽⁰⁾ and μ⁽⁰⁾ know nothing of the labels."""

    def _seed(self, targets: np.ndarray, n_topics: int) -> tuple[np.ndarray, np.ndarray, Softmax]:
        return targets.astype(int), np.full(n_topics, -1), Softmax(np.zeros((len(self.classes_), n_topics)))


class StartOnly(SLDAClassifier):
    """Takes no step."""

    def _pass(self, *batch: Any) -> None:
        self.coef_ = self.response_.weights


class Bench:
    def __init__(self, corpus: Path, column: str, n_splits: int) -> None:
        self.texts, self.labels, _ = labelled(corpus, column)
        tokens = tokenise(self.texts)
        self.counts = Vocabulary.fit(tokens).counts(tokens)
        self.splits = list(ShuffleSplit(n_splits, test_size=0.1, random_state=0).split(self.labels))
        SLDAClassifier().fit(self.counts[:100], self.labels[:100])  # compile

    def row(self, name: str, model: Any, counts: sparse.csr_array | None = None) -> tuple[str, ...]:
        counts = self.counts if counts is None else counts
        figures = []
        for train, test in self.splits:
            seconds = seconds_of(model.fit, counts[train], self.labels[train])
            figures.append((model.score(counts[test], self.labels[test]), seconds))
        return _summary(name, figures)

    def gibbs(self) -> Rows:
        yield self.row("slda", SLDAClassifier())
        yield self.row("gibbs", GibbsSLDAClassifier())
        curves = np.array([self._tomotopy(*split) for split in self.splits])
        yield _summary(f"tomotopy, {PEER_TOPICS} topics, {PEER_SWEEPS} sweeps", curves[:, -1])
        accuracy = curves[:, :, 0].mean(axis=0)
        first = int(np.argmax(accuracy >= accuracy[-1] - 0.01))
        yield _summary(f"tomotopy, first within 0.01 of that: {(first + 1) * PEER_CHECK} sweeps", curves[:, first])

    def sweeps(self) -> Rows:
        settings = [(10, 10, kappa) for kappa in (0.8, 0.9, 1.0)] + [(10, tau, 0.9) for tau in (5, 15, 20)]
        for size, tau, kappa in [*settings, (20, 10, 0.9), (50, 10, 0.9)]:
            yield self.row(f"M={size} tau={tau} kappa={kappa}", SLDAClassifier(batch_size=size, tau=tau, kappa=kappa))

    def features(self) -> Rows:
        for name, longest in (("stems", 1), ("stems, bigrams", 2), ("stems, bigrams, trigrams", 3)):
            counts = PhraseCounts(longest=longest).fit_transform(self.texts)
            yield self.row(f"{name} ({counts.shape[1]:,})", make_pipeline(BestFeatures(), SLDAClassifier()), counts)
        yield self.row("the 5,000 best of those", make_pipeline(BestFeatures(5000), SLDAClassifier()), counts)

    def start(self) -> Rows:
        yield self.row("topics started from the classes, no step", StartOnly())
        yield self.row("blind start", BlindStart())

    def _tomotopy(self, train: np.ndarray, test: np.ndarray) -> list[tuple[float, float]]:
        """Accuracy by tomotopy's own inference, and training time so far, every few sweeps."""
        classes, codes = np.unique(self.labels, return_inverse=True)
        documents = spell_out(self.counts)
        model = tomotopy.SLDAModel(k=PEER_TOPICS, vars="b" * len(classes), seed=0)
        for row in train:
            model.add_doc(documents[row], np.eye(len(classes))[codes[row]].tolist())
        curve, seconds = [], 0.0
        for _ in range(PEER_SWEEPS // PEER_CHECK):
            seconds += seconds_of(model.train, PEER_CHECK, 1)
            unseen = [model.make_doc(documents[row] or documents[train[0]]) for row in test]
            model.infer(unseen, workers=1)
            curve.append((np.mean(np.argmax(model.estimate(unseen), axis=1) == codes[test]), seconds))
        return curve


def _summary(name: str, figures: Any) -> tuple[str, ...]:
    accuracy, seconds = np.transpose(figures)
    return name, f"{accuracy.mean():.3f}", f"{accuracy.min():.3f} to {accuracy.max():.3f}", f"{seconds.mean():.2f}"


def main(
    corpus: Path, label: str = "label", splits: int = 5, only: Annotated[list[str], typer.Option()] = PARTS
) -> None:
    with threadpool_limits(1):
        bench = Bench(corpus, label, splits)
        for part in only:
            show([part, "accuracy", "range", "seconds"], getattr(bench, part)())


if __name__ == "__main__":
    typer.run(main)
