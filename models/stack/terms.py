"""The words, stems and word pairs of a corpus, weighted by TF-IDF. Stop words stay: "not" matters."""

from collections import Counter

import numpy as np

from ato.corpus.counts import Vocabulary, idf
from ato.corpus.tokens import Tokens
from ato.models.formulas import Formula, formula
from ato.models.formulas.reading import STEM_LETTERS, find_pairs, runs_of, stem_columns, tally

MOST_WORDS = 60_000
MOST_PHRASES = 300_000


def fit_terms(tokens: Tokens, least: int) -> tuple[Vocabulary, dict[str, Formula]]:
    """The words that are in `least` documents or more, and the views "words" and "phrases", with rows of length one.

    The columns of "words" are the words and then the stems: the first letters that several words share, which join the
    forms of a word in any language with spaces.
    """
    documents = tokens.owners()

    def widely_used(owners: np.ndarray, terms: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        terms, spread = runs_of(tally(terms, owners, len(tokens))[0])
        kept = np.flatnonzero(spread >= least)
        kept = np.sort(kept[np.argsort(-spread[kept], kind="stable")[:most]])
        return terms[kept], idf(spread[kept], len(tokens))

    def vocabulary(names: list[str], columns: np.ndarray) -> tuple[Vocabulary, np.ndarray]:
        """The commonest first, then alphabetically. In order of first use they would spell out a document."""
        kept, weights = widely_used(documents[columns >= 0], columns[columns >= 0], MOST_WORDS)
        found = [names[column] for column in kept.tolist()]
        places = np.array(sorted(range(len(found)), key=found.__getitem__), dtype=int)
        places = places[np.argsort(weights[places], kind="stable")]
        return Vocabulary([found[place] for place in places.tolist()]), weights[places]

    words, word_idf = vocabulary(tokens.words, tokens.ids)
    beginnings = Counter(word[:STEM_LETTERS] for word in tokens.words if word.isalpha())
    shared = [stem for stem, n_words in beginnings.items() if n_words > 1]
    stems, stem_idf = vocabulary(shared, stem_columns(tokens, Vocabulary(shared)))
    pairs, pair_idf = widely_used(*find_pairs(tokens, words), MOST_PHRASES)
    terms = formula("count_terms", "tokens", words=words, stems=stems)
    return words, {
        "words": formula("tf_idf", terms, idf=np.concatenate([word_idf, stem_idf])),
        "phrases": formula("tf_idf", formula("count_pairs", "tokens", words=words, pairs=pairs), idf=pair_idf),
    }
