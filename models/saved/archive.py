"""The file itself: a zip archive of one JSON description and the arrays that it names."""

import io
import json
import math
import zipfile
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ato.corpus.errors import AtoError
from ato.runtime.atomic import replacing
from ato.runtime.json_types import Json

FORMAT, VERSION = "ato-model", 1
DESCRIPTION = "model.json"
MOST_BYTES = 2**30
MOST_DESCRIPTION_BYTES = 2**25
MOST_ARRAYS = 5_000
MOST_EXPANSION = 200
"""No model shrinks so much when it is zipped. A file that does was made to fill the reader's memory."""

TYPES = ("<f4", "<f8", "<i4", "<i8", "|i1")

Arrays = dict[str, np.ndarray]


def write_archive(path: Path, description: Json, arrays: Arrays) -> None:
    entries = {DESCRIPTION: json.dumps({"format": FORMAT, "version": VERSION} | description, allow_nan=False).encode()}
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), np.ascontiguousarray(array, array.dtype.newbyteorder("<")), allow_pickle=False)
        entries[name] = buffer.getvalue()
    if len(entries[DESCRIPTION]) > MOST_DESCRIPTION_BYTES or sum(map(len, entries.values())) > MOST_BYTES:
        raise AtoError("This model is too large to save. Merge some classes, or train on fewer labels.")
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in entries.items():
            # A bare ZipInfo has no date, so the same model is the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read_archive(path: Path) -> tuple[Json, Arrays]:
    """Raises AtoError for a file that is no model, too large or too new, and others for one that is damaged."""
    not_a_model = AtoError(f"{path} is not a model of ato, or it was cut short. `ato train` makes one.")
    if not zipfile.is_zipfile(path):
        raise not_a_model
    with zipfile.ZipFile(path) as archive:
        entries = {entry.filename: entry for entry in archive.infolist()}
        if DESCRIPTION not in entries:
            raise not_a_model
        room = min(MOST_BYTES, 2**24 + MOST_EXPANSION * path.stat().st_size)
        size, described = sum(entry.file_size for entry in entries.values()), entries[DESCRIPTION].file_size
        if size > room or described > MOST_DESCRIPTION_BYTES or len(entries) > MOST_ARRAYS:
            raise AtoError(f"{path} holds more than any model of its size does, so it was not opened.")
        description = json.loads(_content(archive, entries.pop(DESCRIPTION)), parse_constant=_refuse)
        if not isinstance(description, dict) or description.get("format") != FORMAT:
            raise not_a_model
        if (version := field(description, "version", int)) > VERSION:
            raise AtoError(
                f"{path} has format version {version}, and this ato reads up to {VERSION}. Upgrade ato to use it."
            )
        require(version > 0, "its format version")
        return description, {name: _array(_content(archive, entry)) for name, entry in entries.items()}


def field(data: Any, name: str, kind: Any) -> Any:
    """The value under a key of a JSON object, which must have this type."""
    require(isinstance(data, dict) and name in data and isinstance(data[name], kind), repr(name))
    return data[name]


def require(holds: object, part: str) -> None:
    if not holds:
        _refuse(part)


def _refuse(part: str) -> NoReturn:
    raise ValueError(f"{part} is not valid")


def _content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Only these two methods stop at the size that the archive declares."""
    require(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "its compression")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)


def _array(content: bytes) -> np.ndarray:
    """`np.load` would first make room for whatever shape the header claims."""
    file = io.BytesIO(content)
    require(np.lib.format.read_magic(file) == (1, 0), "an array's header")
    shape, is_by_column, kind = np.lib.format.read_array_header_1_0(file)
    require(kind.str in TYPES and not is_by_column and len(shape) <= 2, "an array's type")
    require(math.prod(shape) * kind.itemsize == len(content) - file.tell(), "an array's length")
    array = np.frombuffer(content, kind, offset=file.tell()).reshape(shape).copy()
    require(np.isfinite(array).all(), "a number")
    return array
