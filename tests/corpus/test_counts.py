from itertools import compress

import numpy as np
import pytest
from scipy import sparse

from ato.corpus.counts import Vocabulary, large_documents
from ato.corpus.text.stop_words import find_stop_words
from ato.corpus.tokens import tokenise

TEXTS = ["the kettle lid lid", "the kettle lid spout", "kettle hose 2020", "kettle hose 2020", "kettle hose", ""]


def test_rare_common_and_stop_words_go_at_the_thesis_thresholds():
    tokens = tokenise(TEXTS)
    assert Vocabulary.fit(tokens).words == ["hose", "lid"]
    assert Vocabulary.fit(tokens, rare=2, common=6).words == ["kettle", "hose"]
    assert Vocabulary.fit(tokens, rare=0, common=3, stop=False).words == ["the", "lid", "2020", "spout"]


@pytest.mark.parametrize(("size", "rare"), [(30, 1), (20_000, 5)])
def test_the_rare_threshold_grows_with_the_corpus(size, rare):
    texts = ["gone"] * rare + ["rarest"] * rare + ["kept"] * (rare + 1)
    assert Vocabulary.fit(tokenise(texts + [""] * (size - len(texts)))).words == ["kept"]


def test_new_texts_are_counted_in_the_same_columns():
    counts = Vocabulary.fit(tokenise(TEXTS)).counts(tokenise(["Lid, lid, tulip, hose", "", "tulip"]))
    assert counts.toarray().tolist() == [[1, 2], [0, 0], [0, 0]]


def test_small_documents_are_marked_unless_all_are_small():
    def marked(*lengths):
        return large_documents(sparse.csr_array(np.array(lengths)[:, None])).tolist()

    assert marked(5, 6, 40, 40, 40) == [False, True, True, True, True]
    assert marked(0, 2, 3, 3, 3) == [False, True, True, True, True]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Der Zug ist nicht in Wien, und die Gäste sind auf dem Bahnhof", "zug wien gäste bahnhof"),
        ("the car and the dog die in a car, car after car", "car dog die"),
    ],
)
def test_only_the_languages_of_the_corpus_lose_their_function_words(text, kept):
    tokens = tokenise([text])
    assert list(compress(tokens.words, ~find_stop_words(tokens))) == kept.split()
