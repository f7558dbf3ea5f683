"""From a tagger's candidates to spans, each with its chance of being exactly right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
from scipy import optimize, special

from ato.corpus.spans import Span, Spans
from ato.models.calibration.forecast import Forecast
from ato.models.metrics import matches
from ato.models.spans.scoring import LIKELY, MARKED, scores, tally
from ato.models.spans.tagger import Candidates, chunks

# The weights before any label, in the order of `Candidates.of_span`, `Candidates.of_label` and `_of_whole`.
# Under these, a phrase that was marked once, or is a codebook's example, is marked again.
SPAN_PRIOR = np.array([-0.7, 0.5, 3.0, 1.0, -1.5, -2.0, 0.0, 0.0])
LABEL_PRIOR = np.array([2.5, 1.5, 2.0])
WHOLE_PRIOR = np.array([-0.5, 1.0, 0.0])
PRIOR_STRENGTH = 2.0
MOST_ROWS, MOST_LABEL_CELLS = 20_000, 100_000
LOWEST_CUT, FEW_SPANS = 0.2, 10


@dataclass(frozen=True)
class Trial:
    """What a tagger found in texts that it had not learnt from.

    Attributes:
        rows, truth: The numbers of those texts among the candidates' words, and their labels.
        codes: For each candidate, the code of its true label, or -1 if it is no span.
        counted: Marks the candidates that are in those texts.
    """

    candidates: Candidates
    rows: np.ndarray
    truth: list[Spans]
    codes: np.ndarray
    counted: np.ndarray

    def only(self, texts: np.ndarray) -> Self:
        kept, owners = texts[self.rows], self.candidates.words.rows[self.candidates.first]
        return replace(self, rows=self.rows[kept], truth=list(compress(self.truth, kept)), counted=texts[owners])


@dataclass(frozen=True)
class SpanChances:
    """Three small logistic models: whether a candidate is a span, its label, and whether a whole answer is right.

    Attributes:
        cut: A span is predicted from this chance up. A span raises F1 if its chance is above half of F1.
    """

    choices: tuple[str, ...]
    of_span: np.ndarray
    of_label: np.ndarray
    of_whole: np.ndarray
    cut: float

    @classmethod
    def fit(cls, choices: tuple[str, ...], trials: Sequence[Trial]) -> Self:
        fitted = cls(choices, SPAN_PRIOR, LABEL_PRIOR, WHOLE_PRIOR, LIKELY)
        if not trials:
            return fitted
        signs, codes = [], []
        for trial in trials:
            rows = np.flatnonzero(trial.counted & (trial.codes >= 0))
            rows = _thinned(rows, MOST_LABEL_CELLS // len(choices) // len(trials))
            signs.append(trial.candidates.of_label(rows))
            codes.append(trial.codes[rows])
        of_span = np.concatenate([trial.candidates.of_span[trial.counted] for trial in trials])
        is_span = np.concatenate([trial.codes[trial.counted] >= 0 for trial in trials])
        return replace(
            fitted,
            of_span=_yes_or_no(of_span, is_span, SPAN_PRIOR),
            of_label=_logistic(np.concatenate(signs), np.concatenate(codes), LABEL_PRIOR),
        )

    def with_cut(self, held_out: Sequence[Self], trials: Sequence[Trial]) -> Self:
        """With its cut and `of_whole`, from each trial's answers by a model that has not seen that trial."""
        pairs, truth = list(zip(held_out, trials, strict=True)), [label for trial in trials for label in trial.truth]

        def answers(cut: float) -> tuple[list[Spans], np.ndarray]:
            parts = [replace(model, cut=cut)._answers(trial.candidates, trial.rows) for model, trial in pairs]
            return [label for part in parts for label in part[0]], np.concatenate([part[2] for part in parts])

        counts = tally(truth, answers(2 * LOWEST_CUT)[0]).sum(axis=0)
        # With few spans to go by, the cut stays near even odds.
        trust = counts[MARKED] / (counts[MARKED] + FEW_SPANS)
        cut = float(max(LOWEST_CUT, trust * scores(counts)["f1"] / 2 + (1 - trust) * LIKELY))
        labels, signs = answers(cut)
        return replace(self, cut=cut, of_whole=_yes_or_no(signs, matches(truth, labels), WHOLE_PRIOR))

    def forecast(self, candidates: Candidates, rows: np.ndarray | None = None) -> Forecast:
        """For all of the candidates' texts, or for those with these numbers."""
        rows = np.arange(len(candidates.words.texts)) if rows is None else rows
        labels, chances, signs = self._answers(candidates, rows)
        each = np.fromiter(chances, object, len(chances))
        return Forecast(list(labels), special.expit(signs @ self.of_whole), choices=self.choices, span_chances=each)

    def _answers(self, found: Candidates, rows: np.ndarray) -> tuple[list[Spans], list[tuple[float, ...]], np.ndarray]:
        """For each of these texts: its spans, their chances, and the signs that all of it is right."""
        words, owners = found.words, found.words.rows[found.first]
        shares = np.concatenate(
            [special.softmax(found.of_label(part) @ self.of_label, axis=1) for part in chunks(len(owners))]
        )
        is_span = special.expit(found.of_span @ self.of_span).clip(max=0.999)
        chances = is_span * shares.max(axis=1)
        taken, kept = np.zeros(len(words), bool), np.zeros(len(chances), bool)
        for place in np.argsort(-chances, kind="stable")[: np.count_nonzero(chances >= self.cut)].tolist():
            if not (stretch := taken[found.first[place] : found.last[place] + 1]).any():
                stretch[:] = kept[place] = True
        odds = np.where(kept, chances, np.where(taken[found.first] | taken[found.last], 1.0, 1 - is_span))
        whole = np.exp(np.bincount(owners, np.log(odds), len(words.texts)))[rows]
        sizes = np.bincount(words.rows[words.ids > 0], minlength=len(words.texts))[rows]
        names = [self.choices[code] for code in shares.argmax(axis=1)[kept].tolist()]
        spans = list(map(Span, words.starts[found.first[kept]].tolist(), words.ends[found.last[kept]].tolist(), names))
        own = list(map(slice, np.searchsorted(owners[kept], rows), np.searchsorted(owners[kept], rows + 1)))
        listed = chances[kept].tolist()
        return [tuple(spans[part]) for part in own], [tuple(listed[part]) for part in own], _of_whole(whole, sizes)


