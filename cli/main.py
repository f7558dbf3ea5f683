"""The `ato` command."""

import gc
import logging
import os
import sys

import typer

from ato.cli import (
    connect,
    evaluate,
    export,
    finish,
    importing,
    labels,
    order,
    predict,
    printing,
    reorder,
    report,
    review,
    serve,
    simulate,
    status,
    study,
    train,
    up,
)
from ato.corpus.errors import AtoError
from ato.runtime import progress

app = typer.Typer(
    help="Annotation by topic order: group a Label Studio queue by topic, learn from its labels, and time the work.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (
    up, importing, reorder, serve, connect, status, review, finish, labels, export, report, study, order,
    predict, train, evaluate, simulate,
):  # fmt: skip
    app.add_typer(module.app)


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(printing.LogFormatter())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("ato").setLevel(logging.INFO)
    progress.show()
    # Idle threads of numpy's and scipy's two copies of OpenBLAS would spin on the cores that other work needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Nearly all that a command builds lives to its end, so frequent collections would find nothing.
    gc.set_threshold(100_000)
    try:
        app(prog_name="ato")
    except AtoError as error:
        printing.message(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        printing.message("Error: This machine ran out of memory. Try a part of the input, or a larger machine.")
        sys.exit(1)
    except OSError as error:
        printing.message(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}.")
        sys.exit(1)
    finally:
        gc.freeze()
