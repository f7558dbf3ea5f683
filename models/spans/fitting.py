"""Fitting a tagger to all of the labels, and to parts of them to see how far it can be trusted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ato.corpus.codebook import Codebook
from ato.corpus.spans import Span, Spans
from ato.models.calibration.forecast import Forecast
from ato.models.spans import chain
from ato.models.spans.chances import SpanChances, Trial
from ato.models.spans.clues import Reading
from ato.models.spans.memory import Memory
from ato.models.spans.tagger import RARITY, SHARPNESS, Candidates, Scorer, Tagger
from ato.models.spans.words import Lexicon, Words
from ato.models.stack.folds import group_folds

FOLDS, FOLDS_OF_MANY, MANY_WORDS = 5, 3, 50_000
MOST_WORDS = 80_000
"""The finder learns from so many words inside spans, and as many outside. The memory learns from all."""
MOST_SPANS, MOST_SPAN_CELLS, MOST_WEIGHTS = 20_000, 400_000, 5_000_000
LEAST_UNASSISTED = 50
UNTAUGHT = np.array([-2.0, 0.0, 0.0])
"""Before any label, nothing speaks for a whole answer."""


def fit_tagger(
    lexicon: Lexicon,
    texts: Sequence[str],
    labels: Sequence[Spans],
    choices: tuple[str, ...],
    codebook: Codebook | None,
    units: np.ndarray,
    unassisted: np.ndarray,
    seed: int,
) -> tuple[Tagger, SpanChances, Forecast]:
    """Gives the held-out forecast too. Texts with the same number in `units` are held out together."""
    entries = [entry for entry in (codebook.classes if codebook else ()) if entry.label in choices]
    seeds = [(example, entry.label) for entry in entries for example in entry.examples]
    training = _TrainingSet(lexicon, texts, labels, seeds, choices, np.random.default_rng(seed))
    folds = group_folds(units, FOLDS if len(training.words) < MANY_WORDS else FOLDS_OF_MANY, seed)
    tagger = training.tagger(np.ones(len(texts), bool))
    if not folds:
        chances = replace(SpanChances.fit(choices, []), of_whole=UNTAUGHT)
        return tagger, chances, chances.forecast(tagger.candidates(Reading(Words.of([]), lexicon), np.zeros(0, int)))
    found = [training.tagger(~fold).candidates(training.reading, training.places(fold)) for fold in folds]
    trials = [training.trial(candidates, fold) for candidates, fold in zip(found, folds, strict=True)]
    # People keep some wrong suggestions, so labels made beside one would flatter the chances.
    counted = [trial.only(unassisted) for trial in trials] if unassisted.sum() >= LEAST_UNASSISTED else trials
    held_out = [SpanChances.fit(choices, counted[:place] + counted[place + 1 :]) for place in range(len(folds))]
    chances = SpanChances.fit(choices, counted).with_cut(held_out, counted)
    parts = [
        replace(model, cut=chances.cut, of_whole=chances.of_whole).forecast(trial.candidates, trial.rows)
        for model, trial in zip(held_out, trials, strict=True)
    ]
    return tagger, chances, Forecast.gather(parts, folds)


class _TrainingSet:
    """The labelled texts, read once for all folds. A codebook's examples follow them, each as a text that is a span."""

    def __init__(
        self,
        lexicon: Lexicon,
        texts: Sequence[str],
        labels: Sequence[Spans],
        seeds: list[tuple[str, str]],
        choices: tuple[str, ...],
        rng: np.random.Generator,
    ) -> None:
        self.words = words = Words.of([*texts, *(example for example, _ in seeds)])
        self.reading, self._labels, self._width = Reading(words, lexicon), labels, len(choices)
        every = [*labels, *((Span(0, len(example), name),) for example, name in seeds)]
        numbers = {name: code for code, name in enumerate(choices)}
        spans = [(row, start, end, numbers[name]) for row, label in enumerate(every) for start, end, name in label]
        rows, starts, ends, codes = np.array(spans, int).reshape(-1, 4).T
        first, last = words.covering(rows, starts, ends)
        whole = (first <= last) & (words.ids[first.clip(max=len(words) - 1)] > 0)
        self._first, self._last, self._codes = first[whole], last[whole], codes[whole]
        self._roles = chain.roles_of(len(words), self._first, self._last)

        at = self.places(np.ones(len(texts), bool))
        sample, self._word_counts = _sample(self._roles[at] > 0, 2 * MOST_WORDS, rng)
        self._taught_words = at = at[sample]
        clues = self.reading.of_words(at)
        self._word_keys = clues.shared_keys(words.rows[at], lexicon.least)
        self._of_words = clues.matrix(self._word_keys)

        most = min(MOST_SPANS, MOST_SPAN_CELLS // len(choices))
        self._taught_spans, self._span_counts = _sample(self._codes, most, rng)
        first, last = self._first[self._taught_spans], self._last[self._taught_spans]
        clues = self.reading.of_spans(first, last)
        least = 2 if clues.keys.size * len(choices) > MOST_WEIGHTS else lexicon.least
        self._span_keys = clues.shared_keys(words.rows[first], least)
        self._of_spans = clues.matrix(self._span_keys)

    def places(self, texts: np.ndarray) -> np.ndarray:
        """Those of the words of the labelled texts that the mask marks."""
        return np.flatnonzero((self.words.ids > 0) & self._in(texts, with_seeds=False))

    def tagger(self, texts: np.ndarray) -> Tagger:
        is_taught = self._in(texts, with_seeds=True)
        rows = np.flatnonzero(is_taught[self._taught_words])
        roles, counts = self._roles[self._taught_words[rows]], self._word_counts[rows]
        finder = Scorer.fit(self._word_keys, self._of_words[rows], roles, chain.N_ROLES, counts)
        offsets = finder.offsets - RARITY / SHARPNESS * np.log(np.bincount(roles, counts, chain.N_ROLES).clip(1))
        if not roles.any():
            offsets[chain.OUTSIDE] = 0.0
        spans = is_taught[self._first]
        rows = np.flatnonzero(spans[self._taught_spans])
        codes = self._codes[self._taught_spans[rows]]
        namer = Scorer.fit(self._span_keys, self._of_spans[rows], codes, self._width, self._span_counts[rows])
        at = self.places(texts)
        outside = at[self._roles[at] == chain.OUTSIDE]
        memory = Memory.fit(self.reading, self._first[spans], self._last[spans], self._codes[spans], outside)
        return Tagger(self.reading.lexicon, replace(finder, offsets=offsets), namer, memory)

    def trial(self, found: Candidates, texts: np.ndarray) -> Trial:
        true = dict(zip(zip(self._first.tolist(), self._last.tolist(), strict=True), self._codes.tolist(), strict=True))
        codes = [true.get(ends, -1) for ends in zip(found.first.tolist(), found.last.tolist(), strict=True)]
        rows = np.flatnonzero(texts)
        return Trial(found, rows, [self._labels[row] for row in rows], np.array(codes, int), np.ones(len(codes), bool))

    def _in(self, texts: np.ndarray, with_seeds: bool) -> np.ndarray:
        return np.append(texts, with_seeds)[self.words.rows.clip(max=len(texts))]


def _sample(kinds: np.ndarray, most: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """At most about so many places, with rare kinds whole; and how many places of its kind each stands for."""
    sizes = np.bincount(kinds)
    shares = np.minimum(1.0, (most / max(np.count_nonzero(sizes), 1) if len(kinds) > most else most) / sizes.clip(1))
    places = np.flatnonzero(rng.random(len(kinds)) < shares[kinds.astype(int)])
    return places, shares.max(initial=0) / shares[kinds[places].astype(int)]
