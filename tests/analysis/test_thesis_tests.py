import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge

from ato.analysis.annotations import Annotation
from ato.analysis.cost_model import THESIS, fit_cost_model
from ato.analysis.study.thesis_tests import thesis_tests


@pytest.fixture
def runs():
    """Twenty runs of 16, in which only the first place is slow."""
    rng = np.random.default_rng(0)
    places, lengths = np.tile(np.arange(1, 17), 20), rng.integers(20, 200, 320)
    times = 8 + 10 * (places == 1) + 0.02 * lengths + rng.normal(0, 1, 320)
    return [Annotation(run_position=p, length=n, lead_time=t) for p, n, t in zip(places, lengths, times, strict=True)]


def test_the_matrix_finds_the_slow_place_after_bonferroni(runs):
    tests = thesis_tests(runs)
    matrix = tests["time_by_position"]
    assert matrix["threshold"] == 0.05 / 256
    assert np.argwhere(np.array(matrix["p"]) < matrix["threshold"]).tolist() == [[0, later] for later in range(1, 16)]
    assert tests["length_by_position"]["significant"] == 0
    assert tests["time_against_length"]["per_word"] == pytest.approx(0.02, abs=0.006)


def test_the_cost_model_is_the_ridge_regression_of_the_thesis(runs):
    inputs, times = np.array([(row.run_position, row.length) for row in runs]), [row.lead_time for row in runs]
    model, ridge = fit_cost_model([*runs, Annotation(None, lead_time=9e4, idle=True)]), Ridge(1.0).fit(inputs, times)
    assert model.seconds(*inputs.T) == pytest.approx(ridge.predict(inputs))
    assert model.r2 == pytest.approx(ridge.score(inputs, times))


def test_the_thesis_costs_fall_by_six_seconds_over_a_group_and_no_further():
    assert THESIS.seconds([1, 16, 500], 50) == pytest.approx([17.76, 11.7324, 11.7324])


def test_the_paired_tests_work_on_each_persons_blocks():
    right = {"random": [6, 7, 5, 8], "ordered": [7, 7, 8, 9]}
    pace = {"random": [10, 11, 13, 30], "ordered": [5, 6, 7, 8]}
    rows = [
        Annotation(annotator=who, treatment=name, lead_time=pace[name][who], gold=1, label=int(n < right[name][who]))
        for name in right
        for who in range(4)
        for n in range(10)
    ]
    tests = thesis_tests(rows)
    expected = {"random": 0.65, "ordered": 0.775, "p": stats.ttest_rel(right["random"], right["ordered"]).pvalue}
    interval = tests["accuracy"].pop("intervals")["random"]
    assert (interval["low"], interval["high"]) == pytest.approx(
        stats.ttest_1samp([0.6, 0.7, 0.5, 0.8], 0).confidence_interval()
    )
    assert tests["accuracy"] == pytest.approx(expected)
    assert tests["shapiro_wilk"] == pytest.approx({name: stats.shapiro(pace[name]).pvalue for name in pace})
    assert tests["mann_whitney"]["p"] < 1e-10
