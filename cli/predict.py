"""`ato predict`."""

from collections.abc import Mapping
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
        list[str] | None,
        typer.Option(
            "--label",
            metavar="COL",
            help="The label column. Repeat it if each tag has a column of 1 and 0. "
            "For a project, one control in place of all.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Where to write; the ending picks the format.")
    ] = None,
    push: Annotated[
        bool, typer.Option("--push", help="Write the predictions into the project, as pre-labels.")
    ] = False,
    replace: options.Replace = False,
    text: options.Text = None,
    encoding: options.Encoding = None,
    no_header: options.NoHeader = False,
    kind: options.LabelKind = None,
    unlabelled: options.Unlabelled = None,
    keep_label: options.KeepLabel = None,
    model: options.Model = "auto",
    min_confidence: options.MinConfidence = 0.0,
    words: Annotated[
        int, typer.Option("--words", metavar="N", min=0, help="List the N words that weighed most in each prediction.")
    ] = 0,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column with the probability of each rating or class.")
    ] = False,
    group: options.Group = None,
    allow_sorted: Annotated[
        bool, typer.Option("--allow-sorted", help="Predict even if only one end of a file sorted by label has labels.")
    ] = False,
    encoder: options.Encoder = None,
    topics: options.Topics = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Learn from the labelled documents of a file or a project, and predict the others."""
    if (file is None) == (project is None):
        raise AtoError("Give either FILE with --label, or --project.")
    if file is not None and (not label or push):
        raise AtoError("A file needs --label, to name its label column, and cannot take --push.")
    for_files = {
        "--text": text, "--kind": kind, "--group": group, "--encoding": encoding, "--no-header": no_header,
        "--unlabelled": unlabelled, "--keep-label": keep_label, "--allow-sorted": allow_sorted,
        "a second --label": (label or [])[1:],
    }  # fmt: skip
    if project is not None and (given := [flag for flag, value in for_files.items() if value]):
        raise AtoError(f"A project's label config says how to read it. Leave out {' and '.join(given)}.")
    if output is None and not push:
        raise AtoError("Give -o OUT to say where to write" + (", or --push." if project else "."))
    from ato.backend.options import Options
    from ato.corpus.writing import check_output

    chosen = Options(model, encoder, topics, min_confidence, seed)
    if output is not None:
        check_output(output, file)
    from ato.analysis import completion

    detail = completion.Detail(min_confidence, words, probabilities)
    if project is not None:
        printing.result(
            *_from_project(project, label[0] if label else None, output, push, replace, chosen, detail), as_json
        )
        return
    assert file and label and output
    from ato.corpus.documents import read_documents
    from ato.studio.exports.labelled import find_labels

    documents = read_documents(file, text, encoding=encoding, header=not no_header)
    labels = find_labels(documents.table, label, kind, unlabelled=unlabelled or (), keep=keep_label or ())
    predictor = completion.learn_from_file(
        documents,
        labels,
        detail,
        group=group,
        model=model,
        encoder=encoder,
        n_topics=topics,
        seed=seed,
        for_own_rows=True,
        allow_sorted=allow_sorted,
    )
    facts, quality = completion.write_completed(output, documents, labels, predictor), predictor.learner.quality
    for ours, name in facts["columns"].items():
        if name != ours:
            printing.message(f"{file} has its own column {ours}, so the new one is called {name}.")
    if not facts["predicted"] + facts["held_back"]:
        printing.message(
            "No row is unlabelled, so there was nothing to predict. Empty the label of the rows to predict."
        )
    elif not quality.earned:
        printing.message(UNEARNED)
    facts = {"kind": predictor.scale.kind, **facts, "quality": asdict(quality)}
    printing.result(facts, [quality.summary(), _written(facts, output)], as_json)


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


def _written(tally: Mapping[str, int], output: Path) -> str:
    held_back = f" and held back {tally['held_back']:,}" if tally["held_back"] else ""
    return f"Predicted {tally['predicted']:,} rows{held_back}. Wrote {output}."
