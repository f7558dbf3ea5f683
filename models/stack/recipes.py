"""The members that each `--model` name stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind
from ato.models.features import Features
from ato.models.formulas import Formula, formula, linear
from ato.models.registry import MODELS
from ato.models.stack.members import Member, Problem
from ato.models.stack.prototypes import FromCodebook, Prototypes
from ato.models.stack.ridge import MOST_EXACT_LABELS, Ridge
from ato.models.stack.seeds import Seeds
from ato.models.stack.self_taught import SelfTaughtClasses, SelfTaughtPoles
from ato.models.topics.anchors import supervised_topics

ANCHOR_TOPICS = 16
ANCHOR_SMOOTHING = 3.0
ANCHOR_PENALTY = 1.0
MOST_ANCHOR_LABELS = 5_000
TOPICAL_CLASSES = 12
TAG_LIKENESS = 0.1
RATING_SHARES = {"usage": 0.24, "subject": 0.27, "sentiment": 0.3}
"""Most ratings are verdicts."""


def choose_members(model: str, problem: Problem, n_labels: int, others: Sequence[Member] = ()) -> list[Member]:
    """The model's own members, then the caller's."""
    members = _recipe(model, problem, n_labels)
    for member in others:
        if not all(hasattr(member, name) for name in (*Member.__annotations__, "fit")):
            raise AtoError(f"{member!r} is not a member. Subclass Member, and give it a name and a fit method.")
        if any(member.name == known.name for known in members):
            raise AtoError(f"Two members are named {member.name!r}. Give yours another name.")
        members.append(member)
    return members


def _recipe(model: str, problem: Problem, n_labels: int) -> list[Member]:
    if MODELS[model].is_from_papers:
        return [Papers(model)]
    if MODELS[model].family == "ridge":
        return [Ridge({"words": 1}, penalty, f"penalty {penalty}", 0.5) for penalty in (0.1, 1.0)]
    terms = {"words": 0.5, "phrases": 0.25}
    # With many labels each ridge on terms is slow, and the terms need no help from the dense views.
    shared, penalty = ({}, 0.4) if n_labels > MOST_EXACT_LABELS else (terms, 0.1)
    encoder = {"encoder": 1.0} if problem.corpus.encoder else {}
    ridges = [
        Ridge(shared | {"usage": 1.0} | encoder, 0.5, "usage", 0.4),
        Ridge(shared | {"subject": 0.3, "regions": 1.0} | encoder, 0.5, "subject", 0.5),
        Ridge(terms, penalty, "terms", 0.1),
        Ridge({"topics": 1.0}, 1.0, "topics", 0.0),
        Ridge({"sentiment": 1.0}, 20.0, "sentiment", 0.1),
    ]
    choices = problem.response.choices
    # Past so many labels, the pool has little left to teach.
    is_self_taught = n_labels <= MOST_EXACT_LABELS
    if problem.scale.is_numeric:
        if problem.scale.kind is Kind.RATING:
            ridges = [replace(ridge, share=RATING_SHARES.get(ridge.name, ridge.share)) for ridge in ridges]
        members: list[Member] = [*ridges, Anchors(), *[SelfTaughtPoles()] * is_self_taught]
        if choices and problem.codebook is not None:
            members.append(FromCodebook(Seeds.of(problem.corpus, choices, problem.codebook)))
        return members
    seeds = Seeds.of(problem.corpus, choices, problem.codebook)
    if problem.scale.kind is Kind.MULTI:
        likeness = FromCodebook(seeds, 0.6 * TAG_LIKENESS), _prototypes(seeds, TAG_LIKENESS)
        return [*ridges, Anchors(), *likeness, _spread(seeds, TAG_LIKENESS)]
    # Many classes are subjects, which likeness learns fastest. Two or three are often a tone or a verdict.
    topical = min(1.0, np.log(len(choices)) / np.log(TOPICAL_CLASSES)) ** 1.5
    shares = [1.9 * (1 - topical) if ridge.name == "sentiment" else (1.5 - topical) * ridge.share for ridge in ridges]
    return [
        *(replace(ridge, share=share) for ridge, share in zip(ridges, shares, strict=True)),
        Anchors(),
        FromCodebook(seeds, 1.1 * topical),
        _prototypes(seeds, topical),
        *[Prototypes(seeds, {"encoder": 1.0}, "encoder", 0.8 * topical)] * bool(encoder),
        # Self-taught words give every text a class. Only its distance shows that it is of one not yet seen.
        *[_spread(seeds, 0.6 * topical)] * problem.scale.open,
        *[SelfTaughtClasses(seeds, 0.8 * topical)] * is_self_taught,
        *[SelfTaughtPoles()] * (is_self_taught and len(choices) == 2),
    ]


def _spread(seeds: Seeds, share: float) -> Member:
    return Prototypes(seeds, {"neighbourhood": 1.0}, "spread", share)


def _prototypes(seeds: Seeds, share: float) -> Member:
    return Prototypes(seeds, {"words": 0.7, "usage": 0.3}, "prototypes", 0.8 * share)


class Anchors(Member):
    """Supervised anchor words under a ridge, for targets of any kind."""

    name, share, n_folds = "anchors", 0.0, 2

    def fit(self, features: Features, targets: np.ndarray, problem: Problem) -> Formula:
        stride = 1 + len(targets) // MOST_ANCHOR_LABELS
        counts, targets = features.views["counts"][::stride], targets[::stride]
        columns = (targets - targets.min(axis=0)) / (np.ptp(targets, axis=0) + 1e-9)
        if problem.scale.is_numeric:
            columns = np.column_stack([columns[:, 0], 1 - columns[:, 0]])
        n_topics = problem.corpus.n_topics or ANCHOR_TOPICS
        topics = supervised_topics(counts, columns, n_topics, smoothing=ANCHOR_SMOOTHING)[0]
        mixtures = formula("topic_mixtures", "counts", topics=topics)
        shares = mixtures.evaluate({"counts": counts})
        design = shares - shares.mean(axis=0)
        weights = np.linalg.solve(design.T @ design + ANCHOR_PENALTY * np.eye(len(topics)), design.T @ targets)
        return linear(mixtures, weights, -shares.mean(axis=0) @ weights)


@dataclass
class Papers(Member):
    """One of the papers' models, by its name. A regressor scores the first target only."""

    name: str
    share = 1.0

    def fit(self, features: Features, targets: np.ndarray, problem: Problem) -> Formula:
        from ato.models.papers import PapersModel

        corpus, numeric, columns = problem.corpus, problem.scale.is_numeric, np.eye(targets.shape[1])
        labels = targets[:, 0] if numeric else targets.argmax(axis=1)
        fitted = PapersModel.fit(
            self.name, features.views, labels, corpus, numeric, corpus.n_topics, problem.seed, process="sparse-gp"
        )
        if numeric:
            return linear(fitted.formula(), columns[:1])
        return linear(fitted.formula(), columns[fitted.estimator.classes_], -columns[labels].mean(axis=0))
