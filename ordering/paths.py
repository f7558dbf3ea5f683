"""Short paths through points: the travelling salesman's problem, by nearest neighbours and local search."""

import numpy as np

from ato.models.topics.algebra import single
from ato.runtime.compiled import kernel

MOST_ROUNDS = 12
LONGEST_MOVE = 3


def greedy_path(distances: np.ndarray, first: int) -> np.ndarray:
    """Start at `first` and always go to the nearest point not yet seen."""
    path = np.arange(len(distances))
    path[[0, first]] = first, 0
    _walk(single(distances), path, len(path))
    return path


def short_path(distances: np.ndarray, entry: np.ndarray | float = 0.0, exit: np.ndarray | float = 0.0) -> np.ndarray:
    """An order of the points that is short, counting the costs of starting and of ending at each point."""
    size = len(distances)
    framed = np.zeros((size + 2, size + 2), dtype=np.float32)
    framed[1:-1, 1:-1] = distances
    framed[0, 1:-1] = framed[1:-1, 0] = entry
    framed[-1, 1:-1] = framed[1:-1, -1] = exit
    path = np.arange(size + 2)
    _walk(framed, path, size + 1)
    _shorten(framed, path)
    return path[1:-1] - 1


@kernel
def _walk(distances: np.ndarray, path: np.ndarray, end: int) -> None:
    for place in range(1, end):
        here, nearest = path[place - 1], place
        for other in range(place + 1, end):
            if distances[here, path[other]] < distances[here, path[nearest]]:
                nearest = other
        path[place], path[nearest] = path[nearest], path[place]


@kernel
def _shorten(distances: np.ndarray, path: np.ndarray) -> None:
    """Reverse stretches (2-opt) and move short ones (Or-opt) while that helps. The two ends stay."""
    last = len(path) - 1
    for _ in range(MOST_ROUNDS):
        improved = False
        for i in range(1, last):
            for j in range(i + 1, last):
                before, after = path[i - 1], path[j + 1]
                now = distances[before, path[i]] + distances[path[j], after]
                if distances[before, path[j]] + distances[path[i], after] < now - 1e-6:
                    _reverse(path, i, j)
                    improved = True
            for j in range(i, min(i + LONGEST_MOVE, last)):
                head, tail = path[i], path[j]
                saved = (
                    distances[head, path[i - 1]] + distances[tail, path[j + 1]] - distances[path[i - 1], path[j + 1]]
                )
                for gap in range(last):
                    if i - 1 <= gap <= j:
                        continue
                    left, right = path[gap], path[gap + 1]
                    forwards = distances[head, left] + distances[tail, right]
                    backwards = distances[tail, left] + distances[head, right]
                    if min(forwards, backwards) - distances[left, right] < saved - 1e-6:
                        if forwards < backwards:
                            _reverse(path, i, j)
                        # Turning over the stretch with all that it passes, then the latter again, moves it.
                        if gap > j:
                            _reverse(path, j + 1, gap)
                            _reverse(path, i, gap)
                        else:
                            _reverse(path, gap + 1, i - 1)
                            _reverse(path, gap + 1, j)
                        improved = True
                        break
        if not improved:
            break


@kernel
def _reverse(path: np.ndarray, first: int, last: int) -> None:
    while first < last:
        path[first], path[last] = path[last], path[first]
        first += 1
        last -= 1
