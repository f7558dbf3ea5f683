import json
from dataclasses import asdict

import pytest

from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale
from ato.models import storage
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.registry import MODELS

TEXTS = [f"{mood} {thing} number {n}" for n, (mood, thing) in enumerate([("good", "soup"), ("bad", "phone")] * 15)]
KINDS = {
    Scale(Kind.RATING, (1.0, 2.0, 3.0, 4.0, 5.0)): [5.0, 1.0],
    Scale(Kind.NUMBER, low=0.5, high=10, step=2): [8.5, 0.5],
    Scale(Kind.DATE, step=1): [19000.0, -400.0],
    Scale(Kind.CLASS, ("food", "tech", "unseen")): ["food", "tech"],
    Scale(Kind.MULTI, ("a", "b", "c")): [("a", "b"), ("c",)],
}
every_kind = pytest.mark.parametrize("scale", KINDS, ids=lambda scale: scale.kind)
every_model = pytest.mark.parametrize(
    ("model", "scale"),
    [(name, scale) for name, model in MODELS.items() for scale in KINDS if model.fits(scale.kind)],
    ids=lambda value: getattr(value, "kind", value),
)


@pytest.fixture(scope="module")
def corpus():
    return CorpusFeatures.fit(TEXTS, n_topics=4)


def assert_valid(learner, features, scale):
    json.dumps(asdict(learner.quality), allow_nan=False)
    suggestions = learner.suggest(features)
    assert len(suggestions) == len(features)
    for suggestion in suggestions:
        assert 0 <= suggestion.confidence <= 1
        if scale.kind is Kind.MULTI:
            assert set(suggestion.label) <= set(scale.choices)
        elif scale.choices:
            assert suggestion.label in scale.choices
            assert sum(suggestion.probabilities.values()) == pytest.approx(1)
        else:
            assert (suggestion.label - (scale.low or 0)) % scale.step == 0
            assert suggestion.interval[0] <= suggestion.label <= suggestion.interval[1]


@every_model
def test_a_few_labels_give_valid_answers_but_earn_nothing(corpus, model, scale):
    for count in range(4):
        learner = learn(corpus, corpus.transform(TEXTS[:count]), (KINDS[scale] * 2)[:count], scale, model=model)
        assert not learner.quality.earned
        assert len(learner.held_out) == count
        assert_valid(learner, corpus.transform(["good soup", "", "never seen"]), scale)
        assert learner.suggest(corpus.transform([])) == []


@every_model
def test_every_model_predicts_the_same_after_storage(corpus, model, scale, tmp_path):
    learner = learn(corpus, corpus.transform(TEXTS), KINDS[scale] * 15, scale, model=model)
    storage.save(tmp_path / "model.npz", (corpus, learner))
    stored_corpus, stored = storage.load(tmp_path / "model.npz")
    texts = ["good soup", "bad phone", ""]
    assert stored.suggest(stored_corpus.transform(texts)) == learner.suggest(corpus.transform(texts))
    assert stored.quality == learner.quality


@every_kind
def test_thirty_clear_labels_earn_the_right_answers(corpus, scale):
    learner = learn(corpus, corpus.transform(TEXTS), KINDS[scale] * 15, scale)
    assert learner.quality.earned
    labels = learner.forecast(corpus.transform(["good soup number", "bad phone number"])).labels
    assert labels == (pytest.approx(KINDS[scale], abs=2000) if scale.kind is Kind.DATE else KINDS[scale])


@every_kind
def test_equal_labels_are_repeated_and_earn_nothing(corpus, scale):
    learner = learn(corpus, corpus.transform(TEXTS), KINDS[scale][:1] * 30, scale)
    assert not learner.quality.earned
    assert learner.forecast(corpus.transform(["bad phone"])).labels == KINDS[scale][:1]


@every_kind
@pytest.mark.parametrize("texts", [[], [""] * 12, ["..."], ["same"] * 12, ["a", "b", ""] * 4], ids=str)
def test_a_corpus_with_next_to_no_words_works(texts, scale):
    corpus = CorpusFeatures.fit(texts)
    learner = learn(corpus, corpus.transform(texts), (KINDS[scale] * 6)[: len(texts)], scale)
    assert not learner.quality.earned
    assert_valid(learner, corpus.transform(["", "a same"]), scale)


@pytest.mark.parametrize("groups", [[0] * 30, [0] * 29 + [1], ["x"] * 15 + ["y"] * 15, list(range(30))])
def test_any_number_of_groups_works(corpus, groups):
    scale = Scale(Kind.CLASS, ("food", "tech"))
    assert learn(corpus, corpus.transform(TEXTS), ["food", "tech"] * 15, scale, groups=groups).quality.earned


def test_more_classes_than_the_limit_are_refused(corpus):
    with pytest.raises(AtoError, match="1,000 at most"):
        learn(corpus, corpus.transform(["soup"]), ["7"], Scale(Kind.CLASS, tuple(map(str, range(1001)))))


def test_hundreds_of_classes_with_one_or_two_examples():
    names = [f"kind{number}" for number in range(300)]
    texts = [f"{filler} w{number}a w{number}b" for filler in ("this", "that") for number in range(300)][:500]
    corpus = CorpusFeatures.fit(texts)
    learner = learn(corpus, corpus.transform(texts), (names * 2)[:500], Scale(Kind.CLASS, tuple(names)))
    assert learner.forecast(corpus.transform(["w7a w7b", "w299a w299b"])).labels == ["kind7", "kind299"]
