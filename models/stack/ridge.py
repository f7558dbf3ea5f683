"""Ridge regressions on weighted views, each with the predictions that it would make for labels it had not seen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack

from ato.models.features import Features, View
from ato.models.formulas import Formula, formula, linear, scaled, total
from ato.models.formulas.operations import narrow
from ato.models.stack.folds import group_folds
from ato.models.stack.iteration import conjugate_residuals
from ato.models.stack.members import Member, Problem
from ato.models.topics.algebra import single
from ato.runtime.cores import by_columns

MOST_EXACT_LABELS = 4_000
FOLDS = 3
DENSE_SHARE = 0.03


@dataclass
class Ridge(Member):
    """A member whose kernel is the weighted sum of its views' inner products, plus one for the intercept."""

    weights: dict[str, float]
    penalty: float
    name: str = "ridge"
    share: float = Member.share

    def fit(self, features: Features, targets: np.ndarray, problem: Problem) -> Formula:
        solver = RidgeSolver(features, targets, np.arange(len(targets)), problem.seed)
        return solver.combine([(self, solver.fit(self)[0])])


class RidgeSolver:
    """Fits ridges to the same labels, sharing the work on each view.

    Args:
        targets: Shape (n, m), with mean zero.
        units: Texts with the same number are held out together.
    """

    def __init__(self, features: Features, targets: np.ndarray, units: np.ndarray, seed: int) -> None:
        self._features, self._targets, self._units, self._seed = features, single(targets), units, seed
        self._views: dict[str, View] = {}
        self._rows: dict[str, np.ndarray] = {}
        self._centres: dict[str, np.ndarray] = {}
        self._grams: dict[str, np.ndarray] = {}

    def fit(self, ridge: Ridge) -> tuple[np.ndarray, np.ndarray]:
        """The dual coefficients and the held-out scores, both of shape (n, m)."""
        views = {name: self._view(name) for name in ridge.weights}
        n_labels = len(self._targets)
        if not self._rows.keys() & views and sum(view.shape[1] for view in views.values()) < n_labels:
            return self._fit_narrow(ridge)
        return self._fit_exact(ridge) if n_labels <= MOST_EXACT_LABELS else self._fit_iteratively(ridge)

    def combine(self, fitted: list[tuple[Ridge, np.ndarray]]) -> Formula:
        """Sum ridges, given each with its dual coefficients."""
        parts, intercept = [], single(np.sum([duals.sum(axis=0) for _, duals in fitted], axis=0))
        for name in dict.fromkeys(name for ridge, _ in fitted for name in ridge.weights):
            duals = single(np.sum([ridge.weights.get(name, 0) * duals for ridge, duals in fitted], axis=0))
            weights = self._views[name].T @ duals
            intercept -= self._centres[name] @ weights
            rows = self._rows.get(name)
            parts.append(
                linear(name, weights) if rows is None else formula("sparse_linear", name, rows=rows, weights=weights)
            )
        return scaled(total(parts), 1.0, intercept)

    def _view(self, name: str) -> View:
        """A view without its unused columns. A dense one is centred."""
        if name not in self._views:
            view = self._features.views[name]
            if isinstance(view, np.ndarray):
                self._centres[name] = view.mean(axis=0)
                self._views[name] = view - self._centres[name]
            else:
                self._rows[name], self._views[name] = _used_columns(view)
                self._centres[name] = np.zeros(self._views[name].shape[1], dtype=np.float32)
        return self._views[name]

    def _fit_exact(self, ridge: Ridge) -> tuple[np.ndarray, np.ndarray]:
        """With A the inverse of the penalised kernel, a unit u's held-out residuals are A[u, u]⁻¹ (A y)[u]."""
        kernel = np.ones((len(self._targets),) * 2, dtype=np.float32)
        np.fill_diagonal(kernel, 1 + ridge.penalty)
        for name, weight in ridge.weights.items():
            if name not in self._grams:
                self._grams[name] = _gram(self._views[name])
            kernel += np.float32(weight) * self._grams[name]
        factor = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
        duals = linalg.cho_solve((factor, True), self._targets, check_finite=False)
        root = lapack.strtri(factor, lower=True, overwrite_c=True)[0].T
        residuals = self._by_unit(
            duals, np.einsum("ij,ij->i", root, root), lambda rows: np.linalg.solve(_gram(root[rows]), duals[rows])
        )
        return duals, self._targets - residuals

    def _fit_narrow(self, ridge: Ridge) -> tuple[np.ndarray, np.ndarray]:
        """The same for fewer columns than labels, through the hat matrix `root @ root.T`."""
        columns = [np.sqrt(weight) * self._views[name] for name, weight in ridge.weights.items()]
        design = np.column_stack([*columns, np.ones(len(self._targets))])
        factor = linalg.cholesky(design.T @ design + ridge.penalty * np.eye(design.shape[1]), lower=True)
        root = linalg.solve_triangular(factor, design.T, lower=True, check_finite=False).T
        errors = self._targets - root @ (root.T @ self._targets)

        def held_out(rows: np.ndarray) -> np.ndarray:
            part = root[rows]
            if len(rows) <= root.shape[1]:
                return np.linalg.solve(np.eye(len(rows)) - _gram(part), errors[rows])
            return errors[rows] + part @ np.linalg.solve(np.eye(root.shape[1]) - _gram(part.T), part.T @ errors[rows])

        residuals = self._by_unit(errors, 1 - np.einsum("ij,ij->i", root, root), held_out)
        return single(errors / ridge.penalty), single(self._targets - residuals)

    def _by_unit(
        self, errors: np.ndarray, diagonal: np.ndarray, solve: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        residuals = errors / diagonal[:, None]
        sizes = np.bincount(self._units)
        order, ends = np.argsort(self._units, kind="stable"), sizes.cumsum()
        for unit in np.flatnonzero(sizes > 1):
            rows = order[ends[unit] - sizes[unit] : ends[unit]]
            residuals[rows] = solve(rows)
        return residuals

    def _fit_iteratively(self, ridge: Ridge) -> tuple[np.ndarray, np.ndarray]:
        """For many labels: an iterative solution on all of them, and on each fold's complement."""

        def kernel(views: dict[str, View], others: dict[str, View], duals: np.ndarray) -> np.ndarray:
            parts = (views[name] @ (others[name].T @ (weight * duals)) for name, weight in ridge.weights.items())
            return sum(parts, duals.sum(axis=0))

        def select(rows: np.ndarray) -> dict[str, View]:
            return {name: self._views[name][rows] for name in ridge.weights}

        def solve(views: dict[str, View], targets: np.ndarray) -> np.ndarray:
            own = partial(kernel, views, views)
            return conjugate_residuals(lambda duals: by_columns(own, duals) + ridge.penalty * duals, targets)

        scores = np.zeros_like(self._targets)
        for fold in group_folds(self._units, FOLDS, self._seed):
            known = select(~fold)
            scores[fold] = kernel(select(fold), known, solve(known, self._targets[~fold]))
        return solve(self._views, self._targets), scores


def sparse_linear(name: str, directions: sparse.csr_array) -> Formula:
    """The inner products of a sparse view with each row of `directions`."""
    rows, used = _used_columns(directions)
    return formula("sparse_linear", name, rows=rows, weights=single(used.toarray().T))


def _used_columns(view: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """Each column's new place, and the view in which all unused columns share place 0."""
    used = np.bincount(view.indices, minlength=view.shape[1]) > 0
    places = (used.cumsum() * used).astype(np.int32)
    return places, narrow(view, places, used.sum() + 1)


def _gram(view: View) -> np.ndarray:
    if isinstance(view, np.ndarray):
        return view @ view.T
    # A sparse product costs the square of each column's use, so the common words go through a dense one.
    uses = np.bincount(view.indices, minlength=view.shape[1])
    common = uses > DENSE_SHARE * view.shape[0]
    rare = view[:, ~common]
    return _gram(view[:, common].toarray()) + (rare @ rare.T).toarray()
