"""A folder with one document in each text file."""

import logging
import os
import re
from pathlib import Path

from ato.corpus.errors import AtoError
from ato.corpus.formats import streams
from ato.corpus.tables.names import listed
from ato.corpus.tables.table import Table
from ato.runtime import limits

_ENDINGS = (".txt", ".text", ".md")

_log = logging.getLogger(__name__)


def read(source: streams.Input) -> Table:
    """The id is the file's path inside the folder. With subfolders, `folder` says which, as it is often the class."""
    path = source.path
    names = _text_files(path)
    is_nested = any("/" in name for name in names)
    table = Table(path, ["id", "text", "folder"] if is_nested else ["id", "text"], [], names, "file")
    for name in names:
        with streams.Input(path / name, source.encoding).text() as file:
            # Past the limit, the check of every table's cells refuses it.
            text = file.read(2 * limits.CELL_CHARACTERS + 5)
        cells = name, re.sub("\r\n?", "\n", text).removesuffix("\n"), name.rpartition("/")[0]
        table.rows.append(dict(zip(table.columns, cells, strict=False)))
    return table


def _text_files(path: Path) -> list[str]:
    names: list[str] = []
    others: list[str] = []
    for parent, folders, files in os.walk(path, onerror=_raise):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        linked = [name for name in folders if Path(parent, name).is_symlink()]
        for file in (Path(parent, name) for name in files + linked if not name.startswith(".")):
            # A link may lead out of the folder, to a file that the user never meant to share.
            is_inside = not file.is_symlink() or file.resolve().is_relative_to(path.resolve())
            is_text = file.suffix.lower() in ("", *_ENDINGS) and file.is_file()
            (names if is_text and is_inside else others).append(file.relative_to(path).as_posix())
    if not names:
        raise AtoError(f"{path} holds no text files ({', '.join(_ENDINGS)}). Give a folder that does, or one table.")
    if others:
        _log.warning("%s: left out, as links or not text files: %s.", path, listed(sorted(others)))
    return sorted(names)


def _raise(error: OSError) -> None:
    raise error
