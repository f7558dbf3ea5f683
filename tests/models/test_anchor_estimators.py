import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.utils.estimator_checks import check_estimator

from ato.models import storage
from ato.models.topics.cooccurrence import WordSpace
from ato.models.topics.estimators import AnchorTopics, SupervisedAnchorClassifier, SupervisedAnchorRegressor
from ato.models.topics.heads import BayesianRidge, gaussian_process_features

# Five topics, each with twelve words of its own and a fifth of its weight on twenty words that all share.
TOPICS = np.hstack([np.kron(np.eye(5), np.full(12, 0.8 / 12)), np.full((5, 20), 0.01)])
SUPERVISED = [
    kind(5, head=head) for kind in (SupervisedAnchorRegressor, SupervisedAnchorClassifier) for head in ("ridge", "gp")
]
UNSUPERVISED = [AnchorTopics(5), AnchorTopics(5, refine=False)]


def corpus(size, seed=0):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet([0.15] * 5, size)
    return sparse.csr_array(rng.multinomial(50, shares @ TOPICS)), shares


def labelled(estimator, size, seed=0):
    counts, shares = corpus(size, seed)
    if isinstance(estimator, SupervisedAnchorClassifier):
        return counts, np.array(list("abcde"))[shares.argmax(axis=1)]
    return counts, shares @ [1800, 1850, 1900, 1950, 2000]


@pytest.mark.parametrize("estimator", UNSUPERVISED + SUPERVISED, ids=repr)
def test_it_passes_the_scikit_learn_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("estimator", UNSUPERVISED, ids=repr)
def test_planted_topics_and_mixtures_are_recovered(estimator):
    counts, shares = corpus(2000)
    model = clone(estimator).fit(counts)
    planted = model.anchors_ // 12
    assert sorted(planted) == [0, 1, 2, 3, 4]
    assert np.abs(model.components_ - TOPICS[planted]).sum(axis=1).max() < 0.2
    assert np.abs(model.transform(counts) - shares[:, planted]).mean() < 0.04


@pytest.mark.parametrize("estimator", SUPERVISED, ids=repr)
@pytest.mark.parametrize("whole_corpus", [False, True])
def test_planted_labels_are_learned_and_survive_storage(estimator, whole_corpus, tmp_path):
    model = clone(estimator).fit(*labelled(estimator, 200), unlabelled=corpus(500, 2)[0] if whole_corpus else None)
    counts, labels = labelled(estimator, 200, seed=1)
    assert model.score(counts, labels) > 0.85
    storage.save(tmp_path / "model.npz", model)
    assert np.array_equal(storage.load(tmp_path / "model.npz").predict(counts), model.predict(counts))


def test_labels_decide_which_of_two_divisions_the_topics_follow():
    # Words 0-9 tell two subjects apart, and the rarer words 10-13 two opinions.
    rng = np.random.default_rng(0)
    subject, opinion = rng.integers(2, size=(2, 400))
    chances = np.hstack([np.eye(2)[subject].repeat(5, axis=1) * 0.16, np.eye(2)[opinion].repeat(2, axis=1) * 0.1])
    counts = rng.multinomial(30, chances)
    assert (AnchorTopics(2, refine=False).fit(counts).anchors_ < 10).all()
    model = SupervisedAnchorRegressor(2).fit(counts, opinion)
    assert (model.anchors_ >= 10).all()
    assert model.score(counts, opinion) > 0.9


def test_the_unit_of_the_labels_changes_nothing():
    counts, years = labelled(None, 100)
    expected = SupervisedAnchorRegressor(5).fit(counts, years).predict(counts)
    found = SupervisedAnchorRegressor(5).fit(counts, (years - 1900) / 1000).predict(counts)
    assert 1900 + 1000 * found == pytest.approx(expected, abs=0.01)


def test_only_q_from_the_corpus_knows_words_that_no_label_has():
    counts, years = labelled(None, 100)
    counts = counts * (np.arange(80) != 3)
    space = WordSpace.fit(corpus(500, 2)[0])
    assert not SupervisedAnchorRegressor(5).fit(counts, years).components_[:, 3].any()
    assert SupervisedAnchorRegressor(5).fit(counts, years, space).components_[:, 3].max() > 0.02


@pytest.mark.parametrize("head", ["ridge", "gp"])
def test_two_deviations_cover_most_new_labels(head):
    model = SupervisedAnchorRegressor(5, head=head).fit(*labelled(None, 400))
    counts, years = labelled(None, 500, seed=1)
    guesses, deviations = model.predict(counts, return_std=True)
    assert 0.88 < np.mean(np.abs(guesses - years) < 2 * deviations) < 0.99


def test_the_kernel_head_is_a_gaussian_process():
    rng = np.random.default_rng(0)
    points, new = np.split(rng.random((70, 3)), [60])
    labels = np.sin(3 * points[:, 0]) + rng.normal(0, 0.1, 60)
    features = gaussian_process_features(points, rng)
    ridge = BayesianRidge.fit(features.transform(points), labels)
    # A large constant in the kernel stands for the ridge's free intercept.
    kernel = ridge.prior_variance * RBF((features.width / 2) ** 0.5) + 1e4
    exact = GaussianProcessRegressor(kernel, alpha=ridge.noise, optimizer=None).fit(points, labels)
    assert ridge.predict(features.transform(new)) == pytest.approx(exact.predict(new), abs=1e-3)


@pytest.mark.parametrize("estimator", SUPERVISED, ids=repr)
@pytest.mark.parametrize("counts", [np.zeros((4, 3)), np.eye(4, 3), np.ones((4, 3)), np.ones((1, 3))])
@pytest.mark.parametrize("whole_corpus", [False, True])
@pytest.mark.filterwarnings("error")
def test_equal_labels_and_bare_counts_give_that_label(estimator, counts, whole_corpus):
    model = clone(estimator).fit(counts, [3] * len(counts), counts if whole_corpus else None)
    assert model.predict(np.array([[0, 0, 0], [1, 2, 0]])).tolist() == [3, 3]
