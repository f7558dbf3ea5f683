"""What a fitted model computes, as a few named operations on arrays. Saved models are written in these."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from ato.models.formulas.operations import OPERATIONS

if TYPE_CHECKING:
    from ato.models.features import Features


@dataclass(frozen=True)
class Formula:
    """One of `OPERATIONS` with its constants. Each input is another formula, or the name of a view."""

    operation: str
    inputs: tuple["Formula | str", ...]
    constants: dict[str, Any]

    def evaluate(self, views: dict[str, Any]) -> Any:
        inputs = (views[each] if isinstance(each, str) else each.evaluate(views) for each in self.inputs)
        return OPERATIONS[self.operation].run(*inputs, **self.constants)

    def scores(self, features: "Features") -> np.ndarray:
        return self.evaluate(features.views)

    def views(self) -> Iterator[str]:
        """The names of the views that it reads."""
        for each in self.inputs:
            yield from [each] if isinstance(each, str) else each.views()


def formula(operation: str, *inputs: Formula | str, **constants: Any) -> Formula:
    return Formula(operation, inputs, constants)


def linear(source: Formula | str, weights: np.ndarray, bias: np.ndarray | float = 0.0) -> Formula:
    """`source @ weights + bias`, where `weights` has the shape (columns, outputs)."""
    return formula("linear", source, weights=weights, bias=np.full(weights.shape[1], bias, dtype=weights.dtype))


def scaled(source: Formula | str, factors: np.ndarray | float, bias: np.ndarray | float = 0.0) -> Formula:
    """`source * factors + bias`. One of the two must have a value for each column."""
    factors, bias = np.broadcast_arrays(factors, bias)
    return formula("scale", source, factors=factors.astype(float), bias=bias.astype(float))


def total(parts: list[Formula]) -> Formula:
    return reduce(partial(formula, "add"), parts)
