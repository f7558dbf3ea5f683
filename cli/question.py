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
Classes = Annotated[
    str | None, typer.Option("--classes", metavar="A,B,C", help='The classes to choose from, as in "spam,ham".')
]
Scale = Annotated[
    str | None,
    typer.Option(
        "--scale",
        metavar="LOW-HIGH",
        help="Ask for a point of a scale, as in 1-5. --classes or --codebook then name each point, or the two ends.",
    ),
]
Entities = Annotated[
    str | None,
    typer.Option(
        "--entities",
        metavar="A,B",
        help='Ask for spans with these labels, as in "person,place". With --codebook, "all" takes its names.',
    ),
]
Multi = Annotated[bool, typer.Option("--multi", help="A text may have any number of the classes.")]
QuestionText = Annotated[str | None, typer.Option("--question", metavar="TEXT", help="The question on the page.")]
TopicLine = Annotated[
    bool | None,
    typer.Option(
        "--topic-line/--no-topic-line",
        help="Name each text's topic above it, or stop doing so. A page that ato writes has the line at first.",
    ),
]
