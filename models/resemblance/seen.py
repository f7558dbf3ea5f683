"""What a comparison with other documents needs to know of a model and of the labels that it has learnt from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from ato.corpus.scale import Kind, Label, Scale, parts_of
from ato.models.calibration.forecast import Forecast
from ato.models.features import Features


@dataclass(frozen=True)
class Seen:
    """Only one of `numbers` and `uses` is filled, if any.

    Attributes:
        distinct: The rows that are left if copies and near-copies count once.
        numbers: On a numeric scale, a row for each label: its value, then its text's sentiment.
        uses: How many labels each class or tag has, be it none.
    """

    distinct: np.ndarray
    numbers: np.ndarray | None = None
    uses: dict[object, int] = field(default_factory=dict)

    @classmethod
    def of(cls, features: Features, labels: Sequence[Label], scale: Scale, copies: np.ndarray) -> Self:
        distinct = np.unique(copies, return_index=True)[1]
        if scale.is_numeric:
            return cls(distinct, np.column_stack([np.array(labels, dtype=float), features.views["sentiment"]]))
        if scale.kind is Kind.SPANS:
            return cls(distinct)
        uses = dict.fromkeys(scale.choices, 0) | Counter(part for each in labels for part in parts_of(each))
        return cls(distinct, uses=uses)

    def classes_used(self, times: int) -> int:
        return list(self.uses.values()).count(times)


class Forecasts(NamedTuple):
    """A model's: for the labelled documents, held out, and for the others."""

    scale: Scale
    seen: Seen
    own: Forecast
    others: Forecast
