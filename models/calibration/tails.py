"""Numbers with a long tail, such as prices and counts, which are learnt on a nearly logarithmic scale."""

import numpy as np
from numpy.typing import ArrayLike

TAIL = 0.05
LEAST_VALUES = 20


def has_long_tail(values: np.ndarray) -> bool:
    """Whether the farthest twentieth of the values makes up more than half of their variance."""
    if len(values) < LEAST_VALUES or len(np.unique(values)) < 3:
        return False
    squares = np.sort((values - values.mean()) ** 2)
    return bool(squares[-round(TAIL * len(values)) :].sum() > squares.sum() / 2)


def fit_warp(values: np.ndarray) -> tuple[float, float]:
    """The `origin` and `bend` under which the values are most like a normal sample; zeros if they need no warp."""
    if not has_long_tail(values):
        return 0.0, 0.0

    def cost(way: tuple[float, float]) -> float:
        origin, bend = way
        return float(np.log(warp(values, *way).std()) + np.log(np.hypot(values - origin, bend)).mean())

    origins = np.quantile(values, [0, 0.5, 1]).tolist()
    return min(((at, float(np.quantile(np.abs(values[values != at] - at), 0.25))) for at in origins), key=cost)


def warp(values: ArrayLike, origin: float, bend: float) -> np.ndarray:
    """Straight within `bend` of the origin, and logarithmic beyond. A bend of zero changes nothing."""
    values = np.asarray(values, dtype=float)
    return np.arcsinh((values - origin) / bend) if bend else values


def unwarp(warped: np.ndarray, origin: float, bend: float) -> np.ndarray:
    return origin + bend * np.sinh(warped.clip(-300, 300)) if bend else warped


def usual_range(values: np.ndarray) -> float:
    """The range of the values or, if they have a long tail, of their middle nine tenths."""
    middle = np.ptp(np.quantile(values, [TAIL, 1 - TAIL])) if has_long_tail(values) else 0.0
    return float(middle or np.ptp(values))
