"""`ato predict`."""

from collections import Counter
from dataclasses import asdict
from typing import Annotated

import typer

from ato.cli import options, printing

LabelKind = Annotated[
    str | None,
    typer.Option("--kind", metavar="KIND", help="rating, number, date, class or multi; by default from the labels."),
]
Group = Annotated[
    str | None,
    typer.Option("--group", metavar="COL", help="Rows with the same value here are held out together."),
]

app = typer.Typer()


@app.command()
def predict(
    file: options.File,
    label: options.LabelColumn,
    output: options.Output,
    text: options.Text = None,
    kind: LabelKind = None,
    model: options.Model = "auto",
    min_confidence: options.MinConfidence = 0.0,
    words: Annotated[
        int, typer.Option("--words", metavar="N", min=0, help="List the N words that weighed most in each prediction.")
    ] = 0,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column with the probability of each rating or class.")
    ] = False,
    group: Group = None,
    encoder: options.Encoder = None,
    topics: options.Topics = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Learn from the labelled rows, and predict the others."""
    from ato.corpus.writing import check_output, write_table
    from ato.models.registry import check_model

    check_model(model)
    check_output(output)

    from ato.analysis import completion
    from ato.corpus.documents import read_documents
    from ato.corpus.labels import read_labels

    documents = read_documents(file, text)
    labels = read_labels(documents.table, label, kind)
    detail = completion.Detail(min_confidence, words, probabilities)
    groups = completion.read_groups(documents.table, group)
    predictor = completion.learn_from_file(
        documents, labels, detail, groups=groups, model=model, encoder=encoder, n_topics=topics, seed=seed
    )
    names = completion.added_names(predictor.columns, documents.table.columns)
    tally: Counter[str] = Counter(predicted=0, held_back=0)
    rows = completion.completed_rows(documents, labels, predictor, names, tally)
    write_table(output, [*documents.table.columns, *names.values()], rows)

    quality = predictor.learner.quality
    for ours, name in names.items():
        if name != ours:
            printing.message(f"{file} has its own column {ours}, so the new one is called {name}.")
    if not quality.earned:
        printing.message("Warning: these predictions may be no better than a constant guess. Label more rows.")
    held_back = f" and held back {tally['held_back']:,}" if tally["held_back"] else ""
    lines = [quality.summary(), f"Predicted {tally['predicted']:,} rows{held_back}. Wrote {output}."]
    facts = {"kind": labels.scale.kind, "labelled": quality.n_labels, **tally, "quality": asdict(quality)}
    printing.result(facts | {"columns": names, "output": str(output)}, lines, as_json)
