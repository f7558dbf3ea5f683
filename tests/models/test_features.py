import numpy as np
import pytest

from ato.corpus.scale import Kind, Scale
from ato.models import features, learning
from ato.models.features import CorpusFeatures, Features
from tests.reviews import reviews

TEXTS = [row["text"] for row in reviews(200)]


@pytest.fixture(scope="module")
def corpus():
    return CorpusFeatures.fit(TEXTS)


def assert_close(left, right):
    assert left.views["texts"].tolist() == right.views["texts"].tolist()
    for name in left.views.keys() - {"texts"}:
        assert np.abs(left.views[name] - right.views[name]).max() < 1e-3, name


def test_a_text_has_the_same_features_alone_as_among_others(corpus):
    texts = ["the kettle is not", "good", "", "very poor lens!"]
    apart = Features.concatenate([corpus.transform([texts[row]]) for row in (3, 0, 1, 2)])
    assert_close(corpus.transform(texts)[[3, 0, 1, 2]], apart)


def test_reading_in_chunks_changes_nothing(corpus, monkeypatch):
    whole = corpus.transform(TEXTS)
    monkeypatch.setattr(features, "THREAD_DOCUMENTS", 70)
    assert_close(corpus.transform(TEXTS), whole)


def test_forecasting_in_chunks_changes_nothing(corpus, monkeypatch):
    read, stars = corpus.transform(TEXTS), [float(row["stars"]) for row in reviews(60)]
    learner = learning.learn(corpus, read[:60], stars, Scale(Kind.RATING, (1.0, 2.0, 3.0, 4.0, 5.0)))
    whole = learner.forecast(read)
    monkeypatch.setattr(learning, "CHUNK_DOCUMENTS", 70)
    chunked = learner.forecast(read)
    assert chunked.labels == whole.labels
    assert chunked.probabilities == pytest.approx(whole.probabilities, abs=1e-4)
    assert chunked.intervals == pytest.approx(whole.intervals)


def test_a_large_corpus_is_sampled_from_end_to_end(monkeypatch):
    monkeypatch.setattr(features, "SAMPLE_DOCUMENTS", 50)
    numbers = [int(word) for word in CorpusFeatures.fit([str(n) for n in range(1000)]).words.words]
    assert len(numbers) == 50
    assert min(numbers) < 200 and max(numbers) > 800


def test_word_pairs_keep_their_order(corpus):
    phrases = corpus.transform(["I bought", "bought I"]).views["phrases"]
    assert np.diff(phrases.indptr).tolist() == [1, 0]


def test_a_new_form_of_a_word_meets_the_old_ones_in_their_stem():
    corpus = CorpusFeatures.fit(["Regierung tagt", "Regierungen tagen", "Spieler trifft"])
    words = corpus.transform(["Regierungschef", "Regierung", "Spieler"]).views["words"].toarray()
    assert words[0] @ words[1] > 0 == words[0] @ words[2]


def test_texts_on_one_subject_are_close_without_a_word_in_common(corpus):
    kitchen, also_kitchen, music = corpus.transform(["kettle oven", "whisk ladle", "guitar drums"]).views["subject"]
    assert kitchen @ also_kitchen > 0.5 > kitchen @ music


def test_sentiment_follows_the_lexicon_with_its_negations_and_boosters(corpus):
    texts = ["it is very delicious", "it is all delicious", "it is there", "it isn't delicious", "it is disgusting"]
    very, plain, neutral, negated, bad = corpus.transform(texts).views["sentiment"][:, 0]
    assert very > plain > neutral > max(negated, bad)
