"""A user's file in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ato.corpus.errors import AtoError
from ato.corpus.tables.names import folded, listed, quoted
from ato.corpus.tables.nested import dotted_keys, lookup

Row = dict[str, Any]

_PLACES_SHOWN = 5


@dataclass
class Table:
    """Rows of JSON values. A row of a JSON file has only its own keys, so read a column with `values`.

    Attributes:
        columns: The top-level names, in the file's order.
        numbers: The line, row or file at which the user finds each row; by default they count from 1.
        unit: What `numbers` counts.
    """

    path: Path
    columns: list[str]
    rows: list[Row]
    numbers: Sequence[int | str] = ()
    unit: str = "row"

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

    def find(self, name: str, flag: str | None = None) -> str:
        """The column or nested field that the user means, whatever its case and spaces; `stars` finds `data.stars`."""
        if name in self.columns or name in self.fields:
            return name
        wanted = folded(name)
        matches = [field for field in dict.fromkeys(self.columns + self.fields) if folded(field) == wanted]
        matches = matches or [field for field in self.fields if folded(field).endswith(f".{wanted}")]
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

    def where(self, *indices: int) -> str:
        """Rows as a message names them: `reviews.csv, line 7` or `reviews.xlsx, rows 7, 9`."""
        shown = [str(self.numbers[index] if self.numbers else index + 1) for index in indices[:_PLACES_SHOWN]]
        more = f" and {len(indices) - len(shown):,} more" if len(indices) > len(shown) else ""
        return f"{self.path}, {self.unit}{'s' * (len(indices) > 1)} {', '.join(shown)}{more}"
