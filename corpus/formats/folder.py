"""A folder with one document in each text file."""

import logging
import os
from pathlib import Path

from ato.corpus import limits
from ato.corpus.errors import AtoError
from ato.corpus.formats import streams
from ato.corpus.names import listed
from ato.corpus.table import Table
from ato.corpus.values import TOO_LONG

_ENDINGS = (".txt", ".text", ".md")

_log = logging.getLogger(__name__)


def read(path: Path) -> Table:
    """The id is the file's path inside the folder. With subfolders, `folder` says which, as it is often the class."""
    names, others = [], []
    for parent, folders, files in os.walk(path, onerror=_raise):
        others += [
            Path(parent, name).relative_to(path).as_posix() for name in folders if Path(parent, name).is_symlink()
        ]
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        for file in (Path(parent, name) for name in files if not name.startswith(".")):
            # A link may lead out of the folder, to a file that the user never meant to share.
            is_text = _is_text(file) and (not file.is_symlink() or file.resolve().is_relative_to(path.resolve()))
            (names if is_text else others).append(file.relative_to(path).as_posix())
    if not names:
        raise AtoError(f"{path} holds no text files ({', '.join(_ENDINGS)}). Give a folder that does, or one table.")
    if others:
        _log.warning("%s: left out, as links or not text files: %s.", path, listed(sorted(others)))
    rows = [{"id": name, "text": _text(path / name)} for name in sorted(names)]
    if any("/" in name for name in names):
        for row in rows:
            row["folder"] = row["id"].rpartition("/")[0]
    return Table(path, list(rows[0]), rows, sorted(names), "file")


def _raise(error: OSError) -> None:
    raise error


def _is_text(file: Path) -> bool:
    return (file.suffix.lower() in _ENDINGS or not file.suffix) and file.is_file()


def _text(path: Path) -> str:
    with streams.reading_text(path) as file:
        text = file.read(limits.CELL_CHARACTERS + 1)
    if len(text) > limits.CELL_CHARACTERS:
        raise AtoError(f"{path} {TOO_LONG}")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\r\n")
