"""Bytes and text in and out of files that may be compressed."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from ato.corpus.errors import AtoError
from ato.corpus.tables.names import quoted
from ato.runtime import limits

NEVER_DECODED = "\udfff"
"""A character that no decoded text holds."""
_MARKED = ("utf-8-sig", "utf-16", "utf-32")

codecs.register_error("ato.mark", lambda error: (NEVER_DECODED, cast(UnicodeDecodeError, error).end))


@dataclass(frozen=True)
class Input:
    """A file to read, and what the user says of it.

    Attributes:
        encoding: That of a text file with no byte-order mark, if it is not UTF-8.
        header: False if the first row is data.
    """

    path: Path
    encoding: str | None = None
    header: bool = True

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8").read()
        except (LookupError, ValueError) as error:
            raise AtoError(
                f"{quoted(self.encoding)} is no encoding that ato knows. "
                "Give --encoding a name such as cp1252, cp1250, cp1251, mac-roman, gb18030 or shift-jis."
            ) from error

    @contextmanager
    def bytes(self) -> Iterator[BinaryIO]:
        try:
            with gzip.open(self.path) if is_gzipped(self.path) else self.path.open("rb") as file:
                yield cast(BinaryIO, file)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise AtoError(f"{self.path} is cut short or is not gzipped. Copy or compress it again.") from error

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The text, with its line ends as they are and without a byte-order mark."""
        with self.bytes() as file:
            marked = json.detect_encoding(cast(io.BufferedReader, file).peek(4))
            encoding = marked if marked in _MARKED else self.encoding or "utf-8"
            try:
                yield io.TextIOWrapper(file, encoding, newline="")
            except UnicodeError as error:
                raise self._undecodable(encoding) from error

    def _undecodable(self, encoding: str) -> AtoError:
        with self.bytes() as file:
            # Python's UTF-16 and UTF-32 do not start without a mark, whatever is to be done with errors.
            known = encoding + "-le" if encoding in _MARKED[1:] and encoding == self.encoding else encoding
            found = lines(io.TextIOWrapper(file, known, "ato.mark", newline=""), self.path)
            number = next((number for number, line in enumerate(found, 1) if NEVER_DECODED in line), 1)
        return AtoError(
            f"{self.path}, line {number} is not {encoding.removesuffix('-sig').upper()} text. If only that line is "
            "damaged, type it again. If the file is in another encoding, save it as UTF-8 or name the encoding: "
            "Excel's plain CSV needs --encoding cp1252 in Western Europe and the Americas."
        )


def reading_text(path: Path) -> AbstractContextManager[TextIO]:
    return Input(path).text()


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def lines(file: TextIO, path: Path) -> Iterator[str]:
    """The lines of a file, never longer than a row may be."""
    number = 0
    while line := file.readline(limits.ROW_CHARACTERS):
        number += 1
        if len(line) == limits.ROW_CHARACTERS:
            raise AtoError(f"{path}, line {number} has more than {limits.ROW_CHARACTERS:,} characters. Split it.")
        yield line


@contextmanager
def writing_text(file: BinaryIO, path: Path) -> Iterator[TextIO]:
    """UTF-8 into `file`, gzipped if `path` says so. A lone surrogate is written as its JSON escape."""
    # With no name and no time in the gzip header, the same rows give the same bytes.
    target = cast(BinaryIO, gzip.GzipFile("", "wb", 4, file, mtime=0)) if is_gzipped(path) else file
    with io.TextIOWrapper(target, "utf-8", "backslashreplace", newline="") as text:
        yield text
