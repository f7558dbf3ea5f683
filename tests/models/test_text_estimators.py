import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from ato import AtoError, TextClassifier, TextRegressor, order, read_documents
from ato.models import text_estimators
from tests.reviews import reviews, write_csv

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


def test_texts_are_predicted_a_chunk_at_a_time(monkeypatch):
    subjects = [row["subject"] for row in ROWS]
    theirs = [None, *subjects[1:60], *subjects[:60]]
    model = TextClassifier("ridge").fit(TEXTS[:60], subjects[:60], prelabels=theirs[:60])
    whole, transform, sizes = model.forecast(TEXTS, theirs), type(model.corpus_).transform, []
    monkeypatch.setattr(text_estimators, "CHUNK_DOCUMENTS", 50)
    monkeypatch.setattr(
        type(model.corpus_), "transform", lambda *given: sizes.append(len(given[1])) or transform(*given)
    )
    assert model.forecast(TEXTS, theirs).probabilities == pytest.approx(whole.probabilities, abs=1e-5)
    assert sizes == [50, 50, 20]
    assert model.predict(TEXTS, theirs).tolist() == whole.labels
    assert model.predict_proba([]).shape == (0, len(model.classes_))


TABLE = pd.DataFrame(ROWS, index=range(500, 380, -1))


def test_texts_may_be_a_list_a_series_a_table_or_a_files_documents(tmp_path):
    model = TextClassifier("ridge").fit(TABLE[["text"]], TABLE[["subject"]], groups=TABLE["id"])
    documents = read_documents(write_csv(tmp_path / "reviews.csv", ROWS))
    queue = order(TEXTS).indices.tolist()
    for texts in TABLE["text"], TABLE[["text"]], TABLE[["text"]].to_numpy(), np.array(TEXTS), tuple(TEXTS), documents:
        assert model.predict(texts).tolist() == TABLE["subject"].tolist()
        assert order(texts).indices.tolist() == queue
    gaps = pd.Series([None, np.nan, pd.NA, "", "kettle", 42])
    assert model.predict_proba(gaps) == pytest.approx(model.predict_proba(["", "", "", "", "kettle", "42"]))
    for wrong in TABLE, TEXTS[0], {"text": TEXTS}, TABLE["stars"], ROWS, None:
        for call in model.predict, order:
            with pytest.raises(AtoError, match="Give"):
                call(wrong)


@pytest.mark.parametrize(
    ("estimator", "column", "dtype"),
    [
        (TextRegressor("ridge"), "stars", float),
        (TextClassifier("ridge"), "stars", "Int64"),
        (TextClassifier("ridge"), "subject", object),
        (TextClassifier("ridge"), "subject", "string"),
        (TextClassifier("ridge"), "subject", "category"),
    ],
)
def test_a_missing_label_is_an_unlabelled_row(estimator, column, dtype):
    partly = TABLE[column].astype(dtype).where(np.arange(120) < 70)
    whole = clone(estimator).fit(TEXTS[:70], TABLE[column][:70].tolist(), unlabelled=TEXTS[70:])
    model = clone(estimator).fit(TABLE["text"], partly)
    assert model.predict(TEXTS).tolist() == whole.predict(TEXTS).tolist()
    assert model.score(TEXTS, partly) == whole.score(TEXTS[:70], TABLE[column][:70]) > 0.9


def test_multi_label_answers_come_back_as_lists_or_as_a_matrix():
    ticks = pd.DataFrame({"music": TABLE["subject"] == "music", "happy": TABLE["stars"] > 3}).astype(int)
    lists = [sorted(ticks.columns[row > 0]) for row in ticks.to_numpy()]
    model = TextClassifier("ridge").fit(TEXTS, lists[:100] + [None] * 20)
    assert model.classes_.tolist() == ["happy", "music"] and [] in lists[100:]
    assert model.predict(TEXTS[100:]) == lists[100:]
    assert model.score(TEXTS, lists) == 1
    partly = ticks.astype(float)
    partly[100:] = np.nan
    for matrix in ticks.to_numpy(), ticks.to_numpy().tolist(), sparse.csr_array(ticks.to_numpy()), partly:
        model.fit(TEXTS, matrix)
        assert model.predict(TEXTS).tolist() == ticks.to_numpy().tolist() == (model.predict_proba(TEXTS) > 0.5).tolist()
        assert model.score(TEXTS, matrix) == 1
    assert model.classes_.tolist() == ["music", "happy"]
    partly.iloc[0, 0] = np.nan
    with pytest.raises(AtoError, match="partly missing"):
        model.fit(TEXTS, partly)


def test_misuse_is_refused():
    with pytest.raises(NotFittedError):
        TextClassifier().predict(TEXTS)
    for labels in [1], [None, np.nan], [1, np.inf], ["one", "two"]:
        with pytest.raises(AtoError):
            TextRegressor().fit(TEXTS[:2], labels)
    for labels in [1, "two"], [0.123, 0.456], [[], []]:
        with pytest.raises(AtoError):
            TextClassifier().fit(TEXTS[:2], labels)


def test_nan_in_an_array_of_strings_is_no_class():
    labels = np.array([row["subject"] for row in ROWS[:60]] + [np.nan] * 60)
    assert "nan" not in TextClassifier("ridge").fit(TEXTS, labels).classes_


def test_a_wild_label_is_named(caplog):
    TextRegressor("ridge").fit(TEXTS, [None, 9999, *(row["stars"] for row in ROWS[2:])])
    assert "positions [1]" in caplog.text
