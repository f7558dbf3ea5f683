import random

import numpy as np
import pytest

from ato.corpus.scale import Kind, Scale
from ato.models import metrics
from ato.models.calibration.weights import FREE, Prior, softmax_weights
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.quality import figures
from tests.reviews import OPINIONS, SUBJECTS, reviews

ROWS = reviews(1600)
TRAIN = 600


@pytest.fixture(scope="module")
def fit():
    """Learn the labels that a function gives the first rows; return the forecast for the others, and their labels."""
    corpus = CorpusFeatures.fit([row["text"] for row in ROWS])
    features = corpus.transform([row["text"] for row in ROWS])

    def run(label, scale):
        rng = random.Random(0)
        labels = [label(row, rng) for row in ROWS]
        return learn(corpus, features[:TRAIN], labels[:TRAIN], scale).forecast(features[TRAIN:]), labels[TRAIN:]

    return run


def test_confidence_in_a_class_matches_how_often_the_labels_follow_the_text(fit):
    scale = Scale(Kind.CLASS, tuple(SUBJECTS))
    forecast, _ = fit(lambda row, rng: row["subject"] if rng.random() < 0.6 else rng.choice(scale.choices), scale)
    assert metrics.accuracy([row["subject"] for row in ROWS[TRAIN:]], forecast.labels) > 0.97
    assert forecast.confidence.mean() == pytest.approx(0.7, abs=0.05)


def test_the_likeliest_rating_is_suggested_and_not_the_rounded_mean(fit):
    forecast, _ = fit(lambda row, rng: 5.0 if rng.random() < 0.65 else 1.0, Scale(Kind.RATING, (1, 2, 3, 4, 5)))
    assert np.mean(np.array(forecast.labels) == 5) > 0.97
    assert forecast.estimates.mean() == pytest.approx(3.6, abs=0.2)


def test_a_rating_s_doubt_goes_to_its_neighbours(fit):
    scale = Scale(Kind.RATING, tuple(map(float, OPINIONS)))
    forecast, truth = fit(lambda row, rng: min(5, max(1, row["stars"] + rng.choice([-1, 0, 0, 0, 1]))), scale)
    found = figures(forecast, truth, scale)
    assert found["calibration_error"] < 0.07 and found["coverage"] >= 0.9
    lowest = forecast.probabilities[np.array(forecast.labels) == 1].mean(axis=0)
    assert lowest[1] > 10 * lowest[3]


def test_intervals_hold_nine_numbers_in_ten_and_widen_with_the_noise(fit):
    scale = Scale(Kind.NUMBER)
    forecast, truth = fit(lambda row, rng: 1e9 + 100 * row["stars"] + rng.gauss(0, 10 * row["stars"]), scale)
    found = figures(forecast, truth, scale)
    assert found["coverage"] == pytest.approx(0.9, abs=0.04) and found["calibration_error"] < 0.06
    widths, stars = np.diff(forecast.intervals)[:, 0], np.array([row["stars"] for row in ROWS[TRAIN:]])
    assert widths[stars == 5].mean() > 1.8 * widths[stars == 1].mean()


def test_confidence_in_a_set_of_ticks_allows_for_ticks_that_go_together(fit):
    scale = Scale(Kind.MULTI, (*SUBJECTS, "x", "y", "z"))
    forecast, truth = fit(lambda row, rng: (row["subject"], *"xyz" * (rng.random() < 0.25)), scale)
    assert metrics.accuracy(truth, forecast.labels) == pytest.approx(0.75, abs=0.05)
    assert forecast.confidence.mean() == pytest.approx(0.75, abs=0.06)


def test_a_class_s_name_counts_as_evidence():
    corpus = CorpusFeatures.fit([row["text"] for row in ROWS[:200]])
    scale = Scale(Kind.CLASS, ("oven", "guitar", "lawn"))
    learner = learn(corpus, corpus.transform(["kettle pan", "piano drums"]), ["oven", "guitar"], scale)
    garden, other = learner.suggest(corpus.transform(["rake the lawn", "zoom lens"]))
    assert garden.probabilities["lawn"] > 1.5 * other.probabilities["lawn"]


def test_a_step_that_jumps_across_the_peak_is_not_the_last():
    # From a weight of about 2.18, Newton's method lands on its negative, where the cost is the same.
    design, codes = np.array([[[1] * 20, [0] * 20]], dtype=np.float32), np.arange(20) % 2
    for start in np.linspace(2.1, 2.3, 101):
        prior = Prior(*np.array([[start], [100], [FREE]]))
        assert softmax_weights(design, codes, prior) == pytest.approx([0], abs=0.02)
