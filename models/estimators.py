"""The papers' models by name, as scikit-learn estimators on word counts."""

from typing import Any

from ato.models.registry import MODELS
from ato.models.slda.estimators import SLDAClassifier, SLDARegressor
from ato.models.slda.gibbs import GibbsSLDAClassifier, GibbsSLDARegressor
from ato.models.topics.estimators import SupervisedAnchorClassifier, SupervisedAnchorRegressor

FAMILIES: dict[str, tuple[Any, Any]] = {
    "anchor": (SupervisedAnchorClassifier, SupervisedAnchorRegressor),
    "slda": (SLDAClassifier, SLDARegressor),
    "gibbs": (GibbsSLDAClassifier, GibbsSLDARegressor),
}


def make_estimator(name: str, numeric: bool, n_topics: int | None = None, seed: int = 0) -> Any:
    """An unfitted regressor or classifier. Where `MODELS[name].uses_corpus`, its `fit` wants `unlabelled=`."""
    model = MODELS[name]
    estimator = FAMILIES[model.family][numeric](random_state=seed)
    if n_topics:
        estimator.set_params(n_topics=n_topics)
    return estimator.set_params(head="gp") if model.gaussian_process else estimator
