"""`ato connect`."""

from dataclasses import asdict
from typing import Annotated

import typer

from ato.backend.options import LIKELY
from ato.cli import options, printing

app = typer.Typer()


@app.command()
def connect(
    context: typer.Context,
    project: options.Project,
    backend_url: Annotated[
        str,
        typer.Option(
            "--backend-url", metavar="URL", envvar="ATO_BACKEND_URL", help="Where Label Studio can reach `ato serve`."
        ),
    ],
    model: options.Model = "auto",
    encoder: options.Encoder = None,
    topics: options.Topics = None,
    min_confidence: options.MinConfidence = LIKELY,
    replace: options.Replace = False,
    as_json: options.AsJson = False,
) -> None:
    """Register the backend and its webhook with a project.

    Both get ATO_SECRET, if it is set. Model options given here hold for this project, in place of the backend's.
    """
    from ato.projects import connecting
    from ato.studio.api.client import Studio

    values = {"model": model, "encoder": encoder, "topics": topics, "min_confidence": min_confidence}
    given = {name: value for name, value in values.items() if options.was_typed(context, name)}
    connected = connecting.connect(Studio.from_environment(), project, backend_url, given, replace)
    lines = [f"Connected project {project} to {backend_url}."]
    if connected.controls:
        lines.append(f"Suggestions for {', '.join(connected.controls)} appear once the model has proved useful.")
    else:
        lines.append("Its label config has no control that ato can fill in, so the backend only keeps the order.")
    if connected.needs_reorder:
        lines.append(f"Tasks come at random under the new model version. Run: ato reorder --project {project}")
    printing.result(asdict(connected), lines, as_json)
