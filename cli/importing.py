"""`ato import`."""

from typing import Annotated

import typer

from ato.cli import options, printing, question
from ato.corpus.errors import AtoError

app = typer.Typer()

LabelConfig = Annotated[
    str | None,
    typer.Option(
        "--label-config", metavar="XML", help="A label config of your own, or its file, in place of ato's page."
    ),
]
Budget = Annotated[int | None, typer.Option("--budget", metavar="N", min=1, help="Take a random N of the rows.")]
Gold = Annotated[
    str | None,
    typer.Option(
        "--gold",
        metavar="COL",
        help="The column of known answers, kept from annotators; by default the one whose values the config allows.",
    ),
]


@app.command("import")
def import_file(
    file: options.File,
    title: Annotated[
        str | None, typer.Option("--title", metavar="T", help="The project to create, or to extend if it exists.")
    ] = None,
    project: options.OptionalProject = None,
    text: options.Text = None,
    encoding: options.Encoding = None,
    no_header: options.NoHeader = False,
    classes: question.Classes = None,
    codebook: question.CodebookFile = None,
    scale: question.Scale = None,
    multi: question.Multi = False,
    question_text: question.QuestionText = None,
    topic_line: question.TopicLine = None,
    label_config: LabelConfig = None,
    budget: Budget = None,
    gold: Gold = None,
    method: options.Method = "default",
    batch_size: options.BatchSize = None,
    annotators: options.Annotators = None,
    topics: options.Topics = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Create or extend a project, with its tasks in topic order.

    --classes, --codebook or --scale say what annotators choose from; by default it is five stars.
    Each $key of a --label-config shows the column of that name. Running it again, or after an interruption, adds
    only what is missing.
    """
    target = project if title is None else title
    if target is None or (title is not None and project is not None):
        raise AtoError("Give either --title for a new project or --project for an existing one.")
    from ato.projects.importing.rows import read_rows
    from ato.projects.importing.run import ImportOptions, import_table
    from ato.studio.api.client import Studio

    studio = Studio.from_environment()
    chosen = ImportOptions(budget, gold, method, batch_size, topics, annotators or 1, encoder, seed, text, topic_line)
    xml = question.page_options(label_config, classes, codebook, scale, multi, question_text).xml()
    done = import_table(studio, read_rows(file, text, encoding, header=not no_header), target, xml, chosen)
    added = f"{done.created:,} tasks" + f" with {done.predictions:,} predictions" * bool(done.predictions)
    lines = [f"Project {done.project}: added {added}; {done.skipped:,} were there already.", done.url]
    if done.left_out:
        lines.insert(1, f"{done.left_out:,} rows are outside the budget.")
    if done.created and not done.in_order:
        lines.append(f"This project does not serve tasks in import order. Run: ato reorder --project {done.project}")
    printing.result({name: value for name, value in vars(done).items() if name != "rows"}, lines, as_json)
