from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from ato.analysis.cost_model import CostModel
from ato.analysis.simulation.curves import HOURS, Curves, places_in_runs
from ato.analysis.simulation.experiment import Experiment
from ato.analysis.simulation.plan import Comparison, Protocol
from ato.analysis.simulation.verdict import Verdict
from ato.corpus.scale import Kind, Scale

SIZES = np.arange(10, 110, 10)


def curves(gains, runs=20, seed=0):
    """Curves from 0.1 to 1, whose runs differ far more than their treatments do."""
    rng = np.random.default_rng(seed)
    luck = np.linspace(-0.2, 0.2, runs)[:, None] * (runs > 1)
    table = np.array([SIZES / 100 + luck + gain + rng.normal(0, 0.003, (runs, 1)) for gain in gains.values()])
    return Curves(list(gains), SIZES, {"pr2": table, HOURS: np.broadcast_to(SIZES / 200, table.shape)}, ["pr2"])


def test_pairing_finds_small_differences_with_the_interval_of_a_paired_t_test():
    made = curves({"random": 0, "good": 0.01, "same": 0, "bad": -0.01})
    verdict = Verdict.of(made)
    assert [found.outcome for found in verdict.findings] == ["baseline", "better", "unclear", "worse"]
    assert verdict.lines()[0] == "Better than random selection: good. Worse: bad. (20 paired runs)"
    means = made.values["pr2"][:, :, 1:].mean(axis=2)
    expected = stats.ttest_rel(means[1], means[0]).confidence_interval(1 - 0.05 / 3)
    assert verdict.findings[1].gain_interval == pytest.approx(tuple(expected))


def test_among_many_equal_treatments_a_false_winner_is_rare():
    gains = dict.fromkeys(["random", *"abcdefghij"], 0)
    verdicts = [Verdict.of(curves(gains, runs=5, seed=seed), target=9) for seed in range(200)]
    assert np.mean([not verdict.lines()[0].startswith("Nothing beats") for verdict in verdicts]) < 0.06


def test_the_cost_of_a_target_is_where_the_median_reaches_it():
    verdict = Verdict.of(curves({"random": 0, "good": 0.3, "bad": -0.5}), target=0.65)
    assert [(found.labels, found.hours) for found in verdict.findings] == [(70, 0.35), (40, 0.2), (None, None)]
    low, high = verdict.findings[0].labels_interval
    assert low < 70 < high
    assert verdict.lines()[-1] == "  bad: not within 100 labels."


def test_one_run_gives_no_interval_and_a_useless_model_no_target():
    verdict = Verdict.of(curves({"random": -2, "good": -1.5}, runs=1))
    assert (verdict.findings[1].outcome, verdict.findings[1].gain_interval, verdict.target) == ("untested", None, None)


def test_places_start_again_at_each_switch():
    assert places_in_runs(np.array([4, 4, 4, 2, 4, 4])).tolist() == [1, 2, 3, 1, 1, 2]


def test_hours_add_up_the_cost_model_over_a_queue_s_groups():
    protocol = replace(Protocol("anchor", *[None] * 9), start=1, end=5, step=2, seed=0)
    experiment = Experiment(["red kettle", "red kettle lid", "red", "lid", "kettle"], [], Scale(Kind.NUMBER), protocol)
    steps = [{"n_labels": size, "pr2": 0.0} for size in protocol.sizes]
    results = {("order-thesis", 0): {"steps": steps, "labelled": [0, 1, 2, 3, 4], "groups": [0, 0, 0, 1]}}
    cost = CostModel(first=3600, per_place=-360, per_word=36, r2=0)
    hours = Curves.gather(experiment, Comparison(protocol, ["order-thesis"], 1, ["pr2"]), results, cost).values[HOURS]
    assert hours.ravel() == pytest.approx([1.02, 1.02 + 1.03 + 0.91, 1.02 + 1.03 + 0.91 + 0.81 + 1.01])
