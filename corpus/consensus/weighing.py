"""The model behind the consensus: Dawid and Skene's (1979), with a text model's opinion as the prior."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy import optimize, special

from ato.corpus.consensus.arrays import OTHER, BallotArrays
from ato.corpus.intervals import wilson

USUAL_LOGIT, TEAM_SPREAD, PERSON_SPREAD, OTHER_SPREAD = 2.0, 1.5, 1.25, 3.0
"""Normal priors: a team's accuracy is about 88%, its members' are about the team's, and the model is calibrated."""
PRIOR_VOTES = (2.0, 8.0, 32.0, 128.0, 1e9)
"""How many votes it takes for a habit to count as much as the rule. The data choose among these."""
PRIOR_MIX_UPS = 2
CHECKED_TO_TELL = 30
ROUNDS = 3
LARGEST_VALUE, TINY = 12, 1e-300
SEARCH = {"ftol": 1e-6, "maxcor": 40}
"""With a shorter memory, the search takes more steps the more documents there are."""
Z = float(special.ndtri(0.975))
EVEN, ALIKE, LURE = -3, -2, -1
"""The last of the values that are fitted: how far mistakes go to any label, to like ones, and to the model's own."""


class Weighing:
    """Fits each annotator's accuracy by the likelihood of the answers that they gave with no suggestion on screen.

    How far the model can be trusted is fitted too, for each band of its confidence. So single labels show who is
    better than whom, and only checked documents show how good they all are, and which way their mistakes go. The
    values that are fitted are the logits of the accuracies, then the bonuses, then EVEN, ALIKE and LURE.

    Attributes:
        posterior: For each candidate, the chance that it is the truth.
    """

    def __init__(self, arrays: BallotArrays) -> None:
        self._arrays, self._document = arrays, arrays.document[arrays.candidate]
        self._people = int(arrays.annotator.max(initial=0)) + 1
        self._ruled_out = np.where(arrays.is_possible, 0.0, -np.inf)
        is_compared = arrays.is_checked & ~arrays.is_assisted
        self._is_checked = np.bincount(self._document, is_compared, len(arrays.starts)) > 0
        # Habits are learnt only where people can be compared: elsewhere they would be the model's own mistakes.
        self._evidence = is_compared & (arrays.truth != OTHER)
        # Single labels cannot tell a careless team from hard texts, so until some are checked the usual level stands.
        self._known = min((self._is_checked.sum() + 1) / CHECKED_TO_TELL, 1)
        self._kinds_of_slip = np.array([arrays.even_slip, self._usual_mix_ups(), arrays.slip])
        people, bonuses = range(self._people), range(self._people, self._people + arrays.bonus.max())
        # With no sign of which way mistakes go, they may go anywhere.
        even = -LARGEST_VALUE if self._is_checked.any() else USUAL_LOGIT
        self._values = np.r_[np.full(len(people), USUAL_LOGIT), np.zeros(len(bonuses)), even, -LARGEST_VALUE, 0]
        # The model learnt from people's mistakes too. Its full forecast would explain them away, and flatter everyone.
        self._rough = [*people, *bonuses, LURE]
        self._rough_fit = self._fit(self._rough, arrays.rough)
        self._fit([*bonuses, LURE], arrays.prior)
        if self._is_checked.any():
            self._values[[EVEN, ALIKE]] = 0
            self._fit([EVEN, ALIKE, LURE], arrays.prior, self._is_checked)
            own = self._own_answers(self._chances(self._values, self._team_slips()))
        else:
            own = self._chances(self._values, arrays.slip)
        if arrays.is_assisted.any():
            self._weigh_kept_suggestions(own)

    @property
    def accuracy(self) -> np.ndarray:
        """By annotator."""
        return special.expit(self._values[: self._people])

    @cached_property
    def covariance(self) -> np.ndarray:
        """That of `accuracy`, from the curvature of the likelihood."""
        steps = 1e-4 * np.eye(len(self._values))[self._rough]
        slopes = np.array([self._loss(self._rough_fit + step, self._arrays.rough)[1] for step in (0, *steps)])
        curvature = (slopes[1:] - slopes[0])[:, self._rough] / 1e-4
        sizes, axes = np.linalg.eigh((curvature + curvature.T) / 2)
        logits = ((axes / sizes.clip(0.01)) @ axes.T)[: self._people, : self._people]
        scale = self.accuracy * (1 - self.accuracy)
        return logits * np.outer(scale, scale)

    def interval(self, pairs: Sequence[tuple[int, int, bool]]) -> tuple[np.ndarray, np.ndarray]:
        """The ends of each accuracy's 95% interval. `pairs` has two annotators of a document, and whether they agree.

        The fit takes people to err independently, and no data can show that they do. But whoever is likelier to give
        the right answer than any one wrong answer is right at least as often as they agree with another person. So the
        low ends come down by as much as the weaker of two people was put above their agreement.
        """
        one, other, agree = np.array(pairs).T
        unseen = max(np.mean(np.minimum(self.accuracy[one], self.accuracy[other]) - agree), 0)
        # Wilson's interval, for as many labels as would give this variance.
        spread = self.accuracy * (1 - self.accuracy)
        low, high = wilson(self.accuracy, Z**2 * self.covariance.diagonal() / spread)
        return (low - unseen).clip(0), high

    @cached_property
    def _least(self) -> np.ndarray:
        """The logit of a low bound on each one's agreement with others, and so on their accuracy (see `interval`).

        With few classes, people who are always wrong would agree often too, and the search could end there.
        """
        arrays = self._arrays
        own = arrays.is_right & ~arrays.is_assisted
        same = np.bincount(arrays.candidate, own)[arrays.candidate]
        everyone = np.bincount(self._document, own)[self._document]
        compared = own & (everyone > 1)
        agrees = (same - 1) / (everyone - 1).clip(1) * arrays.is_possible[arrays.candidate]
        counts, sums = (np.bincount(arrays.annotator, compared * each, self._people) for each in (1, agrees))
        low = wilson(sums / counts.clip(1), Z**2 / counts.clip(1))[0]
        return special.logit(low.clip(0)).clip(-LARGEST_VALUE, USUAL_LOGIT)

    def _fit(self, free: list[int], start: np.ndarray, counted: np.ndarray | None = None) -> np.ndarray:
        """Fit the values at the places `free` to the `counted` documents, or to all. It updates the posterior."""
        values = self._values.copy()

        def loss(tried: np.ndarray) -> tuple[float, np.ndarray]:
            values[free] = tried
            total, slope = self._loss(values, start, counted)
            return total, slope[free]

        bounds = [(self._least[at] if 0 <= at < self._people else -LARGEST_VALUE, LARGEST_VALUE) for at in free]
        values[free] = optimize.minimize(loss, values[free], (), "L-BFGS-B", True, bounds=bounds, options=SEARCH).x
        self._values = values.copy()
        self.posterior = self._weigh(self._unassisted(self._chances(values, self._slips(values))), values, start)[0]
        return values

    def _loss(
        self, values: np.ndarray, start: np.ndarray, counted: np.ndarray | None = None
    ) -> tuple[float, np.ndarray]:
        """With its slope. That of the bonuses is always over all documents."""
        arrays, logits, others = self._arrays, values[: self._people], values[self._people :]
        slips, lure = self._slips(values), self._lure(values)
        chances = self._chances(values, slips)
        posterior, prior, likelihoods = self._weigh(self._unassisted(chances), values, start)
        weights = posterior[arrays.candidate] * ~arrays.is_assisted
        if counted is not None:
            weights, likelihoods = weights * counted[self._document], likelihoods[counted]
        accuracy = special.expit(logits)[arrays.annotator]
        of_wrong = weights * ~arrays.is_right * (1 - accuracy) / (chances + TINY)
        of_slips = of_wrong * (1 - lure * arrays.favourites)
        slope = np.r_[
            np.bincount(arrays.annotator, weights * (arrays.is_right - accuracy), self._people),
            np.bincount(arrays.bonus, posterior - prior)[1:],
            (_mixture(values) * (self._kinds_of_slip @ of_slips - slips @ of_slips))[:2],
            of_wrong @ (arrays.is_favourite - arrays.favourites * slips) * lure * (1 - 2 * lure / self._known),
        ]
        team = (logits.mean() - USUAL_LOGIT) / (TEAM_SPREAD * self._known) ** 2 / self._people
        pull = np.r_[(logits - logits.mean()) / PERSON_SPREAD**2 + team, others / OTHER_SPREAD**2]
        return float(pull @ np.r_[logits - USUAL_LOGIT, others] / 2 - likelihoods.sum()), pull - slope

    def _chances(self, values: np.ndarray, slip: np.ndarray) -> np.ndarray:
        """For each pair, the chance of the answer if the candidate is the truth."""
        arrays, lure = self._arrays, self._lure(values)
        accuracy = special.expit(values[: self._people])[arrays.annotator]
        wrong = (1 - lure * arrays.favourites) * slip + lure * arrays.is_favourite
        return np.where(arrays.is_right, accuracy, (1 - accuracy) * wrong)

    def _unassisted(self, chances: np.ndarray) -> np.ndarray:
        return np.where(self._arrays.is_assisted, 1.0, chances)

    def _weigh(self, chances: np.ndarray, values: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each candidate's chance after and before the votes, and each document's log likelihood of its votes."""
        arrays = self._arrays
        prior = start * np.exp(np.r_[0.0, values[self._people : EVEN]])[arrays.bonus]
        prior /= np.add.reduceat(prior, arrays.starts)[arrays.document]
        logs = np.log(prior) + np.bincount(arrays.candidate, np.log(chances + TINY), len(prior)) + self._ruled_out
        tops = np.maximum.reduceat(logs, arrays.starts)
        joint = np.exp(logs - tops[arrays.document])
        sums = np.add.reduceat(joint, arrays.starts)
        return joint / sums[arrays.document], prior, tops + np.log(sums)

    def _lure(self, values: np.ndarray) -> float:
        """What misleads a model misleads people: the share of their mistakes that go to each of its two favourites."""
        return float(special.expit(values[LURE] - 2) / 2 * self._known)

    def _slips(self, values: np.ndarray) -> np.ndarray:
        return _mixture(values) @ self._kinds_of_slip

    def _usual_mix_ups(self) -> np.ndarray:
        """For each pair, the answer's share among those that the other documents mix up with the candidate.

        The model stands in for the truth there, either way round: what is alike to it is often alike to people.
        """
        arrays, ends = self._arrays, np.sort([self._arrays.truth, self._arrays.given], axis=0)
        is_listed = arrays.truth != OTHER
        weights = arrays.prior[arrays.candidate] * (is_listed & ~arrays.is_right & ~arrays.is_assisted)
        totals = (np.bincount(ends.ravel(), np.tile(weights, 2))[arrays.truth] - weights) * is_listed
        return (self._counter(*ends)(weights) + PRIOR_MIX_UPS * arrays.slip) / (totals + PRIOR_MIX_UPS)

    def _team_slips(self) -> np.ndarray:
        """Which wrong answers the whole team gives for each truth."""
        arrays, rule = self._arrays, self._slips(self._values)
        same, total = self._counter(arrays.truth, arrays.given), self._counter(arrays.truth)
        for _ in range(ROUNDS):
            weights = self.posterior[arrays.candidate] * (self._evidence & ~arrays.is_right)
            slip = self._blend(same(weights), total(weights), rule, lambda tried: self._chances(self._values, tried))
        return slip

    def _own_answers(self, plain: np.ndarray) -> np.ndarray:
        """Which answers each annotator gives for each truth."""
        arrays = self._arrays
        same = self._counter(arrays.annotator, arrays.truth, np.where(arrays.is_right, arrays.truth, arrays.given))
        total = self._counter(arrays.annotator, arrays.truth)
        for _ in range(ROUNDS):
            weights = self.posterior[arrays.candidate] * self._evidence
            own = self._blend(same(weights), total(weights), plain, lambda chances: chances)
        return own

    def _weigh_kept_suggestions(self, own: np.ndarray) -> None:
        """Fit how often each annotator keeps a suggestion without a thought. It updates the posterior."""
        arrays = self._arrays
        keeping: np.ndarray = np.full(self._people, 0.5)
        for _ in range(5 * ROUNDS):
            copied = keeping[arrays.annotator] * arrays.is_kept
            chances = copied + own * (1 - keeping[arrays.annotator] * arrays.is_assisted)
            self.posterior = self._weigh(chances, self._values, arrays.prior)[0]
            weights = self.posterior[arrays.candidate] * arrays.is_assisted
            kept = np.bincount(arrays.annotator, weights * copied / (chances + TINY), self._people)
            keeping = (kept + 2) / (np.bincount(arrays.annotator, weights, self._people) + 4)

    def _counter(self, *columns: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Sums weights over the pairs that are like each pair in these columns. No document vouches for itself."""
        key = np.ravel_multi_index(columns, [column.max(initial=0) + 1 for column in columns])
        alike = np.unique(key, return_inverse=True)[1]
        own = np.unique(self._document * (alike.max(initial=0) + 1) + alike, return_inverse=True)[1]
        return lambda weights: (np.bincount(alike, weights)[alike] - np.bincount(own, weights)[own]).clip(0)

    def _blend(
        self, same: np.ndarray, total: np.ndarray, rule: np.ndarray, chances: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Counts, shrunk towards a rule as far as makes the checked votes likeliest. It updates the posterior."""
        blends = [(same + votes * rule) / (total + votes) for votes in PRIOR_VOTES]
        tried = [self._weigh(self._unassisted(chances(blend)), self._values, self._arrays.prior) for blend in blends]
        best = int(np.argmax([likelihoods[self._is_checked].sum() for _, _, likelihoods in tried]))
        self.posterior = tried[best][0]
        return blends[best]


def _mixture(values: np.ndarray) -> np.ndarray:
    """The shares of mistakes that go to any label, to like ones, and as the kind of answer has it."""
    return special.softmax([values[EVEN], values[ALIKE], 0])
