import numpy as np
import pytest

from ato.corpus.scale import Kind, Scale
from ato.models.calibration.responses import response_for
from ato.models.features import CorpusFeatures
from ato.models.stack import self_taught
from ato.models.stack.members import Problem
from ato.models.stack.seeds import Seeds
from ato.models.stack.self_taught import SelfTaughtClasses, SelfTaughtPoles

RNG = np.random.default_rng(0)
WORDS = {"pets": "cat dog hamster", "food": "soup bread cheese", "cars": "wheel brake engine"}
RARE = {"pets": "gerbil", "food": "risotto", "cars": "clutch"}
TRUTH = list(WORDS) * 50
# No text that gets a label has a rare word.
TEXTS = [
    " ".join([*RNG.choice(WORDS[name].split(), 3), "the", *[RARE[name]] * (row >= 135), f"only{row}"])
    for row, name in enumerate(TRUTH)
]


@pytest.fixture(scope="module")
def corpus():
    return CorpusFeatures.fit(TEXTS, n_topics=3)


def scores(corpus, member, rows, labels, scale, texts):
    response = response_for(labels, scale)
    targets, features = response.targets(labels), corpus.transform([TEXTS[row] for row in rows])
    fitted = member.fit(features, targets - targets.mean(axis=0), Problem(corpus, scale, response, 0))
    return fitted.scores(corpus.transform(texts))


def test_a_word_that_no_labelled_text_has_speaks_for_its_class(corpus):
    member, scale = SelfTaughtClasses(Seeds.of(corpus, "ABC", None), 1), Scale(Kind.CLASS, tuple("ABC"))
    found = scores(corpus, member, range(3), list("ABC"), scale, [*RARE.values(), "only140"])
    assert found[:3].argmax(axis=1).tolist() == [0, 1, 2]
    assert not found[3].any()


def test_such_a_word_pulls_towards_its_end_of_a_scale(corpus):
    texts = [RARE["pets"], "the", RARE["food"]]
    high, middle, low = scores(corpus, SelfTaughtPoles(), range(6), [9, 1, 5] * 2, Scale(Kind.NUMBER), texts)[:, 0]
    assert high > middle > low


def test_an_undeclared_class_is_not_learnt_from_its_name_alone(corpus):
    names = "cat", "soup", "wheel"
    member = SelfTaughtClasses(Seeds.of(corpus, names, None), 1)
    declared, undeclared = (
        scores(corpus, member, range(2), names[:2], Scale(Kind.CLASS, names, open=is_open), ["brake engine"])[0]
        for is_open in (False, True)
    )
    assert declared.argmax() == 2 and undeclared[2] == 0


def test_more_classes_get_fewer_words_so_that_the_model_stays_small(corpus, monkeypatch):
    monkeypatch.setattr(self_taught, "MOST_WEIGHTS", 30)
    member, scale = SelfTaughtClasses(Seeds.of(corpus, "ABC", None), 1), Scale(Kind.CLASS, tuple("ABC"))
    common, rare = scores(corpus, member, range(3), list("ABC"), scale, ["soup", RARE["food"]])
    assert common.argmax() == 1 and not rare.any()
