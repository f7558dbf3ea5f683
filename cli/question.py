"""The options that say what annotators are asked."""

from pathlib import Path
from typing import Annotated

import typer

CodebookFile = Annotated[
    Path | None,
    typer.Option(
        "--codebook",
        metavar="FILE",
        help="The classes: a table with the column name, and perhaps code, description, examples and parent; "
        "or a .txt file with a name on each line.",
    ),
]
