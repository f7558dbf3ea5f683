import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from ato.models.text_estimators import TextClassifier, TextRegressor
from tests.reviews import reviews

ROWS = reviews(120)
TEXTS = [row["text"] for row in ROWS]


@pytest.mark.parametrize(
    ("estimator", "column"),
    [(TextRegressor(), "stars"), (TextClassifier(), "stars"), (TextClassifier("ridge"), "subject")],
)
def test_they_learn_under_cross_validation(estimator, column):
    assert cross_val_score(estimator, TEXTS, [row[column] for row in ROWS], cv=2).min() > 0.8


def test_probabilities_line_up_with_the_classes():
    subjects = [row["subject"] for row in ROWS]
    model = clone(TextClassifier(n_topics=4)).fit(TEXTS[:80], subjects[:80], unlabelled=TEXTS[80:])
    chances = model.predict_proba(TEXTS[80:])
    assert np.allclose(chances.sum(axis=1), 1)
    assert model.classes_[chances.argmax(axis=1)].tolist() == model.forecast(TEXTS[80:]).labels == subjects[80:]


def test_misuse_is_refused():
    with pytest.raises(NotFittedError):
        TextClassifier().predict(TEXTS)
    for texts, labels in [("one text", [1]), (TEXTS, [1, 2]), (TEXTS[:2], [1, np.nan])]:
        with pytest.raises(ValueError):
            TextRegressor().fit(texts, labels)
