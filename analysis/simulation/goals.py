"""Replaying a goal on documents whose labels are known, to see what it costs and whether its claim comes true."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np

from ato.analysis.annotations import count_words
from ato.analysis.cost_model import CostModel
from ato.analysis.finishing.batches import Model
from ato.analysis.finishing.fitting import Fitter
from ato.analysis.finishing.goal import ROUNDING, Goal, Project, Question, agree
from ato.analysis.finishing.guesses import machine_labels
from ato.analysis.finishing.state import State
from ato.analysis.finishing.step import NEARLY_ALL, step
from ato.analysis.finishing.summary import Summary, summarise
from ato.corpus.codebook import Codebook
from ato.corpus.errors import AtoError
from ato.corpus.scale import Label, Scale
from ato.corpus.tables.names import quoted
from ato.corpus.writing import write_table
from ato.models.registry import check_model
from ato.models.selection.corpora import TextCorpus
from ato.models.selection.featured import Featured
from ato.runtime import progress
from ato.runtime.json_types import Json

QUESTION = "label"


@dataclass(frozen=True)
class Replay:
    """One run, to its end.

    Attributes:
        order: The rows that people labelled, in that order.
        low: The accuracy or recall that was guaranteed.
        true: The one that the data set has.
        forecast: The first forecast of how many labels the run would take.
    """

    order: list[int]
    low: float
    true: float
    forecast: int | None
    summary: Summary
    delta: float | None = None


def replay(
    goal: Goal, labels: Sequence[Label], scale: Scale, model: Model, seed: int, known: Sequence[int] = ()
) -> Replay:
    """Simulated annotators give `labels` for each batch. The rows in `known` are labelled from the start."""
    answers: list[Label | None] = [None] * len(labels)
    state, order, batch, forecast = State(seed), [], list(known), None
    while True:
        for row in batch:
            answers[row] = labels[row]
        order += batch
        project = Project(np.arange(len(labels)), [Question(QUESTION, scale, list(answers))])
        now = step(goal, state, project, model)
        state, batch = now.state, now.queue
        if not batch:
            break
        if forecast is None and now.labels_left is not None:
            forecast = now.labelled + now.labels_left
    if goal.find is not None:
        recall = int(project.members(goal.find).sum()) / sum(map(goal.is_found, labels))
        return Replay(order, now.low, recall, forecast, summarise(goal, state, project))
    forecasts = model.forecasts(project, state)
    machine = machine_labels(goal, state, project, forecasts)[QUESTION]
    wrong = sum(not agree(labels[row], machine.labels[row], machine.delta) for row in np.flatnonzero(~project.labelled))
    summary = summarise(goal, state, project, forecasts)
    return Replay(order, now.low, 1 - wrong / len(labels), forecast, summary, machine.delta)


@dataclass(frozen=True)
class Outlook:
    """What a goal took, as means over the runs. `asdict` gives the JSON.

    Attributes:
        labelled, share: The labels that people made, audits included, and their share of all the documents.
        true: The accuracy or the recall that the data set had.
        met: In how many runs that reached the goal.
        delta: How near a rating, number or date had to be.
    """

    goal: Goal
    total: int
    labelled: float
    share: float
    modelled_hours: float
    true: float
    met: int
    delta: float | None
    runs: list[Json]

    def lines(self) -> list[str]:
        goal, counts = self.goal, [run["labelled"] for run in self.runs]
        aim, measure = f"An accuracy of {100 * goal.target:g}%", "accuracy"
        if goal.find is not None:
            aim, measure = f"Finding {100 * goal.target:g}% of {quoted(goal.find)}", "recall"
        near = "" if self.delta is None else f", where right is within {self.delta:g},"
        spread = f" The {len(counts)} runs took from {min(counts):,} to {max(counts):,}." if len(counts) > 1 else ""
        lines = [
            f"{aim}{near} took {self.labelled:,.0f} labels of {self.total:,} ({self.share:.0%}), with audits.{spread}",
            f"That is about {self.modelled_hours:,.1f} hours of labelling, by the time-cost model.",
            f"The true {measure} was {self.true:.1%} on average, and met the goal in {self.met} of {len(counts)} runs.",
        ]
        if reached := [run["enough_after"] for run in self.runs if run.get("enough_after")]:
            lines.append(f"That much had been found after {fmean(reached):,.0f} labels. The rest proved it.")
        if self.share >= NEARLY_ALL:
            lines.append("This goal takes nearly every label of a file like this one. A lower goal would take fewer.")
        return lines


def simulate_goal(
    goal: Goal, corpus: TextCorpus, labels: Sequence[Label], cost: CostModel, runs: int, output: Path | None
) -> Outlook:
    """Replay a goal several times with the model of a live project. `output` gets a row for each run."""
    scale, codebook, seed = corpus.scale, corpus.codebook, corpus.seed
    if goal.find is not None and (entry := (codebook or Codebook.from_names(map(str, scale.choices))).find(goal.find)):
        goal = replace(goal, find=entry.label)
    goal.check([Question(QUESTION, scale, labels)])
    check_model(corpus.model, scale.kind)
    if not labels:
        raise AtoError("No row has a label, so there is nothing to replay. Give another --label.")
    members = np.array([goal.is_found(label) for label in labels])
    if goal.find is not None and not members.any():
        raise AtoError(f"No row is labelled {quoted(goal.find)}, so there is nothing to find.")
    if output:
        if output.parent.is_file():
            raise AtoError(f"{output.parent} is a file. Give -o a folder.")
        output.parent.mkdir(parents=True, exist_ok=True)
    featured = Featured(corpus)
    fitter = Fitter(featured.corpus, featured.features, {QUESTION: codebook} if codebook else {}, corpus.model)
    seconds = cost.seconds(1, list(map(count_words, corpus.texts)))
    rows: list[Json] = []
    with progress.step("Runs", runs) as advance:
        for number in range(runs):
            run = replay(goal, labels, scale, fitter, int(np.random.default_rng([seed, number]).integers(2**31)))
            method = run.summary.method
            rows.append(
                {"run": number, "labelled": len(run.order), "audits": method.audits, "audited": method.sample}
                | {"guaranteed": run.low, "true": run.true, "modelled_hours": float(seconds[run.order].sum() / 3600)}
                | ({} if goal.find is None else {"enough_after": labels_to_find(members, run.order, goal.target)})
            )
            advance(1)
    if output:
        write_table(output, list(rows[0]), rows)
    labelled, hours, true = (fmean(row[name] for row in rows) for name in ("labelled", "modelled_hours", "true"))
    met = sum(row["true"] >= goal.target - ROUNDING for row in rows)
    return Outlook(goal, len(labels), labelled, labelled / len(labels), hours, true, met, run.delta, rows)


def labels_to_find(members: np.ndarray, order: Sequence[int], recall: float) -> int | None:
    """After how many labels this share of the members had been met, as only hindsight can tell."""
    count = int(np.searchsorted(members[order].cumsum(), recall * members.sum() - ROUNDING)) + 1
    return count if count <= len(order) else None
