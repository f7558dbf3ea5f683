"""`ato order` and `ato topics`."""

import logging

import typer

from ato.cli import options

ADDED_COLUMNS = ("rank", "batch", "topic")
EXCERPT = 140

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def order(
    file: options.File,
    output: options.Output,
    text: options.Text = None,
    method: options.Method = "default",
    batch_size: options.BatchSize = None,
    topics: options.Topics = None,
    annotators: options.Annotators = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Write a file's rows in topic order, each with its rank, batch and topic."""
    from ato import ordering
    from ato.corpus.documents import read_documents
    from ato.corpus.writing import check_output, write_table

    check_output(output)
    documents = read_documents(file, text)
    queue = ordering.order(
        documents.texts,
        method=method,
        batch_size=batch_size,
        n_topics=topics,
        annotators=annotators or 1,
        encoder=encoder,
        seed=seed,
    )
    table = documents.table
    rank, batch, topic = ADDED_COLUMNS
    places = zip(queue.indices.tolist(), queue.batch.tolist(), queue.topic.tolist(), strict=True)
    rows = (table.rows[i] | {rank: place, batch: b, topic: t} for place, (i, b, t) in enumerate(places))
    write_table(output, [*table.columns, rank, batch, topic], rows)
