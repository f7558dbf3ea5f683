"""Parquet."""

import json
import marshal
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ato.corpus.errors import AtoError
from ato.corpus.formats.headers import column_names
from ato.corpus.formats.streams import Input
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text, mended, plain
from ato.runtime.json_types import Json

_BATCH_ROWS = 5000
_BATCH_CHARACTERS = 2**24


def read(source: Input) -> Table:
    path = source.path
    rows: list[Json] = []
    with source.seekable() as file:
        try:
            parquet = pq.ParquetFile(file)
            columns = column_names(parquet.schema_arrow.names, str(path))
            for batch in parquet.iter_batches(_BATCH_ROWS, use_threads=False):
                cells = zip(*map(_values, batch.columns), strict=True)
                rows.extend(dict(zip(columns, row, strict=True)) for row in cells)
        except AtoError:
            raise
        except (pa.ArrowException, OSError, ValueError, OverflowError, RecursionError) as error:
            raise AtoError(f"{path} is cut short or is not a Parquet file. Copy or export it again.") from error
    return Table(path, columns, rows)


def _values(column: pa.Array) -> list[Any]:
    if isinstance(column.type, pa.JsonType):
        return [None if text is None else plain(json.loads(text)) for text in column.to_pylist()]
    if pa.types.is_timestamp(column.type):
        # Python's own times end at microseconds.
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    if pa.types.is_float32(column.type):
        # By way of its shortest spelling, 0.1 stays 0.1 and does not become 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    return [plain(value) for value in column.to_pylist(maps_as_pydicts="strict")]


def write(file: BinaryIO, path: Path, columns: Sequence[str], rows: Iterable[Json]) -> None:
    """A column's type is known only after its last row, so the batches wait in a nameless file beside the output."""
    kinds: list[set[str]] = [set() for _ in columns]
    sizes = []
    with tempfile.TemporaryFile(dir=path.parent) as waiting:
        for batch in _batches(columns, rows):
            for seen, values in zip(kinds, batch, strict=True):
                seen.update(_kind(value) for value in values if value is not None)
            sizes.append(waiting.write(marshal.dumps(batch)))
        waiting.seek(0)
        schema = pa.schema(zip(columns, map(_type, kinds), strict=True))
        with pq.ParquetWriter(file, schema) as writer:
            for size in sizes:
                arrays = list(map(_array, marshal.loads(waiting.read(size)), schema.types))
                writer.write_batch(pa.record_batch(arrays, schema=schema))


def _batches(columns: Sequence[str], rows: Iterable[Json]) -> Iterator[list[tuple[Any, ...]]]:
    """Runs of rows, each as its columns."""
    batch, characters = [], 0
    for row in rows:
        batch.append([plain(row.get(column)) for column in columns])
        characters += sum(len(value) for value in batch[-1] if isinstance(value, str))
        if len(batch) == _BATCH_ROWS or characters > _BATCH_CHARACTERS:
            yield list(zip(*batch, strict=True))
            batch, characters = [], 0
    if batch:
        yield list(zip(*batch, strict=True))


def _kind(value: Any) -> str:
    if type(value) is int and abs(value) > 2**53:
        return "long" if -(2**63) <= value < 2**63 else "str"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "names"
    return type(value).__name__


def _type(kinds: set[str]) -> pa.DataType:
    """The narrowest type that loses no value."""
    if kinds == {"names"}:
        return pa.list_(pa.string())
    if kinds & {"dict", "list", "names"}:
        return pa.json_()
    if kinds == {"bool"}:
        return pa.bool_()
    if kinds and kinds <= {"int", "long"}:
        return pa.int64()
    return pa.float64() if kinds and kinds <= {"int", "float"} else pa.string()


def _array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    if isinstance(kind, pa.JsonType):
        values = [None if value is None else json.dumps(value, ensure_ascii=False) for value in values]
    elif kind == pa.string():
        values = [None if value is None else as_text(value) for value in values]
    try:
        return pa.array(values, kind)
    except UnicodeEncodeError:
        return pa.array(mended(list(values)), kind)
