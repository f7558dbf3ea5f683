from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from ato.models import storage
from ato.models.slda.estimators import SLDAClassifier
from ato.models.slda.phrases import BestFeatures, PhraseCounts

TEXTS = ["The farmers are taxing the cattle", "A farmer taxed cattle and it was the end", "It is a school for the poor"]


def found(phrases, text):
    row = phrases.transform([text])
    return dict(zip(phrases.get_feature_names_out()[row.indices], row.data, strict=True))


def test_stems_and_their_runs_are_counted_across_stop_words():
    phrases = PhraseCounts().fit(TEXTS)
    expected = ["farmer", "tax", "cattl", "farmer tax", "tax cattl", "farmer tax cattl"]
    assert found(phrases, "Farmers are taxed for the cattle") == dict.fromkeys(expected, 1)


def test_an_unknown_word_breaks_a_run():
    assert found(PhraseCounts().fit(TEXTS), "farmers dodging taxes, taxes") == {"farmer": 1, "tax": 2}


@given(st.lists(st.lists(st.sampled_from(["kiwi", "plum", "mango"]), max_size=5), min_size=1, max_size=4))
def test_the_counts_are_those_of_a_plain_loop(documents):
    texts = [" ".join(words) for words in documents]
    phrases = PhraseCounts(None, least_documents=1).fit(texts)
    names = phrases.get_feature_names_out()
    for words, row in zip(documents, phrases.transform(texts).toarray(), strict=True):
        words = [word for word in words if word not in phrases.stop_words_.words]
        runs = Counter(" ".join(words[at : at + n]) for n in (1, 2, 3) for at in range(len(words) - n + 1))
        assert {name: count for name, count in zip(names, row, strict=True) if count} == runs


def test_the_columns_that_tell_the_label_are_kept():
    rng = np.random.default_rng(0)
    labels = rng.normal(size=200)
    counts = rng.poisson(1.0, (200, 30))
    counts[:, 7], counts[:, 21] = labels > 0.5, labels < -0.5
    assert BestFeatures(2).fit(counts, labels).get_support(indices=True).tolist() == [7, 21]
    assert BestFeatures(1).fit(counts, np.where(labels > 0.5, "a", "b")).get_support(indices=True).tolist() == [7]


def test_the_selection_passes_the_scikit_learn_checks():
    check_estimator(BestFeatures(2), on_skip=None)


def test_word_order_is_learned_in_a_pipeline_whose_steps_can_be_stored(tmp_path):
    texts, labels = ["dog bites postman", "postman bites dog"] * 10, ["usual", "news"] * 10
    pipeline = make_pipeline(PhraseCounts(), BestFeatures(6), SLDAClassifier(2)).fit(texts, labels)
    storage.save(tmp_path / "steps.npz", [step for _, step in pipeline.steps])
    stored = make_pipeline(*storage.load(tmp_path / "steps.npz"))
    assert stored.predict(["postman biting dogs", "dogs biting postman"]).tolist() == ["news", "usual"]
