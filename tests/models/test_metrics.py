import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, r2_score

from ato.models import metrics


def test_the_thesis_scores_on_a_worked_example():
    truth, estimates = [1, 2, 3, 6], [1, 2.5, 4, 4]
    assert metrics.pr2(truth, estimates) == pytest.approx(1 - 5.25 / 14) == r2_score(truth, estimates)
    assert metrics.mae(truth, estimates) == 3.5 / 4
    assert metrics.zero_one(truth, estimates, 1) == 0.5  # an error of exactly Δ gets no credit
    assert metrics.pr2([3, 3], [1, 2]) == 0


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abce")), min_size=1))
def test_macro_f1_agrees_with_scikit_learn(pairs):
    truth, guesses = zip(*pairs, strict=True)
    assert metrics.macro_f1(truth, guesses) == pytest.approx(f1_score(truth, guesses, average="macro"))


def test_multi_label_accuracy_is_by_answer_and_f1_by_choice():
    truth, guesses = [("a", "b"), ("a",), ()], [("a",), ("a",), ()]
    assert metrics.accuracy(truth, guesses) == pytest.approx(2 / 3)
    assert metrics.macro_f1(truth, guesses) == 0.5


def test_calibration_error_does_not_let_opposite_gaps_cancel():
    assert metrics.calibration_error([0.1, 0.2, 0.5, 0.8, 0.9], [1, 1, 1, 0, 0]) == pytest.approx(3.9 / 5)
