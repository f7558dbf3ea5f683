"""The report's plots, as SVG. Users' text never enters them: names are set by the page, where they can wrap."""

import io
import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

import numpy as np
from matplotlib import dates, style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ato.analysis.cost_model import LAST_PLACE
from ato.runtime.json_types import Json

INK, FAINT, RULE, ACCENT = "#1d2733", "#5d6b7a", "#e3e8ee", "#1f6feb"
THEMED = {INK: "var(--ink)", FAINT: "var(--faint)", RULE: "var(--rule)", ACCENT: "var(--accent)"}
"""matplotlib needs real colours. The page's own take their place, so that a chart follows the reader's theme."""
STYLE = {
    "figure.figsize": (4.6, 2.7),
    "figure.constrained_layout.use": True,
    "font.size": 10.5,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "ato",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": FAINT,
    "grid.color": RULE,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "ytick.left": False,
    **{f"axes.spines.{side}": False for side in ("top", "left", "right")},
}


def chart(name: str, data: Any) -> str:
    """One of CHARTS as an <svg> element."""
    with style.context(["default", STYLE]):
        figure, file = Figure(), io.StringIO()
        CHARTS[name](figure.add_subplot(), data)
        figure.savefig(file, format="svg", transparent=True)
    svg = re.sub(r"^.*?(?=<svg)|<metadata>.*?</metadata>|<style.*?</style>", "", file.getvalue(), flags=re.DOTALL)
    # Several charts share the page, and an id must be used once.
    svg = re.sub(r'(id="|url\(#|href="#)', rf"\1{name}-", svg)
    return re.sub("|".join(THEMED), lambda colour: THEMED[colour[0]], svg)


def _band(axes: Axes, points: Sequence[Json], *keys: str) -> None:
    x, middle, low, high = ([point[key] for point in points] for key in keys)
    axes.fill_between(x, low, high, color=ACCENT, alpha=0.16, linewidth=0)
    axes.plot(x, middle, "o-", color=ACCENT, markersize=4.5, linewidth=1.8)


def _by_place(axes: Axes, points: Sequence[Json]) -> None:
    _band(axes, points, "place", "median", "lower", "upper")
    axes.set(xlabel="Place in a run of one topic", ylabel="Seconds", ylim=(0, None))
    last = points[-1]["place"]
    axes.set_xticks(
        places := range(1, last + 1, 3 if last > 10 else 1), [f"{n}{'+' * (n == LAST_PLACE)}" for n in places]
    )


def _by_length(axes: Axes, points: Sequence[Json]) -> None:
    _band(axes, points, "words", "median", "lower", "upper")
    axes.set(xlabel="Words in the document", ylabel="Seconds", ylim=(0, None), xlim=(0, None))


def _by_day(axes: Axes, points: Sequence[Json]) -> None:
    days, labels = np.array([date.fromisoformat(point["day"]) for point in points]), [one["labels"] for one in points]
    axes.bar(days, labels, width=0.7, color=ACCENT, edgecolor=ACCENT, linewidth=0.6)
    axes.xaxis.set_major_locator(dates.DayLocator(interval=(days[-1] - days[0]).days // 5 + 1))
    axes.xaxis.set_major_formatter(dates.DateFormatter("%d %b" if (days[-1] - days[0]).days < 300 else "%b %Y"))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
    axes.set(ylabel="Labels", ylim=(0, None))


def _learning(axes: Axes, curve: Json) -> None:
    _band(axes, curve["points"], "labels", "mean", "low", "high")
    axes.axhline(curve["constant_guess"], color=FAINT, linestyle=(0, (4, 3)), linewidth=1.2)
    axes.set_xscale("log")
    axes.set_xticks(sizes := [point["labels"] for point in curve["points"]], [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    top = 1.15 * max(curve["constant_guess"], *(point["high"] for point in curve["points"])) or 1
    label = "Overlap" if curve["measure"].startswith("overlap") else curve["measure"].capitalize()
    axes.set(xlabel="Labels learnt from", ylabel=label, ylim=(0, min(top, 1.02) if curve["is_share"] else top))
    if curve["is_share"]:
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))


CHARTS: dict[str, Callable[[Axes, Any], None]] = {
    "by_place": _by_place,
    "by_length": _by_length,
    "by_day": _by_day,
    "learning": _learning,
}
