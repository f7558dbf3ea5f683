"""Time writing and reading each format: python -m benchmarks.files CORPUS [--rows N] [--ending csv ...]."""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import typer

from ato.cli import printing
from ato.corpus.documents import read_documents
from ato.corpus.reading import read_table
from ato.corpus.writing import write_table

ENDINGS = ["csv", "jsonl", "json", "jsonl.gz", "parquet", "xlsx"]


def _read(path: Path) -> tuple[float, float]:
    """CPU seconds, with the libraries' imports, and the process's peak megabytes."""
    start = time.process_time()
    read_documents(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak / (2**20 if sys.platform == "darwin" else 2**10)


def main(corpus: Path, rows: int = 20_000, ending: Annotated[list[str] | None, typer.Option()] = None) -> None:
    """The corpus is repeated until it has enough rows. Each file is read in a new process."""
    table, results = read_table(corpus), []
    for name in ending or ENDINGS:
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            path, start = Path(folder, f"rows.{name}"), time.process_time()
            write_table(path, table.columns, islice(cycle(table.rows), rows))
            writing = time.process_time() - start
            reading, peak = fresh.submit(_read, path).result()
            results.append([name, path.stat().st_size >> 20, f"{writing:.2f}", f"{reading:.2f}", round(peak)])
    print("\n".join(printing.table(["format", "MB", "write CPU s", "read CPU s", "read peak MB"], results)))


if __name__ == "__main__":
    typer.run(main)
