"""`ato order` and `ato topics`."""

from dataclasses import asdict

import typer

from ato.cli import options, printing

app = typer.Typer()


@app.command()
def order(
    file: options.File,
    output: options.Output,
    text: options.Text = None,
    encoding: options.Encoding = None,
    no_header: options.NoHeader = False,
    method: options.Method = "default",
    batch_size: options.BatchSize = None,
    topics: options.Topics = None,
    annotators: options.Annotators = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Write a file's rows in topic order, each with its rank, batch and topic."""
    from ato.corpus.documents import read_documents
    from ato.corpus.tables.names import added_names
    from ato.corpus.writing import check_output, write_table
    from ato.ordering.batches import run_starts
    from ato.ordering.options import check_options
    from ato.ordering.queue import order

    check_options(method=method, n_topics=topics, encoder=encoder)
    check_output(output, file)
    documents = read_documents(file, text, encoding=encoding, header=not no_header)
    queue = order(
        documents.texts,
        method=method,
        batch_size=batch_size,
        n_topics=topics,
        annotators=annotators or 1,
        encoder=encoder,
        seed=seed,
    )
    table = documents.table
    names = added_names(["rank", "batch", "topic"], table.columns)
    for ours, name in names.items():
        if name != ours:
            printing.message(f"{file} has its own {ours} column, which stays as it is. The new one is {name}.")
    rank, batch, topic = names.values()
    places = enumerate(zip(queue.indices.tolist(), queue.batch.tolist(), queue.topic.tolist(), strict=True))
    rows = (table.rows[row] | {rank: place, batch: drawn, topic: group} for place, (row, drawn, group) in places)
    written = write_table(output, [*table.columns, *names.values()], rows)
    found = {
        "batches": int(queue.batch[-1]) + 1,
        "groups": len(run_starts(queue.batch, queue.topic)),
        "topics": len(queue.topics),
    }
    line = f"Wrote {output}. Documents: {written:,}; " + "; ".join(f"{name}: {n:,}" for name, n in found.items())
    printing.result({"output": str(output), "documents": written, **found, "columns": names}, [f"{line}."], as_json)


@app.command()
def topics(
    file: options.File,
    text: options.Text = None,
    encoding: options.Encoding = None,
    no_header: options.NoHeader = False,
    method: options.Method = "default",
    n_topics: options.Topics = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """List a file's topics with their sizes, words and typical documents."""
    from ato.corpus.documents import read_documents
    from ato.ordering.options import check_options
    from ato.ordering.space import TopicSpace
    from ato.ordering.summary import summarise

    check_options(method=method, n_topics=n_topics)
    texts = read_documents(file, text, encoding=encoding, header=not no_header).texts
    found = summarise(texts, TopicSpace.fit(texts, method=method, n_topics=n_topics, seed=seed))
    lines = []
    for topic in found:
        words = ", ".join(topic.words) or "(no telling words)"
        lines.append(f"Topic {topic.topic}, {topic.size:,} of {len(texts):,} documents: {words}")
        lines += [f"    {example}" for example in topic.examples]
    printing.result({"documents": len(texts), "topics": [asdict(topic) for topic in found]}, lines, as_json)
