"""Whether the labelled documents resemble the others and, if not, how much of the confidence carries over to those.

A ridge learns to tell the two sets apart. Its score for a text is the text's *familiarity*. Where the ridge finds
nothing, each text's nearest neighbours are asked too.
"""

import numpy as np
from scipy import sparse

from ato.corpus.scale import Kind, Scale
from ato.models.features import Features
from ato.models.resemblance.discount import Discount
from ato.models.resemblance.ends import MissingEnds, ends_in_doubt
from ato.models.resemblance.new_classes import NOT_COVERED, chance_of_new_classes, explained_by_sorting
from ato.models.resemblance.seen import Forecasts
from ato.models.stack.folds import duplicate_groups
from ato.models.stack.ridge import Ridge, RidgeSolver
from ato.models.topics.algebra import single

MOST_LABELLED, MOST_UNLABELLED = 1_000, 2_000
SHUFFLES = 299
FAMILIARITY = Ridge({"regions": 1.0, "sentiment": 0.05}, 2.0)
LEAST_DEVIATIONS = 3.5
CERTAIN_DEVIATIONS = 5
"""One random sample in a thousand is found unlike the others. That must not get its file refused."""
USUAL_CONFIDENCE_GAP = 0.03
"""Held-out texts have fewer labels to go by."""
STEPS = np.array([0.01, 0.05, 0.1, 0.2, 0.4, 0.6])
"""The quantiles of the labelled documents at which the two sets are compared."""
# What tells a set that lacks labels from one that merely differs, as `benchmarks.unlike_labels` shows them.
HARDLY_COVERED = 0.15
MANY_POINTS = 5
LEAST_REACH = 0.08
LEAST_SHARE_AS_SURE = 0.38
LEAST_CORRELATION = 0.25


class Comparison:
    """The labelled documents beside a sample of the others.

    Attributes:
        labelled: A sample of them.
        alike: False only if the two sets differ by far more than two random samples would.
        is_certain: They differ by still more.
        covered: The share of the others that a sample like the labelled one could account for.
        copies: The share of them that are copies or near-copies of labelled documents.
        missing_ends: What they seem to hold beyond the range of the labels, if anything.
        in_doubt: What the others may hold although they seem alike: the `ends_in_doubt` of a rating scale, or how many
            declared classes are "unused" if that is more than chance explains.
    """

    def __init__(self, labelled: Features, others: Features, seed: int, forecasts: Forecasts | None = None) -> None:
        rng = np.random.default_rng(seed)
        self.labelled = labelled[rng.permutation(len(labelled))[:MOST_LABELLED]]
        # A model does better on what it has seen, so only new texts compare with held-out ones.
        self.copies, new = _copies_and_new(labelled, others)
        self._confidences = None
        if forecasts and len(new):
            self._confidences = forecasts.own.confidence[forecasts.seen.distinct], forecasts.others.confidence[new]
        self._features = Features(
            {name: np.concatenate([self.labelled.views[name], others.views[name]]) for name in FAMILIARITY.weights}
        )
        is_labelled = np.arange(len(self._features)) < len(self.labelled)
        self._targets = is_labelled - is_labelled.mean()
        # One fit serves the true division of the texts and hundreds of random ones: a permutation test.
        divisions = np.column_stack([self._targets, *(rng.permutation(self._targets) for _ in range(SHUFFLES))])
        scores = self._solver(divisions).fit(FAMILIARITY)[1]
        self._own, self._others = scores[is_labelled, 0], scores[~is_labelled, 0]
        told = _deviations(scores, divisions)
        alike = not (_stands_out(told) or (self._confidences and _differ(*self._confidences)))
        if alike:
            places = np.concatenate([each.views["neighbourhood"] for each in (self.labelled, others)])
            alike = not _stands_out(told + _deviations(_nearby(places, divisions), divisions))
        self.is_certain = told[0] > CERTAIN_DEVIATIONS
        self.forecasts, self._unlabelled = forecasts, others
        self.missing_ends, self.in_doubt = None, dict[str, float]()
        if forecasts and (unused := forecasts.seen.classes_used(0)) > 2 * forecasts.seen.classes_used(1):
            self.in_doubt = {"unused": unused}
        if forecasts and (rows := forecasts.seen.numbers) is not None:
            own = np.column_stack([np.asarray(forecasts.own.estimates), rows[:, 1:]])[forecasts.seen.distinct]
            theirs = np.column_stack([np.asarray(forecasts.others.estimates), others.views["sentiment"]])[new]
            values = rows[forecasts.seen.distinct, 0]
            self.missing_ends = MissingEnds.find(forecasts.scale, values, np.vstack([own, theirs]), alike)
            self.in_doubt = ends_in_doubt(forecasts.scale, rows[:, 0])
        self.alike = alike and not self.missing_ends
        self.covered = _covered(self._own, self._others)

    def chance_of_new_labels(self, scale: Scale, estimates: np.ndarray | None) -> float:
        """That the documents differ in what decides their label, so that the others have labels not yet seen.

        Other differences, such as length, or the product where stars are asked for, do the confidence little harm.
        `estimates` are a model's for `labelled`, on a numeric scale.
        """
        explained = explained_by_sorting(self.labelled, self._unlabelled)
        if self.forecasts and any(self.forecasts.seen.uses.values()):
            return chance_of_new_classes(self.forecasts, self.covered, explained)
        if self.forecasts and (rows := self.forecasts.seen.numbers) is not None and not np.ptp(rows[:, 0]):
            return float(self.is_certain)
        # Nothing says where numbers end, and a model of one narrow stretch of them cannot show that they go on.
        if (
            scale.kind in (Kind.NUMBER, Kind.DATE)
            and self.is_certain
            and self.covered < NOT_COVERED
            and explained < 0.5
        ):
            return 1.0
        return float(self.covered < HARDLY_COVERED and self._lacks_labels(scale, estimates))

    def _lacks_labels(self, scale: Scale, estimates: np.ndarray | None) -> bool:
        # A few labels from a random sample reach even the strangest of the others.
        reach = np.mean(self._own < np.quantile(self._others, 0.3)) / 0.3
        if reach >= (LEAST_REACH if scale.choices else LEAST_REACH / 2):
            return False
        if estimates is None:
            return self._confidences is not None and _covered(*self._confidences) < LEAST_SHARE_AS_SURE
        if len(scale.choices) >= MANY_POINTS and np.ptp(estimates) > 0.8 * np.ptp(np.array(scale.choices)):
            return False
        both_vary = bool(np.ptp(estimates) and np.ptp(self._own))
        return both_vary and abs(np.corrcoef(self._own, estimates)[0, 1]) > LEAST_CORRELATION

    def discount(self, scale: Scale, carried_over: float) -> Discount:
        """Strangers keep this share of their confidence.

        The others are a mixture of strangers and familiar documents, and Bayes's rule says how likely each is either.
        """
        edges = np.quantile(self._own, STEPS)
        own, others = (
            np.bincount(np.searchsorted(edges, part), minlength=len(edges) + 1) for part in (self._own, self._others)
        )
        odds = np.maximum.accumulate((own / own.sum()) / ((others + 0.5) / others.sum()))
        factors = carried_over + (1 - carried_over) * np.minimum(odds * self.covered, 1)
        knots = np.quantile(self._own, (np.append(0, STEPS) + np.append(STEPS, 1)) / 2)
        solver = self._solver(self._targets[:, None])
        familiarity = solver.combine([(FAMILIARITY, solver.fit(FAMILIARITY)[0])])
        return Discount(familiarity, knots, factors, scale.kind is not Kind.MULTI)

    def _solver(self, targets: np.ndarray) -> RidgeSolver:
        return RidgeSolver(self._features, targets, np.arange(len(targets)), 0)


