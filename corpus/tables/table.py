"""A user's file in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from ato.corpus.errors import AtoError
from ato.corpus.tables.names import folded, listed, quoted, shortened
from ato.corpus.tables.nested import dotted_keys, lookup
from ato.runtime.json_types import Json

_PLACES_SHOWN = 5


@dataclass
class Table:
    """Rows of JSON values. A row of a JSON file has only its own keys, so read a column with `values`.

    Attributes:
        columns: The top-level names, in the file's order.
        numbers: The line, row or file at which the user finds each row; by default they count from 1.
        unit: What `numbers` counts.
        names_from: Where the file names its columns. A first row may turn out to be a document.
    """

    path: Path
    columns: list[str]
    rows: list[Json]
    numbers: Sequence[int | str] = ()
    unit: str = "row"
    names_from: Literal["keys", "first row", "nowhere"] = "keys"

    @cached_property
    def fields(self) -> list[str]:
        """The columns, with each object replaced by the dotted names of its values."""
        found: dict[str, dict[str, None]] = {column: {} for column in self.columns}
        for row in self.rows:
            for column, value in row.items():
                if type(value) is dict:
                    found[column].update(dict.fromkeys(dotted_keys({column: value})))
                elif value is not None:
                    found[column][column] = None
        return [name for column, names in found.items() for name in names or [column]]

    def matches(self, name: str) -> list[str]:
        """The columns or nested fields that the user may mean, whatever the case and spaces.

        `stars` finds `data.stars`, `2` finds `column 2`, and a long name may be cut short as messages show it.
        """
        if name in self.columns or name in self.fields:
            return [name]
        wanted = folded(name)
        names = {field: folded(field) for field in self.columns + self.fields}
        return (
            [field for field in names if names[field] == wanted]
            or [field for field in self.fields if names[field].endswith(f".{wanted}")]
            or [field for field in names if names[field] == f"column{wanted}" or folded(shortened(field)) == wanted]
        )

    def find(self, name: str, flag: str | None = None) -> str:
        """The one column or nested field that the user means."""
        matches = self.matches(name)
        if len(matches) == 1:
            return matches[0]
        fault = "more than one column like" if matches else "no column"
        fix = f"Give {flag} one of" if flag else "Use one of"
        raise AtoError(f"{self.path} has {fault} {quoted(name)}. {fix}: {listed(matches or self.fields)}.")

    def values(self, field: str) -> list[Any]:
        """Each row's value, or None, for a name that `find` gave."""
        if "." in field:
            return [lookup(row, field) for row in self.rows]
        return [row.get(field) for row in self.rows]

    def add_column(self, name: str, values: Sequence[Any]) -> None:
        self.columns.append(name)
        for row, value in zip(self.rows, values, strict=True):
            row[name] = value
        self.__dict__.pop("fields", None)

    def where(self, *indices: int) -> str:
        """Rows as a message names them: `reviews.csv, line 7` or `reviews.xlsx, rows 7, 9`."""
        shown = [str(self.numbers[index] if self.numbers else index + 1) for index in indices[:_PLACES_SHOWN]]
        more = f" and {len(indices) - len(shown):,} more" if len(indices) > len(shown) else ""
        return f"{self.path}, {self.unit}{'s' * (len(indices) > 1)} {', '.join(shown)}{more}"
