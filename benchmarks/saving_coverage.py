"""How often the report's 95% interval holds the true saving of a whole queue. The annotators are simulated.

python -m benchmarks.saving_coverage [--trials N]

A change of topic costs them time. The truth is what their documents would have taken in random order.
"""

from typing import NamedTuple

import numpy as np
import typer

from ato.analysis.annotations import Annotation, group_by
from ato.analysis.report.headline import headline
from ato.analysis.sequence import idle_limits, place
from ato.analysis.study.adherence import check_seats
from benchmarks.timing import show

N_TOPICS = 40
LABELS = 400
SWITCH_COST = 1.2
"""How many times as long a label takes after a change of topic."""
CASES = (
    *(("observed", annotators, rate) for annotators in (1, 4) for rate in (0.1, 0.3, 0.6)),
    *(("paired", annotators, None) for annotators in (4, 12)),
    *(("groups", annotators, None) for annotators in (4, 12)),
)


class Outcome(NamedTuple):
    """Means over the reports that gave a figure, but for `claimed` and `silent`, which are shares of them all."""

    truth: float
    estimate: float
    covered: float
    claimed: float
    silent: float


def _topics(design: str, seat: int, rate: float | None, rng: np.random.Generator) -> tuple[np.ndarray, list]:
    """One annotator's topics and treatments, at the default sizes of `ato study`."""
    if design == "groups":
        return np.repeat(rng.choice(N_TOPICS, 5, replace=False), 16), ["groups"] * 80
    if design == "observed":
        steps = (rng.random(LABELS) < (rate or 0.3)) * rng.integers(1, N_TOPICS, LABELS)
        return (rng.integers(N_TOPICS) + np.cumsum(steps)) % N_TOPICS, [None] * LABELS
    runs = np.repeat(rng.permutation(N_TOPICS), rng.integers(5, 25, N_TOPICS))[:45]
    blocks = [("random", rng.integers(N_TOPICS, size=45)), ("ordered", runs)][:: 1 if seat % 2 else -1]
    return np.concatenate([topics for _, topics in blocks]), [name for name, _ in blocks for _ in range(45)]


def simulate(
    design: str, annotators: int, cost: float, rng: np.random.Generator, rate: float | None = None
) -> tuple[list[Annotation], float]:
    """The rows that a report would rest on, and the percentage that their order truly saved.

    Times are log-normal. People differ in speed, spread and practice, topics in difficulty; 3% of tabs sit idle.
    """
    difficulty = rng.normal(0, 0.15, N_TOPICS)
    rows, ordered = [], []
    for seat in range(1, annotators + 1):
        topics, treatments = _topics(design, seat, rate, rng)
        count, switched = len(topics), np.diff(topics, prepend=-1) != 0
        lengths = np.ceil(rng.lognormal(4, 0.7, count))
        logs = rng.normal(np.log(14), 0.4) + 0.35 * (np.log(lengths) - 4) + difficulty[topics]
        logs += rng.normal(-0.1, 0.03) * np.log(np.arange(1, count + 1) / count)
        times = np.exp(logs + rng.normal(0, rng.uniform(0.4, 0.6), count)) * cost**switched
        times += (rng.random(count) < 0.03) * rng.lognormal(np.log(300), 1.5, count)
        for at, topic in enumerate(topics.tolist()):
            row = Annotation(annotator=seat, lead_time=times[at], topic=topic, group=topic, length=int(lengths[at]))
            if design != "observed":
                row.seat, row.seat_position, row.treatment = seat, at + 1, treatments[at]
                row.practice = design == "paired" and at % 45 < 5
            if at and row.treatment != "random" and not row.practice:
                ordered.append((np.exp(logs[at]), switched[at], topic))
            rows.append(row)
    own = group_by(rows, lambda row: row.annotator)
    rows = list(place(rows, idle_limits({who: [row.lead_time for row in own[who]] for who in own})))
    plain, switched, topics = np.array(ordered).T
    if design == "paired":
        shuffled = rng.random((50, len(topics))) > 1 / N_TOPICS
    else:
        shuffled = np.array([topics != rng.permutation(topics) for _ in range(50)])
    truth = 100 * (1 - plain @ cost**switched / np.mean(cost**shuffled @ plain))
    return (rows if design == "observed" else check_seats(rows)[1]), float(truth)


def outcome(design: str, annotators: int, cost: float, trials: int, rate: float | None = None) -> Outcome:
    rng = np.random.default_rng([annotators, round(100 * cost), round(100 * (rate or 0))])
    figures, claims = [], 0
    for _ in range(trials):
        rows, truth = simulate(design, annotators, cost, rng, rate)
        found = headline(rows, design)
        claims += found["verdict"] in ("saving", "cost")
        if "percent" in found:
            figures.append((truth, found["percent"], found["low"] <= truth <= found["high"]))
    return Outcome(*np.mean(figures, axis=0), claims / trials, 1 - len(figures) / trials)


def main(trials: int = 1000) -> None:
    table = []
    for design, annotators, rate in CASES:
        planted, none = (outcome(design, annotators, cost, trials, rate) for cost in (SWITCH_COST, 1))
        shares = (
            planted.truth / 100,
            planted.estimate / 100,
            planted.covered,
            planted.claimed,
            planted.silent,
            none.claimed,
        )
        table.append([design, annotators, rate or "", *(f"{share:.1%}" for share in shares)])
    names = ["truth", "mean estimate", "truth inside", "found", "no figure", "claimed with none"]
    show(["design", "annotators", "switch rate", *names], table)


if __name__ == "__main__":
    typer.run(main)