def _copies_and_new(labelled: Features, others: Features) -> tuple[float, np.ndarray]:
    """The share of the others that are copies or near-copies of labelled texts, and a row for each text that is not."""
    terms = {name: sparse.vstack([labelled.views[name], others.views[name]], "csr") for name in ("words", "phrases")}
    groups = duplicate_groups(Features(terms))
    firsts = np.unique(groups, return_index=True)[1] - len(labelled)
    return float(np.isin(groups[len(labelled) :], groups[: len(labelled)]).mean()), firsts[firsts >= 0]


def _deviations(scores: np.ndarray, divisions: np.ndarray) -> np.ndarray:
    """How well each division is told by its scores, in standard deviations of the random ones."""
    told = (scores * divisions).sum(axis=0)
    return (told - told[1:].mean()) / (told[1:].std() + 1e-4)


def _stands_out(told: np.ndarray) -> bool:
    return bool(told[0] > max(told[1:].max(), LEAST_DEVIATIONS * told[1:].std()) + 1e-2)


def _nearby(places: np.ndarray, divisions: np.ndarray) -> np.ndarray:
    """The mean side of each text's neighbours. Labels that skip some of many small classes huddle in the rest."""
    weights = np.maximum(places @ places.T, 0) ** 2
    np.fill_diagonal(weights, 0)
    return weights @ single(divisions) / (weights.sum(axis=1, keepdims=True) + 1e-6)


def _ratios(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """At each of the `STEPS`, the share of the others that lie above it, over the share of the labelled."""
    return np.array([np.mean(others >= edge) / np.mean(own >= edge) for edge in np.quantile(own, STEPS)])


def _covered(own: np.ndarray, others: np.ndarray) -> float:
    return float(min(1, *_ratios(own, others)))


def _differ(own: np.ndarray, others: np.ndarray) -> bool:
    """Whether the model finds one set easier, as after a batch of the least certain documents."""
    noise = np.sqrt(np.concatenate([own, others]).var() * (1 / len(own) + 1 / len(others)))
    return bool(abs(own.mean() - others.mean()) > USUAL_CONFIDENCE_GAP + LEAST_DEVIATIONS * noise)