def _of_whole(chance: np.ndarray, n_words: np.ndarray) -> np.ndarray:
    return np.c_[np.ones(len(chance)), special.logit(chance.clip(1e-6, 0.98)), np.log1p(n_words) - 3]


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: len(rows) // max(most, 1) + 1]


def _yes_or_no(signs: np.ndarray, is_so: np.ndarray, prior: np.ndarray) -> np.ndarray:
    signs, is_so = _thinned(signs, MOST_ROWS), _thinned(is_so, MOST_ROWS)
    return _logistic(np.stack([np.zeros_like(signs), signs], axis=1), is_so.astype(int), prior)


def _logistic(signs: np.ndarray, codes: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The weights, near `prior`, under which a softmax over `signs`, of shape (n, options, weights), picks `codes`."""
    chosen, flat = signs[np.arange(len(codes)), codes].sum(axis=0), signs.reshape(-1, len(prior)).astype(float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = (flat @ weights).reshape(signs.shape[:2]), weights - prior
        totals = np.logaddexp.reduce(logits, axis=1)
        expected = np.exp(logits - totals[:, None]).ravel() @ flat
        value = totals.sum() - chosen @ weights + PRIOR_STRENGTH * (away @ away) / 2
        return value, expected - chosen + PRIOR_STRENGTH * away

    return optimize.minimize(loss, prior, jac=True, method="L-BFGS-B", options={"ftol": 1e-5}).x
