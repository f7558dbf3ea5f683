"""`ato review`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from ato.cli import options, printing
from ato.cli.export import Controls, ExportFile, NoHeader, check_source
from ato.runtime.json_types import Json

CASE_COLUMNS = ("task_id", "control", "reason", "chance_wrong", "final", "source", "model", "answers", "text")

app = typer.Typer()


@app.command()
def review(
    file: ExportFile = None,
    project: options.OptionalProject = None,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="Take the N most doubtful tasks, and not all disagreements and likely errors."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the records, and queue nothing.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Also write these tasks to a table.")
    ] = None,
    text: options.Text = None,
    label: Controls = None,
    encoding: options.Encoding = None,
    no_header: NoHeader = False,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Show how accurate each annotator is, and queue disagreements and likely errors for a decision.

    The queue is a project of its own, with the same keys. What a reviewer submits there becomes the final label, and
    the annotators' own answers stay as they are. Running it again adds only what is new. An export file gets no queue.
    """
    check_source(file, project, text, encoding, no_header)
    from ato.corpus.writing import check_output, write_table
    from ato.projects.annotations.sources import file_source, project_source

    if output:
        check_output(output, file)
    if file:
        from ato.projects.review.run import review_file

        found = review_file(file_source(file, text, label or (), encoding), limit)
    else:
        studio, reviewed = options.open_project(project or 0)
        source = project_source(studio, reviewed, label or ())
        # The models load while the server lists the labels.
        from ato.projects.review.run import review_project

        found = review_project(studio, reviewed, source, limit, seed, dry_run)
    lines = [*_records(found), "", *_queue(found, dry_run)]
    if output:
        write_table(output, CASE_COLUMNS, (case | {"answers": _answers(case)} for case in found["cases"]))
        lines.append(f"Wrote {output}.")
    elif file and found["cases"]:
        lines.append("To list them, add -o cases.csv. To queue them for a reviewer, give --project.")
    printing.result(found, lines, as_json)


def _answers(case: Json) -> str:
    return "; ".join(f"{answer['annotator']}: {answer['label']}" for answer in case["answers"])


def _records(found: Json) -> Iterator[str]:
    from ato.analysis.report import wording
    from ato.analysis.report.findings import of_agreement, of_team

    header = ("Annotator", "Labels", "Checked", "Accuracy (95% interval)", "Median", "Wrong suggestions kept")
    # With no second answers, every control's table would be the same.
    parts = [part for part in found["team"] if part["shared"] or part["reviewed"]] or found["team"][:1]
    for part in parts:
        rows = [
            (
                *(one["annotator"], f"{one['labels']:,}", f"{one['checked']:,}", wording.accuracy(one)),
                *(wording.duration(one["median_seconds"]) if one["median_seconds"] else "–", wording.kept_wrong(one)),
            )
            for one in part["annotators"]
        ]
        yield from [f"{part['control']}:"] * (len(found["team"]) > 1)
        yield from printing.table(header, rows)
        yield from (
            f"{one['annotator']} gave {wording.confusions(one)}." for one in part["annotators"] if one["confusions"]
        )
        yield ""
    yield from (f"{one.answer} {one.detail}".strip() for one in (*of_team(found), *of_agreement(found)))


def _queue(found: Json, dry_run: bool) -> Iterator[str]:
    from ato.analysis.report.wording import counted

    cases = f"{counted(found['disagreements'], 'disagreement')} and {counted(found['likely_errors'], 'likely error')}"
    if found["waiting"] is None:
        yield f"Found {cases}."
    else:
        yield (
            f"{'Would queue' if dry_run else 'Queued'} {cases}."
            if found["queued"]
            else "There is nothing new to queue."
        )
    if not any(part["has_model"] for part in found["team"]):
        yield "No model was found that beats a guess on these labels, so no likely errors are known."
    if found["url"] and found["waiting"] and not dry_run:
        yield f"Waiting for a decision: {found['waiting']:,}. Open {found['url']} and press Label All Tasks."
        if found["skipped"]:
            yield (
                f"Skipped: {found['skipped']:,} of them. That button gives those only to another reviewer. To decide "
                "one yourself, click its row in the table, press Cancel skip, and answer it."
            )
