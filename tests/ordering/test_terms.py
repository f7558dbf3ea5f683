from ato.corpus.counts import Vocabulary
from ato.corpus.tokens import tokenise
from ato.ordering.terms import term_weights


def test_documents_are_tied_by_a_counted_word_a_rare_word_or_a_stem_but_not_by_a_stop_word():
    tokens = tokenise(["the oak oak", "the oak", "the zanzibar", "the zanzibar", "the quarries", "the quarrying"])
    vocabulary = Vocabulary(["oak"])
    words, stems = term_weights(tokens, vocabulary, vocabulary.counts(tokens))
    assert words.toarray().round(5).tolist() == [[1, 0]] * 2 + [[0, 1]] * 2 + [[0, 0]] * 2
    assert stems.toarray().round(5).tolist() == [[1, 0, 0]] * 2 + [[0, 1, 0]] * 2 + [[0, 0, 1]] * 2
