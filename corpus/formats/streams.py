"""Text in and out of files that may be gzipped."""

import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from ato.corpus.errors import AtoError
from ato.runtime import limits

SAMPLE_BYTES = 16 * 2**20

_log = logging.getLogger(__name__)


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def reading_text(path: Path, *, quiet: bool = False) -> Iterator[TextIO]:
    """Open a file as text, with its line ends as they are. A byte-order mark is left for the caller to drop."""
    from bs4.dammit import UnicodeDammit

    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb", buffering=0) as raw:
            file: io.BufferedReader = io.BufferedReader(cast(BinaryIO, raw), SAMPLE_BYTES)  # type: ignore[arg-type]
            # The library tries a byte-order mark, then these two in turn, so valid UTF-8 is always read as such.
            sample = _sample(file)
            encoding = UnicodeDammit(sample or b" ", user_encodings=["utf-8", "windows-1252"]).original_encoding
            if encoding and not encoding.startswith("utf") and _is_another_script(sample):
                raise AtoError(f"{path} is in an old encoding for a script other than Latin. Save it again as UTF-8.")
            if encoding and not quiet:
                report_encoding(str(path), encoding)
            yield io.TextIOWrapper(file, encoding or "utf-8", newline="")
    except UnicodeError as error:
        raise AtoError(f"{path} is not text in one encoding throughout. Save it again as UTF-8.") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise AtoError(f"{path} is cut short or is not gzipped. Copy or compress it again.") from error


def report_encoding(where: str, encoding: str) -> None:
    if not encoding.startswith("utf"):
        _log.warning("%s: read as %s. If letters come out wrong, save as UTF-8.", where, encoding)


def _is_another_script(sample: bytes) -> bool:
    """Western text has its accents one or two at a time; Cyrillic, Greek or Chinese has little else."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample[: 2**20])]
    return 2 * sum(length for length in runs if length > 3) > sum(runs)


def _sample(file: io.BufferedReader) -> bytes:
    """The start of the file, not ending inside a character."""
    start = file.peek()
    end = len(start)
    while len(start) == SAMPLE_BYTES and end > 2 and start[end - 1] > 127:
        end -= 2
    return start[:end]


def lines(file: TextIO, path: Path) -> Iterator[str]:
    """The lines of a file, without a byte-order mark and never longer than a row may be."""
    number = 0
    while line := file.readline(limits.ROW_CHARACTERS):
        number += 1
        if len(line) == limits.ROW_CHARACTERS:
            raise AtoError(f"{path}, line {number} has more than {limits.ROW_CHARACTERS:,} characters. Split it.")
        yield line.removeprefix("\ufeff") if number == 1 else line


@contextmanager
def writing_text(file: BinaryIO, path: Path) -> Iterator[TextIO]:
    """UTF-8 into `file`, gzipped if `path` says so. A lone surrogate is written as its JSON escape."""
    # With no name and no time in the gzip header, the same rows give the same bytes.
    target = cast(BinaryIO, gzip.GzipFile("", "wb", 4, file, mtime=0)) if is_gzipped(path) else file
    with io.TextIOWrapper(target, "utf-8", "backslashreplace", newline="") as text:
        yield text
