"""Which unlabelled documents lie near each other, and how a class spreads among them."""

import numpy as np
from scipy import linalg, sparse

from ato.models.formulas import Formula, formula, linear, total
from ato.models.topics.algebra import coarse_rows, nearest, single, unit_rows

POOL_DOCUMENTS = 5_000
NEIGHBOURS = 10
RANK, SEARCH_RANK = 160, 96
VIEW_WEIGHTS = {"usage": 1.0, "subject": 1.0, "encoder": 3.0}
NOISE_FLOOR = 3.0

ROUNDS = 2
SHARPNESS = 20.0
REACH = 0.08
POOL_WEIGHT = 1.5


def fit_neighbourhoods(views: dict[str, np.ndarray]) -> tuple[Formula, np.ndarray]:
    """The view "neighbourhood", and these documents in that view, each drawn towards its neighbours.

    The view keeps the directions in which a document is like its nearest neighbours, and shrinks those in which it
    differs from them. It is a linear discriminant analysis with neighbourhoods in place of classes.
    """
    names = [name for name in VIEW_WEIGHTS if name in views]
    # The other views are centred already, and must stay zero for a text with no known word.
    centres = {name: views[name].mean(axis=0) * (name == "encoder") for name in names}
    factors = {
        name: np.sqrt(VIEW_WEIGHTS[name] / (np.sum((views[name] - centres[name]) ** 2) / len(views[name]) + 0.01))
        for name in names
    }
    points = single(np.hstack([factors[name] * (views[name] - centres[name]) for name in names]))
    graph = _averaging(points)
    near = graph @ points
    apart = points - near
    within, between = (apart.T @ apart).astype(float), (near.T @ near).astype(float)
    within[np.diag_indices_from(within)] += NOISE_FLOOR * np.trace(within) / max(len(within), 1) + 1e-3
    ratios, axes = linalg.eigh(between, within)
    ratios = np.maximum(ratios[-RANK:], 0)
    axes = axes[:, -RANK:] * np.sqrt(ratios / (1 + ratios))
    parts = []
    for name, rows in zip(names, np.split(axes, np.cumsum([len(centres[name]) for name in names])), strict=False):
        weights = coarse_rows(single(factors[name] * rows))
        parts.append(linear(name, weights, -centres[name] @ weights))
    view = formula("unit_rows", total(parts))
    placed = view.evaluate(views)
    return view, unit_rows(placed + graph @ placed)


def spread(seeds: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Each class's centre, at length one, after a few rounds of soft k-means over the pool.

    Args:
        seeds: Shape (classes, r): the sum of what is known of each class. The longer, the less the pool moves it.
    """
    centres = unit_rows(seeds)
    for _ in range(ROUNDS):
        likeness = centres @ pool.T
        shares = np.exp(SHARPNESS * (likeness - likeness.max(axis=0)))
        shares /= shares.sum(axis=0)
        # A document that is far from every class says little about the one that happens to be nearest.
        shares *= np.exp((likeness - 1) / REACH)
        means = unit_rows(shares @ pool / (shares.sum(axis=1, keepdims=True) + 1e-30))
        centres = unit_rows(seeds + POOL_WEIGHT * means * seeds.any(axis=1, keepdims=True))
    return centres


def _averaging(points: np.ndarray) -> sparse.csr_array:
    """Shape (n, n): each row averages a point's nearest neighbours, and the points whose neighbour it is."""
    leading = points @ np.linalg.eigh(points.T @ points)[1][:, -SEARCH_RANK:]
    found, size = nearest(leading, NEIGHBOURS)[0], len(points)
    starts = np.arange(size + 1) * found.shape[1]
    links = sparse.csr_array((np.ones(found.size, np.float32), found.ravel(), starts), (size, size))
    links = links + links.T
    return sparse.csr_array(links / np.maximum(links.sum(axis=1), 1)[:, None])
