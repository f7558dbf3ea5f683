"""Formulas and their constants as JSON and arrays. Reading checks every type and size before anything is computed:
the compiled loops check no bounds.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ato.corpus.counts import Vocabulary
from ato.models.formulas import Formula
from ato.models.formulas.operations import OPERATIONS
from ato.models.saved.archive import Arrays, field, require
from ato.models.topics.algebra import row_levels
from ato.runtime.json_types import Json

MOST_DEPTH = 30
MOST_OPERATIONS = 2_000
MOST_DENSE_COLUMNS = 8_192

Shape = tuple[str, int]
"""The kind of a view, as in `Operation.takes`, and its width."""


class Packer:
    """Collects the `arrays` and `word_lists` that the JSON refers to."""

    def __init__(self) -> None:
        self.arrays: Arrays = {}
        self.word_lists: list[list[str]] = []

    def formula(self, formula: Formula | str) -> Json | str:
        if isinstance(formula, str):
            return formula
        inputs = [self.formula(each) for each in formula.inputs]
        return {"operation": formula.operation, "inputs": inputs} | self.constants(formula.constants)

    def constants(self, values: dict[str, Any]) -> Json:
        return {name: self._constant(value) for name, value in values.items()}

    def attributes(self, owner: object, names: Iterable[str]) -> Json:
        return self.constants({name: getattr(owner, name) for name in names})

    def _constant(self, value: Any) -> Any:
        if isinstance(value, Vocabulary):
            if value.words not in self.word_lists:
                self.word_lists.append(value.words)
            return self.word_lists.index(value.words)
        if not isinstance(value, np.ndarray):
            return value.item() if isinstance(value, np.generic) else value
        if value.ndim == 2 and value.dtype == np.float32 and value.shape[1] > 1:
            levels, steps = row_levels(value)
            if np.allclose(levels * steps[:, None], value, rtol=1e-6, atol=0):
                return {"array": self._name(levels.astype(np.int8)), "row_factors": self._name(steps)}
        return {"array": self._name(value)}

    def _name(self, array: np.ndarray) -> str:
        name = f"{len(self.arrays)}.npy"
        self.arrays[name] = array
        return name


class Unpacker:
    def __init__(self, arrays: Arrays, word_lists: list[Any]) -> None:
        require(all(isinstance(words, list) and set(map(type, words)) <= {str} for words in word_lists), "a word list")
        self._arrays, self._vocabularies, self._operations = arrays, dict(enumerate(map(Vocabulary, word_lists))), 0

    def formula(self, data: Any, views: dict[str, Shape], depth: int = 0) -> tuple[Any, Shape]:
        """A formula on these views or, below the top, a view's name; and the shape of its result."""
        if depth and isinstance(data, str):
            require(data in views, "a view's name")
            return data, views[data]
        self._operations += 1
        require(depth < MOST_DEPTH and self._operations < MOST_OPERATIONS, "the number of its operations")
        require((name := field(data, "operation", str)) in OPERATIONS, "an operation's name")
        operation = OPERATIONS[name]
        inputs = [self.formula(each, views, depth + 1) for each in field(data, "inputs", list)]
        kinds, widths = [kind for _, (kind, _) in inputs], {width for _, (_, width) in inputs}
        matches = kinds == operation.takes.split() or (operation.takes == "matrix" and kinds in (["sparse"], ["dense"]))
        require(matches and len(widths) == 1, f"an input of {name}")
        sizes = {"in": widths.pop()}
        constants = self.constants(data, operation.constants, sizes)
        kind, *parts = operation.gives.split()
        width = sum(int(sizes.get(part, part)) for part in parts)
        require(kind == "sparse" or width <= MOST_DENSE_COLUMNS, f"the width of {name}")
        return Formula(name, tuple(each for each, _ in inputs), constants), (kind, width)

    def constants(self, data: Any, specs: dict[str, str], sizes: dict[str, int]) -> dict[str, Any]:
        """`specs` are as in `Operation.constants`. The sizes that they show are added to `sizes`."""
        found = {}
        for name, spec in specs.items():
            kind, *wanted = spec.split()
            found[name], shape = self._constant(data, name, kind)
            require(len(shape) == len(wanted), f"the shape of {name!r}")
            for size, actual in zip(wanted, shape, strict=True):
                expected = int(size) if size.isdigit() else sizes.setdefault(size, actual)
                require(actual == expected, f"the shape of {name!r}")
            if kind == "indices":
                require(((found[name] >= 0) & (found[name] < sizes["rows"])).all(), repr(name))
        return found

    def _constant(self, data: Any, name: str, kind: str) -> tuple[Any, tuple[int, ...]]:
        if kind in ("text", "flag"):
            return field(data, name, str if kind == "text" else bool), ()
        if kind == "bound" and field(data, name, object) is None:
            return None, ()
        if kind in ("number", "bound"):
            require(math.isfinite(number := float(field(data, name, int | float))), repr(name))
            return number, ()
        if kind == "words":
            require((place := field(data, name, int)) in self._vocabularies, repr(name))
            return self._vocabularies[place], (len(self._vocabularies[place]),)
        array = self._take(reference := field(data, name, dict), "array")
        if "row_factors" in reference:
            factors = self._take(reference, "row_factors")
            require(array.ndim == 2 and factors.shape == array.shape[:1], repr(name))
            array = array * factors[:, None]
        require(array.dtype.kind == ("f" if kind == "floats" else "i"), f"the type of {name!r}")
        return array, array.shape

    def _take(self, reference: Json, key: str) -> np.ndarray:
        """An array serves once, so a small file cannot ask for much work."""
        require(field(reference, key, str) in self._arrays, "an array's name")
        return self._arrays.pop(reference[key])
