"""Learning curves with medians and quartiles, like the thesis's figures 3.1 to 3.3."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ato.analysis.simulation.curves import HOURS, SCORES, Curves
from ato.analysis.simulation.plan import Protocol

COLOURS = ("#333333", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
DASHES = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))


def draw(curves: Curves, protocol: Protocol) -> bytes:
    """A PNG of four panels: two scores and computing time against labels, and the first score against hours."""
    values, (first, second) = curves.values, curves.scores
    n_runs = values[HOURS].shape[1]
    legend_rows = -(-len(curves.treatments) // 3)
    figure = Figure(figsize=(9, 6 + 0.25 * legend_rows), layout="constrained")
    figure.suptitle(f"Model {protocol.model}: medians and quartiles of {n_runs} paired run{'s' * (n_runs > 1)}")
    sizes = np.tile(curves.sizes, (len(curves.treatments), 1))
    within = "" if protocol.delta is None else f" (Δ = {protocol.delta:g})"
    computing = (values["fit_seconds"] + values["select_seconds"]).cumsum(axis=2)
    panels = [
        (sizes, values[first], "labels", SCORES[first]),
        (sizes, values[second], "labels", SCORES[second] + within),
        (np.median(values[HOURS], axis=1), values[first], "annotator hours (modelled, not measured)", SCORES[first]),
        (sizes, computing, "labels", "CPU seconds to fit and select"),
    ]
    for axes, (across, table, below, beside) in zip(figure.subplots(2, 2).flat, panels, strict=True):
        _panel(axes, across, table)
        axes.set(xlabel=below, ylabel=beside)
    figure.legend(axes.lines, curves.treatments, loc="outside lower center", ncols=3, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()


def _panel(axes: Axes, across: np.ndarray, table: np.ndarray) -> None:
    for place, (positions, runs) in enumerate(zip(across, table, strict=True)):
        low, median, high = np.quantile(runs, [0.25, 0.5, 0.75], axis=0)
        dashes, colour = divmod(place, len(COLOURS))
        axes.fill_between(positions, low, high, color=COLOURS[colour], alpha=0.15, linewidth=0)
        axes.plot(positions, median, color=COLOURS[colour], linestyle=DASHES[dashes % len(DASHES)], linewidth=1.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
