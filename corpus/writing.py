"""Rows written in the format that the file's ending names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ato.corpus.errors import AtoError
from ato.corpus.formats.endings import format_of
from ato.corpus.tables.table import Row
from ato.runtime import progress
from ato.runtime.atomic import replacing


def check_output(path: Path) -> None:
    """Refuse a path that `write_table` could not write, before the work that would fill it."""
    if path.is_dir():
        raise AtoError(f"{path} is a folder. Give -o a file name, such as {path / 'out.csv'}.")
    format_of(path)
    if not path.parent.is_dir():
        raise AtoError(f"The folder {path.parent} does not exist. Create it, or give -o another path.")
    if not os.access(path.parent, os.W_OK):
        raise AtoError(f"The folder {path.parent} is not writable. Give -o another path.")


def write_table(path: Path | str, columns: Sequence[str], rows: Iterable[Row]) -> int:
    """Write these columns of each row as it comes, and count the rows. The file appears only once it is whole."""
    path = Path(path)
    check_output(path)
    count = 0

    def counted() -> Iterator[Row]:
        nonlocal count
        for row in rows:
            count += 1
            yield row

    with progress.step(f"Writing {path.name}"), replacing(path) as file:
        format_of(path).write(file, path, list(dict.fromkeys(columns)), counted())
    return count
