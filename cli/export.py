"""`ato export`, and the choice between a project and an export file, which `ato report` shares."""

from pathlib import Path
from typing import Annotated

import typer

from ato.cli import options, printing
from ato.corpus.errors import AtoError

app = typer.Typer()

ExportFile = Annotated[
    Path | None, typer.Argument(metavar="[EXPORT_FILE]", help="A Label Studio export: JSON, JSON-MIN or CSV.")
]
Controls = Annotated[
    list[str] | None,
    typer.Option(
        "--label", metavar="NAME", help="The control that gives the label. Repeat it for each answer column of a CSV."
    ),
]
NoHeader = Annotated[bool, typer.Option("--no-header", help="Refused here: an export is read by its columns' names.")]


def check_source(
    file: Path | None, project: int | None, text: str | None, encoding: str | None, no_header: bool
) -> None:
    if (file is None) == (project is None):
        raise AtoError("Give either an export file or --project ID.")
    if project and text:
        raise AtoError("A project's label config says where its text is. Leave out --text.")
    if no_header:
        raise AtoError("An export is read by the names of its columns. Put its header back, and leave out --no-header.")
    if project and encoding:
        raise AtoError("--encoding is for a file. Leave it out with --project.")


@app.command()
def export(
    output: options.Output,
    file: ExportFile = None,
    project: options.OptionalProject = None,
    text: options.Text = None,
    label: Controls = None,
    encoding: options.Encoding = None,
    no_header: NoHeader = False,
    without_text: Annotated[bool, typer.Option("--without-text", help="Leave the documents out of the rows.")] = False,
    topics: options.Topics = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Write a row for each annotation, with its lead time, topic, place in its annotator's work and your columns."""
    check_source(file, project, text, encoding, no_header)
    from ato.corpus.writing import check_output
    from ato.projects.annotations import sources
    from ato.projects.export import export

    check_output(output, file)
    if file:
        source = sources.file_source(file, text, label or (), encoding)
    else:
        source = sources.project_source(*options.open_project(project or 0), label or ())
    count = export(source, output, topics, seed, with_text=not without_text)
    printing.result(
        {"annotations": count, "output": str(output)}, [f"Wrote {count:,} annotations to {output}."], as_json
    )
