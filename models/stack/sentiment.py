"""How positive and how fervent a text sounds: by the English lexicon of VADER, and by what the corpus adds to it."""

from functools import cache
from importlib.resources import files

import numpy as np
from vaderSentiment import vaderSentiment as vader

from ato.corpus.counts import Vocabulary
from ato.models.formulas import Formula, formula, linear, total
from ato.models.stack.iteration import conjugate_residuals
from ato.models.topics.algebra import single

PENALTY = 3.0
WORD_WEIGHT = 0.25
VERDICTS = np.array([[3, 1, -1, -1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, -1, -0.5]]).T
"""The weight of each of the lexicon's signs in polarity, and in fervour."""


def fit_sentiment(views: dict) -> Formula:
    """A view of four columns: the lexicon's two verdicts, then ridge regressions to them from words and pairs.

    The regressions give weight to terms that the lexicon lacks, such as "send back", for the company that they keep.
    """
    words, phrases = views["words"], views["phrases"]

    def system(duals: np.ndarray) -> np.ndarray:
        return WORD_WEIGHT * (words @ (words.T @ duals)) + phrases @ (phrases.T @ duals) + PENALTY * duals

    signs = (find_signs := _signs()).evaluate(views)
    to_verdicts = single(VERDICTS / (signs.std(axis=0)[:, None] + 0.01))
    verdicts = signs @ to_verdicts
    duals = conjugate_residuals(system, verdicts - verdicts.mean(axis=0))
    regressions = total([linear("words", WORD_WEIGHT * (words.T @ duals)), linear("phrases", phrases.T @ duals)])
    columns = np.hstack([verdicts, regressions.evaluate(views)])
    standardise = np.diag(1 / (columns.std(axis=0) + np.float32(0.1)))
    centre = columns.mean(axis=0) @ standardise
    return total([linear(find_signs, to_verdicts @ standardise[:2]), linear(regressions, standardise[2:], -centre)])


@cache
def _signs() -> Formula:
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    entries = {word: (float(valence), 0.0, 0.0) for word, valence, *_ in (line.split("\t") for line in lines)}
    entries |= {word: (0.0, boost, 0.0) for word, boost in vader.BOOSTER_DICT.items()}
    entries |= dict.fromkeys([*vader.NEGATE, "no"], (0.0, 0.0, 1.0))
    lexicon = Vocabulary(list(entries))
    return formula("sentiment_signs", "texts", "tokens", lexicon=lexicon, entries=np.array(list(entries.values())))
