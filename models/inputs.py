"""Texts and labels as Python users hold them: lists, arrays, and pandas' Series and DataFrames."""

import sys
from collections.abc import Iterable, Mapping, Set
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ato.corpus.documents import Documents
from ato.corpus.errors import AtoError
from ato.corpus.tables.table import Table
from ato.runtime import limits

COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def as_texts(documents: Any) -> list[str]:
    """One text for each document. A missing one is empty."""
    documents = documents.texts if isinstance(documents, Documents) else documents
    shape: Any = getattr(documents, "shape", ())
    if shape[1:] not in [(), (1,)]:
        raise AtoError(f'The texts have {shape[1]} columns. Give one, such as table["text"].')
    texts = as_rows(documents, "texts")
    if all(type(text) is str for text in texts):
        return texts
    has_words = any(isinstance(text, str) for text in texts)
    for row, text in enumerate(texts):
        # A spreadsheet turns a text of digits into a number.
        if not (isinstance(text, str) or is_missing(text) or (has_words and isinstance(text, Number))):
            raise AtoError(f"Text {row} is of type {type(text).__name__}. Give a string for each document.")
    return ["" if is_missing(text) else str(text) for text in texts]


def as_rows(values: Any, name: str) -> list[Any]:
    """A value for each document, by position: the cell of a table with one column, or else the row as a list."""
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise AtoError(f"Give the {name} as a list, a Series or a DataFrame, with one for each document.")
    if len(getattr(values, "shape", ())) == 2:
        table = np.asarray(sparse.csr_array(values).toarray() if sparse.issparse(values) else values, dtype=object)
        return (table[:, 0] if table.shape[1] == 1 else table).tolist()
    return list(values)


def one_each(values: Any, name: str, n_texts: int) -> list[Any]:
    rows = as_rows(values, name)
    if len(rows) != n_texts:
        raise AtoError(f"There are {n_texts:,} texts and {len(rows):,} {name}. Give one for each text, or None.")
    return rows


def as_column(values: Any, name: str, n_texts: int) -> Table:
    """A table of this one column, so that it is read as a file's would be."""

    def plain(value: Any) -> Any:
        if isinstance(value, COLLECTIONS):
            return [plain(item) for item in value]
        return None if is_missing(value) else value.item() if isinstance(value, np.generic) else value

    return Table(Path(name), [name], [{name: plain(value)} for value in one_each(values, name, n_texts)])


def labelled_rows(y: Any, n_texts: int, may_be_none: bool = False) -> tuple[list[int], list[Any]]:
    """The rows that have a label, and their labels. An empty list is a label: no class applies."""

    def is_label(label: Any) -> bool:
        if isinstance(label, COLLECTIONS):
            return not (len(label) and all(map(is_missing, label)))
        # An array of strings turns NaN and pandas' NA into text.
        return not (is_missing(label) or (isinstance(label, str) and label in ("nan", "<NA>")))

    labels = one_each(y, "labels", n_texts)
    rows = [row for row, label in enumerate(labels) if is_label(label)]
    if not rows and not may_be_none:
        raise AtoError("Every label is missing. Label some rows first.")
    return rows, [labels[row] for row in rows]


def as_numbers(labels: list[Any]) -> np.ndarray:
    try:
        numbers = np.array([float(label) for label in labels])
    except (TypeError, ValueError) as error:
        raise AtoError(f"A label is not a number ({error}). For classes, use TextClassifier.") from error
    if np.abs(numbers).max() > limits.LABEL:
        raise AtoError(f"A label is beyond {limits.LABEL:g}. Correct it, or use a larger unit.")
    return numbers


def is_missing(value: Any) -> bool:
    """None, NaN, pandas' NA and NaT, or a blank string."""
    if isinstance(value, str):
        return not value.strip()
    pandas = sys.modules.get("pandas")
    if value is None or (pandas is not None and (value is pandas.NA or value is pandas.NaT)):
        return True
    return isinstance(value, Number) and value != value
