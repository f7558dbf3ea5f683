"""The members that each `--model` name stands for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ato.corpus.scale import Kind
from ato.models.features import CorpusFeatures, Features
from ato.models.registry import MODELS
from ato.models.stack.ridge import Ridge
from ato.models.stack.topic_members import Anchors, PapersModel


@dataclass(frozen=True)
class Refitted:
    """A member whose held-out scores take one more fit for each fold."""

    fit: Callable[[Features, np.ndarray], Anchors | PapersModel]
    n_folds: int


Member = Ridge | Refitted


def recipe(model: str, kind: Kind, corpus: CorpusFeatures, seed: int) -> dict[str, tuple[Member, float]]:
    """Named members, each with the share of the blend that it has until labels say otherwise."""
    family = MODELS[model].family
    if family == "ridge":
        return {f"penalty {penalty}": (Ridge({"words": 1}, penalty), 0.5) for penalty in (0.1, 1.0)}
    if family != "stack":
        return {model: (Refitted(partial(PapersModel.fit, name=model, kind=kind, corpus=corpus, seed=seed), 5), 1.0)}
    encoder = {"encoder": 1.0} if corpus.encoder else {}
    return {
        "all": (Ridge({"words": 0.5, "phrases": 0.3, "meaning": 0.5, "regions": 1.0, **encoder}, 0.7), 0.8),
        "terms": (Ridge({"words": 1.0, "phrases": 0.5}, 0.2), 0.1),
        "topics": (Ridge({"topics": 1.0}, 1.0), 0.0),
        "tone": (Ridge({"tone": 1.0}, 10.0), 0.1),
        "anchors": (Refitted(partial(Anchors.fit, n_topics=corpus.n_topics), 2), 0.0),
    }
