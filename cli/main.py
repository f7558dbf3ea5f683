"""The `ato` command."""

import importlib
import importlib.util
import logging
import sys

import typer

from ato.cli import printing
from ato.corpus import progress
from ato.corpus.errors import AtoError

MODULES = (
    "up", "importing", "reorder", "serve", "connect", "status", "export", "report", "study", "order", "predict",
    "evaluate", "simulate",
)  # fmt: skip

app = typer.Typer(
    help="Annotation by topic order: group a Label Studio queue by topic, learn from its labels, and time the work.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name in MODULES:
    if importlib.util.find_spec(f"ato.cli.{name}"):
        app.add_typer(importlib.import_module(f"ato.cli.{name}").app)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ato").setLevel(logging.INFO)
    progress.show()
    try:
        app(prog_name="ato")
    except AtoError as error:
        printing.message(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        printing.message(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}.")
        sys.exit(1)
