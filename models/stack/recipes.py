"""The members that each `--model` name stands for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ato.corpus.scale import Scale
from ato.models.features import CorpusFeatures, Features
from ato.models.registry import MODELS
from ato.models.stack.names import Names
from ato.models.stack.ridge import MOST_EXACT_LABELS, Linear, Ridge
from ato.models.stack.topic_members import Anchors, PapersModel

Scorer = Linear | Anchors | PapersModel | Names


@dataclass(frozen=True)
class Refitted:
    """A member whose held-out scores take one more fit for each fold."""

    fit: Callable[[Features, np.ndarray], Scorer]
    n_folds: int


Member = Ridge | Refitted


def recipe(
    model: str, scale: Scale, choices: tuple[object, ...], n_labels: int, corpus: CorpusFeatures, seed: int
) -> dict[str, tuple[Member, float]]:
    """Named members, each with the share of the blend that it has until labels say otherwise."""
    family = MODELS[model].family
    if family == "ridge":
        return {f"penalty {penalty}": (Ridge({"words": 1}, penalty), 0.5) for penalty in (0.1, 1.0)}
    if family != "stack":
        return {
            model: (
                Refitted(partial(PapersModel.fit, name=model, numeric=scale.is_numeric, corpus=corpus, seed=seed), 4),
                1.0,
            )
        }
    terms = {"words": 0.5, "phrases": 0.25}
    # With many labels each ridge on terms is slow, and the terms need no help from the dense views.
    shared, penalty = ({}, 0.4) if n_labels > MOST_EXACT_LABELS else (terms, 0.1)
    encoder = {"encoder": 1.0} if corpus.encoder else {}
    members: dict[str, tuple[Member, float]] = {
        "usage": (Ridge(shared | {"usage": 1.0} | encoder, 0.5), 0.4),
        "subject": (Ridge(shared | {"subject": 0.3, "regions": 1.0} | encoder, 0.5), 0.5),
        "terms": (Ridge(terms, penalty), 0.1),
        "topics": (Ridge({"topics": 1.0}, 1.0), 0.0),
        "tone": (Ridge({"tone": 1.0}, 20.0), 0.1),
        "anchors": (Refitted(partial(Anchors.fit, numeric=scale.is_numeric, n_topics=corpus.n_topics), 2), 0.0),
    }
    if not scale.is_numeric:
        names = corpus.transform([str(choice).replace("_", " ") for choice in choices])
        members["names"] = Refitted(partial(Names.fit, names=names), 2), 0.2
    return members
