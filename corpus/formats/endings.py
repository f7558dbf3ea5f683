"""Which module reads and writes a file, by its ending."""

import importlib
from pathlib import Path
from types import ModuleType

from ato.corpus.errors import AtoError

_TEXT = {".csv": "delimited", ".tsv": "delimited", ".json": "records", ".jsonl": "records", ".ndjson": "records"}
_BINARY = {".parquet": "parquet", ".xlsx": "workbook"}
_WRITERS = _TEXT | {f"{ending}.gz": name for ending, name in _TEXT.items()} | _BINARY
_PLAIN = {".txt": "lines"} | dict.fromkeys((".conll", ".conllu", ".iob", ".iob2", ".bio"), "conll")
_READERS = _WRITERS | _PLAIN | {f"{ending}.gz": name for ending, name in _PLAIN.items()}
TABLE_ENDINGS = (*_TEXT, *_BINARY)

_UNREAD = {
    ".xls .xlsb .xlsm .ods .numbers": "is a kind of spreadsheet that ato does not read. Save it as .xlsx.",
    ".sav .dta .sas7bdat .rds .rdata": "is a data file of SPSS, Stata, SAS or R. Export it from there as CSV.",
    ".pdf .doc .docx .odt .rtf": "is a formatted document. Save it as a .txt file with one document a line.",
    ".tar .tar.gz .tgz .bz2 .xz .zst .7z .rar": "is packed in a way that ato does not read. Unpack it first.",
}


def writer_of(path: Path) -> ModuleType:
    if module := _module(path.name, _WRITERS):
        return module
    raise AtoError(
        f"{path} has no ending that ato can write. "
        "Give -o one of .csv, .tsv, .json or .jsonl (each also with .gz), .parquet or .xlsx."
    )


def reader_of(path: Path, name: str) -> ModuleType:
    """`name` is the file's own or, in a zip file, that of the table inside."""
    if module := _module(name, _READERS):
        return module
    for endings, fault in _UNREAD.items():
        if name.lower().endswith(tuple(endings.split())):
            raise AtoError(f"{path} {fault}")
    raise AtoError(
        f"{path} has no ending that ato knows. Give it that of its format: .csv, .tsv, .json, .jsonl, "
        ".conll, .txt for one document a line (each also with .gz), .parquet, .xlsx or .zip."
    )


def _module(name: str, modules: dict[str, str]) -> ModuleType | None:
    """Imported only now, because some of the libraries are slow to load."""
    found = next((module for ending, module in modules.items() if name.lower().endswith(ending)), None)
    return importlib.import_module(f"ato.corpus.formats.{found}") if found else None
