"""How positive a text sounds: by the English lexicon of VADER, and by what the corpus adds to it."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np
from scipy import sparse
from vaderSentiment import vaderSentiment as vader

from ato.corpus.tokens import Tokens
from ato.models.stack.gradients import conjugate_gradients
from ato.models.stack.terms import token_documents
from ato.models.topics.algebra import single

NEGATION_REACH = 3
PENALTY = 3.0
WORD_WEIGHT = 0.25


@dataclass(frozen=True)
class Tone:
    """A ridge regression from words and pairs to the lexicon's verdict on the unlabelled corpus.

    It gives weight to terms that the lexicon lacks, such as "send back", for the company that they keep.

    Attributes:
        centre, spread: Of the two columns of `transform`, over the corpus.
    """

    word_weights: np.ndarray
    pair_weights: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, tokens: Tokens, words: sparse.csr_array, phrases: sparse.csr_array) -> Self:
        signs = _lexicon_signs(tokens)
        verdict = _standard(signs).sum(axis=1, keepdims=True)

        def system(duals: np.ndarray) -> np.ndarray:
            return WORD_WEIGHT * (words @ (words.T @ duals)) + phrases @ (phrases.T @ duals) + PENALTY * duals

        duals = conjugate_gradients(system, single(verdict))[:, 0]
        word_weights, pair_weights = WORD_WEIGHT * (words.T @ duals), phrases.T @ duals
        columns = np.column_stack([signs[:, 0], words @ word_weights + phrases @ pair_weights])
        return cls(word_weights, pair_weights, columns.mean(axis=0), columns.std(axis=0) + 1e-3)

    def transform(self, tokens: Tokens, words: sparse.csr_array, phrases: sparse.csr_array) -> np.ndarray:
        """Shape (documents, 2): the lexicon's polarity and the regression's, each with variance one."""
        taught = words @ self.word_weights + phrases @ self.pair_weights
        return single((np.column_stack([_lexicon_signs(tokens)[:, 0], taught]) - self.centre) / self.spread)


def _lexicon_signs(tokens: Tokens) -> np.ndarray:
    """Shape (documents, 4): polarity, then the density of praise, and less that of blame and of negation."""
    lexicon, silent = _lexicon(), (0.0, 0.0, 0.0)
    valences, boosts, negates = np.array([lexicon.get(word, silent) for word in tokens.words]).reshape(-1, 3).T
    documents = token_documents(tokens)
    places = np.flatnonzero((valences != 0)[tokens.ids])
    owners, valence = documents[places], valences[tokens.ids[places]]
    negated = np.zeros(len(places), dtype=bool)
    for distance in range(1, NEGATION_REACH + 1):
        inside = places - distance >= tokens.starts[owners]
        before = tokens.ids[np.maximum(places - distance, 0)]
        negated |= inside & (negates[before] > 0)
        valence += inside * np.sign(valence) * boosts[before] / distance
    valence[negated] *= vader.N_SCALAR
    praise, blame = (np.bincount(owners, np.maximum(sign * valence, 0), len(tokens)) for sign in (1, -1))
    negations = np.bincount(documents[(negates > 0)[tokens.ids]], minlength=len(tokens))
    # The constants are imagined neutral words: they keep one word of a short text from settling the matter.
    densities = np.sqrt(np.array([praise, blame, negations]) / (np.diff(tokens.starts) + 10))
    return np.column_stack([(praise - blame) / (praise + blame + 4), densities.T * [1, -1, -1]])


@cache
def _lexicon() -> dict[str, tuple[float, float, float]]:
    """Each word's valence, how much it strengthens the next words, and whether it negates them."""
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    entries = {word: (float(valence), 0.0, 0.0) for word, valence, *_ in (line.split("\t") for line in lines)}
    entries |= {word: (0.0, boost, 0.0) for word, boost in vader.BOOSTER_DICT.items()}
    return entries | dict.fromkeys([*vader.NEGATE, "no"], (0.0, 0.0, 1.0))


def _standard(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-9)
