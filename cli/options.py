"""Arguments and options that several commands share. Nothing heavy is imported here: it would slow `--help`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ato.corpus.errors import AtoError
from ato.models.registry import MODEL_NAMES
from ato.runtime import limits

if TYPE_CHECKING:
    from ato.studio.api import client


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (share := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) <= 1:
            return share
    raise typer.BadParameter("Give a share from 0 to 1, such as 0.2, or a percentage, such as 20%.")


File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="CSV, TSV, JSON, JSON Lines, Parquet or xlsx (also zipped), a .txt file with one document a line, "
        "or a folder of text files.",
    ),
]
Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="OUT", help="Where to write; the ending picks the format.")
]
Text = Annotated[
    str | None, typer.Option("--text", metavar="COL", help="The text column, if it is not found by itself.")
]
Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding", metavar="NAME", help="FILE's encoding if it is not UTF-8, such as cp1252 for Excel's plain CSV."
    ),
]
NoHeader = Annotated[
    bool, typer.Option("--no-header", help='FILE has no header row. Its columns are then "column 1", "column 2", ...')
]
LabelColumn = Annotated[
    list[str],
    typer.Option("--label", metavar="COL", help="The label column. Repeat it if each tag has a column of 1 and 0."),
]
LabelOrControl = Annotated[
    list[str] | None,
    typer.Option(
        "--label",
        metavar="COL",
        help="The label column. Repeat it if each tag has a column of 1 and 0. "
        "For a project, one control in place of all.",
    ),
]
Prelabels = Annotated[
    str | None,
    typer.Option(
        "--prelabels",
        metavar="COL",
        help="A column of another model's answers, to blend in as far as they prove right.",
    ),
]
Unlabelled = Annotated[
    list[str] | None,
    typer.Option(
        "--unlabelled", metavar="VALUE", help="A cell that means no label, such as -1 or []. May be repeated."
    ),
]
KeepLabel = Annotated[
    list[str] | None,
    typer.Option(
        "--keep-label", metavar="VALUE", help="A class that would be read as no label, such as NA. May be repeated."
    ),
]
Project = Annotated[int, typer.Option("--project", metavar="ID", min=1, help="The Label Studio project.")]
OptionalProject = Annotated[int | None, typer.Option("--project", metavar="ID", min=1, help="A Label Studio project.")]
Seed = Annotated[
    int, typer.Option("--seed", min=0, max=2**32 - 1, help="The same input and seed give the same output.")
]
DoubleCode = Annotated[
    float | None,
    typer.Option(
        "--double-code",
        metavar="SHARE",
        parser=_share,
        help="Have two people label a random share of the tasks, such as 0.2, for `ato review`. It holds for later "
        "imports too; 0 turns it off.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Model = Annotated[str, typer.Option("--model", metavar="NAME", help=f"{MODEL_NAMES}.")]
Encoder = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        metavar="NAME",
        help="A sentence encoder, which helps most with few labels: minilm (for English; a 23 MB download), "
        "or any ONNX model by its Hugging Face name or its folder.",
    ),
]
Topics = Annotated[
    int | None,
    typer.Option(
        "--topics", metavar="K", min=1, max=limits.TOPICS, help="The number of topics; by default from the data."
    ),
]
Method = Annotated[
    str, typer.Option("--method", metavar="NAME", help="default, or thesis for the thesis's exact order.")
]
BatchSize = Annotated[
    int | None,
    typer.Option(
        "--batch-size", metavar="N", min=1, help="Documents in a batch; by default they start small and grow."
    ),
]
Annotators = Annotated[
    int | None, typer.Option("--annotators", metavar="N", min=1, help="How many people share the queue.")
]
MinConfidence = Annotated[
    float,
    typer.Option(
        "--min-confidence", metavar="P", min=0, max=1, help="Suggest only what is at least this likely; 0 suggests all."
    ),
]
LabelKind = Annotated[
    str | None,
    typer.Option(
        "--kind", metavar="KIND", help="rating, number, date, class, multi or spans; by default the labels decide."
    ),
]
AllowSorted = Annotated[
    bool, typer.Option("--allow-sorted", help="Go on even if only one end of a sorted file has labels.")
]
Group = Annotated[
    str | None,
    typer.Option("--group", metavar="COL", help="Rows with the same value here are held out together."),
]
Replace = Annotated[bool, typer.Option("--replace", help="Show ato's suggestions in place of another model's.")]


def open_project(project_id: int) -> tuple["client.Studio", "client.Project"]:
    """The server of LABEL_STUDIO_URL, and the project that --project names."""
    from ato.studio.api.client import Studio

    studio = Studio.from_environment()
    return studio, studio.project(project_id)


def was_typed(context: typer.Context, name: str) -> bool:
    """Whether the user gave the option, even with its default value."""
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def typed_flags(context: typer.Context, *names: str) -> list[str]:
    """The flags of those of these options that the user gave."""
    return [f"--{name.replace('_', '-')}" for name in names if was_typed(context, name)]


def check_file_or_project(context: typer.Context) -> None:
    """For a command that learns from FILE with --label, or from --project."""
    file, project, label = (context.params[name] for name in ("file", "project", "label"))
    if (file is None) == (project is None):
        raise AtoError("Give either FILE with --label, or --project.")
    if file is not None and not label and not context.params["codebook"]:
        saved = ", or --model-file, to name a model from `ato train`" * ("model_file" in context.params)
        raise AtoError(f"A file needs --label, to name its label column, or --codebook, to name the classes{saved}.")
    for_files = "text", "kind", "group", "encoding", "no_header", "unlabelled", "keep_label", "allow_sorted"
    given = typed_flags(context, *for_files, "codebook", "prelabels") + ["a second --label"] * (len(label or ()) > 1)
    if project is not None and given:
        raise AtoError(f"A project's label config says how to read it. Leave out {' and '.join(given)}.")
