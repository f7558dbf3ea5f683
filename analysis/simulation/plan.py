"""What a simulation will do: the presets, the defaults and the refusals. Nothing heavy is imported here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Label, Scale
from ato.models.registry import MODELS, check_model
from ato.models.selection.names import check_strategy, misfit
from ato.runtime.json_types import Json

BASELINE = "random"
ORDERS = {"random": BASELINE, "thesis": "order-thesis", "default": "order-default"}
FEWEST_FIRST = 2
FEWEST_TESTED = 10
NUMBER_SCORES, CLASS_SCORES = ("pr2", "zero_one"), ("accuracy", "macro_f1")

Job = tuple[str, int]
"""A treatment and the number of a run."""

# A preset's None stands for all that the corpus allows.
PRESETS: dict[str, Json] = {
    "thesis": {
        "model": "anchor", "n_topics": 20, "start": 20, "end": 300, "step": 1, "candidates": 500, "test_size": 1000,
        "runs": 100, "strategies": ["top-topic", "topic-composition"],
    },
    "slda": {
        "model": "slda", "start": 310, "end": None, "step": 50, "candidates": None, "runs": 10,
        "strategies": ["entropy"],
    },
}  # fmt: skip


@dataclass(frozen=True)
class Protocol:
    """All that decides one run's results, apart from the data, the treatment and the run's number."""

    model: str
    n_topics: int | None
    encoder: str | None
    start: int
    end: int
    step: int
    candidates: int
    test_size: int
    delta: float | None
    seed: int

    @property
    def sizes(self) -> list[int]:
        """The numbers of labels at which the model is fitted and scored."""
        return [*range(self.start, self.end, self.step), self.end]


@dataclass(frozen=True)
class Comparison:
    """Plots show both `scores`, and the verdict goes by the first."""

    protocol: Protocol
    treatments: list[str]
    runs: int
    scores: list[str]

    @property
    def jobs(self) -> list[Job]:
        return [(treatment, run) for run in range(self.runs) for treatment in self.treatments]


def combine(preset: str | None, given: Json) -> Json:
    """The preset under the options that were given. Unknown names are refused here, before a file is read."""
    if preset is not None and preset not in PRESETS:
        raise AtoError(f"There is no preset {preset!r}. Give --preset one of: {', '.join(PRESETS)}.")
    options = {"model": "auto", "orders": [], **PRESETS.get(preset or "", {})}
    if given.get("orders"):
        options["strategies"] = []
    options |= {name: value for name, value in given.items() if value not in (None, [])}
    check_model(options["model"])
    for strategy in options.get("strategies", []):
        check_strategy(strategy, flag="--strategy")
    for order in options["orders"]:
        if order not in ORDERS:
            raise AtoError(f"There is no order {order!r}. Give --order one of: {', '.join(ORDERS)}.")
    if not 0 < options.get("delta", 1) < math.inf:
        raise AtoError("--delta is a distance between labels. Give a number above 0.")
    if not math.isfinite(options.get("target", 0)):
        raise AtoError("--target is a score. Give a number such as 0.5.")
    model = options["model"]
    for flag in ("encoder", "codebook"):
        if options.get(flag) and MODELS[model].family != "stack":
            raise AtoError(f"The model {model} takes no {flag}. Drop --{flag}, or give --model auto.")
    if options.get("prelabels") and MODELS[model].is_from_papers:
        raise AtoError(f"Here {model} runs as in its paper. Drop --prelabels, or give --model auto.")
    return options | {"preset": preset}


def plan_comparison(options: Json, labels: Sequence[Label], scale: Scale) -> Comparison:
    """Fit the options to a corpus with these labels, or refuse."""
    model, kind = options["model"], scale.kind
    check_model(model, kind)
    usual = ["top-topic", *([] if misfit("entropy", model, kind) else ["entropy"])]
    strategies = options.get("strategies", usual)
    for strategy in strategies:
        check_strategy(strategy, model, kind, flag="--strategy")
    treatments = [BASELINE, *strategies, *(ORDERS[order] for order in options["orders"])]
    protocol = _protocol(options, len(labels))
    if len(set(labels)) < 2:
        raise AtoError("All the labels are the same, so there is nothing to learn. Give another --label.")
    if scale.is_numeric:
        protocol = replace(protocol, delta=options.get("delta") or _delta(options["preset"], labels, scale))
    elif "delta" in options:
        raise AtoError("--delta is for ratings, numbers and dates, and these labels are not. Drop it, or give --kind.")
    scores = NUMBER_SCORES if scale.is_numeric else CLASS_SCORES
    if (first := options.get("score", scores[0])) not in scores:
        raise AtoError(f"These labels have no score {first!r}. Give --score {' or '.join(scores)}.")
    ranked = sorted(scores, key=lambda score: score != first)
    return Comparison(protocol, list(dict.fromkeys(treatments)), options.get("runs", 10), ranked)


def _delta(preset: str | None, labels: Sequence[Any], scale: Scale) -> float:
    if preset == "thesis":
        return (max(labels) - min(labels)) / (10 if scale.kind is Kind.RATING else 100)
    from ato.models.calibration.responses import usual_delta

    return usual_delta(labels, scale)


def _protocol(options: Json, n_documents: int) -> Protocol:
    usual_test = n_documents // 10 if options["preset"] == "slda" else min(1000, n_documents // 4)
    test_size = options.get("test_size", max(usual_test, FEWEST_TESTED))
    pool = n_documents - test_size
    start = options.get("start", max(FEWEST_FIRST, min(20, (options.get("end") or pool) // 2)))
    end = options.get("end", min(max(300, 2 * start), pool)) or pool
    if pool < max(end, start + 1) and (end > start or end == pool):
        raise AtoError(
            f"{n_documents:,} labelled documents are too few for {test_size:,} to test on and "
            f"{max(end, start + 1):,} to learn from. Label more, or lower --test-size, --start or --end."
        )
    if end <= start:
        raise AtoError(f"The labels would go from {start:,} to {end:,}. Give an --end above --start.")
    step = options.get("step", max(1, (end - start) // 14))
    candidates = options.get("candidates", max(500, 5 * step)) or pool
    if candidates < min(step, end - start):
        raise AtoError(f"{step:,} documents cannot be picked from {candidates:,}. Raise --candidates or lower --step.")
    model, n_topics, encoder = options["model"], options.get("n_topics"), options.get("encoder")
    return Protocol(model, n_topics, encoder, start, end, step, candidates, test_size, None, options.get("seed", 0))
