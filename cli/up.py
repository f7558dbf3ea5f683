"""`ato up`."""

import shlex
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ato.cli import options, printing
from ato.cli.importing import Budget, Gold, LabelConfig
from ato.corpus.errors import AtoError

app = typer.Typer()


@app.command()
def up(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Your documents; by default a sample of speeches to date.")
    ] = None,
    title: Annotated[
        str | None, typer.Option("--title", metavar="T", help="The project's title; by default the file's name.")
    ] = None,
    text: options.Text = None,
    label_config: LabelConfig = None,
    budget: Budget = None,
    gold: Gold = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=65535, help="Label Studio's port; by default 8080, if free.")
    ] = None,
    backend_port: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=65535, help="The backend's port; by default 9090, if free.")
    ] = None,
    model: options.Model = "auto",
    encoder: options.Encoder = None,
    topics: options.Topics = None,
    min_confidence: options.MinConfidence = 0.0,
    seed: options.Seed = 0,
) -> None:
    """Start Label Studio and the backend on this machine, with FILE imported in order.

    Ctrl-C stops both, and the next start resumes.
    """
    if file is None and (text or gold):
        raise AtoError("--text and --gold name columns of FILE. Give a file, or leave them out.")
    from ato.backend.options import Options
    from ato.projects.importing.run import Plan
    from ato.projects.up.projects import open_project, prepare
    from ato.projects.up.stack import running

    model_options = Options(model, encoder, topics, min_confidence, seed)
    work = prepare(file, title, text, label_config, Plan(budget, gold, n_topics=topics, encoder=encoder, seed=seed))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running(port, backend_port, model_options) as stack:
        url, invitation = open_project(work, stack.backend_url)
        lines = [
            f"Open {url} and press Label All Tasks.",
            f"  Email:     {stack.studio.login.email}",
            f"  Password:  {stack.studio.login.password}",
            f"  Invite:    {invitation}",
            f"  Commands:  source {shlex.quote(str(stack.settings_file))}",
            "Ctrl-C stops both servers; the next start resumes.",
        ]
        printing.result(None, lines, as_json=False)
        while True:
            stack.studio.check_running()
            time.sleep(1)
