"""`ato simulate`."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ato.cli import goals, options, printing
from ato.cli.question import CodebookFile
from ato.corpus.errors import AtoError
from ato.models.registry import MODEL_NAMES
from ato.models.selection.names import STRATEGY_NAMES
from ato.runtime import settings

if TYPE_CHECKING:
    from ato.analysis.cost_model import CostModel
    from ato.analysis.simulation.run import RunJobs

app = typer.Typer()

GOAL_RUNS, USUAL_GOAL_RUNS = "goal.csv", 5


def _count(flag: str, least: int, text: str) -> Any:
    return typer.Option(flag, metavar="N", min=least, help=text)


@app.command()
def simulate(
    file: options.File,
    label: options.LabelColumn,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="The folder for the results. A goal needs none."),
    ] = None,
    accuracy: goals.Accuracy = None,
    find: goals.Find = None,
    recall: goals.Recall = None,
    seed_words: goals.SeedWords = None,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="thesis or slda: a paper's protocol. Other options override it.")
    ] = None,
    strategy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"A strategy to compare with random; may be repeated. One of {STRATEGY_NAMES}."
        ),
    ] = None,
    order: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A queue order to compare with random: thesis or default. May be repeated."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"{MODEL_NAMES}. By default auto, or the preset's.")
    ] = None,
    runs: Annotated[int | None, _count("--runs", 1, "How often to repeat it, each time with new random draws.")] = None,
    start: Annotated[int | None, _count("--start", 2, "Random labels to begin with.")] = None,
    end: Annotated[int | None, _count("--end", 3, "Labels to end with.")] = None,
    step: Annotated[int | None, _count("--step", 1, "Labels added between fits.")] = None,
    candidates: Annotated[int | None, _count("--candidates", 1, "Random documents that a step chooses from.")] = None,
    test_size: Annotated[int | None, _count("--test-size", 2, "Documents held out to score on.")] = None,
    delta: Annotated[
        float | None,
        typer.Option(
            metavar="D", help="An estimate off by less than D is right; for a goal, by D too (in days for dates)."
        ),
    ] = None,
    score: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What the verdict goes by: pr2 or zero_one; accuracy or macro_f1."),
    ] = None,
    target: Annotated[
        float | None, typer.Option(metavar="VALUE", help="Say how many labels and hours it takes to reach this score.")
    ] = None,
    cost_from: Annotated[
        Path | None,
        typer.Option(metavar="EXPORT_FILE", help="Fit the time-cost model to this export, in place of the thesis's."),
    ] = None,
    jobs: Annotated[int | None, _count("--jobs", 1, "Local processes; by default one for each core.")] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Replace the results in DIR; do not resume.")] = False,
    text: options.Text = None,
    encoding: options.Encoding = None,
    no_header: options.NoHeader = False,
    kind: options.LabelKind = None,
    unlabelled: options.Unlabelled = None,
    keep_label: options.KeepLabel = None,
    codebook: CodebookFile = None,
    prelabels: options.Prelabels = None,
    topics: options.Topics = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Replay labelling on a labelled file, to see what a goal would cost, or which way of choosing pays."""
    from ato.analysis.simulation.plan import NUMBER_SCORES, combine, plan_comparison

    given = {
        "strategies": strategy, "orders": order, "model": model, "runs": runs, "start": start, "end": end,
        "step": step, "candidates": candidates, "test_size": test_size, "delta": delta, "target": target,
        "n_topics": topics, "encoder": encoder, "seed": seed, "score": score,
        "codebook": codebook, "prelabels": prelabels,
    }  # fmt: skip
    goal = None
    if (accuracy, find, recall, seed_words) != (None,) * 4:
        from ato.analysis.finishing.goal import Goal

        goal = Goal(accuracy, delta, find, recall, seed_words)
        for_curves = {
            "--preset": preset, "--strategy": strategy, "--order": order, "--start": start, "--end": end,
            "--step": step, "--candidates": candidates, "--test-size": test_size, "--score": score, "--target": target,
        }  # fmt: skip
        if flags := [flag for flag, value in for_curves.items() if value not in (None, [])]:
            raise AtoError(f"A goal chooses its own documents and stops by itself. Drop {', '.join(flags)}.")
    elif output is None:
        raise AtoError("Give -o a folder for the curves, or give a goal: --accuracy, or --find with --recall.")
    chosen = combine(preset, given | {"delta": None} if goal else given)

    from ato.analysis.examples import choose_reading
    from ato.analysis.simulation.folder import OWN_FILES
    from ato.corpus.documents import read_documents
    from ato.corpus.writing import check_not_input
    from ato.studio.exports.labelled import find_labels

    for path in [output / name for name in ([GOAL_RUNS] if goal else OWN_FILES)] if output else []:
        check_not_input(path, file, cost_from, codebook)
    documents = read_documents(file, text, encoding=encoding, header=not no_header)
    labels = find_labels(documents.table, label, kind, unlabelled, keep_label, codebook, prelabels)
    if labels.scale.kind == "spans":
        raise AtoError("ato simulate does not replay spans. To score the tagger, run ato evaluate.")
    if find is not None and labels.scale.is_numeric and kind is None:
        labels = find_labels(documents.table, label, "class", unlabelled, keep_label, codebook, prelabels)
    # These options are for quantities alone, so they say what the numbers are.
    is_quantity = delta is not None or score in NUMBER_SCORES
    labels, rows = choose_reading(documents, replace(labels, as_codes=None) if is_quantity else labels, seed)
    texts, scale = [documents.texts[row] for row in rows], replace(labels.scale, open=False)
    known: list[Any] = [labels.values[row] for row in rows]
    others = labels.prelabels_of(rows)
    comparison, cost = None if goal else plan_comparison(chosen, known, scale), _cost_model(cost_from)
    if len(texts) < len(documents.texts):
        printing.message(f"Only the {len(texts):,} labelled rows of {len(documents.texts):,} are used.")
    if goal:
        from ato.analysis.simulation.goals import simulate_goal
        from ato.models.selection.corpora import TextCorpus

        corpus = TextCorpus(texts, scale, chosen["model"], topics, encoder, seed, labels.codebook, others)
        outlook = simulate_goal(goal, corpus, known, cost, runs or USUAL_GOAL_RUNS, output and output / GOAL_RUNS)
        printing.result(asdict(outlook), outlook.lines(), as_json)
        return
    assert output is not None and comparison is not None
    run_jobs = _where_to_run(jobs)

    from ato.analysis.simulation import run
    from ato.analysis.simulation.experiment import Experiment

    experiment = Experiment(texts, known, scale, comparison.protocol, labels.codebook, others)
    verdict = run.simulate(experiment, comparison, output, run_jobs, cost=cost, target=target, restart=restart)
    facts = {"protocol": asdict(comparison.protocol), "cost_model": asdict(cost), "folder": str(output)}
    lines = [*verdict.lines(), f"The results and the curves are in {output}."]
    printing.result(asdict(verdict) | facts, lines, as_json)


def _cost_model(export: Path | None) -> "CostModel":
    from ato.analysis.cost_model import THESIS, fit_cost_model

    if export is None:
        return THESIS
    from ato.projects.annotations.history import read_annotations

    return fit_cost_model(read_annotations(export))


def _where_to_run(n_processes: int | None) -> "RunJobs":
    if settings.redis_url():
        from ato.backend.jobs.queue import SIMULATIONS, open_queue
        from ato.backend.jobs.simulation import simulate_on_workers

        return partial(simulate_on_workers, open_queue(SIMULATIONS))
    from ato.analysis.simulation.local import run_locally

    return partial(run_locally, n_processes=n_processes)
