"""Cross-fitting the members of a model, and summing them."""

from dataclasses import dataclass

import numpy as np

from ato.corpus.errors import AtoError
from ato.models.features import Features
from ato.models.stack.folds import group_folds
from ato.models.stack.members import Member, Problem, Scorer
from ato.models.stack.ridge import Ridge, RidgeSolver


@dataclass(frozen=True)
class Blend:
    """A weighted sum of fitted members' scores, each of shape (n, width) and measured from the mean target."""

    parts: list[tuple[np.ndarray, Scorer]]
    width: int

    def scores(self, features: Features) -> np.ndarray:
        total = np.zeros((len(features), self.width))
        for weight, part in self.parts if len(features) else []:
            total += weight * part.scores(features)
        return total


class CrossFit:
    """Members fitted to some targets.

    Attributes:
        scores: Shape (members, n, m): each member's scores for each unit of texts, when it was fitted to the others.
    """

    def __init__(
        self, members: list[Member], features: Features, targets: np.ndarray, units: np.ndarray, problem: Problem
    ) -> None:
        self.scores = np.zeros((len(members), *targets.shape), dtype=np.float32)
        self._features, self._targets, self._problem = features, targets, problem
        self._ridges: dict[int, tuple[Ridge, np.ndarray]] = {}
        self._refitted: dict[int, Member] = {}
        labels_differ = units.any() and (targets != targets[0]).any()
        if labels_differ:
            self._solver = RidgeSolver(features, targets - targets.mean(axis=0), units, problem.seed)
        for number, member in enumerate(members):
            if member.needs_labels and not labels_differ:
                continue
            if isinstance(member, Ridge):
                # Ridges share their work, and give held-out scores with no refit.
                duals, self.scores[number] = self._solver.fit(member)
                self._ridges[number] = member, duals
            else:
                self._refitted[number] = member
        # Members with as many folds share them, since taking the rows of all views costs as much as a small fit.
        for n_folds in {member.n_folds for member in self._refitted.values()}:
            sharing = {number: member for number, member in self._refitted.items() if member.n_folds == n_folds}
            for fold in group_folds(units, max(n_folds, 2), problem.seed):
                known, unseen, shape = features[~fold], features[fold], targets[fold].shape
                for number, member in sharing.items():
                    scores = self._fit(member, known, targets[~fold]).scores(unseen)
                    if np.shape(scores) != shape or not np.isfinite(scores).all():
                        raise AtoError(f"The member {member.name!r} must give finite scores of shape {shape}.")
                    self.scores[number, fold] = scores

    def blend(self, weights: np.ndarray) -> Blend:
        """The members, fitted to all targets, with `weights` of shape (members, 1 or m). A zero saves its fit."""
        parts = [
            (weights[number], self._fit(member, self._features, self._targets))
            for number, member in self._refitted.items()
            if weights[number].any()
        ]
        ridges = [
            (ridge, weights[number] * duals) for number, (ridge, duals) in self._ridges.items() if weights[number].any()
        ]
        if ridges:
            parts.append((np.ones(1), self._solver.combine(ridges)))
        return Blend(parts, self._targets.shape[1])

    def _fit(self, member: Member, features: Features, targets: np.ndarray) -> Scorer:
        return member.fit(features, targets - targets.sum(axis=0) / max(len(targets), 1), self._problem)
