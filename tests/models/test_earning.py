from itertools import permutations

import numpy as np
import pytest

from ato.models.calibration.forecast import Forecast
from ato.models.earning import BLOCK, ODDS_TO_START, Slump, blocks_to_earn, slumps, winnings

CHANCES = np.random.default_rng(0).dirichlet(np.ones(3), BLOCK)
SURE = np.ones(BLOCK)
CASES = {
    "classes": (Forecast([*"aaaaa"], SURE, probabilities=CHANCES, choices=(*"abc",)), [*"aabcz"]),
    "ticks": (
        Forecast([()] * BLOCK, SURE, probabilities=CHANCES, choices=(*"abc",)),
        [(), (), ("a",), (*"ab",), ("c",)],
    ),
    "numbers": (Forecast([0.0] * BLOCK, SURE, estimates=CHANCES[:, 0]), [1.0, 2.0, 2.0, 5.0, 1e9]),
    "sets": (Forecast([(1, 2), (), (3,), (3,), (4,)], SURE), [(1,), (2, 3), (), (4,), (5,)]),
}


@pytest.mark.parametrize("kind", CASES)
def test_a_bet_is_fair_if_the_labels_come_in_any_order(kind):
    forecast, labels = CASES[kind]
    returns = np.exp([winnings(forecast, order) for order in permutations(labels)])
    assert returns.mean(axis=0) == pytest.approx(1)
    assert returns.max() > 2


def test_a_run_of_one_label_proves_nothing_however_sure_the_model_is():
    assert winnings(CASES["classes"][0], [*"aaaaa"]) == pytest.approx([0, 0, 0])


def test_luck_seldom_earns_however_often_it_is_looked_at():
    forecast, labels = CASES["classes"]
    fair = np.array([winnings(forecast, order) for order in permutations(labels)])
    draws = np.random.default_rng(0).integers(len(fair), size=(1000, 60))
    assert 0 < np.mean([blocks_to_earn(fair[draw]) is not None for draw in draws]) <= 1 / ODDS_TO_START


def test_a_model_that_was_useless_for_long_can_still_earn():
    assert 500 < blocks_to_earn([[-1.0] * 3] * 500 + [[2.0] * 3] * 10) < 510


def test_eighteen_sure_errors_are_a_slump_and_ten_right_answers_end_it():
    right = [True] * 50 + [False] * 30 + [True] * 12
    assert slumps(right[:67], [0.9] * 67) == []
    assert slumps(right, [0.9] * len(right)) == [(Slump(67, 18, 18), 89)]


@pytest.mark.parametrize(
    ("confidence", "accuracy", "is_bad"), [(0.9, 0.62, False), (0.3, 0.3, False), (0.4, 0.02, True)]
)
def test_forecasts_need_not_be_as_good_as_they_claim(confidence, accuracy, is_bad):
    right = (np.random.default_rng(0).random(2000) < accuracy).tolist()
    assert bool(slumps(right, [confidence] * len(right))) is is_bad
