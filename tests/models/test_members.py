from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone

from ato import AtoError, TextClassifier
from ato.corpus.scale import Kind, Scale
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import learn
from ato.models.stack.members import Member
from tests.reviews import reviews

TEXTS = [row["text"] for row in reviews(150)]
SCALE = Scale(Kind.CLASS, ("even", "odd"))
# No word tells these labels.
LABELS = [SCALE.choices[len(text) % 2] for text in TEXTS]


class Regression(Member):
    """A least-squares fit on the columns that `read` takes from the features."""

    name = "mine"

    def __init__(self, read):
        self.read = read

    def fit(self, features, targets, problem):
        weights = np.linalg.lstsq(self.read(features), targets)[0]
        return SimpleNamespace(scores=lambda others: self.read(others) @ weights)


def parity(features):
    return np.eye(2)[[len(text) % 2 for text in features.views["texts"]]]


@pytest.fixture(scope="module")
def corpus():
    return CorpusFeatures.fit(TEXTS)


def test_a_callers_member_is_weighed_by_what_it_adds():
    plain, helped = (clone(TextClassifier(members=members)) for members in ([], [Regression(parity)]))
    assert plain.fit(TEXTS[:100], LABELS[:100]).score(TEXTS[100:], LABELS[100:]) < 0.75
    assert helped.fit(TEXTS[:100], LABELS[:100]).score(TEXTS[100:], LABELS[100:]) == 1
    weights = helped.learner_.weights
    assert weights["mine"] > weights["usage"] + weights["subject"] + weights["terms"]


def test_a_member_reads_a_view_that_the_caller_adds_and_is_judged_on_unseen_labels(corpus):
    def learner(view):
        features = Features(corpus.transform(TEXTS).views | {"theirs": view})
        return learn(corpus, features, LABELS, SCALE, members=[Regression(lambda seen: seen.views["theirs"])])

    assert learner(parity(corpus.transform(TEXTS))).quality.earned
    # With a column for each text it learns its labels by heart.
    assert not learner(np.eye(len(TEXTS))).quality.earned


def test_a_member_that_needs_no_labels_answers_without_any(corpus):
    class Rule(Member):
        name, needs_labels = "rule", False

        def fit(self, features, targets, problem):
            assert problem.response.choices == SCALE.choices
            return SimpleNamespace(scores=lambda others: parity(others) - 0.5)

    learner = learn(corpus, corpus.transform([]), [], SCALE, members=[Rule()])
    assert learner.forecast(corpus.transform(TEXTS)).labels == LABELS


def test_a_faulty_member_is_named(corpus):
    flat = Regression(parity)
    flat.fit = lambda *_: SimpleNamespace(scores=lambda features: np.zeros(len(features)))
    for members, message in [([flat], "'mine' must give"), ([flat, flat], "Two members"), ([len], "not a member")]:
        with pytest.raises(AtoError, match=message):
            learn(corpus, corpus.transform(TEXTS), LABELS, SCALE, members=members)
