"""`ato report`."""

from pathlib import Path
from typing import Annotated

import typer

from ato.cli import options, printing
from ato.cli.export import Controls, ExportFile, NoHeader, check_source
from ato.corpus.errors import AtoError

app = typer.Typer()


@app.command()
def report(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.html", help="Where to write the page.")],
    file: ExportFile = None,
    project: options.OptionalProject = None,
    text: options.Text = None,
    label: Controls = None,
    encoding: options.Encoding = None,
    no_header: NoHeader = False,
    project_url: Annotated[
        str | None, typer.Option(metavar="URL", help="With a JSON export: its project's address, for links to tasks.")
    ] = None,
    topics: options.Topics = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Write one page on how far the work is, how good the labels are, where the time went and what the order saved."""
    check_source(file, project, text, encoding, no_header)
    from ato.corpus.writing import check_writable

    check_writable(output, file, example="report.html")
    if output.suffix.lower() not in (".html", ".htm"):
        raise AtoError(f"The report is a web page. Give -o a name that ends in .html, such as {output.stem}.html.")
    if project and project_url:
        raise AtoError("A live project's address is known. Leave out --project-url.")
    from ato.analysis.report.findings import summary
    from ato.projects.annotations.sources import file_source
    from ato.projects.report import file_report, project_report, write_report

    if file:
        figures = file_report(file_source(file, text, label or (), encoding), project_url, topics, seed)
    else:
        figures = project_report(*options.open_project(project or 0), label or (), topics, seed)
    write_report(figures, output)
    printing.result(figures, [*summary(figures), f"Wrote {output}."], as_json)
