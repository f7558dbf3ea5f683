"""The operations that turn texts into numbers."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from scipy import sparse

from ato.corpus.counts import Vocabulary
from ato.corpus.tokens import Tokens, tokenise
from ato.models.topics.algebra import single

STEM_LETTERS = 5
RUN_BITS = 21
"""The numbers of three stems share one 64-bit key."""

NEGATION_REACH = 3
NEGATED_VALENCE = -0.74
STRONG_VALENCE = 2.5


def count_terms(tokens: Tokens, words: Vocabulary, stems: Vocabulary) -> sparse.csr_array:
    """Shape (documents, words + stems). A word's stem is its first letters."""
    columns, beginnings = look_up(words, tokens.words)[tokens.ids], stem_columns(tokens, stems)
    documents, known, stemmed = tokens.owners(), columns >= 0, beginnings >= 0
    rows = np.append(documents[known], documents[stemmed])
    return _count(rows, np.append(columns[known], beginnings[stemmed] + len(words)), tokens, len(words) + len(stems))


def count_pairs(tokens: Tokens, words: Vocabulary, pairs: np.ndarray) -> sparse.csr_array:
    """Shape (documents, pairs), for rising keys as from `find_pairs`."""
    documents, found = find_pairs(tokens, words)
    # Searching in rising order stays in the processor's cache, and is several times faster.
    found, documents, uses = tally(found, documents, len(tokens))
    return _count_keys(np.repeat(documents, uses), np.repeat(found, uses), pairs, tokens)


def count_runs(
    texts: Iterable[str], stems: Vocabulary, stop_words: Vocabulary, runs: np.ndarray, language: str
) -> sparse.csr_array:
    """Shape (documents, runs), for rising keys as from `find_runs`."""
    tokens = tokenise(texts)
    return _count_keys(*find_runs(tokens, stems, stop_words, language), runs, tokens)


def stem_columns(tokens: Tokens, stems: Vocabulary) -> np.ndarray:
    return look_up(stems, (word[:STEM_LETTERS] for word in tokens.words))[tokens.ids]


def find_pairs(tokens: Tokens, words: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """The document and the key of each pair: its first word's column times the number of words, plus its second's."""
    documents, columns = tokens.owners(), look_up(words, tokens.words)[tokens.ids]
    whole = (documents[1:] == documents[:-1]) & (columns[1:] >= 0) & (columns[:-1] >= 0)
    return documents[1:][whole], (columns[:-1] * len(words) + columns[1:])[whole]


def find_runs(
    tokens: Tokens, stems: Vocabulary, stop_words: Vocabulary, language: str, longest: int = 3
) -> tuple[np.ndarray, np.ndarray]:
    """The document and the key of each run of known Snowball stems, numbered from 1. Runs reach across stop words."""
    kept = (look_up(stop_words, tokens.words) < 0)[tokens.ids]
    rows, numbers = tokens.owners()[kept], (look_up(stems, snowball(tokens.words, language)) + 1)[tokens.ids[kept]]
    keys, whole = numbers, numbers > 0
    found = [(rows[whole], keys[whole])]
    for shift in range(1, longest):
        keys = keys[:-1] << RUN_BITS | numbers[shift:]
        whole = whole[:-1] & (numbers[shift:] > 0) & (rows[shift:] == rows[:-shift])
        found.append((rows[shift:][whole], keys[whole]))
    return np.concatenate([rows for rows, _ in found]), np.concatenate([keys for _, keys in found])


def snowball(words: list[str], language: str) -> list[str]:
    """The words' stems or, with no language, the words."""
    import Stemmer

    return Stemmer.Stemmer(language, 0).stemWords(words) if language else words


def sentiment_signs(texts: Sequence[str], tokens: Tokens, lexicon: Vocabulary, entries: np.ndarray) -> np.ndarray:
    """Shape (documents, 8).

    The first four columns have the balance of praise and blame, then the density of praise, of blame and of negation.
    The others have the density of strong praise, of exclamation marks, of "but", and of hedges such as "somewhat".

    Args:
        entries: Shape (lexicon, 3): each word's valence, how much it strengthens the next words, and whether it
            negates them.
    """
    rows = look_up(lexicon, tokens.words)
    valences, boosts, negates = (entries[rows] * (rows >= 0)[:, None]).T
    documents = tokens.owners()
    places = np.flatnonzero((valences != 0)[tokens.ids])
    owners, valence = documents[places], valences[tokens.ids[places]]
    negated = np.zeros(len(places), dtype=bool)
    for distance in range(1, NEGATION_REACH + 1):
        inside = places - distance >= tokens.starts[owners]
        before = tokens.ids[np.maximum(places - distance, 0)]
        negated |= inside & (negates[before] > 0)
        valence += inside * np.sign(valence) * boosts[before] / distance
    valence[negated] *= NEGATED_VALENCE
    amounts = np.maximum(valence, 0), np.maximum(-valence, 0), valence > STRONG_VALENCE
    praise, blame, strong = (np.bincount(owners, amount, len(tokens)) for amount in amounts)
    marks = negates > 0, np.array([word == "but" for word in tokens.words], dtype=bool), boosts < 0
    negations, buts, hedges = (np.bincount(documents[mark[tokens.ids]], minlength=len(tokens)) for mark in marks)
    exclamations = [min(text.count("!"), 4) for text in texts]
    # The constants are imagined neutral words: they keep one word of a short text from deciding the matter.
    totals = np.array([praise, blame, negations, strong, exclamations, buts, hedges])
    densities = np.sqrt(totals / (np.diff(tokens.starts) + 10)).T
    return single(np.column_stack([(praise - blame) / (praise + blame + 4), densities]))


def look_up(vocabulary: Vocabulary, words: Iterable[str]) -> np.ndarray:
    """Each word's column, or -1."""
    return np.fromiter(map(vocabulary.index.get, words, repeat(-1)), dtype=np.int64)


def tally(major: np.ndarray, minor: np.ndarray, n_minor: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct pair of numbers, in rising order, and its count."""
    bits = int(n_minor).bit_length()
    # Narrow keys sort twice as fast.
    kind: Any = np.uint32 if int(major.max(initial=0)) << bits < 2**31 else np.int64
    keys, counts = runs_of(np.sort(major.astype(kind) << bits | minor.astype(kind)))
    keys = keys.astype(np.int64)
    return keys >> bits, keys & (2**bits - 1), counts


def runs_of(rising: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct number, and its count."""
    is_first = np.ones(len(rising) + 1, dtype=bool)
    np.not_equal(rising[1:], rising[:-1], out=is_first[1:-1])
    edges = np.flatnonzero(is_first)
    return rising[edges[:-1]], np.diff(edges)


def _count_keys(documents: np.ndarray, found: np.ndarray, keys: np.ndarray, tokens: Tokens) -> sparse.csr_array:
    columns = np.searchsorted(keys, found)
    known = columns < len(keys)
    known[known] = keys[columns[known]] == found[known]
    return _count(documents[known], columns[known], tokens, len(keys))


def _count(documents: np.ndarray, columns: np.ndarray, tokens: Tokens, width: int) -> sparse.csr_array:
    documents, columns, uses = tally(documents, columns, width)
    starts = np.searchsorted(documents, np.arange(len(tokens) + 1)).astype(np.int32)
    return sparse.csr_array((single(uses), columns.astype(np.int32), starts), shape=(len(tokens), width))
