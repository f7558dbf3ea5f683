import numpy as np
import pytest
from scipy import sparse

from ato.models.features import Features
from ato.models.stack import iteration, ridge
from ato.models.stack.folds import group_folds
from ato.models.stack.ridge import Ridge, RidgeSolver

rng = np.random.default_rng(0)
VIEWS = {
    "words": sparse.random_array((70, 400), density=0.04, rng=rng, dtype=np.float32, format="csr"),
    "dense": rng.normal(size=(70, 5)).astype(np.float32),
}
TRAIN, NEW = Features(VIEWS)[:60], Features(VIEWS)[60:]
TARGETS = rng.normal(size=(60, 2))
TARGETS -= TARGETS.mean(axis=0)


def by_hand(member, known, features):
    def design(features):
        views = {
            "words": features.views["words"].toarray(),
            "dense": features.views["dense"] - VIEWS["dense"][:60].mean(0),
        }
        return np.column_stack([*(w**0.5 * views[name] for name, w in member.weights.items()), np.ones(len(features))])

    x = design(TRAIN[known])
    return design(features) @ np.linalg.solve(x.T @ x + member.penalty * np.eye(x.shape[1]), x.T @ TARGETS[known])


@pytest.mark.parametrize("weights", [{"words": 0.5, "dense": 0.1}, {"dense": 2.0}], ids=["wide", "narrow"])
@pytest.mark.parametrize("units", [np.arange(60), np.arange(60) % 40, np.arange(60) // 20], ids=["one", "few", "many"])
def test_closed_form_held_out_scores_equal_a_refit_without_the_unit(weights, units):
    member, solver = Ridge(weights, 0.7), RidgeSolver(TRAIN, TARGETS, units, 0)
    duals, scores = solver.fit(member)
    for unit in set(units):
        assert scores[units == unit] == pytest.approx(by_hand(member, units != unit, TRAIN[units == unit]), abs=1e-3)
    assert solver.combine([(member, duals)]).scores(NEW) == pytest.approx(by_hand(member, units >= 0, NEW), abs=1e-3)


def test_the_solver_for_many_labels_gives_the_same_ridge(monkeypatch):
    monkeypatch.setattr(ridge, "MOST_EXACT_LABELS", 10)
    monkeypatch.setattr(iteration, "TOLERANCE", 1e-5)
    monkeypatch.setattr(iteration, "MOST_STEPS", 100)
    units = np.arange(60) % 40
    member, solver = Ridge({"words": 0.5, "dense": 0.1}, 0.7), RidgeSolver(TRAIN, TARGETS, units, 0)
    duals, scores = solver.fit(member)
    for fold in group_folds(units, ridge.FOLDS, 0):
        assert scores[fold] == pytest.approx(by_hand(member, ~fold, TRAIN[fold]), abs=1e-3)
    assert solver.combine([(member, duals)]).scores(NEW) == pytest.approx(by_hand(member, units >= 0, NEW), abs=1e-3)


def test_a_sum_of_ridges_predicts_the_sum_of_their_predictions():
    solver, members = RidgeSolver(TRAIN, TARGETS, np.arange(60), 0), [Ridge({"words": 1}, 1), Ridge({"dense": 1}, 3)]
    summed = solver.combine([(member, solver.fit(member)[0]) for member in members]).scores(NEW)
    assert summed == pytest.approx(sum(by_hand(member, np.arange(60), NEW) for member in members), abs=1e-3)
