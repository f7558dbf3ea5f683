"""`ato status`."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

import typer

from ato.cli import options, printing
from ato.runtime.json_types import Json

app = typer.Typer()


@app.command()
def status(
    project: options.Project,
    backend_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The backend's address from here, if Label Studio has another.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Show a project's progress and model quality, and whatever is set up wrongly, with the fix."""
    from ato.projects.status.findings import project_status

    found = project_status(*options.open_project(project), backend_url)
    printing.result(found, _lines(found), as_json)


def _lines(found: Json) -> Iterator[str]:
    yield f"Project {found['project']}, {found['title']}: {found['url']}"
    share = found["finished"] / max(found["tasks"], 1)
    yield (
        f"{found['finished']:,} of {found['tasks']:,} tasks finished ({share:.0%}); "
        f"{found['annotations']:,} annotations, {found['skips']:,} skips."
    )
    if found["goal"]:
        from ato.analysis.report.data_set import standing

        yield from standing(found["goal"])
    yield ""
    rows = []
    for check in found["checks"]:
        rows.append((check["name"], check["state"].replace("fault", "FAULT"), check["detail"]))
        if check["fix"]:
            rows.append(("", "fix", check["fix"]))
    yield from printing.table(("check", "state", "detail"), rows)
    yield ""
    if found["last_error"]:
        yield f"Last error: {_moment(found['last_error']['time'])}."
    if not (fit := found["last_fit"]):
        yield "Last fit: none yet."
        return
    from ato.projects.status.model_lines import model_lines

    yield f"Last fit: {_moment(fit['time'])}, on {fit['labelled']:,} labelled tasks, in {fit['seconds']:.1f} s."
    yield from model_lines(fit)


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S}"
