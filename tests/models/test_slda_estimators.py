import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.utils.estimator_checks import check_estimator

from ato.corpus.errors import AtoError
from ato.models import storage
from ato.models.slda.estimators import SLDAClassifier, SLDARegressor
from ato.models.slda.gibbs import GibbsSLDAClassifier, GibbsSLDARegressor

TOPICS = np.kron(np.eye(3), np.full(20, 1 / 20))
NAMES = np.array(["farms", "health", "trade"])
ESTIMATORS = [
    SLDARegressor(3, alpha=0.3),
    SLDAClassifier(3, alpha=0.3),
    GibbsSLDARegressor(3, n_sweeps=30),
    GibbsSLDAClassifier(3, n_sweeps=30),
]
each = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)


def planted(estimator, size, seed=0):
    rng = np.random.default_rng(seed)
    mixtures = rng.dirichlet([0.2] * 3, size)
    counts = sparse.csr_array(rng.multinomial(40, mixtures @ TOPICS))
    return counts, NAMES[mixtures.argmax(axis=1)] if is_classifier(estimator) else 1900 + mixtures @ [0, 50, 100]


@each
def test_it_passes_the_scikit_learn_checks(estimator):
    check_estimator(estimator, on_skip=None)


@each
def test_planted_topics_and_their_labels_are_recovered(estimator):
    model = clone(estimator).fit(*planted(estimator, 300))
    assert model.score(*planted(estimator, 200, seed=1)) > 0.85
    assert np.minimum(TOPICS[:, None], model.components_).sum(axis=2).max(axis=1).min() > 0.75


@each
def test_a_stored_model_predicts_alike_without_tomotopy(estimator, tmp_path, monkeypatch):
    counts, labels = planted(estimator, 60)
    model = clone(estimator).fit(counts, labels)
    storage.save(tmp_path / "model.npz", model)
    monkeypatch.setitem(sys.modules, "tomotopy", None)
    np.testing.assert_array_equal(storage.load(tmp_path / "model.npz").predict(counts), model.predict(counts))


@each
def test_empty_documents_and_equal_labels_give_that_label(estimator):
    counts, labels = planted(estimator, 10)
    empty = sparse.csr_array((2, counts.shape[1]))
    for rows in (sparse.vstack([counts, empty]), empty):
        model = clone(estimator).fit(rows, labels[:1].repeat(rows.shape[0]))
        assert model.predict(rows).tolist() == [pytest.approx(labels[0], abs=0.5)] * rows.shape[0]
        np.testing.assert_allclose(model.transform(rows).sum(axis=1), 1)


@pytest.mark.parametrize("estimator", ESTIMATORS[:2])
def test_partial_fit_learns_from_a_stream_and_goes_on_after_storing(estimator, tmp_path):
    model = clone(estimator)
    for seed in range(6):
        model.partial_fit(*planted(estimator, 50, seed))
    storage.save(tmp_path / "model.npz", model)
    more = planted(estimator, 120, seed=7)
    stored = storage.load(tmp_path / "model.npz").partial_fit(*more)
    np.testing.assert_array_equal(stored.topics_, model.partial_fit(*more).topics_)
    assert model.n_steps_ == 9
    assert model.score(*planted(estimator, 200, seed=8)) > 0.85


def test_partial_fit_learns_a_class_that_the_first_call_only_named():
    model = SLDAClassifier(3)
    counts, labels = planted(model, 600)
    early = np.flatnonzero(labels != "trade")[:30]
    model.partial_fit(counts[early], labels[early], classes=NAMES).partial_fit(counts, labels)
    assert model.score(counts[labels == "trade"], labels[labels == "trade"]) > 0.8
    with pytest.raises(ValueError, match="classes"):
        model.partial_fit(counts[:1], ["defence"])


def test_unlabelled_documents_teach_words_that_no_labelled_one_has():
    counts, labels = planted(SLDAClassifier(), 1000)
    odd = np.arange(counts.shape[1]) % 2
    seen, unseen = counts[:60] * odd, counts[800:] * (1 - odd)
    alone = SLDAClassifier(3).fit(seen, labels[:60])
    helped = SLDAClassifier(3).fit(seen, labels[:60], unlabelled=counts[60:800])
    assert alone.score(unseen, labels[800:]) < 0.5
    assert helped.score(unseen, labels[800:]) > 0.85


@pytest.mark.parametrize("setting", [{"kappa": 0.3}, {"tau": -1}, {"batch_size": 0}, {"n_topics": 0}, {"eta": 0}])
def test_settings_outside_their_range_are_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        SLDARegressor(**setting).fit(*planted(SLDARegressor(), 10))


def test_without_tomotopy_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "tomotopy", None)
    with pytest.raises(AtoError, match=r"pip install.*gibbs"):
        GibbsSLDARegressor().fit(*planted(SLDARegressor(), 10))
