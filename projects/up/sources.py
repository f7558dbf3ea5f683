"""What `ato up` remembers: which project each file became, and which of its rows have been imported."""

import json
import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ato.corpus.errors import AtoError
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text
from ato.runtime import settings
from ato.runtime.atomic import replacing
from ato.runtime.fingerprints import fingerprint
from ato.runtime.json_types import Json

log = logging.getLogger(__name__)

FORMAT = 1
TEXT_DIGITS = 16
SAMPLE_ROWS = 1000


@dataclass
class Source:
    """One file in one project.

    Attributes:
        path: Where the file was last seen; None for the demo.
        title: The project's title when the file went into it.
        column: The one whose texts the fingerprints begin with.
        text, gold: The columns that --text and --gold named, so that a later start need not.
        coded: The same for --label, --prelabels, --unlabelled and --no-annotations.
        encoding, header: How the file was read last, for a start that gives a --budget and no file.
        digest: Of the rows, the budget and `coded` at the last import.
        project: Its id and creation time; empty until the first import has ended.
        budget: How many of the file's rows are wanted; None for all.
        size: How many rows the file had.
        imported: The fingerprint of each row that ever became a task, so that a deleted one stays deleted.
        copies: Other paths at which it was seen and still lay.
        was_titled: The title came from --title.
        was_found: The project was there before this record, so it may hold other files too.
    """

    path: str | None
    title: str
    column: str
    text: str | None = None
    gold: str | None = None
    project: str = ""
    budget: int | None = None
    size: int = 0
    imported: list[str] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)
    was_titled: bool = False
    was_found: bool = False
    coded: Json = field(default_factory=dict)
    digest: str = ""
    encoding: str | None = None
    header: bool = True

    def is_at(self, path: str | None) -> bool:
        return path == self.path or path in self.copies

    def seen_at(self, path: str | None) -> None:
        self.copies = [old for old in (*self.copies, self.path) if old and old != path and Path(old).exists()]
        self.path = path

    def is_of(self, path: str | None, rows: list[str], is_named: bool) -> bool:
        """Whether these rows are this file, edited, moved or copied. `is_named`: --title names its project."""
        if None in (path, self.path) or not self.imported:
            return path == self.path
        ours, theirs = texts_of(self.imported), texts_of(rows)
        if is_named or self.is_at(path) or not Path(self.path or "").exists():
            return 2 * len(ours & theirs) > min(len(ours), len(theirs))
        return len(rows) == self.size and set(self.imported) <= set(rows)

    def match(self, rows: list[str]) -> tuple[list[int], list[str]]:
        """The rows that were imported earlier, and the fingerprints of imported rows that have left the file.

        Whole rows are paired first, and then texts alone, since other columns may have been edited.
        """
        earlier: set[int] = set()
        gone = self.imported
        for digits in (None, TEXT_DIGITS):
            unpaired = Counter(row[:digits] for row in gone)
            earlier |= {i for i, row in enumerate(rows) if i not in earlier and _take(unpaired, row[:digits])}
            gone = [row for row in gone if _take(unpaired, row[:digits])]
        return sorted(earlier), gone


def text_fingerprint(value: object) -> str:
    """Saving a file again changes line ends and stray spaces, so those do not count."""
    return fingerprint(" ".join(as_text(value).split()).encode(errors="replace"), TEXT_DIGITS // 2)


def fullest_column(table: Table) -> str:
    """The column with the most text that is not repeated. Unlike the one shown, it depends on no label config."""
    are_tasks = all(isinstance(row.get("data"), dict) for row in table.rows)
    fields = [name for name in table.fields if name.startswith("data.") or not are_tasks] or table.fields
    sample = Table(table.path, table.columns, table.rows[:: len(table.rows) // SAMPLE_ROWS + 1])
    return max(fields, key=lambda name: sum(map(str.isalpha, "".join(set(map(as_text, sample.values(name)))))))


def fingerprints(table: Table, column: str) -> list[str]:
    """For each row, a hash of its text in `column` followed by one of the whole row."""
    return [
        text_fingerprint(text) + fingerprint(row) for text, row in zip(table.values(column), table.rows, strict=True)
    ]


def texts_of(rows: Iterable[str]) -> set[str]:
    return {row[:TEXT_DIGITS] for row in rows}


def load() -> list[Source]:
    """The one that was opened last comes first."""
    path = _path()
    try:
        kept = json.loads(path.read_bytes())
        if kept["format"] > FORMAT:
            raise AtoError(f"{path} was written by a newer ato. Upgrade ato, or set another ATO_HOME.")
        return [Source(**source) for source in kept["sources"]]
    except FileNotFoundError:
        return []
    except (ValueError, KeyError, TypeError):
        log.warning("%s is damaged, so each file's project is found by its texts.", path)
        return []


def save(sources: list[Source]) -> None:
    with replacing(_path(), private=True) as file:
        file.write(json.dumps({"format": FORMAT, "sources": list(map(vars, sources))}).encode())


def _path() -> Path:
    return settings.home() / "up" / "sources.json"


def _take(counts: Counter[str], key: str) -> bool:
    counts[key] -= 1
    return counts[key] >= 0
