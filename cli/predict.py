"""`ato predict`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ato.backend.options import LIKELY, Options
from ato.cli import options, printing
from ato.cli.question import CodebookFile
from ato.corpus.errors import AtoError
from ato.models.registry import check_model

if TYPE_CHECKING:
    from ato.analysis.completion import Detail

app = typer.Typer()

FOR_LEARNING = "model", "kind", "unlabelled", "keep_label", "group", "allow_sorted", "topics", "codebook"
UNEARNED = "Warning: these predictions may be no better than a constant guess. Label more documents."
FROM_TRAINING = "The model is not tested on this file. This is what was found when it was trained:"
UNTESTED = "Warning: these predictions and their confidence are untested. Label 50 random rows to test them."


@app.command()
def predict(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="A partly labelled file.")] = None,
    project: options.OptionalProject = None,
    label: options.LabelOrControl = None,
    model_file: Annotated[
        Path | None,
        typer.Option("--model-file", metavar="MODEL", help="Predict every row of FILE with a model from `ato train`."),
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
    codebook: CodebookFile = None,
    prelabels: options.Prelabels = None,
    model: options.Model = "auto",
    min_confidence: Annotated[
        float | None,
        typer.Option(
            "--min-confidence",
            metavar="P",
            min=0,
            max=1,
            help=f"Hold back predictions less likely than P. By default 0 for a file, and {LIKELY} for --push.",
        ),
    ] = None,
    words: Annotated[
        int, typer.Option("--words", metavar="N", min=0, help="List the N words that weighed most in each prediction.")
    ] = 0,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column with the probability of each rating or class.")
    ] = False,
    group: options.Group = None,
    allow_sorted: options.AllowSorted = False,
    encoder: options.Encoder = None,
    topics: options.Topics = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Learn from the labelled documents of a file or a project, and predict the others."""
    if model_file is None:
        options.check_file_or_project(context)
    elif file is None or project is not None:
        raise AtoError("--model-file needs a FILE to predict, and no --project.")
    elif given := options.typed_flags(context, *FOR_LEARNING) + ["a second --label"] * (len(label or ()) > 1):
        raise AtoError(f"The model in --model-file is trained already. Leave out {' and '.join(given)}.")
    if file is not None and push:
        raise AtoError("A file cannot take --push, which writes into a project. Give -o OUT.")
    if output is None and not push:
        raise AtoError("Give -o OUT to say where to write" + (", or --push." if project else "."))
    from ato.corpus.writing import check_output

    chosen = Options(model, encoder, topics, LIKELY if min_confidence is None else min_confidence, seed)
    if output is not None:
        check_output(output, file, model_file, codebook)
    from ato.analysis import completion

    detail = completion.Detail(min_confidence or 0.0, words, probabilities)
    named = label[0] if label else None
    if project is not None:
        printing.result(*_from_project(project, named, output, push, replace, chosen, detail), as_json)
        return
    assert file and output
    if model_file is not None:
        from ato.analysis.saved_model import load
        from ato.corpus.tables.reading import read_table

        saved = load(model_file, label=named, encoder=encoder)
        documents = saved.documents_of(read_table(file, encoding=encoding, header=not no_header), text, not no_header)
        cells = saved.cells(documents.texts, detail, saved.prelabels_of(documents.table, prelabels))
        counts = completion.write_added(output, documents.table, saved.columns(detail), cells)
        _say_renamed(file, counts["columns"])
        if not all(figures.get("earned") for figures in saved.quality.values()):
            is_tested = any(figures.get("n_labels") for figures in saved.quality.values())
            printing.message(UNEARNED if is_tested else UNTESTED)
        lines = [FROM_TRAINING, *(f"  {line}" for line in saved.file.summary()), _written(counts, output)]
        printing.result(counts | {"quality": saved.quality}, lines, as_json)
        return
    from ato.analysis.examples import Examples
    from ato.analysis.unlabelled import learn_for_unlabelled
    from ato.corpus.documents import read_documents
    from ato.models.encoder.hint import encoder_hint
    from ato.studio.exports.labelled import find_labels

    documents = read_documents(file, text, encoding=encoding, header=not no_header)
    labels = find_labels(documents.table, label, kind, unlabelled, keep_label, codebook, prelabels)
    check_model(model, labels.scale.kind)
    examples = Examples.of(documents, labels, group, encoder, topics, seed)
    learner = learn_for_unlabelled(documents, examples, model, seed, allow_sorted=allow_sorted)
    predictor = completion.Predictor(examples.corpus, learner, examples.labels.scale, examples.labels.spelling, detail)
    facts, quality = completion.write_completed(output, documents, examples.labels, predictor), learner.quality
    _say_renamed(file, facts["columns"])
    if not facts["predicted"] + facts["held_back"]:
        printing.message(
            "No row is unlabelled, so there was nothing to predict. Empty the label of the rows to predict, "
            "or give --unlabelled the value that marks them."
        )
    elif not quality.earned:
        printing.message(UNEARNED if quality.n_labels else UNTESTED)
    if hint := encoder_hint(examples.corpus, examples.labels.scale, len(examples.values), model):
        printing.message(hint)
    facts = {"kind": predictor.scale.kind, **facts, "quality": learner.figures()}
    printing.result(facts, [*learner.summary(), *printing.by_label(quality.by_label), _written(facts, output)], as_json)


def _from_project(
    project_id: int,
    control: str | None,
    output: Path | None,
    push: bool,
    replace: bool,
    chosen: Options,
    detail: "Detail",
) -> tuple[object, list[str]]:
    from ato.projects.predicting import ProjectPredictions, version_to_push

    studio, project = options.open_project(project_id)
    version = version_to_push(studio, project, replace) if push else None
    predictions = ProjectPredictions(studio, project, control, chosen, to_suggest=push)
    learners = predictions.learners
    facts: dict[str, object] = {
        "project": project_id,
        "quality": {name: one.figures() for name, one in learners.items()},
    }
    lines = []
    for name, learner in learners.items():
        lines += [*(f"{name}: {line}" for line in learner.summary()), *printing.by_label(learner.quality.by_label)]
    if predictions.encoder_hint:
        printing.message(predictions.encoder_hint)
    if version is not None:
        tally = predictions.push(version)
        facts |= tally
        withdrawn = f" ({tally['withdrawn']:,} had one, now withdrawn)" if tally["withdrawn"] else ""
        lines += [
            f"Pushed {tally['pushed']:,} pre-labels; {tally['unchanged']:,} were there already.",
            f"{tally['without'] + tally['withdrawn']:,} open tasks get none from this model{withdrawn}: it is less "
            f"than {chosen.min_confidence:.0%} sure or expects no answer, or the task is in the tenth kept blind.",
        ]
    if output is not None:
        tally = predictions.write(output, detail)
        facts |= {**tally, "output": str(output)}
        lines.append(_written(tally, output))
        if unearned := [learner.quality for learner in learners.values() if not learner.quality.earned]:
            printing.message(UNEARNED if unearned[0].n_labels else UNTESTED)
    return facts, lines


def _say_renamed(file: Path, names: dict[str, str]) -> None:
    for ours, name in names.items():
        if name != ours:
            printing.message(f"{file} has its own column {ours}, so the new one is called {name}.")


def _written(tally: Mapping[str, int], output: Path) -> str:
    held_back = f" and held back {tally['held_back']:,}" if tally["held_back"] else ""
    return f"Predicted {tally['predicted']:,} rows{held_back}. Wrote {output}."
