"""`ato train`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ato.cli import options, printing
from ato.cli.question import CodebookFile

app = typer.Typer()


@app.command()
def train(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write, such as x.ato.")],
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="A wholly or partly labelled file.")] = None,
    project: options.OptionalProject = None,
    label: options.LabelOrControl = None,
    text: options.Text = None,
    encoding: options.Encoding = None,
    no_header: options.NoHeader = False,
    kind: options.LabelKind = None,
    unlabelled: options.Unlabelled = None,
    keep_label: options.KeepLabel = None,
    codebook: CodebookFile = None,
    prelabels: options.Prelabels = None,
    model: options.Model = "auto",
    group: options.Group = None,
    allow_sorted: options.AllowSorted = False,
    encoder: options.Encoder = None,
    topics: options.Topics = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Learn from the labels of a file or a project, and save the model for `ato predict --model-file`."""
    options.check_file_or_project(context)
    from ato.backend.options import Options
    from ato.corpus.writing import check_writable

    chosen = Options(model, encoder, topics, seed=seed)
    check_writable(output, file, codebook, example="model.ato")
    if project is not None:
        from ato.projects.training import model_to_keep

        trained = model_to_keep(*options.open_project(project), label[0] if label else None, chosen)
    else:
        from ato.analysis.examples import Examples
        from ato.analysis.unlabelled import learn_for_unlabelled
        from ato.corpus.documents import read_documents
        from ato.models.registry import check_model
        from ato.models.saved.model_file import ModelFile, Question
        from ato.studio.exports.labelled import find_labels

        assert file
        documents = read_documents(file, text, encoding=encoding, header=not no_header)
        labels = find_labels(documents.table, label, kind, unlabelled, keep_label, codebook, prelabels)
        check_model(model, labels.scale.kind)
        examples = Examples.of(documents, labels, group, encoder, topics, seed, lone_terms=False)
        labels = examples.labels
        learner = learn_for_unlabelled(documents, examples, model, seed, allow_sorted=allow_sorted)
        question = Question.of(labels.column, labels.scale, labels.spelling, learner)
        question = replace(question, prelabels=labels.prelabels_column, codebook=labels.codebook)
        trained = ModelFile(examples.corpus, [question], [] if no_header else [documents.text_column])
    trained.save(output)
    if any(each.quality["n_labels"] and not each.quality["earned"] for each in trained.questions):
        printing.message("Warning: this model may be no better than a constant guess. Label more documents.")
    size = output.stat().st_size
    facts = {"quality": {each.name: each.quality for each in trained.questions}, "output": str(output), "bytes": size}
    use = f"ato predict FILE --model-file {shlex.quote(str(output))} -o OUT"
    tables = [line for each in trained.questions for line in printing.by_label(each.quality.get("by_label"))]
    printing.result(
        facts,
        [*trained.summary(), *tables, f"Wrote {output} ({max(size / 1e6, 0.1):.1f} MB). To use it: {use}"],
        as_json,
    )
