"""How often the headline's 95% interval holds a planted saving. The annotators are simulated.

python -m benchmarks.saving_coverage
"""

import numpy as np

from ato.analysis.annotations import Annotation, group_by
from ato.analysis.report.headline import order_saving
from ato.analysis.sequence import idle_limits, place
from ato.analysis.study.adherence import check_seats
from benchmarks.timing import show

TRIALS = 500
N_TOPICS = 40
CASES = (("paired", 4), ("paired", 12), ("paired", 44), ("groups", 4), ("groups", 12), ("observed", 1), ("observed", 4))


def _topics(design: str, seat: int, rng: np.random.Generator) -> tuple[np.ndarray, list[str | None]]:
    """One annotator's topics and treatments, at the default sizes of `ato study`."""
    if design == "groups":
        return np.repeat(rng.choice(N_TOPICS, 5, replace=False), 16), ["groups"] * 80
    if design == "observed":
        return np.repeat(rng.integers(N_TOPICS, size=400), rng.geometric(0.3, 400))[:400], [None] * 400
    runs = np.repeat(rng.permutation(N_TOPICS), rng.integers(5, 25, N_TOPICS))[:45]
    blocks = [("random", rng.integers(N_TOPICS, size=45)), ("ordered", runs)][:: 1 if seat % 2 else -1]
    return np.concatenate([topics for _, topics in blocks]), [name for name, _ in blocks for _ in range(45)]


def simulate(design: str, annotators: int, saving: float, rng: np.random.Generator) -> list[Annotation]:
    """Log-normal times. People differ in speed, spread and practice, topics in difficulty; 3% of tabs sit idle."""
    difficulty = rng.normal(0, 0.15, N_TOPICS)
    rows = []
    for seat in range(1, annotators + 1):
        topics, treatments = _topics(design, seat, rng)
        count = len(topics)
        helped = np.array(treatments) == "ordered" if design == "paired" else np.diff(topics, prepend=-1) == 0
        lengths = np.ceil(rng.lognormal(4, 0.7, count))
        logs = rng.normal(np.log(14), 0.4) + 0.35 * (np.log(lengths) - 4) + difficulty[topics]
        logs += rng.normal(-0.1, 0.03) * np.log(np.arange(1, count + 1) / count)
        logs += rng.normal(0, rng.uniform(0.4, 0.6), count) + helped * np.log(1 - saving)
        times = np.exp(logs) + (rng.random(count) < 0.03) * rng.lognormal(np.log(300), 1.5, count)
        for at in range(count):
            row = Annotation(annotator=seat, lead_time=times[at], topic=int(topics[at]), length=int(lengths[at]))
            if design != "observed":
                row.seat, row.seat_position, row.treatment = seat, at + 1, treatments[at]
                row.practice = design == "paired" and at % 45 < 5
            rows.append(row)
    own = group_by(rows, lambda row: row.annotator)
    return list(place(rows, idle_limits({who: [row.lead_time for row in own[who]] for who in own})))


def intervals(design: str, annotators: int, saving: float, trials: int, seed: int = 0) -> np.ndarray:
    """The estimate and its two bounds in each trial."""
    rng = np.random.default_rng([seed, annotators, round(100 * saving)])
    found = []
    for _ in range(trials):
        rows = simulate(design, annotators, saving, rng)
        result = order_saving(rows if design == "observed" else check_seats(rows)[1], design)
        found.append((result.percent, result.low, result.high) if result else (np.nan,) * 3)
    return np.array(found)


def main() -> None:
    table = []
    for design, annotators in CASES:
        percent, low, high = intervals(design, annotators, 0.13, TRIALS).T
        _, null_low, null_high = intervals(design, annotators, 0, TRIALS).T
        shares = ((low <= 13) & (high >= 13), low > 0, null_low > 0, null_high < 0)
        table.append([design, annotators, f"{np.nanmean(percent):.1f}%", *(f"{share.mean():.1%}" for share in shares)])
    header = ["design", "annotators", "mean estimate", "13% inside", "13% found", "false saving", "false cost"]
    show(header, table)


if __name__ == "__main__":
    main()
