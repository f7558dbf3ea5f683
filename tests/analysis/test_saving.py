from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from ato.analysis.annotations import Annotation
from ato.analysis.report.headline import headline
from ato.analysis.saving import estimate_saving
from ato.analysis.study.design import Paired
from ato.analysis.study.power import needs
from benchmarks.saving_coverage import outcome, simulate


def counted(design, annotators, saving, seed=0):
    return simulate(design, annotators, 1 / (1 - saving), np.random.default_rng(seed))[0]


def order_saving(rows, design):
    found = headline(rows, design)
    return SimpleNamespace(**found) if "percent" in found else None


@pytest.mark.parametrize(
    ("design", "annotators", "rate"),
    [("paired", 4, None), ("groups", 4, None), ("observed", 1, 0.1), ("observed", 1, 0.6)],
)
def test_the_interval_holds_the_whole_queues_saving_and_finds_none_where_there_is_none(design, annotators, rate):
    planted = outcome(design, annotators, 1.5, 100, rate)
    assert 0.89 <= planted.covered < 1
    assert planted.estimate == pytest.approx(planted.truth, abs=3)
    assert outcome(design, annotators, 1, 100, rate).claimed <= 0.08


def test_with_balanced_blocks_and_nothing_else_it_is_the_paired_t_test():
    effects = np.array([-0.10, -0.14, -0.12, -0.17, -0.08])
    rows = [
        Annotation(annotator=who, treatment=treatment, lead_time=np.exp(who + shift + noise))
        for who, effect in enumerate(effects)
        for treatment, shift in (("random", 0), ("ordered", effect))
        for noise in (-0.5, 0.5) * 5
    ]
    saving = order_saving(rows, "paired")
    expected = -100 * np.expm1([effects.mean(), *stats.ttest_1samp(effects, 0).confidence_interval()[::-1]])
    assert [saving.percent, saving.low, saving.high] == pytest.approx(expected)


def test_length_practice_and_a_quick_annotator_are_not_taken_for_a_saving():
    rng = np.random.default_rng(0)
    rows = []
    for who in range(4):
        for sequence in range(1, 301):
            treated = rng.random() < 0.1 + 0.1 * who + sequence / 600
            length = int(rng.integers(10, 60 if treated else 200))
            seconds = 20 * 0.6**who * (1 + length) ** 0.5 * sequence**-0.2 * rng.lognormal(0, 0.1)
            rows.append(
                Annotation(annotator=who, sequence=sequence, length=length, lead_time=seconds, practice=treated)
            )
    assert abs(estimate_saving(rows, lambda row: row.practice, lambda row: row.annotator).percent) < 2


def test_idle_tabs_that_escape_the_flag_barely_move_it():
    rows = counted("paired", 12, 0.13)
    slow = [row.treatment == "ordered" and at % 100 == 0 for at, row in enumerate(rows)]
    spoiled = [replace(row, lead_time=1e9) if is_slow else row for row, is_slow in zip(rows, slow, strict=True)]
    assert order_saving(spoiled, "paired").percent == pytest.approx(order_saving(rows, "paired").percent, abs=1.5)


@pytest.mark.parametrize(
    ("design", "annotators", "saving", "verdict", "words"),
    [
        ("paired", 12, 0.3, "saving", "randomised study"),
        ("paired", 12, -0.3, "cost", "more time"),
        ("paired", 4, 0, "unclear", "no clear effect"),
        ("paired", 1, 0.3, "too_little_data", "two annotators"),
        ("observed", 4, 0.3, "saving", "not from an experiment"),
    ],
)
def test_the_headline_claims_no_more_than_the_data_bear(design, annotators, saving, verdict, words):
    found = headline(counted(design, annotators, saving), design)
    assert found["verdict"] == verdict
    assert words in found["answer"] + found["detail"]


def test_an_interval_too_wide_to_use_is_called_too_little_data():
    found = [headline(counted("paired", 2, 0, seed), "paired") for seed in range(8)]
    assert any("too wide" in one["detail"] for one in found)
    assert all(one["high"] - one["low"] <= 100 for one in found if one["verdict"] == "unclear")


def test_blocks_done_by_different_people_give_no_estimate():
    rows = [row for row in counted("paired", 4, 0.13) if row.seat_position <= 45]
    assert order_saving(rows, "paired") is None


def test_the_promised_power_is_met():
    rng = np.random.default_rng(0)
    design = Paired(needs(Paired(2, 40, 0)).annotators_needed, 40, 0)

    def trial():
        rows = [
            Annotation(annotator=who, treatment=treatment, lead_time=seconds)
            for who in range(design.annotators)
            for treatment, factor in (("random", 1), ("ordered", 0.87))
            for seconds in factor * rng.lognormal(2, 0.6, design.size)
        ]
        return order_saving(rows, "paired").low > 0

    assert needs(replace(design, annotators=design.annotators - 1)).power < 0.8 <= needs(design).power
    assert np.mean([trial() for _ in range(200)]) == pytest.approx(needs(design).power, abs=0.07)


def test_a_steady_team_needs_fewer_labels():
    rng = np.random.default_rng(0)
    steady = needs(Paired(4, 40, 5), [rng.lognormal(level, 0.3, 200) for level in (1, 3)])
    assert (steady.spread_measured, steady.spread) == (True, pytest.approx(0.3, abs=0.04))
    assert steady.labels_needed < needs(Paired(4, 40, 5)).labels_needed / 1.5
