"""`ato predict`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ato.cli import options, printing
from ato.corpus.errors import AtoError

if TYPE_CHECKING:
    from ato.analysis.completion import Detail
    from ato.backend.options import Options

app = typer.Typer()

UNEARNED = "Warning: these predictions may be no better than a constant guess. Label more documents."


@app.command()
def predict(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="A partly labelled file.")] = None,
    project: options.OptionalProject = None,
    label: Annotated[
        str | None,
        typer.Option("--label", metavar="COL", help="The label column; for a project, one control in place of all."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Where to write; the ending picks the format.")
    ] = None,
    push: Annotated[
        bool, typer.Option("--push", help="Write the predictions into the project, as pre-labels.")
    ] = False,
    replace: options.Replace = False,
    text: options.Text = None,
    kind: options.LabelKind = None,
    model: options.Model = "auto",
    min_confidence: options.MinConfidence = 0.0,
    words: Annotated[
        int, typer.Option("--words", metavar="N", min=0, help="List the N words that weighed most in each prediction.")
    ] = 0,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column with the probability of each rating or class.")
    ] = False,
    group: options.Group = None,
    encoder: options.Encoder = None,
    topics: options.Topics = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Learn from the labelled documents of a file or a project, and predict the others."""
    if (file is None) == (project is None):
        raise AtoError("Give either FILE with --label, or --project.")
    if file is not None and (label is None or push):
        raise AtoError("A file needs --label, to name its label column, and cannot take --push.")
    if project is not None and (text or kind or group):
        raise AtoError("A project's label config says what --text, --kind and --group would. Leave them out.")
    if output is None and not push:
        raise AtoError("Give -o OUT to say where to write" + (", or --push." if project else "."))
    from ato.backend.options import Options
    from ato.corpus.writing import check_output

    chosen = Options(model, encoder, topics, min_confidence, seed)
    if output is not None:
        check_output(output)
    from ato.analysis.completion import Detail

    detail = Detail(min_confidence, words, probabilities)
    if project is not None:
        printing.result(*_from_project(project, label, output, push, replace, chosen, detail), as_json)
    elif file is not None and label is not None and output is not None:
        printing.result(*_from_file(file, label, output, text, kind, group, chosen, detail), as_json)


def _from_file(
    file: Path,
    label: str,
    output: Path,
    text: str | None,
    kind: str | None,
    group: str | None,
    chosen: "Options",
    detail: "Detail",
) -> tuple[object, list[str]]:
    from ato.analysis import completion
    from ato.corpus.documents import read_documents
    from ato.corpus.tables.names import added_names
    from ato.corpus.writing import write_table
    from ato.studio.exports.labelled import find_labels

    documents = read_documents(file, text)
    labels = find_labels(documents.table, label, kind)
    groups = completion.read_groups(documents.table, group)
    predictor = completion.learn_from_file(
        documents,
        labels,
        detail,
        groups=groups,
        model=chosen.model,
        encoder=chosen.encoder,
        n_topics=chosen.topics,
        seed=chosen.seed,
    )
    names = added_names(predictor.columns, documents.table.columns)
    tally: Counter[str] = Counter(predicted=0, held_back=0)
    rows = completion.completed_rows(documents, labels, predictor, names, tally)
    write_table(output, [*documents.table.columns, *names.values()], rows)

    quality = predictor.learner.quality
    for ours, name in names.items():
        if name != ours:
            printing.message(f"{file} has its own column {ours}, so the new one is called {name}.")
    if not quality.earned:
        printing.message(UNEARNED)
    facts = {"kind": labels.scale.kind, "labelled": quality.n_labels, **tally, "quality": asdict(quality)}
    return facts | {"columns": names, "output": str(output)}, [quality.summary(), _written(tally, output)]


def _from_project(
    project_id: int,
    control: str | None,
    output: Path | None,
    push: bool,
    replace: bool,
    chosen: "Options",
    detail: "Detail",
) -> tuple[object, list[str]]:
    from ato.projects.predicting import ProjectPredictions, version_to_push
    from ato.studio.api.client import Studio

    studio = Studio.from_environment()
    project = studio.project(project_id)
    version = version_to_push(studio, project, replace) if push else None
    predictions = ProjectPredictions(studio, project, control, chosen)
    qualities = predictions.quality
    facts: dict[str, object] = {"project": project_id, "quality": {name: asdict(q) for name, q in qualities.items()}}
    lines = [f"{name}: {quality.summary()}" for name, quality in qualities.items()]
    if version is not None:
        tally = predictions.push(version)
        facts |= tally
        lines.append(f"Pushed {tally['pushed']:,} pre-labels; {tally['unchanged']:,} were there already.")
    if output is not None:
        tally = predictions.write(output, detail)
        facts |= {**tally, "output": str(output)}
        lines.append(_written(tally, output))
        if not all(quality.earned for quality in qualities.values()):
            printing.message(UNEARNED)
    return facts, lines


def _written(tally: Counter[str], output: Path) -> str:
    held_back = f" and held back {tally['held_back']:,}" if tally["held_back"] else ""
    return f"Predicted {tally['predicted']:,} rows{held_back}. Wrote {output}."
