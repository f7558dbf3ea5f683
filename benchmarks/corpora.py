"""Corpora for benchmarks: a user's own, or a synthetic one of any size grown from it.

python -m benchmarks.corpora CORPUS OUT [--documents N] [--words N]
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer

from ato.corpus.documents import read_documents
from ato.corpus.labels import read_labels
from ato.corpus.scale import Scale
from ato.corpus.writing import write_table
from ato.runtime.json_types import Json

BORROWED = 0.25
LETTERS = str.maketrans("0123456789", "bdfgkmptvz")


def load(path: Path, limit: int | None = None) -> list[Json]:
    """The rows of any file that ato reads, each with its text under `text`."""
    documents = read_documents(path)
    return [row | {"text": text} for row, text in zip(documents.table.rows, documents.texts, strict=True)][:limit]


def labelled(path: Path, label: str = "label") -> tuple[np.ndarray, np.ndarray, Scale]:
    """The texts and labels of a fully labelled file."""
    documents = read_documents(path)
    labels = read_labels(documents.table, label)
    return np.array(documents.texts, dtype=object), np.array(labels.values), labels.scale


def synthetic(rows: list[Json], size: int, *, words: int | None = None, seed: int = 0) -> Iterator[Json]:
    """Made-up rows, each modelled on a real one: its other columns, its length (or `words`) and most of its words.

    A quarter of the words come from anywhere in the corpus. Real vocabularies never stop growing (Heaps's law), and
    words used only once show how fast: their share of the vocabulary is the law's exponent. So each use of such a
    word gets a prefix drawn from the Zipf distribution that has that exponent. Words are cut at spaces.
    """
    rng = np.random.default_rng(seed)
    documents = [row["text"].split() or [""] for row in rows]
    uses = Counter(word for document in documents for word in document)
    tokens = np.array([word for document in documents for word in document], dtype=object)
    is_single = np.array([uses[word] == 1 for word in tokens])
    exponent = np.clip(is_single.sum() / len(uses), 0.3, 0.8)
    starts = np.cumsum([0, *map(len, documents)])
    for number, model in enumerate(rng.integers(len(rows), size=size).tolist()):
        start, length = starts[model], len(documents[model])
        places = start + np.arange(words or length) % length
        borrowed = rng.random(len(places)) < BORROWED
        places[borrowed] = rng.integers(len(tokens), size=borrowed.sum())
        text = tokens[places]
        for place in np.flatnonzero(is_single[places]):
            text[place] = str(rng.zipf(1 / exponent)).translate(LETTERS) + text[place]
        yield rows[model] | {"id": number, "text": " ".join(text.tolist())}


def main(corpus: Path, output: Path, documents: int = 200_000, words: int | None = None) -> None:
    rows = load(corpus)
    columns = ["id", *(column for row in rows for column in row)]
    write_table(output, columns, synthetic(rows, documents, words=words))


if __name__ == "__main__":
    typer.run(main)
