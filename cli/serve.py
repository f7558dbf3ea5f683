"""`ato serve` and `ato worker`."""

from typing import Annotated

import typer

from ato.backend.options import LIKELY, Options
from ato.cli import options
from ato.runtime import progress

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[
        str, typer.Option(metavar="H", help="The address to listen on. Any but loopback needs ATO_SECRET.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=1, max=65535, help="The port to listen on.")] = 9090,
    model: options.Model = "auto",
    encoder: options.Encoder = None,
    topics: options.Topics = None,
    min_confidence: options.MinConfidence = LIKELY,
    seed: options.Seed = 0,
) -> None:
    """Run the ML backend for the projects of LABEL_STUDIO_URL."""
    from ato.backend.serving.server import Server

    progress.show(False)
    Server(host, port, Options(model, encoder, topics, min_confidence, seed)).run()


@app.command()
def worker() -> None:
    """Run fits, reorders and simulations from the queue at ATO_REDIS_URL."""
    from ato.backend.jobs.worker import work

    progress.show(False)
    work()
