"""The papers' models by name: the counts that each reads, what it sees of the corpus, and its estimator."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ato.models.formulas import Formula, formula, linear
from ato.models.registry import MODELS
from ato.models.slda.estimators import SLDAClassifier, SLDARegressor
from ato.models.slda.gibbs import GibbsSLDAClassifier, GibbsSLDARegressor
from ato.models.slda.phrases import BestFeatures, PhraseCounts
from ato.models.topics.estimators import SupervisedAnchorClassifier, SupervisedAnchorRegressor

FAMILIES: dict[str, tuple[Any, Any]] = {
    "anchor": (SupervisedAnchorClassifier, SupervisedAnchorRegressor),
    "slda": (SLDAClassifier, SLDARegressor),
    "gibbs": (GibbsSLDAClassifier, GibbsSLDARegressor),
}


@dataclass(frozen=True)
class PapersModel:
    """A fitted estimator. `views` have the "counts" of the corpus's vocabulary, and the "texts".

    Attributes:
        phrases: Counts the labelled texts' best phrases, if the model asks for them and there are any.
    """

    estimator: Any
    phrases: Formula | None

    @classmethod
    def fit(
        cls,
        name: str,
        views: dict[str, Any],
        labels: np.ndarray,
        corpus: Any,
        numeric: bool,
        n_topics: int | None,
        seed: int,
        process: str = "gp",
    ) -> Self:
        """`corpus` has the unlabelled documents' `counts` and `word_space`. `process` is the head for "-gp"."""
        model, counts, phrases = MODELS[name], views["counts"], None
        estimator = FAMILIES[model.family][numeric](random_state=seed)
        if n_topics:
            estimator.set_params(n_topics=n_topics)
        if model.gaussian_process:
            estimator.set_params(head=process)
        if model.phrases:
            counter = PhraseCounts().fit(dict.fromkeys(views["texts"]))
            if (found := counter.transform(views["texts"])).nnz:
                best = BestFeatures().fit(found, labels)
                counts, phrases = best.transform(found), counter.formula(best.support_)
        if model.uses_corpus:
            estimator.fit(counts, labels, unlabelled=corpus.word_space if model.family == "anchor" else corpus.counts)
        else:
            estimator.fit(counts, labels)
        return cls(estimator, phrases)

    def counts(self, views: dict[str, Any]) -> sparse.csr_array:
        return views["counts"] if self.phrases is None else self.phrases.evaluate(views)

    def formula(self) -> Formula:
        """The estimator's `predict_proba`, or its `predict` as one column."""
        fitted, counts = self.estimator, self.phrases or "counts"
        if isinstance(fitted, FAMILIES["anchor"]):
            return _anchor_formula(fitted, formula("topic_mixtures", counts, topics=fitted.components_))
        shares = formula("slda_mixtures", counts, topics=fitted.topics_, alpha=fitted.alpha_)
        if not hasattr(fitted, "classes_"):
            return linear(shares, fitted.spread_ * fitted.coef_[:, None], fitted.mean_)
        logits = linear(shares, fitted.coef_.T)
        return formula("softmax", formula("log_sigmoid", logits) if isinstance(fitted, GibbsSLDAClassifier) else logits)


def _anchor_formula(fitted: Any, features: Formula) -> Formula:
    whitening = np.eye(len(fitted.components_))
    if kernel := fitted.kernel_:
        features = formula("gaussian_kernel", features, landmarks=kernel.landmarks, width=kernel.width)
        whitening = kernel.whitening
    if hasattr(fitted, "classes_"):
        return formula("softmax", linear(features, whitening @ fitted.coef_.T, fitted.intercept_))
    ridge, low, span = fitted.ridge_, fitted.low_, fitted.span_
    bias = low + span * (ridge.mean - ridge.centre @ ridge.weights)
    labels = linear(features, span * whitening @ ridge.weights[:, None], bias)
    return formula("at_most", formula("at_least", labels, low=low), high=low + span)
