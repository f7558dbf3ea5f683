"""Text cut into lower-case words, in any script, with no dictionary and no language setting."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ato.corpus.text.markup import without_markup
from ato.runtime.compiled import kernel

CHUNK_CHARACTERS = 2_000_000

# A token is made of characters of one class. The order matters: the scanner compares classes.
UNSEEN, GAP, APOSTROPHE, MARK, LETTER, HIRAGANA, KATAKANA, SYMBOL, HAN, UNSPACED = range(10)
SCRIPTS = {
    "CJK": HAN, "IDEOGRAPHIC": HAN, "YI": HAN, "HIRAGANA": HIRAGANA, "KATAKANA": KATAKANA,
    "KATAKANA-HIRAGANA": KATAKANA, "THAI": UNSPACED, "LAO": UNSPACED, "KHMER": UNSPACED, "MYANMAR": UNSPACED,
}  # fmt: skip

# Filled in as characters turn up: asking unicodedata about every code point would take half a second.
_classes = np.zeros(0x110000, dtype=np.uint8)


@dataclass(frozen=True)
class Tokens:
    """The words of some documents, in their order, stop words included.

    Attributes:
        words: Each distinct word, in order of first use.
        ids: Shape (tokens,), int32: indices into `words`, all documents end to end.
        starts: Shape (documents + 1,), int64: document d is `ids[starts[d] : starts[d + 1]]`.
    """

    words: list[str]
    ids: np.ndarray
    starts: np.ndarray

    def __len__(self) -> int:
        return len(self.starts) - 1

    def owners(self) -> np.ndarray:
        """Shape (tokens,): the document that each token is in."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))


def tokenise(texts: Iterable[str]) -> Tokens:
    """Cut texts into words.

    A word is a run of letters, digits and combining marks, with endings such as "n't" attached. An emoji is a word.
    HTML tags are gaps.
    Scripts without spaces give overlapping pieces: one and two characters of Chinese, two and three of Thai, Lao,
    Khmer or Burmese. A run of either Japanese syllabary is one word.
    """
    index: dict[str, int] = {}
    ids, sizes = [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
    for chunk in _chunks(texts):
        words, local_ids, local_sizes = _tokenise_chunk(chunk)
        ids.append(np.array([index.setdefault(word, len(index)) for word in words], dtype=np.int32)[local_ids])
        sizes.append(local_sizes)
    return Tokens(list(index), np.concatenate(ids), np.concatenate(sizes).cumsum())


def normalise(text: str) -> str:
    """The one spelling that tokens use for each way of typing a character."""
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def is_alphabetic(character: str) -> bool:
    """Whether the character spells a sound, so that alone it says nothing about a subject."""
    return _classify(character) not in (HAN, SYMBOL)


def _chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    size = 0
    for text in texts:
        chunk.append(normalise(without_markup(text)))
        size += len(text) + 1
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _tokenise_chunk(texts: list[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct words, each token's index among them, and each text's number of tokens."""
    joined = " ".join([*texts, "   "])  # the scanner looks up to three characters ahead
    points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    classes = _classes.take(points)
    if not classes.all():
        for point in np.flatnonzero(np.bincount(points[classes == UNSEEN])).tolist():
            _classes[point] = _classify(chr(point))
        classes = _classes.take(points)

    room = np.empty((2 * len(points), 2), dtype=np.int32)
    spans = room[: _find_spans(classes, room)]
    ids, hashes = np.empty(len(spans), np.int32), np.empty(len(spans), np.int64)
    firsts = np.empty(len(spans), np.int32)
    slots = np.full(2 << len(spans).bit_length(), -1, dtype=np.int32)
    n_words = _number_spans(points, spans, slots, hashes, firsts, ids)

    begins, ends = spans[firsts[:n_words]].T.tolist()
    words = [joined[begin:end] for begin, end in zip(begins, ends, strict=True)]
    text_starts = np.cumsum([0, *(len(text) + 1 for text in texts)], dtype=np.int32)
    return words, ids, np.diff(np.searchsorted(spans[:, 0], text_starts))


def _classify(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] == "M" or character in "\u200c\u200d":
        return MARK
    if category[0] in "LN":
        return SCRIPTS.get(unicodedata.name(character, "").partition(" ")[0], LETTER)
    if category == "So" and character >= "\u2600" and character != "\ufffd":
        return SYMBOL
    return APOSTROPHE if character == "'" else GAP


@kernel
def _find_spans(classes: np.ndarray, spans: np.ndarray) -> int:
    """Write each token's begin and end into `spans`, and return their number."""
    count = begin = 0
    run_end = -1
    while begin < len(classes):
        kind = classes[begin]
        end = begin + 1
        if kind < LETTER:
            begin = end
            continue
        if kind <= SYMBOL:
            while kind != SYMBOL and (classes[end] == kind or classes[end] == MARK):
                end += 1
                # "don't" and "we'll" are one word; "l'homme" is two.
                if classes[end] == APOSTROPHE and classes[end + 1] == LETTER:
                    end += classes[end + 2] != LETTER or classes[end + 3] != LETTER
            spans[count, 0], spans[count, 1] = begin, end
            count += 1
            begin = end
            continue
        shortest = 1 if kind == HAN else 2
        starts_run = begin != run_end or classes[begin - 1] == HAN
        end = begin
        for size in range(1, shortest + 2):
            end += 1
            while classes[end] == MARK:
                end += 1
            if size == 1:
                run_end = end
            if size >= shortest or (starts_run and classes[end] != kind):
                spans[count, 0], spans[count, 1] = begin, end
                count += 1
            if classes[end] != kind:
                break
        begin = run_end
    return count


@kernel
def _number_spans(
    points: np.ndarray, spans: np.ndarray, slots: np.ndarray, hashes: np.ndarray, firsts: np.ndarray, ids: np.ndarray
) -> int:
    """Give equal spans equal `ids` through a table of 64-bit FNV hashes, and return the number of distinct ones."""
    n_words = 0
    mask = len(slots) - 1
    for token in range(len(spans)):
        code = -3750763034362895579
        for position in range(spans[token, 0], spans[token, 1]):
            code = (code ^ points[position]) * 1099511628211
        slot = (code ^ (code >> 29)) & mask
        while slots[slot] >= 0 and hashes[slots[slot]] != code:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], hashes[n_words], firsts[n_words] = n_words, code, token
            n_words += 1
        ids[token] = slots[slot]
    return n_words
