"""The part of a text that an encoder reads. Saved models rest on this, so what it gives must not change."""

from string import punctuation

from ato.corpus.text.stop_words import ENGLISH
from ato.models.encoder.cache import MOST_CHARACTERS

WHOLE_WORDS = 40
"""A text of up to so many words is read as it stands: in a request or a title, every word may count."""

MOST_WORDS = 64
LEAST_ENGLISH = 0.25
"""A text is English if this share of its words are English function words."""

MARKS = punctuation + "“”‘’…–—"
TELLING = "no not none nothing never but very too only cannot dont doesnt didnt cant should would again back well"
FILLERS = frozenset(word for word in ["a", "i", *ENGLISH.split()] if not word.endswith("n't")) - set(TELLING.split())


def gist(text: str) -> str:
    """A long English text as its first words that are not fillers, with no punctuation; any other as its opening.

    An encoder's time goes with its tokens. Half of them are fillers, and a vector is as useful without those.
    """
    opening = text[:MOST_CHARACTERS]
    pieces = opening.split()
    if len(pieces) <= WHOLE_WORDS:
        return opening
    words = [word for piece in pieces if (word := piece.strip(MARKS))]
    kept = [word for word in words if word.lower().replace("’", "'") not in FILLERS]
    return " ".join(kept[:MOST_WORDS]) if 0 < len(kept) <= (1 - LEAST_ENGLISH) * len(words) else opening
