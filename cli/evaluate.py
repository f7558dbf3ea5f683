"""`ato evaluate`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from ato.cli import options, printing
from ato.cli.question import CodebookFile
from ato.runtime.json_types import Json

app = typer.Typer()


@app.command()
def evaluate(
    file: options.File,
    label: options.LabelColumn,
    text: options.Text = None,
    encoding: options.Encoding = None,
    no_header: options.NoHeader = False,
    kind: options.LabelKind = None,
    unlabelled: options.Unlabelled = None,
    keep_label: options.KeepLabel = None,
    codebook: CodebookFile = None,
    prelabels: options.Prelabels = None,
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
    from ato.corpus.documents import read_documents
    from ato.studio.exports.labelled import find_labels

    documents = read_documents(file, text, encoding=encoding, header=not no_header)
    found = evaluation.evaluate(
        documents,
        find_labels(documents.table, label, kind, unlabelled, keep_label, codebook, prelabels),
        names,
        group=group,
        n_folds=folds,
        delta=delta,
        encoder=encoder,
        n_topics=topics,
        seed=seed,
    )
    heading = f"{found.n_labels:,} labels ({found.kind}) in {found.folds} folds"
    heading += "." if found.delta is None else f"; zero_one counts errors under {found.delta:g}."
    rows = [list(_cells(model)) for model in found.models]
    table = printing.table([name for name, _ in rows[0]], ([cell for _, cell in row] for row in rows))
    table += printing.by_label(found.models[0].get("by_label"))
    printing.result(
        asdict(found), [heading, *table, *([found.prelabels.summary()] if found.prelabels else [])], as_json
    )
    printing.message(found.scope())


def _cells(model: Json) -> Iterator[tuple[str, str]]:
    for name, value in model.items():
        if isinstance(value, bool):
            yield name, "yes" if value else "no"
        elif name not in ("intervals", "by_label"):
            yield name, value if isinstance(value, str) else f"{value:z.3f}"
        if ends := model["intervals"].get(name):
            yield "±", f"{max(value - ends[0], ends[1] - value):.2f}"
