"""Members that learn words from unlabelled documents, once a rough model of the labels has guessed at those.

The words are weighed as naive Bayes weighs them, so a rare word that keeps one kind of company counts for much, even
if no labelled text has it (Nigam, McCallum, Thrun and Mitchell, 2000).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from ato.models.features import CorpusFeatures, Features
from ato.models.formulas import Formula, formula, linear, total
from ato.models.formulas.operations import narrow
from ato.models.stack.members import Member, Problem
from ato.models.stack.seeds import Seeds
from ato.models.topics.algebra import single, unit_rows

MOST_WEIGHTS = 500_000
LABEL_WORTH = 3.0
"""A labelled text counts as so many guessed ones."""
REACHED_WORTH = 3.0
"""For a class with no label yet, the documents that its codebook entry spreads to count as so many labels."""
IMAGINED_USES = 0.6
SHARPNESS, CARRIED_OVER, SCALE = 12.0, 0.6, 0.15
POLE_VIEWS = {"usage": 1.0, "subject": 1.0, "sentiment": 0.25}
POLE_PENALTY, POLE_SHARPNESS = 1.0, 3.0


@dataclass(frozen=True)
class PoolTerms:
    """The columns of a sparse view that several documents of the pool have.

    Attributes:
        rows: Each column's place among them. All other columns share place 0, which must get no weight.
        documents: The pool, in those places.
    """

    view: str
    rows: np.ndarray
    documents: sparse.csr_array

    @classmethod
    def of(cls, corpus: CorpusFeatures, view: str, most: int) -> Self:
        if (view, most) not in corpus.derived:
            pool = corpus.pool.views[view]
            uses = np.bincount(pool.indices, minlength=pool.shape[1])
            kept = np.argsort(-uses, kind="stable")[: min(most, np.sum(uses > 1))]
            rows = np.zeros(len(uses), dtype=np.int32)
            rows[kept] = np.arange(1, len(kept) + 1)
            corpus.derived[view, most] = cls(view, rows, narrow(pool, rows, len(kept) + 1))
        return corpus.derived[view, most]

    def uses(self, texts: sparse.csr_array, shares: np.ndarray) -> np.ndarray:
        """Shape (terms, classes), from other texts in the whole view and each one's `shares` in the classes."""
        return narrow(texts, self.rows, self.documents.shape[1]).T @ shares

    def weights(self, shares: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Each term's log-likelihood in each class, less its mean, from the pool's `shares` and the `known` uses."""
        # A class in each row: with few classes, numpy is several times slower along the short axis.
        uses = single((self.documents.T @ shares + np.float32(LABEL_WORTH) * known).T)
        sizes = uses.sum(axis=1, keepdims=True) + np.float32(1e-9)
        logs = np.log(uses * (sizes.mean() / sizes) + np.float32(IMAGINED_USES))
        logs[:, 0] = 0
        return (logs - logs.mean(axis=0)).T

    def formula(self, weights: np.ndarray) -> Formula:
        return formula("sparse_linear", self.view, rows=self.rows, weights=single(weights))


@dataclass
class SelfTaughtClasses(Member):
    """A document is first guessed to be in the classes that it lies near, and then also by the words so learnt."""

    seeds: Seeds
    share: float
    name, n_folds, needs_labels = "self-taught", 5, False

    def fit(self, features: Features, targets: np.ndarray, problem: Problem) -> Formula:
        corpus, seeds, ticks = problem.corpus, self.seeds, single(targets > 0)
        trust, is_new, width = seeds.trust(features, ticks), ticks.sum(axis=0) == 0, ticks.shape[1]
        # Where nothing declares the classes, a held-out label must not bring its class's name into the model.
        classes = np.flatnonzero(~is_new if problem.scale.open and ticks.any() else np.ones_like(is_new))
        told = seeds.sums["neighbourhood"] + np.float32(REACHED_WORTH) * seeds.reached * is_new[:, None]
        centres = unit_rows(ticks.T @ features.views["neighbourhood"] + trust * told)[classes]
        nearness = corpus.pool.views["neighbourhood"] @ (SHARPNESS * centres.T)
        terms, each = PoolTerms.of(corpus, "words", MOST_WEIGHTS // width), single(np.eye(width)[:, classes])
        known = terms.uses(features.views["words"], ticks[:, classes]) + terms.uses(seeds.sums["words"], trust * each)
        first = terms.weights(softmax(nearness, axis=1), known)
        second = terms.weights(softmax(CARRIED_OVER * nearness + terms.documents @ first, axis=1), known)
        weights = np.zeros((len(second), width), dtype=np.float32)
        weights[:, classes] = SCALE * second
        return terms.formula(weights)


class SelfTaughtPoles(Member):
    """For quantities and for two classes: a ridge guesses which documents are high and which are low."""

    name, share, n_folds = "poles", 0.3, 5

    def fit(self, features: Features, targets: np.ndarray, problem: Problem) -> Formula:
        heights, design = targets[:, 0], _pole_design(features)
        design -= design.mean(axis=0)
        slopes = _ridge_slopes(design, heights)
        if self.name not in (derived := problem.corpus.derived):
            derived[self.name] = _pole_design(problem.corpus.pool)
        guessed, labelled, formulas = _poles(derived[self.name] @ single(slopes)), _poles(heights), []
        for view in ("words", "phrases"):
            terms = PoolTerms.of(problem.corpus, view, MOST_WEIGHTS)
            formulas.append(terms.formula(terms.weights(guessed, terms.uses(features.views[view], labelled))[:, :1]))
        scores = total(formulas).scores(features)
        centred = scores - scores.mean()
        gains = single(centred.T @ targets / (np.sum(centred**2) + 1e-3))
        return linear(total(formulas), gains, -scores.mean() * gains[0])


def _pole_design(features: Features) -> np.ndarray:
    return np.hstack([np.float32(weight) * features.views[name] for name, weight in POLE_VIEWS.items()])


def _ridge_slopes(design: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Through the smaller of the two Gram matrices."""
    if len(design) < design.shape[1]:
        return design.T @ np.linalg.solve(design @ design.T + POLE_PENALTY * np.eye(len(design)), heights)
    return np.linalg.solve(design.T @ design + POLE_PENALTY * np.eye(design.shape[1]), design.T @ heights)


def _poles(heights: np.ndarray) -> np.ndarray:
    """Shape (n, 2): each text's share in the high pole and in the low."""
    high = expit(POLE_SHARPNESS * (heights - heights.mean()) / (heights.std() + 1e-9))
    return single(np.column_stack([high, 1 - high]))
