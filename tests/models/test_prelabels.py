import json
from dataclasses import asdict

import numpy as np
import pytest

from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale
from ato.models import metrics
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.prelabels.confusion import Confusion
from ato.models.text_estimators import TextClassifier, TextRegressor

N, LABELLED = 900, 200
RNG = np.random.default_rng(0)
CODES = RNG.integers(0, 5, N)
# The text's telling words are those of its class half of the time.
HINTS = np.where(RNG.random(N) < 0.5, CODES, RNG.integers(0, 5, N))
FILLERS = [f"word{first}{second}" for first in "abcdef" for second in "ghijkl"]
TEXTS = [" ".join([f"{'vwxyz'[hint]}ette", *RNG.choice(FILLERS, 4)]) for hint in HINTS]
NOISY = np.where(RNG.random(N) < 0.75, CODES, RNG.integers(0, 5, N))
USELESS = RNG.integers(0, 5, N)
KINDS = {
    "class": (Scale(Kind.CLASS, tuple("ABCDE")), lambda code: "ABCDE"[code]),
    "rating": (Scale(Kind.RATING, (1.0, 2.0, 3.0, 4.0, 5.0)), lambda code: code + 1.0),
    "number": (Scale(Kind.NUMBER), lambda code: 10.0 * code),
    "multi": (Scale(Kind.MULTI, tuple("ABCDE")), lambda code: ("ABCDE"[code],) + ("E",) * (code == 0)),
}


@pytest.fixture(scope="module")
def fit():
    corpus = CorpusFeatures.fit(TEXTS, n_topics=4)
    plain = corpus.transform(TEXTS)

    def fit(kind, answers, n_labels=LABELLED):
        """The learner, its forecast for the unlabelled texts, and its score there."""
        scale, truth, features = KINDS[kind][0], spelled(kind, CODES), plain.with_prelabels(answers)
        learner = learn(corpus, features[:n_labels], truth[:n_labels], scale)
        forecast = learner.forecast(features[LABELLED:])
        if scale.is_numeric:
            return learner, forecast, metrics.pr2(truth[LABELLED:], forecast.estimates)
        return learner, forecast, metrics.accuracy(truth[LABELLED:], forecast.labels)

    return fit


def spelled(kind, codes):
    return [KINDS[kind][1](code) for code in codes.tolist()]


@pytest.mark.parametrize("kind", KINDS)
def test_a_good_model_is_followed_and_a_useless_one_is_not(fit, kind):
    alone = fit(kind, None)[2]
    learner, _, blended = fit(kind, spelled(kind, NOISY))
    assert blended > alone + 0.15
    assert fit(kind, spelled(kind, USELESS))[2] > alone - 0.02

    found = json.loads(json.dumps(asdict(learner.prelabels)))
    key = "pr2" if kind in ("rating", "number") else "accuracy"
    score = metrics.pr2 if key == "pr2" else metrics.accuracy
    truth, answers = spelled(kind, CODES), spelled(kind, NOISY)
    assert found["theirs"]["figures"][key] == pytest.approx(score(truth[:LABELLED], answers[:LABELLED]))
    for name, true in ("theirs", score(truth, answers)), ("ours", alone), ("blend", blended):
        low, high = found[name]["intervals"][key]
        assert low < found[name]["figures"][key] < high < low + 0.35 and low - 0.04 < true < high + 0.04, name


@pytest.mark.parametrize("kind", KINDS)
def test_a_text_with_no_answer_is_predicted_as_if_there_were_no_other_model(fit, kind):
    answers = [None if row % 2 else answer for row, answer in enumerate(spelled(kind, NOISY))]
    (learner, forecast, _), plain = fit(kind, answers), fit(kind, None)[1]
    assert forecast.labels[1::2] == plain.labels[1::2] and forecast.labels[::2] != plain.labels[::2]
    assert forecast.confidence[1::2] == pytest.approx(plain.confidence[1::2])
    assert (learner.prelabels.n_labels, learner.prelabels.n_missing) == (100, 100)
    assert fit(kind, [None] * N)[1].labels == plain.labels


def test_the_other_model_is_weighed_class_by_class(fit):
    """It is always right about A and B, and guesses among the rest."""
    answers = np.where(CODES < 2, CODES, 2 + USELESS % 3)
    learner, forecast, _ = fit("class", spelled("class", answers))
    sure, guesses = answers[LABELLED:] < 2, np.array(forecast.labels)
    assert (guesses == spelled("class", CODES[LABELLED:]))[sure].all() and forecast.confidence[sure].min() > 0.8
    assert np.mean((guesses == spelled("class", answers[LABELLED:]))[~sure]) < 0.55
    assert [each["right"] == each["n"] for each in learner.prelabels.by_class] == [True, True, False, False, False]


def test_names_and_scales_of_its_own_are_learnt(fit):
    assert fit("class", [f"LABEL_{code}" for code in NOISY])[2] > 0.75
    for kind in ("rating", "number"):
        assert fit(kind, (CODES / 50 + USELESS / 500).tolist())[2] > 0.8


def test_with_no_label_it_is_followed_and_called_untested(fit):
    learner, forecast, _ = fit("class", spelled("class", NOISY), 0)
    assert forecast.labels == spelled("class", NOISY[LABELLED:]) and "untested" in learner.prelabels.summary()


def test_a_held_out_chance_lacks_its_own_text():
    confusion = Confusion(np.array([0, 0, 0, 1, 1, 2]), np.array([0, 0, 3, 1, 0, 2]), (3, 4))
    assert confusion.chances().sum(axis=1) == pytest.approx(1)
    assert confusion.held_out()[2, 0] < confusion.chances()[0, 3]
    assert confusion.held_out()[2, 1:] == pytest.approx(confusion.chances()[1:, 3])


def test_the_estimators_take_answers_in_the_form_of_their_labels():
    forms = [
        (TextClassifier, lambda codes: np.array(list("ABCDE"))[codes], 0.75),
        (TextClassifier, lambda codes: np.eye(5, dtype=int)[codes], 0.7),
        (TextRegressor, lambda codes: codes * 0.125, 0.5),
    ]
    for kind, form, least in forms:
        model = kind(n_topics=4).fit(TEXTS[:LABELLED], form(CODES[:LABELLED]), prelabels=form(NOISY[:LABELLED]))
        texts, truth = TEXTS[LABELLED:], form(CODES[LABELLED:])
        assert model.score(texts, truth, prelabels=form(NOISY[LABELLED:])) > least > model.score(texts, truth)
    with pytest.raises(AtoError, match="2 texts and 1 prelabels"):
        model.predict(TEXTS[:2], [1.0])
