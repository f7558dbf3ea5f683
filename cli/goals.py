"""The options that set a goal, for `ato finish` and `ato simulate`."""

from typing import Annotated

import typer

Accuracy = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help="Goal: this share of all final labels is right, with 95% confidence. Say 0.95."),
]
Find = Annotated[str | None, typer.Option(metavar="CLASS", help="Goal: find the documents of this class or tag.")]
Recall = Annotated[
    float | None, typer.Option(metavar="SHARE", help="The share of them to find, with 95% confidence. Say 0.9.")
]
SeedWords = Annotated[
    str | None, typer.Option(metavar="WORDS", help="Words that such documents use, to start the search from.")
]
Delta = Annotated[
    float | None,
    typer.Option(metavar="D", help="A rating, number or date within D of people's is right (in days for dates)."),
]
