from ato.backend.training.lessons import folds
from ato.corpus.holdout import held_out


def test_a_tenth_is_held_out_whichever_turns_an_annotator_takes():
    for step in (1, 2, 5, 10):
        assert 0.08 < sum(map(held_out, range(1, 4000 * step, step))) / 4000 < 0.12


def test_finished_batches_are_dealt_out_and_the_open_one_is_cut_in_stretches():
    assert folds([0] * 5 + [1] * 10).tolist() == [0, 1, 2, 3, 4, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    assert folds([-1] * 10).tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
