"""The model behind the consensus, on arrays: Dawid and Skene's (1979), with a text model's opinion as the prior.

A document has a few *candidates* for its truth, so the cost does not grow with the number of classes. A *pair* is one
vote set against one candidate of its document.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special

USUAL_LOGIT, TEAM_SPREAD, PERSON_SPREAD, BONUS_SPREAD = 2.0, 1.5, 1.25, 3.0
"""Normal priors: a team's accuracy is about 88%, its members' are about the team's, and the model is calibrated."""
PRIOR_VOTES = (2.0, 8.0, 32.0, 128.0, 1e9)
"""How many votes it takes for a habit to count as much as the rule. The data choose among these."""
CHECKED_TO_TELL = 30
ROUNDS = 3
TINY = 1e-300


@dataclass(frozen=True)
class Table:
    """Attributes:
    document, truth: For each candidate, in order of document. `truth` is the label's code, or -1 for "any other".
    prior: For each candidate, its chance before anyone has answered.
    rough: The same, from no more than the model's first two choices. It need not sum to one.
    bonus: For each candidate, which correction of the model's confidence applies to it; 0 is none.
    is_possible: For each candidate, False if a decision rules it out.
    candidate, annotator, given: For each pair. `given` is the answer's code.
    is_right, slip: For each pair: the answer is the candidate; else the chance of this answer among wrong ones.
    is_favourite, favourites: For each pair: the model favours the answer; how many wrong answers it favours.
    is_assisted, is_kept: For each pair: a suggestion was on screen; the answer is that suggestion.
    is_checked: For each pair: the document has another vote.
    """

    document: np.ndarray
    truth: np.ndarray
    prior: np.ndarray
    rough: np.ndarray
    bonus: np.ndarray
    is_possible: np.ndarray
    candidate: np.ndarray
    annotator: np.ndarray
    given: np.ndarray
    is_right: np.ndarray
    slip: np.ndarray
    is_favourite: np.ndarray
    favourites: np.ndarray
    is_assisted: np.ndarray
    is_kept: np.ndarray
    is_checked: np.ndarray


