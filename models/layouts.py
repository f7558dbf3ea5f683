"""A classifier's labels and codebook, in the forms that Python users give them."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ato.corpus.codebook import Codebook, read_codebook
from ato.corpus.errors import AtoError
from ato.corpus.labels import read_labels
from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.tables.table import Table
from ato.models.inputs import COLLECTIONS, as_column, as_numbers, is_missing


class ClassLabels(NamedTuple):
    """`layout` is "single", "lists" or "matrix". `classes` are the scale's choices, as the user spells them."""

    layout: str
    classes: np.ndarray
    labels: list[Label]
    scale: Scale


def read_classes(known: list[Any], y: Any, codebook: Codebook | None) -> ClassLabels:
    """`known` are the rows of `y` that have a label."""
    if _is_matrix(known, y):
        classes = np.array(getattr(y, "columns", range(len(known[0]))))
        return _several("matrix", classes, [list(compress(classes.tolist(), row)) for row in known])
    has_lists = any(isinstance(label, COLLECTIONS) for label in known)
    if codebook:
        return _by_codebook(known, codebook, has_lists)
    if has_lists:
        answers = list(map(classes_of, known))
        return _several("lists", _distinct([name for answer in answers for name in answer]), answers)
    classes = _distinct(known)
    if classes.dtype.kind in "iuf":
        labels = list[Label](map(float, known))
        scale = Scale(Kind.RATING, tuple(map(float, classes.tolist())), open=True)
    else:
        labels, scale = list[Label](map(str, known)), Scale(Kind.CLASS, tuple(map(str, classes.tolist())), open=True)
    return ClassLabels("single", classes, labels, scale)


def classes_of(label: Any) -> set[Any]:
    return {name for name in label if not is_missing(name)} if isinstance(label, COLLECTIONS) else {label}


def as_codebook(codebook: Any) -> Codebook | None:
    """From a path, a list of names, a dict of names and descriptions, or a DataFrame."""
    if codebook is None or isinstance(codebook, Codebook):
        return codebook
    if isinstance(codebook, str | PathLike):
        return read_codebook(Path(codebook).expanduser())
    if isinstance(codebook, Mapping):
        if any(isinstance(value, (*COLLECTIONS, Mapping)) for value in codebook.values()):
            raise AtoError("A dict as a codebook gives each name its description. For more, give a DataFrame.")
        columns, rows = ["name", "description"], list(codebook.items())
    elif hasattr(codebook, "columns"):
        # After `set_index("name")` the index is a column too.
        frame = codebook.reset_index() if getattr(getattr(codebook, "index", None), "name", None) else codebook
        columns, rows = list(map(str, frame.columns)), np.asarray(frame, dtype=object).tolist()
    else:
        return Codebook.from_names(map(str, codebook))
    cells = [[None if is_missing(cell) else cell for cell in row] for row in rows]
    return read_codebook(Table(Path("codebook"), columns, [dict(zip(columns, row, strict=True)) for row in cells]))


def _several(layout: str, classes: np.ndarray, answers: list[Any]) -> ClassLabels:
    names = {name: str(name) for name in classes.tolist()}
    if len(set(names.values())) < max(len(classes), 1):
        raise AtoError("The labels name no class, or two columns have one name. Give each class its own name.")
    labels: list[Label] = [tuple(sorted(names[name] for name in answer)) for answer in answers]
    return ClassLabels(layout, classes, labels, Scale(Kind.MULTI, tuple(names.values())))


def _by_codebook(known: list[Any], codebook: Codebook, has_lists: bool) -> ClassLabels:
    """Every class of the codebook, spelled as the labels spell theirs."""
    table = as_column([classes_of(label) for label in known] if has_lists else known, "y", len(known))
    try:
        read = read_labels(table, "y", Kind.MULTI if has_lists else Kind.CLASS, codebook=codebook)
    except AtoError as error:
        raise AtoError(str(error).replace("name it with --unlabelled", "give None")) from None
    labels = [label for label in read.values if label is not None]
    if len(labels) < len(known):
        raise AtoError(f"The label {known[read.values.index(None)]!r} is not in the codebook. For no label, give None.")
    classes = np.array([read.write((name,))[0] if has_lists else read.write(name) for name in read.scale.choices])
    rising = np.argsort(classes, kind="stable")
    choices: Any = tuple(read.scale.choices[place] for place in rising)
    layout = "lists" if has_lists else "single"
    return ClassLabels(layout, classes[rising], labels, replace(read.scale, choices=choices))


def _is_matrix(known: list[Any], y: Any) -> bool:
    """Rows of equal length that hold only zeros and ones."""
    if not known or not all(
        isinstance(row, list | tuple | np.ndarray) and len(row) == len(known[0]) > 1 for row in known
    ):
        return False
    cells = [cell for row in known for cell in row]
    if not all(is_missing(cell) or cell in (0, 1) for cell in cells):
        if hasattr(y, "columns") and not any(isinstance(cell, str) for cell in cells):
            raise AtoError("A table of labels needs 0 or 1 in each cell, and a column for each class.")
        return False
    if any(map(is_missing, cells)):
        raise AtoError("A row of the labels is partly missing. Fill it with zeros, or leave all of it empty.")
    return True


def _distinct(classes: list[Any]) -> np.ndarray:
    if all(isinstance(name, str) for name in classes):
        return np.array(sorted(map(str, set(classes))))
    if not all(isinstance(name, Number | np.bool_) for name in classes):
        raise AtoError("Give the classes all as strings or all as numbers.")
    if (as_numbers(classes) * 4 % 1).any():
        raise AtoError("These labels look like quantities. Use TextRegressor or, if they are codes, give strings.")
    return np.unique(classes)
