"""Which treatment beats random selection, by paired intervals, and what a target quality costs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from ato.analysis.simulation.curves import HOURS, SCORES, Curves

RISK = 0.05
TARGET_SHARE = 0.9
RESAMPLES = 400


@dataclass(frozen=True)
class Finding:
    """One treatment's figures.

    Attributes:
        final: The median score at the last size.
        gain, gain_interval: The score less random selection's in the same run, averaged over the sizes after the first
            and over runs. The intervals of all treatments hold together with 95% confidence (Bonferroni).
        outcome: "baseline", "better", "worse", "unclear", or "untested" after a single run.
        labels, hours: Where the median curve first reaches the target; None if it never does.
        labels_interval: 95% of the bootstrap over runs; an end is None if the target is not reached there.
    """

    strategy: str
    final: float
    gain: float
    gain_interval: tuple[float, float] | None
    outcome: str
    labels: int | None
    labels_interval: tuple[int | None, int | None] | None
    hours: float | None


@dataclass(frozen=True)
class Verdict:
    score: str
    runs: int
    n_labels: int
    target: float | None
    findings: list[Finding]

    @classmethod
    def of(cls, curves: Curves, target: float | None = None) -> Self:
        """The default target is nine tenths of random selection's final median, if that is above zero."""
        score = curves.scores[0]
        table = curves.values[score]
        if target is None and (final := float(np.median(table[0, :, -1]))) > 0:
            target = round(TARGET_SHARE * final, 3)
        findings = [_finding(curves, table, place, target) for place in range(len(table))]
        return cls(score, table.shape[1], int(curves.sizes[-1]), target, findings)

    def lines(self) -> list[str]:
        name = SCORES[self.score]
        lines = [self._headline()]
        for found in self.findings:
            line = f"{found.strategy}: median {name} {found.final:.3f} at {self.n_labels:,} labels"
            if found.outcome != "baseline":
                line += f"; {found.gain:+.3f} on random along the curve"
            if found.gain_interval:
                line += " (95%: {:+.3f} to {:+.3f})".format(*found.gain_interval)
            lines.append(f"  {line}.")
        if self.target is not None:
            lines.append(f"To reach {name} {self.target:g} (hours are modelled, not measured):")
            lines += [f"  {found.strategy}: {self._cost(found)}." for found in self.findings]
        return lines

    def _headline(self) -> str:
        if len(self.findings) == 1:
            return "Only random selection was run."
        if self.runs == 1:
            return "One run cannot show a difference. Give --runs 10 or more."
        better, worse = (
            ", ".join(found.strategy for found in self.findings if found.outcome == outcome)
            for outcome in ("better", "worse")
        )
        headline = f"Better than random selection: {better}." if better else "Nothing beats random selection."
        return f"{headline}{f' Worse: {worse}.' if worse else ''} ({self.runs} paired runs)"

    def _cost(self, found: Finding) -> str:
        if found.labels is None:
            return f"not within {self.n_labels:,} labels"
        ends = [f"over {self.n_labels:,}" if end is None else f"{end:,}" for end in found.labels_interval or ()]
        spread = f" (95%: {' to '.join(ends)})" if ends else ""
        return f"{found.labels:,} labels{spread}, {found.hours:.2f} hours"


def _finding(curves: Curves, table: np.ndarray, place: int, target: float | None) -> Finding:
    own, n_runs = table[place], table.shape[1]
    gains = (own - table[0])[:, 1:].mean(axis=1)
    gain, interval, outcome = float(gains.mean()), None, "untested" if place else "baseline"
    if place and n_runs > 1:
        margin = float(stdtrit(n_runs - 1, 1 - RISK / 2 / (len(table) - 1)) * gains.std(ddof=1) / n_runs**0.5)
        interval = gain - margin, gain + margin
        outcome = "better" if gain > margin else "worse" if gain < -margin else "unclear"

    def reached(runs: np.ndarray) -> int:
        """The first step at the target, or one past the last."""
        return int(np.argmax(np.append(np.median(runs, axis=0) >= (np.inf if target is None else target), True)))

    sizes, step = [*curves.sizes.tolist(), None], reached(own)
    spread = hours = None
    if sizes[step] is not None:
        hours = float(np.median(curves.values[HOURS][place, :, step]))
        if n_runs > 1:
            steps = [reached(own[runs]) for runs in np.random.default_rng(0).integers(n_runs, size=(RESAMPLES, n_runs))]
            low, high = np.quantile(steps, [RISK / 2, 1 - RISK / 2], method="nearest")
            spread = sizes[low], sizes[high]
    final = float(np.median(own[:, -1]))
    return Finding(curves.treatments[place], final, gain, interval, outcome, sizes[step], spread, hours)
