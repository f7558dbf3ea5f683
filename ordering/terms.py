"""The words and stems by which some documents are compared with each other."""

import numpy as np
from scipy import sparse

from ato.corpus.counts import Vocabulary, column_idf, tf_idf
from ato.corpus.tokens import Tokens

RARE = 1 / 50_000
"""As a share of all the tokens. A stop word is commoner."""

STEM_LETTERS = 5


def term_weights(tokens: Tokens, vocabulary: Vocabulary, counts: sparse.csr_array) -> list[sparse.csr_array]:
    """The TF-IDF of the words, and of the stems, that two documents or more use.

    The words are those that are counted already, and the rare ones: a name that two documents use is no part of a
    topic, yet it ties those two.
    """
    is_rare = np.bincount(tokens.ids, minlength=len(tokens.words)) <= RARE * len(tokens.ids) + 2
    known = vocabulary.index
    rare = Vocabulary([word for at in np.flatnonzero(is_rare).tolist() if (word := tokens.words[at]) not in known])
    words = sparse.hstack([counts, rare.counts(tokens)], format="csr")
    numbers: dict[str, int] = {}
    stems = [numbers.setdefault(word[:STEM_LETTERS], len(numbers)) for word in vocabulary.words + rare.words]
    to_stems = sparse.eye_array(len(numbers), dtype=np.float32, format="csr")[np.array(stems, dtype=int)]
    return [_shared(words), _shared(words @ to_stems)]


def _shared(counts: sparse.csr_array) -> sparse.csr_array:
    counts = counts[:, np.flatnonzero(np.bincount(counts.indices) > 1)]
    return tf_idf(counts, column_idf(counts))
