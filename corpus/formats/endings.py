"""Which module reads and writes a file, by its ending."""

import importlib
from pathlib import Path
from types import ModuleType

from ato.corpus.errors import AtoError

_TEXT = {".csv": "delimited", ".tsv": "delimited", ".json": "records", ".jsonl": "records", ".ndjson": "records"}
_MODULES = (
    _TEXT | {f"{ending}.gz": name for ending, name in _TEXT.items()} | {".parquet": "parquet", ".xlsx": "workbook"}
)


def format_of(path: Path) -> ModuleType:
    """The format's module, imported only now because some of the libraries are slow to load."""
    for ending, name in _MODULES.items():
        if path.name.lower().endswith(ending):
            return importlib.import_module(f"ato.corpus.formats.{name}")
    raise AtoError(
        f"{path} has no ending that ato knows. Use .csv, .tsv, .json or .jsonl (each also with .gz), .parquet or .xlsx."
    )
