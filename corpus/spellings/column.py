"""A label column as its distinct spellings, so that each is parsed once."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

from ato.corpus.errors import AtoError
from ato.corpus.scale import Label, Scale
from ato.corpus.tables.names import quoted
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text

_SAMPLE = 2000


@dataclass(frozen=True)
class Column:
    """Cells as text without stray spaces.

    Attributes:
        texts: One for each row.
        counts: How often each filled text occurs, in order of appearance.
        originals: Each text's value in the type that the file gave it.
    """

    table: Table
    name: str
    texts: list[str]
    counts: Counter[str]
    originals: dict[str, Any]

    @classmethod
    def of(cls, table: Table, name: str, values: Sequence[Any]) -> Self:
        texts = [" ".join(as_text(value).split()) for value in values]
        typed = {text: text if isinstance(value, str) else value for text, value in zip(texts, values, strict=True)}
        return cls(table, name, texts, Counter(filter(None, texts)), typed)

    def without(self, spellings: Collection[str]) -> Self:
        kept = {text: count for text, count in self.counts.items() if text.casefold() not in spellings}
        return replace(self, counts=Counter(kept))

    @property
    def sample(self) -> dict[str, int]:
        """The first of `counts`."""
        return dict(islice(self.counts.items(), _SAMPLE))

    def share(self, passes: Callable[[str], object]) -> float:
        """The share of the filled cells that pass, judged by the `sample`."""
        return sum(count for text, count in self.sample.items() if passes(text)) / (sum(self.sample.values()) or 1)

    @property
    def is_text(self) -> bool:
        return self.share(lambda text: isinstance(self.originals[text], str)) > 0.5

    def fault(self, text: str, cause_and_fix: str) -> AtoError:
        where = self.table.where(self.texts.index(text))
        return AtoError(f"{where}: {quoted(text)} in the column {quoted(self.name)} {cause_and_fix}")


class Spelling:
    """The way from a label back to a cell like the user's own. Each is a dataclass of JSON values."""

    def write(self, label: Any) -> Any:
        raise NotImplementedError

    def write_estimate(self, estimate: float) -> Any:
        """The same for an expected value, which need not be a valid label."""
        return self.write(estimate)

    @property
    def columns(self) -> list[str]:
        """If there are any, a label fills one column for each, and `write` gives the cells by these names."""
        return []


@dataclass(frozen=True)
class Reading:
    """The label that each text stands for, and the way back."""

    scale: Scale
    labels: dict[str, Label]
    spelling: Spelling
