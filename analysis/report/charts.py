"""The report's plots as shares of a frame, which the `plot` macro draws. The page's own colours then suit any theme."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from ato.analysis.cost_model import LAST_PLACE
from ato.runtime.json_types import Json

MOST_TICKS = 5


@dataclass(frozen=True)
class Chart:
    """Every position runs from 0 to 1, rightwards or upwards.

    Attributes:
        x_ticks, y_ticks: The text at each position.
        points: x, then the height of the line and of the band's two edges.
        bar_width: If there is one, the points are bars.
        level: The height of a dashed line.
    """

    x_name: str
    y_name: str
    x_ticks: dict[float, str]
    y_ticks: dict[float, str]
    points: list[tuple[float, ...]]
    bar_width: float = 0
    level: float | None = None


def _ticks(top: float, least_step: float = 0) -> list[float]:
    """Round numbers from zero to `top` or just past it."""
    rough = max((top or 1) / MOST_TICKS, least_step)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * at for at in range(math.ceil((top or 1) / step) + 1)]


def _framed(
    names: tuple[str, str],
    points: Sequence[Sequence[float]],
    x_ticks: Mapping[float, str],
    spell: str = "{:,.6g}",
    has_bars: bool = False,
    level: float | None = None,
) -> Chart:
    """Each point is x and one or more heights."""
    xs = [*x_ticks, *(point[0] for point in points)]
    margin = 0.5 if has_bars else (max(xs) - min(xs)) / 25 or 1
    left, width = min(xs) - margin, max(xs) - min(xs) + 2 * margin
    heights = _ticks(max(level or 0, *(y for point in points for y in point[1:])), least_step=has_bars)
    return Chart(
        *names,
        x_ticks={(x - left) / width: text for x, text in x_ticks.items()},
        y_ticks={y / heights[-1]: spell.format(y) for y in heights},
        points=[((x - left) / width, *(y / heights[-1] for y in ys)) for x, *ys in points],
        bar_width=max(0.7 / width, 0.003) if has_bars else 0,
        level=None if level is None else level / heights[-1],
    )


def _spreads(points: Sequence[Json], x: str) -> list[list[float]]:
    return [[point[key] for key in (x, "median", "lower", "upper")] for point in points]


def _by_place(points: Sequence[Json]) -> Chart:
    last = points[-1]["place"]
    ticks: dict[float, str] = {n: f"{n}{'+' * (n == LAST_PLACE)}" for n in range(1, last + 1, 3 if last > 10 else 1)}
    return _framed(("Place in a run of one topic", "Seconds"), _spreads(points, "place"), ticks)


def _by_length(points: Sequence[Json]) -> Chart:
    ticks = {words: f"{words:,.0f}" for words in _ticks(points[-1]["words"], least_step=1)}
    return _framed(("Words in the document", "Seconds"), _spreads(points, "words"), ticks)


def _by_day(points: Sequence[Json]) -> Chart:
    bars = [(date.fromisoformat(point["day"]).toordinal(), point["labels"]) for point in points]
    first, last = bars[0][0], bars[-1][0]
    days, pattern = range(first, last + 1, (last - first) // MOST_TICKS + 1), "%d %b" if last - first < 300 else "%b %Y"
    return _framed(("", "Labels"), bars, {day: date.fromordinal(day).strftime(pattern) for day in days}, has_bars=True)


def _learning(curve: Json) -> Chart:
    points = [(math.log(one["labels"]), one["mean"], one["low"], one["high"]) for one in curve["points"]]
    ticks = {math.log(one["labels"]): f"{one['labels']:,}" for one in curve["points"]}
    name = "Overlap" if curve["measure"].startswith("overlap") else curve["measure"].capitalize()
    spell = "{:.0%}" if curve["is_share"] else "{:,.6g}"
    return _framed(("Labels learnt from", name), points, ticks, spell, level=curve["constant_guess"])


CHARTS: dict[str, Callable[[Any], Chart]] = {
    "by_place": _by_place,
    "by_length": _by_length,
    "by_day": _by_day,
    "learning": _learning,
}
