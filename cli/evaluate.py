"""`ato evaluate`."""

from dataclasses import asdict
from typing import Annotated

import typer

from ato.cli import options, printing

app = typer.Typer()


@app.command()
def evaluate(
    file: options.File,
    label: options.LabelColumn,
    text: options.Text = None,
    kind: options.LabelKind = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model", metavar="NAME", help="Repeat it, or use commas. By default auto, ridge, anchor and slda."
        ),
    ] = None,
    group: options.Group = None,
    folds: Annotated[int, typer.Option("--folds", metavar="N", min=2, max=100, help="The number of folds.")] = 5,
    delta: Annotated[
        float | None,
        typer.Option(
            "--delta",
            metavar="D",
            help="The zero-one score counts estimates that are off by less than D, in the labels' unit or in days. "
            "By default a tenth of the labels' range, and half a step at least.",
        ),
    ] = None,
    encoder: options.Encoder = None,
    topics: options.Topics = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Compare models on a file's labelled rows, by cross-validation."""
    from ato.models.registry import check_model

    names = [name.strip() for listed in models or [] for name in listed.split(",")]
    for name in names:
        check_model(name)

    from ato.analysis import evaluation
    from ato.analysis.completion import read_groups
    from ato.corpus.documents import read_documents
    from ato.studio.exports.labelled import find_labels

    documents = read_documents(file, text)
    found = evaluation.evaluate(
        documents.texts,
        find_labels(documents.table, label, kind),
        names,
        groups=read_groups(documents.table, group),
        n_folds=folds,
        delta=delta,
        encoder=encoder,
        n_topics=topics,
        seed=seed,
    )
    heading = f"{found.n_labels:,} labels ({found.kind}) in {found.folds} folds"
    heading += "." if found.delta is None else f"; zero_one counts errors under {found.delta:g}."
    table = printing.table(list(found.models[0]), ([_cell(value) for value in row.values()] for row in found.models))
    printing.result(asdict(found), [heading, *table], as_json)


def _cell(value: str | float | bool) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else f"{value:z.3f}"
