"""Rows written in the format that the file's ending names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ato.corpus.errors import AtoError
from ato.corpus.formats.endings import writer_of
from ato.corpus.tables.names import printable
from ato.runtime import progress
from ato.runtime.atomic import replacing
from ato.runtime.json_types import Json


def check_not_input(path: Path, *inputs: Path | None) -> None:
    """Refuse to write over a file that the command reads, under any of its names."""
    for read in inputs:
        if read is not None and path.is_file() and read.exists() and path.samefile(read):
            raise AtoError(
                f"-o would replace {read}, which this command reads. "
                f"Give -o another name, such as {path.with_name(f'new-{path.name}')}."
            )


def check_output(path: Path, *inputs: Path | None) -> None:
    """Refuse a path that `write_table` could not write, or that is one of `inputs`, before the work begins."""
    check_writable(path, *inputs, example="out.csv")
    writer_of(path)


def check_writable(path: Path, *inputs: Path | None, example: str) -> None:
    """The same for a file of any format. `example` is a name for one."""
    check_not_input(path, *inputs)
    if path.is_dir():
        raise AtoError(f"{path} is a folder. Give -o a file name, such as {path / example}.")
    if not path.parent.is_dir():
        raise AtoError(f"The folder {path.parent} does not exist. Create it, or give -o another path.")
    if path.exists() and not os.access(path, os.W_OK):
        raise AtoError(f"{path} is read-only. Give -o another path.")
    if not os.access(path.parent, os.W_OK):
        raise AtoError(f"The folder {path.parent} is not writable. Give -o another path.")


def write_table(path: Path | str, columns: Sequence[str], rows: Iterable[Json]) -> int:
    """Write these columns of each row as it comes, and count the rows. The file appears only once it is whole."""
    path = Path(path)
    check_output(path)
    count = 0

    def counted() -> Iterator[Json]:
        nonlocal count
        for row in rows:
            count += 1
            yield row

    with progress.step(f"Writing {printable(path.name)}"), replacing(path) as file:
        writer_of(path).write(file, path, list(dict.fromkeys(columns)), counted())
    return count
