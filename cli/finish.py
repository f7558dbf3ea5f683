"""`ato finish`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ato.cli import goals, options, printing
from ato.corpus.errors import AtoError
from ato.runtime.json_types import Json

MOST_CLASSES = 25
GOAL_FLAGS = ("accuracy", "delta", "find", "recall", "seed_words")

app = typer.Typer()


@app.command()
def finish(
    context: typer.Context,
    project: options.Project,
    accuracy: goals.Accuracy = None,
    delta: goals.Delta = None,
    find: goals.Find = None,
    recall: goals.Recall = None,
    seed_words: goals.SeedWords = None,
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one control to judge or to write, in place of all.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="Write the data set; the ending picks the format."),
    ] = None,
    drop: Annotated[bool, typer.Option("--drop", help="End the goal, and serve all remaining tasks again.")] = False,
    encoder: options.Encoder = None,
    as_json: options.AsJson = False,
) -> None:
    """Have people label until a model can do the rest, and write the finished data set.

    Give a goal once. A connected backend then queues each next batch; without one, run this again after each batch.
    -o works at any time, and writes your rows with a label, its source and its confidence.
    """
    from ato.analysis.finishing.goal import Goal
    from ato.corpus.writing import check_output
    from ato.projects.finish import TASK_FIELDS
    from ato.runtime.ahead import read_ahead

    typed = options.typed_flags(context, *GOAL_FLAGS)
    if drop and (others := typed + options.typed_flags(context, "label", "output", "encoder")):
        raise AtoError(f"--drop goes alone. Leave out {' and '.join(others)}.")
    goal = Goal(accuracy=accuracy, delta=delta, find=find, recall=recall, seed_words=seed_words) if typed else None
    if output:
        check_output(output)
    studio, found = options.open_project(project)
    # The models load while the server lists the tasks.
    listing = None if drop else read_ahead(studio.tasks(project, TASK_FIELDS))
    from ato.backend.options import Options
    from ato.backend.store import Store
    from ato.projects.finish import run
    from ato.projects.finish.data_set import finish_project
    from ato.projects.finish.reading import Reader

    store = Store(studio.url, found.uid)
    chosen = replace(Options(**store.read("options")), encoder=encoder) if encoder else None
    reader = Reader(studio, store, chosen, listing=listing)
    if drop:
        had_one = run.drop(reader, found)
        said = "The goal is dropped, and Label All Tasks serves every task." if had_one else "The project has no goal."
        printing.result({"project": project, "dropped": had_one}, [said], as_json)
        return
    summary = finish_project(reader, found, goal, label, output)
    printing.result(summary, _lines(summary), as_json)


def _lines(found: Json) -> Iterator[str]:
    from ato.analysis.report import data_set
    from ato.analysis.report.wording import counted

    project = f"--project {found['project']}"
    yield from data_set.standing(found)
    yield from (f"Warning: {warning}" for warning in found["warnings"])
    if found["output"] or found["state"] == "done":
        yield ""
        yield from _figures(found)
    yield ""
    if found["output"]:
        sources = ", ".join(f"{count:,} {source}" for source, count in found["sources"].items())
        yield f"Wrote {counted(found['rows'], 'row')} to {found['output']}. Sources of the labels: {sources}."
        if count := found["method"]["outvoted"]:
            yield (
                f"In {counted(count, 'row')} the model outvoted people: the source is model, and their answers are "
                f"in the column disputed. The figures count these as wrong. To settle them, run: ato review {project}"
            )
        if taken := {ours: name for ours, name in found["columns"].items() if ours != name}:
            yield f"Your own columns keep their names, so the new ones include {', '.join(taken.values())}."
        if count := found["rows_not_in_project"]:
            yield f"It lacks the rows of your files that the project does not hold: at least {count:,}."
    yield from _next_step(found, project)


def _figures(found: Json) -> Iterator[str]:
    from ato.analysis.report import data_set

    if not found["questions"]:
        yield found["why_no_figures"]
        return
    yield from (f"{name}: {value}" for name, value in data_set.estimates(found))
    for name, figures in found["questions"].items():
        if lines := data_set.by_class(figures):
            yield ""
            yield from printing.table((name, "share", "precision", "recall"), lines[:MOST_CLASSES])
            if lines[MOST_CLASSES:]:
                yield f"--json has the other {len(lines) - MOST_CLASSES:,}."
    yield ""
    yield data_set.basis(found)


def _next_step(found: Json, project: str) -> Iterator[str]:
    if found["state"] == "done":
        if not found["output"]:
            yield f"To write the data set, run: ato finish {project} -o OUT.csv"
        elif found["goal"]:
            yield f"For the commonest mistakes and a methods paragraph, run: ato report {project} -o report.html"
    elif found["has_spans"]:
        yield f"For how well the model marks spans, run: ato report {project} -o report.html"
    elif found["goal"] is None:
        yield f"To label only as much as it takes, with a guarantee, run: ato finish {project} --accuracy 0.95"
    elif found["next_batch"]:
        yield from _next_batch(found, f"ato finish {project}")


def _next_batch(found: Json, command: str) -> Iterator[str]:
    from ato.analysis.report.wording import counted

    button = "open their lanes" if found["has_lanes"] else "press Label All Tasks"
    yield f"The next batch is queued. Have people {button} at {found['url']}"
    if found["has_backend"]:
        yield "The backend queues each later batch, and tells everyone when the goal is met."
    else:
        yield f"After {counted(found['next_batch'], 'more task')}, run: {command}"
