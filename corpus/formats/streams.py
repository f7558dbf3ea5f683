"""Bytes and text in and out of files that may be compressed."""

import codecs
import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from ato.corpus.errors import AtoError
from ato.corpus.tables.names import quoted
from ato.runtime import limits

NEVER_DECODED = "\udfff"
"""A character that no decoded text holds."""
_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_NOT_TEXT = (b"PK\3\4", b"PAR1\x15", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"%PDF-")  # zip, Parquet, gzip, xls, PDF
_NAME_THE_ENCODING = (
    "If only that line is damaged, type it again. Otherwise save the file as UTF-8, or name its encoding: "
    "Excel's plain CSV needs --encoding cp1252 in Western Europe and the Americas, but cp1250 in Central Europe."
)
_OTHER_ENCODINGS = (
    "Give --encoding the one that the file was saved in, such as cp1252 (Western), cp1250 (Central European), "
    "cp1251 (Cyrillic), mac-roman, gb18030, cp932 or utf-16-le."
)

codecs.register_error("ato.mark", lambda error: (NEVER_DECODED, cast(UnicodeDecodeError, error).end))


@dataclass(frozen=True)
class Input:
    """A file to read, and what the user says of it.

    Attributes:
        encoding: That of a text file with no byte-order mark, if it is not UTF-8.
        header: False if the first row is data.
        member: The table's name inside a zip file.
        advice: What to do about another encoding, for a file that --encoding does not reach.
    """

    path: Path
    encoding: str | None = None
    header: bool = True
    member: str | None = None
    advice: str | None = None

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8").read()
        except (LookupError, ValueError) as error:
            raise AtoError(f"{quoted(self.encoding)} is no encoding that ato knows. {_OTHER_ENCODINGS}") from error

    @property
    def name(self) -> str:
        """The name whose ending tells the format."""
        return self.member or self.path.name

    @contextmanager
    def binary(self) -> Iterator[BinaryIO]:
        try:
            if self.member:
                with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as member:
                    yield io.BufferedReader(cast(io.RawIOBase, member))
            else:
                with gzip.open(self.path) if _is_gzipped(self.path) else self.path.open("rb") as file:
                    yield cast(BinaryIO, file)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
            raise AtoError(f"{self.path} is cut short or damaged. Copy or compress it again.") from error

    @contextmanager
    def seekable(self) -> Iterator[BinaryIO]:
        """For formats that jump about in the file, which inside a zip file would unpack it again each time."""
        with self.binary() as file:
            yield io.BytesIO(file.read()) if self.member else file

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The text, with its line ends as they are."""
        with self.binary() as file:
            start = cast(io.BufferedReader, file).peek(8)
            if start.startswith(_NOT_TEXT):
                raise AtoError(f"{self.path} is not plain text. Give it the ending of its real format, such as .xlsx.")
            marked = json.detect_encoding(start)
            encoding = marked if marked in _MARKED else self.encoding or "utf-8"
            if marked not in (*_MARKED, "utf-8") and not codecs.lookup(encoding).name.startswith(_MARKED[1:]):
                fix = f"Save the file as UTF-8 or, if it has no byte-order mark, add --encoding {marked}."
                raise AtoError(f"{self.path}, line 1 is not plain text in UTF-8. {self.advice or fix}")
            try:
                yield io.TextIOWrapper(file, encoding, newline="")
            except UnicodeError as error:
                raise self._undecodable(encoding, marked in _MARKED) from error

    def lines(self) -> Iterator[str]:
        """None is longer than a row may be."""
        with self.text() as file:
            yield from _lines(file, self.path)

    def _undecodable(self, encoding: str, is_marked: bool) -> AtoError:
        number = 1
        with self.binary() as file, suppress(UnicodeError):
            found = _lines(io.TextIOWrapper(file, encoding, "ato.mark", newline=""), self.path)
            number = next((number for number, line in enumerate(found, 1) if NEVER_DECODED in line), 1)
        fault = f"{self.path}, line {number} is not {encoding.removesuffix('-sig').upper()} text."
        if is_marked:
            return AtoError(f"{fault} The file says that it is, so --encoding cannot help. Type that line again.")
        return AtoError(f"{fault} {self.advice or (_OTHER_ENCODINGS if self.encoding else _NAME_THE_ENCODING)}")


def reading_text(path: Path) -> AbstractContextManager[TextIO]:
    """A file other than FILE, such as a label config."""
    return Input(path, advice="Save the file as UTF-8.").text()


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _lines(file: TextIO, path: Path) -> Iterator[str]:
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
    target = cast(BinaryIO, gzip.GzipFile("", "wb", 4, file, mtime=0)) if _is_gzipped(path) else file
    with io.TextIOWrapper(target, "utf-8", "backslashreplace", newline="") as text:
        yield text
