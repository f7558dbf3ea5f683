"""Members that score a text by its likeness to each class. They need far fewer labels than a ridge does."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ato.models.features import Features, View
from ato.models.formulas import Formula, linear, scaled, total
from ato.models.stack.members import Member, Problem
from ato.models.stack.neighbourhoods import spread
from ato.models.stack.seeds import Seeds, centred, likeness_to
from ato.models.topics.algebra import single


@dataclass
class FromCodebook(Member):
    """A text that resembles what the codebook says of a class is likelier to be in that class."""

    seeds: Seeds
    share: float = Member.share
    name, n_folds, needs_labels = "codebook", 2, False

    def fit(self, features: Features, targets: np.ndarray, problem: Problem) -> Formula:
        if problem.scale.is_numeric:
            return linear(self.seeds.likeness, problem.response.targets(problem.response.choices))
        return scaled(self.seeds.likeness, self.seeds.trust(features, targets > 0), np.zeros(targets.shape[1]))


@dataclass
class Prototypes(Member):
    """A class is the sum of its labelled texts and its passages in the codebook.

    Attributes:
        views: Each one's weight. In the view "neighbourhood", the class first spreads over the unlabelled documents.
    """

    seeds: Seeds
    views: dict[str, float]
    name: str = "prototypes"
    share: float = Member.share
    n_folds: int = 5
    needs_labels = False

    def fit(self, features: Features, targets: np.ndarray, problem: Problem) -> Formula:
        corpus, ticks = problem.corpus, targets > 0
        trust, owners = self.seeds.trust(features, ticks), sparse.csr_array(single(ticks.T))

        def part(name: str, weight: float) -> Formula:
            sums: View = owners @ centred(corpus, name, features.views[name]) + trust * self.seeds.sums[name]
            if name == "neighbourhood":
                return linear(name, single(weight * spread(sums, corpus.pool.views[name]).T))
            return likeness_to(corpus, name, sums, weight)

        return total([part(name, weight) for name, weight in self.views.items()])
