"""`ato reorder` and `ato clear-ranks`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ato.cli import options, printing, question
from ato.models.selection.names import STRATEGY_NAMES
from ato.runtime import settings
from ato.runtime.json_types import Json

DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")]

app = typer.Typer()


@app.command()
def reorder(
    context: typer.Context,
    project: options.Project,
    dry_run: DryRun = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Switch the order off: restore the settings, and remove any lanes.")
    ] = False,
    lanes: Annotated[
        bool | None,
        typer.Option("--lanes/--no-lanes", help="Give each annotator a lane: a tab with their own topic groups."),
    ] = None,
    annotator: Annotated[
        list[str] | None, typer.Option(metavar="EMAIL", help="Give this person a lane; repeat it for each.")
    ] = None,
    annotators: options.Annotators = None,
    select: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Choose the next batch by a strategy: {STRATEGY_NAMES}.")
    ] = None,
    model: options.Model = "auto",
    method: options.Method = "default",
    batch_size: options.BatchSize = None,
    topics: options.Topics = None,
    new_topics: Annotated[bool, typer.Option("--new-topics", help="Find the topics again, from all tasks.")] = False,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    reset: Annotated[bool, typer.Option("--reset", help="Forget the options of earlier runs.")] = False,
    topic_line: question.TopicLine = None,
    double_code: options.DoubleCode = None,
    as_json: options.AsJson = False,
) -> None:
    """Put the unfinished tasks of a project in topic order, while people work in it.

    No annotation or draft is changed, and of a task only its topic line and what --double-code sets. Options left
    out stay as in the last run, and a run with nothing to change writes nothing.
    """
    from ato.projects.annotations.backlog import refuse_a_study
    from ato.projects.reorder.options import ReorderOptions
    from ato.projects.review import double_coding

    asked = ReorderOptions(
        method=method if options.was_typed(context, "method") else None,
        batch_size=batch_size,
        topics=topics,
        encoder=str(Path(encoder).absolute()) if encoder and Path(encoder).is_dir() else encoder,
        annotators=annotators,
        seed=seed if options.was_typed(context, "seed") else None,
        reset=reset,
        new_topics=new_topics,
        lanes=lanes,
        team=tuple(annotator or ()),
        select=select,
        model=model,
        topic_line=topic_line,
        dry_run=dry_run,
        undo=undo,
    )
    asked.check(double_code)
    studio, found = options.open_project(project)
    if not undo:
        refuse_a_study(studio, found)
    doubled = double_coding.double_code(studio, found, double_code, dry_run)
    if settings.redis_url():
        from ato.projects.reorder.remote import reorder_on_worker

        summary = reorder_on_worker(studio, studio.project(project), asked)
    else:
        from ato.projects.reorder import run

        summary = run.reorder(studio, studio.project(project), asked)
    lines = list(_undo_lines(summary) if undo else _order_lines(summary))
    if doubled:
        lines.append(str(doubled))
        summary["double_coded"] = doubled.tasks
    printing.result(summary, lines, as_json)


@app.command()
def clear_ranks(
    project: options.Project,
    dry_run: DryRun = False,
    nobody_working: Annotated[
        bool, typer.Option("--nobody-working", help="No task is open on any screen, so spare none.")
    ] = False,
    annotations: Annotated[
        bool,
        typer.Option(
            "--annotations", help="Also delete the empty annotations that Create Annotations From Predictions made."
        ),
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Delete the carriers of past orders: the predictions that held their ranks. The order in force stays."""
    from ato.projects.reorder import clearing

    cleared = clearing.clear_ranks(
        *options.open_project(project), nobody_working=nobody_working, dry_run=dry_run, annotations=annotations
    )
    verb = "Would delete" if dry_run else "Deleted"
    lines = [f"{verb} {cleared.annotations:,} empty annotations."] if annotations else []
    lines.append(f"{verb} {cleared.deleted:,} old carriers of project {project}.")
    if cleared.referenced:
        lines.append(f"{cleared.referenced:,} stay, since annotations refer to them.")
    if cleared.in_use:
        lines.append(f"{cleared.in_use:,} may be on a screen. Run this again later, or add --nobody-working.")
    printing.result(asdict(cleared), lines, as_json)


def _opening(summary: Json, done: str, unchanged: str) -> Iterator[str]:
    if summary["dry_run"]:
        yield "Dry run: nothing was written. A real run would print:"
    yield f"Project {summary['project']}: {done if summary['changed'] else unchanged}"
    for name, change in summary["settings"].items():
        yield f"  {name}: {change['from'] or '(none)'} -> {change['to'] or '(none)'}"
    if summary.get("lanes_removed"):
        yield f"  lanes removed: {summary['lanes_removed']}. Their annotators now press Label All Tasks."


def _undo_lines(summary: Json) -> Iterator[str]:
    yield from _opening(summary, "the order is switched off.", "nothing to undo.")
    if summary["changed"]:
        yield f"The predictions that held the order stay until you run: ato clear-ranks --project {summary['project']}"


def _order_lines(summary: Json) -> Iterator[str]:
    if not summary["tasks"]:
        yield from _opening(summary, "no task is unfinished.", "nothing to change. No task is unfinished.")
        return
    queue = f"{summary['tasks']:,} unfinished tasks are in order, in {summary['batches']:,} batches"
    yield from _opening(summary, f"{queue}; {summary['ranked']:,} ranks written.", f"nothing to change. {queue}.")
    yield ""
    topics = ((each["topic"], each["tasks"], each["groups"], " ".join(each["words"])) for each in summary["topics"])
    yield from printing.table(("topic", "tasks", "groups", "words"), topics)
    yield ""
    yield f"Topic switches: {summary['switches']['before']:,} before, {summary['switches']['after']:,} after."
    yield from summary["warnings"]
    if summary["why_lanes"]:
        yield summary["why_lanes"] + ("" if summary["lanes"] else " With --lanes, everyone keeps the whole order.")
    if not summary["lanes"]:
        yield f"Annotators press {summary['button']} at {summary['url']}"
        return
    yield ""
    columns = ("annotator", "tasks", "characters", "switches", "url")
    yield from printing.table(
        columns, ([lane[name] for name in columns[:-1]] + [lane["url"] or ""] for lane in summary["lanes"])
    )
    yield ""
    yield f"Each annotator opens their link, clicks the arrow beside Label All Tasks, and presses {summary['button']}."
    yield "Have all keep to their lane: outside ato up, a task from Label All Tasks can be labelled in a lane as well."
    yield "When a lane is empty, run this again to share out what is left."
    if summary["lanes_changed"]:
        yield "The lanes are new: a page that is open on an old one runs out of tasks early, until it is reloaded."
