"""Texts to which any `--model` can be fitted again and again."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ato.corpus.codebook import Codebook
from ato.corpus.scale import Label, Scale
from ato.models.registry import MODELS
from ato.models.selection.context import Fitted


@dataclass(frozen=True)
class TextCorpus:
    """A `Corpus` whose counts or features are made once, at the first fit."""

    texts: Sequence[str]
    scale: Scale
    model: str
    n_topics: int | None = None
    encoder: str | None = None
    seed: int = 0
    codebook: Codebook | None = None
    prelabels: Sequence[Label | None] | None = None

    @cached_property
    def lengths(self) -> np.ndarray:
        """In characters."""
        return np.array(list(map(len, self.texts)))

    def fit(self, rows: np.ndarray, labels: Sequence[Label], seed: int) -> Fitted:
        return self._prepared.fit(rows, labels, seed)

    @cached_property
    def _prepared(self) -> Any:
        if not MODELS[self.model].is_from_papers:
            from ato.models.selection.featured import Featured

            return Featured(self)
        from ato.models.selection.counted import Counted

        return Counted(self.texts, self.scale, self.model, self.n_topics, self.seed)