class Weighing:
    """Fits each annotator's accuracy by the likelihood of the answers that they gave with no suggestion on screen.

    How far the model can be trusted is fitted too, for each band of its confidence. So single labels show who is
    better than whom, and only checked documents show how good they all are. The values that are fitted
    are the logits of the accuracies, then the bonuses, and last the one behind `_lure`.

    Attributes:
        accuracy: By annotator.
        posterior: For each candidate, the chance that it is the truth.
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        self._people = int(table.annotator.max(initial=0)) + 1
        self._starts = np.flatnonzero(np.diff(table.document, prepend=-1))
        self._ruled_out = np.where(table.is_possible, 0.0, -np.inf)
        # Single labels cannot tell a careless team from hard texts, so until some are checked the usual level stands.
        checked = len(np.unique(table.document[table.candidate][table.is_checked & ~table.is_assisted]))
        self._known = min((checked + 1) / CHECKED_TO_TELL, 1)
        self._values = np.r_[np.full(self._people, USUAL_LOGIT), np.zeros(table.bonus.max() + 1)]
        # The model learnt from people's mistakes too. Its full forecast would explain them away, and flatter everyone.
        self._rough_fit = self._fit(table.rough, kept=0)
        self._fit(table.prior, kept=self._people)
        # Habits are learnt only where people can be compared: elsewhere they would be the model's own mistakes.
        self._evidence = table.is_checked & ~table.is_assisted & (table.truth[table.candidate] >= 0)
        self._learn_habits(self._plain(self._values, self._team_slips()))

    @property
    def accuracy(self) -> np.ndarray:
        return special.expit(self._values[: self._people])

    @cached_property
    def covariance(self) -> np.ndarray:
        """That of `accuracy`, from the curvature of the likelihood."""
        steps = 1e-4 * np.eye(len(self._values) + 1, len(self._values), -1)
        slopes = np.array([self._loss(self._rough_fit + step, self._table.rough)[1] for step in steps])
        curvature = (slopes[1:] - slopes[0]) / 1e-4
        sizes, axes = np.linalg.eigh((curvature + curvature.T) / 2)
        logits = ((axes / sizes.clip(0.01)) @ axes.T)[: self._people, : self._people]
        scale = self.accuracy * (1 - self.accuracy)
        return logits * np.outer(scale, scale)

    def _fit(self, start: np.ndarray, kept: int) -> np.ndarray:
        """The first `kept` values stay as they are."""
        bounds = [(value, value) for value in self._values[:kept]] + [(-12, 12)] * (len(self._values) - kept)
        self._values = optimize.minimize(self._loss, self._values, (start,), "L-BFGS-B", True, bounds=bounds).x
        self.posterior = self._weigh(
            self._unassisted(self._plain(self._values, self._table.slip)), self._values, start
        )[0]
        return self._values

    def _loss(self, values: np.ndarray, start: np.ndarray) -> tuple[float, np.ndarray]:
        table, logits, bonuses = self._table, values[: self._people], values[self._people :]
        chances = self._plain(values, table.slip)
        posterior, prior, likelihood = self._weigh(self._unassisted(chances), values, start)
        accuracy, lure = special.expit(logits)[table.annotator], self._lure(values)
        weights = posterior[table.candidate] * ~table.is_assisted
        lured = ~table.is_right * (1 - accuracy) * (table.is_favourite - table.favourites * table.slip)
        slope = np.r_[
            np.bincount(table.annotator, weights * (table.is_right - accuracy), self._people),
            np.bincount(table.bonus, posterior - prior)[1:],
            (weights * lured / (chances + TINY)).sum() * lure * (1 - 2 * lure / self._known),
        ]
        team = (logits.mean() - USUAL_LOGIT) / (TEAM_SPREAD * self._known) ** 2 / self._people
        pull = np.r_[(logits - logits.mean()) / PERSON_SPREAD**2 + team, bonuses / BONUS_SPREAD**2]
        return float(pull @ np.r_[logits - USUAL_LOGIT, bonuses] / 2 - likelihood), pull - slope

    def _plain(self, values: np.ndarray, slip: np.ndarray) -> np.ndarray:
        """For each pair, the chance of the answer if the candidate is the truth."""
        table, lure = self._table, self._lure(values)
        accuracy = special.expit(values[: self._people])[table.annotator]
        wrong = (1 - lure * table.favourites) * slip + lure * table.is_favourite
        return np.where(table.is_right, accuracy, (1 - accuracy) * wrong)

    def _unassisted(self, chances: np.ndarray) -> np.ndarray:
        return np.where(self._table.is_assisted, 1.0, chances)

    def _weigh(
        self, chances: np.ndarray, values: np.ndarray, start: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Each candidate's chance after and before the votes, and the log likelihood of the votes."""
        table = self._table
        prior = start * np.exp(np.r_[0.0, values[self._people : -1]])[table.bonus]
        prior /= np.add.reduceat(prior, self._starts)[table.document]
        logs = np.log(prior) + np.bincount(table.candidate, np.log(chances + TINY), len(prior)) + self._ruled_out
        tops = np.maximum.reduceat(logs, self._starts)
        joint = np.exp(logs - tops[table.document])
        sums = np.add.reduceat(joint, self._starts)
        return joint / sums[table.document], prior, float(tops.sum() + np.log(sums).sum())

    def _team_slips(self) -> np.ndarray:
        """Which wrong answers the whole team gives for each truth."""
        table, truth = self._table, self._table.truth[self._table.candidate]
        same, total = self._counter(truth, table.given), self._counter(truth)
        for _ in range(ROUNDS):
            weights = self.posterior[table.candidate] * (self._evidence & ~table.is_right)
            slip = self._blend(same(weights), total(weights), table.slip, lambda s: self._plain(self._values, s))
        return slip

    def _learn_habits(self, plain: np.ndarray) -> None:
        """Each annotator's own answers for each truth, and how often they keep a suggestion without a thought."""
        table, truth = self._table, self._table.truth[self._table.candidate]
        same = self._counter(table.annotator, truth, np.where(table.is_right, truth, table.given))
        total = self._counter(table.annotator, truth)
        for _ in range(ROUNDS):
            weights = self.posterior[table.candidate] * self._evidence
            own = self._blend(same(weights), total(weights), plain, lambda chances: chances)
        keeping: np.ndarray = np.full(self._people, 0.5)
        for _ in range(5 * ROUNDS if table.is_assisted.any() else 0):
            copied = (keeping[table.annotator] * table.is_kept) * table.is_assisted
            chances = copied + own * (1 - keeping[table.annotator] * table.is_assisted)
            self.posterior = self._weigh(chances, self._values, self._table.prior)[0]
            weights = self.posterior[table.candidate] * table.is_assisted
            kept = np.bincount(table.annotator, weights * copied / (chances + TINY), self._people)
            keeping = (kept + 2) / (np.bincount(table.annotator, weights, self._people) + 4)

    def _counter(self, *columns: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Sums weights over the pairs that are like each pair in these columns. No document vouches for itself."""
        group = np.zeros(len(self._table.candidate), dtype=np.int64)
        groups = []
        for column in (*columns, self._table.document[self._table.candidate]):
            group = np.unique(group * (column.max(initial=0) + 2) + column + 1, return_inverse=True)[1]
            groups.append(group)
        alike, own = groups[-2:]
        return lambda weights: (np.bincount(alike, weights)[alike] - np.bincount(own, weights)[own]).clip(0)

    def _blend(
        self, same: np.ndarray, total: np.ndarray, rule: np.ndarray, chances: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Counts, shrunk towards a rule as far as makes the votes likeliest. It updates the posterior."""
        blends = [(same + votes * rule) / (total + votes) for votes in PRIOR_VOTES]
        tried = [self._weigh(self._unassisted(chances(blend)), self._values, self._table.prior) for blend in blends]
        best = int(np.argmax([likelihood for _, _, likelihood in tried]))
        self.posterior = tried[best][0]
        return blends[best]

    def _lure(self, values: np.ndarray) -> float:
        """What misleads a model misleads people: the share of their mistakes that go to each of its two favourites."""
        return float(special.expit(values[-1] - 2) / 2 * self._known)
