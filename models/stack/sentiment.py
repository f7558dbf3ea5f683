"""How positive and how fervent a text sounds: by the English lexicon of VADER, and by what the corpus adds to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np
from scipy import sparse
from vaderSentiment import vaderSentiment as vader

from ato.corpus.tokens import Tokens
from ato.models.stack.iteration import conjugate_residuals
from ato.models.topics.algebra import single

NEGATION_REACH = 3
STRONG_VALENCE = 2.5
PENALTY = 3.0
WORD_WEIGHT = 0.25


@dataclass(frozen=True)
class Tone:
    """Two verdicts of the lexicon, and ridge regressions to them from the words and pairs of the unlabelled corpus.

    The regressions give weight to terms that the lexicon lacks, such as "send back", for the company that they keep.

    Attributes:
        sign_spreads: Of `_signs`, over the corpus.
        centre, spread: Of the columns of `transform`, over the corpus.
    """

    sign_spreads: np.ndarray
    word_weights: np.ndarray
    pair_weights: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, texts: Sequence[str], tokens: Tokens, words: sparse.csr_array, phrases: sparse.csr_array) -> Self:
        def system(duals: np.ndarray) -> np.ndarray:
            return WORD_WEIGHT * (words @ (words.T @ duals)) + phrases @ (phrases.T @ duals) + PENALTY * duals

        polarity, fervour = _signs(texts, tokens)
        spreads = np.array([signs.std(axis=0) + 0.01 for signs in (polarity, fervour)])
        verdicts = _verdicts(polarity, fervour, spreads)
        duals = conjugate_residuals(system, single(verdicts - verdicts.mean(axis=0)))
        word_weights, pair_weights = WORD_WEIGHT * (words.T @ duals), phrases.T @ duals
        columns = np.hstack([verdicts, words @ word_weights + phrases @ pair_weights])
        return cls(spreads, word_weights, pair_weights, columns.mean(axis=0), columns.std(axis=0) + 0.1)

    def transform(
        self, texts: Sequence[str], tokens: Tokens, words: sparse.csr_array, phrases: sparse.csr_array
    ) -> np.ndarray:
        """Shape (documents, 4): the two verdicts, then the two regressions."""
        verdicts = _verdicts(*_signs(texts, tokens), self.sign_spreads)
        columns = np.hstack([verdicts, words @ self.word_weights + phrases @ self.pair_weights])
        return single((columns - self.centre) / self.spread)


def _verdicts(polarity: np.ndarray, fervour: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    return np.column_stack([polarity @ ([3, 1, -1, -1] / spreads[0]), fervour @ ([1, 1, -1, -0.5] / spreads[1])])


def _signs(texts: Sequence[str], tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Two arrays of shape (documents, 4).

    The first has the balance of praise and blame, then the density of praise, of blame and of negation. The second has
    the density of strong praise, of exclamation marks, of "but", and of hedges such as "somewhat".
    """
    lexicon, silent = _lexicon(), (0.0, 0.0, 0.0)
    valences, boosts, negates = np.array([lexicon.get(word, silent) for word in tokens.words]).reshape(-1, 3).T
    documents = tokens.owners()
    places = np.flatnonzero((valences != 0)[tokens.ids])
    owners, valence = documents[places], valences[tokens.ids[places]]
    negated = np.zeros(len(places), dtype=bool)
    for distance in range(1, NEGATION_REACH + 1):
        inside = places - distance >= tokens.starts[owners]
        before = tokens.ids[np.maximum(places - distance, 0)]
        negated |= inside & (negates[before] > 0)
        valence += inside * np.sign(valence) * boosts[before] / distance
    valence[negated] *= vader.N_SCALAR
    amounts = np.maximum(valence, 0), np.maximum(-valence, 0), valence > STRONG_VALENCE
    praise, blame, strong = (np.bincount(owners, amount, len(tokens)) for amount in amounts)
    marks = negates > 0, np.array([word == "but" for word in tokens.words], dtype=bool), boosts < 0
    negations, buts, hedges = (np.bincount(documents[mark[tokens.ids]], minlength=len(tokens)) for mark in marks)
    exclamations = [min(text.count("!"), 4) for text in texts]
    # The constants are imagined neutral words: they keep one word of a short text from settling the matter.
    totals = np.array([praise, blame, negations, strong, exclamations, buts, hedges])
    densities = np.sqrt(totals / (np.diff(tokens.starts) + 10)).T
    return np.column_stack([(praise - blame) / (praise + blame + 4), densities[:, :3]]), densities[:, 3:]


@cache
def _lexicon() -> dict[str, tuple[float, float, float]]:
    """Each word's valence, how much it strengthens the next words, and whether it negates them."""
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    entries = {word: (float(valence), 0.0, 0.0) for word, valence, *_ in (line.split("\t") for line in lines)}
    entries |= {word: (0.0, boost, 0.0) for word, boost in vader.BOOSTER_DICT.items()}
    return entries | dict.fromkeys([*vader.NEGATE, "no"], (0.0, 0.0, 1.0))
