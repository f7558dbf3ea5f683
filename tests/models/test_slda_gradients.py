"""The variational bound is written out here, token by token, and the code's updates are held against its slopes."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import digamma, gammaln, logsumexp, softmax

from ato.models.slda import inference
from ato.models.slda.responses import Gaussian, Softmax

ALPHA, ETA = 0.7, 0.3
COUNTS = sparse.csr_array(np.array([[2, 1, 0, 3, 1], [0, 1, 2, 0, 1], [1, 0, 0, 1, 4], [1, 1, 1, 0, 0]], dtype=float))
TOPICS = np.random.default_rng(0).gamma(2.0, 2.0, (5, 3))
CLASSES, NUMBERS = np.array([1, 0, 2, np.nan]), np.array([0.8, -1.1, 0.3, np.nan])


def slope(function, at):
    steps = 1e-6 * np.eye(at.size).reshape(-1, *at.shape)
    return np.array([(function(at + step) - function(at - step)) / 2e-6 for step in steps]).reshape(at.shape)


def tokens(phi, document):
    entries = np.arange(COUNTS.indptr[document], COUNTS.indptr[document + 1])
    entries = entries.repeat(COUNTS.data[entries].astype(int))
    return phi[entries], COUNTS.indices[entries]


def softmax_term(phi, label, mu):
    return mu[int(label)] @ phi.mean(axis=0) - logsumexp(np.log(phi @ np.exp(mu / len(phi)).T).sum(axis=0))


def gaussian_term(phi, label, weights, variance):
    spread = ((phi @ weights**2).sum() - ((phi @ weights) ** 2).sum()) / len(phi) ** 2
    return -np.log(variance) / 2 - ((label - phi.mean(axis=0) @ weights) ** 2 + spread) / (2 * variance)


def bound(phi, targets, term, topics=TOPICS):
    """The documents' part of the bound, with each γ at its optimum."""
    log_beta = digamma(topics) - digamma(topics.sum(axis=0))
    total = 0.0
    for document, label in enumerate(targets):
        own, words = tokens(phi, document)
        total += gammaln(ALPHA + own.sum(axis=0)).sum() + (own * (log_beta[words] - np.log(own))).sum()
        total += 0 if np.isnan(label) else term(own, label)
    return total


def labelled_slope_in_phi(batch, targets, term):
    logits = np.log(batch.phi)
    return slope(lambda at: bound(softmax(at, axis=1), targets, term), logits)[: COUNTS.indptr[3]]


def test_softmax_updates_of_phi_end_where_the_bound_is_flat():
    mu = np.random.default_rng(1).normal(0, 3, (3, 3))
    batch, _ = inference.open_batch(COUNTS, CLASSES, TOPICS, ALPHA)

    def term(phi, label):
        return softmax_term(phi, label, mu)

    assert abs(labelled_slope_in_phi(batch, CLASSES, term)).max() > 0.05
    Softmax(mu).gradient(batch, passes=300)
    assert abs(labelled_slope_in_phi(batch, CLASSES, term)).max() < 1e-6


def test_gaussian_updates_of_phi_end_where_the_bound_is_flat():
    weights = np.array([1.5, -2.0, 0.4])
    batch, _ = inference.open_batch(COUNTS, NUMBERS, TOPICS, ALPHA)

    def term(phi, label):
        return gaussian_term(phi, label, weights, 0.5)

    assert abs(labelled_slope_in_phi(batch, NUMBERS, term)).max() > 0.05
    Gaussian(weights, 0.5).measure(batch, passes=300)
    assert abs(labelled_slope_in_phi(batch, NUMBERS, term)).max() < 1e-6


def test_the_gradient_in_mu_is_the_slope_of_the_bound():
    mu = np.random.default_rng(2).normal(0, 3, (3, 3))
    batch, _ = inference.open_batch(COUNTS, CLASSES, TOPICS, ALPHA)
    gradient = Softmax(mu).gradient(batch)
    numeric = slope(lambda at: bound(batch.phi, CLASSES, lambda phi, label: softmax_term(phi, label, at)), mu)
    assert abs(numeric).max() > 0.1
    np.testing.assert_allclose(gradient, numeric, atol=1e-7)


def test_a_full_step_puts_the_gaussian_weights_and_variance_where_the_bound_is_flat():
    batch, _ = inference.open_batch(COUNTS, NUMBERS, TOPICS, ALPHA)
    response = Gaussian(np.array([1.5, -2.0, 0.4]))
    response.learn(batch, rate=1.0, n_labelled=1e12)

    def at(values):
        return bound(batch.phi, NUMBERS, lambda phi, label: gaussian_term(phi, label, values[:3], values[3]))

    assert abs(slope(at, np.append(response.weights, response.variance))).max() < 1e-6


@pytest.mark.parametrize("stands_for", [1.0, 7.0])
def test_a_full_step_puts_lambda_where_the_bound_is_flat(stands_for):
    unlabelled = np.full(4, np.nan)
    phi = inference.open_batch(COUNTS, unlabelled, TOPICS, ALPHA)[0].phi

    def whole(topics):
        log_beta = digamma(topics) - digamma(topics.sum(axis=0))
        prior = ((ETA - topics) * log_beta + gammaln(topics)).sum() - gammaln(topics.sum(axis=0)).sum()
        return stands_for * bound(phi, unlabelled, None, topics) + prior

    full, half = TOPICS.copy(), TOPICS.copy()
    for topics, rate in ((full, 1.0), (half, 0.5)):
        response = Gaussian(np.zeros(3))
        inference.step(topics, response, COUNTS, unlabelled, np.full(4, stands_for), alpha=ALPHA, eta=ETA, rate=rate)
    assert abs(slope(whole, TOPICS)).max() > 0.1
    assert abs(slope(whole, full)).max() < 1e-6
    np.testing.assert_allclose(half, (TOPICS + full) / 2)
