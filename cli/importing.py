"""`ato import`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ato.cli import options, printing, question
from ato.corpus.errors import AtoError

if TYPE_CHECKING:
    from ato.projects.importing.cells import Coded
    from ato.studio.page.question import Question

app = typer.Typer()

LabelConfig = Annotated[
    str | None,
    typer.Option(
        "--label-config", metavar="XML", help="A label config of your own, or its file, in place of ato's page."
    ),
]
Budget = Annotated[
    int | None,
    typer.Option(
        "--budget",
        metavar="N",
        min=1,
        help="Have a random N of the rows labelled. Rows that have a label come as well.",
    ),
]
Labels = Annotated[
    list[str] | None,
    typer.Option(
        "--label",
        metavar="COL",
        help="The column of labels already made. Those rows are not labelled again, and the model learns from them. "
        "Repeat it if each tag has a column of 1 and 0.",
    ),
]
Prelabels = Annotated[
    str | None,
    typer.Option(
        "--prelabels",
        metavar="COL",
        help="The column of another model's answers, such as an LLM's. They are tested before any is suggested.",
    ),
]
NoAnnotations = Annotated[
    bool, typer.Option("--no-annotations", help="Leave out the annotations in a file of tasks, to label it afresh.")
]
Gold = Annotated[
    str | None,
    typer.Option(
        "--gold",
        metavar="COL",
        help="The column of known answers, kept from annotators; by default the one whose values the config allows.",
    ),
]


def page_for(question: "Question", label_config: str | None, coded: "Coded") -> tuple["Question | None", str | None]:
    """Either the question that --label is to give the classes of, or the label config."""
    from ato.projects.page import PageOptions
    from ato.studio.config import read_config

    page = PageOptions(question, read_config(label_config))
    if coded.labels and label_config is None and not question.has_answers:
        return question, None
    return None, page.xml()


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
    entities: question.Entities = None,
    multi: question.Multi = False,
    question_text: question.QuestionText = None,
    topic_line: question.TopicLine = None,
    label_config: LabelConfig = None,
    label: Labels = None,
    unlabelled: options.Unlabelled = None,
    prelabels: Prelabels = None,
    no_annotations: NoAnnotations = False,
    budget: Budget = None,
    gold: Gold = None,
    double_code: options.DoubleCode = None,
    method: options.Method = "default",
    batch_size: options.BatchSize = None,
    annotators: options.Annotators = None,
    topics: options.Topics = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Create or extend a project, with its tasks in topic order.

    --classes, --codebook, --scale or --entities say what people are asked; without them or --label, it is five stars.
    Each $key of a --label-config shows the column of that name. Running it again, or after an interruption, adds
    only what is missing.
    """
    target = project if title is None else title
    if target is None or (title is not None and project is not None):
        raise AtoError("Give either --title for a new project or --project for an existing one.")
    from ato.projects.finish.notice import is_closed
    from ato.projects.importing.cells import Coded
    from ato.projects.importing.options import ImportOptions
    from ato.projects.importing.rows import read_rows
    from ato.projects.importing.run import import_table
    from ato.projects.review import double_coding
    from ato.studio.api.client import Studio
    from ato.studio.page.question import Question

    studio = Studio.from_environment()
    coded = Coded(label or [], prelabels, unlabelled or [], not no_annotations)
    from_flags = Question.from_flags(classes, codebook, scale, multi, question_text, entities)
    asked, xml = page_for(from_flags, label_config, coded)
    chosen = ImportOptions(
        budget, gold, method, batch_size, topics, annotators or 1, encoder, seed, text, topic_line, coded, asked
    )
    if double_code and (there := studio.project(target) if isinstance(target, int) else studio.project_titled(target)):
        double_coding.check_overlap(there)
    done = import_table(studio, read_rows(file, text, encoding, header=not no_header), target, xml, chosen)
    added = f"{done.created:,} tasks" + f" and {done.predictions:,} predictions" * bool(done.predictions)
    lines = [f"Project {done.project}: added {added}; {done.skipped:,} were there already.", done.url]
    if done.left_out:
        lines.insert(1, f"{done.left_out:,} rows are outside the budget.")
    if done.labelled:
        lines.insert(1, f"{done.labelled:,} rows came with labels, and will not be labelled again.")
    if done.created and is_closed(studio.project(done.project)):
        lines.append(
            f"Its goal was met without these tasks, so it serves none. Run: ato finish --project {done.project}"
        )
    elif done.created and not done.in_order:
        lines.append(f"This project does not serve tasks in import order. Run: ato reorder --project {done.project}")
    summary = {name: value for name, value in vars(done).items() if name != "rows"}
    if doubled := double_coding.double_code(studio, studio.project(done.project), double_code):
        lines.insert(1, str(doubled))
        summary["double_coded"] = doubled.tasks
    printing.result(summary, lines, as_json)
