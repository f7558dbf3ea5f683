"""Time writing and reading each format: python -m benchmarks.files CORPUS [--rows N] [--ending csv ...]

The corpus is repeated until it has enough rows. Each file is read by a new process, whose start is included.
"""

import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

import typer

from ato.corpus.tables.reading import read_table
from ato.corpus.writing import write_table
from benchmarks.timing import run, seconds_of, show

ENDINGS = ("csv", "jsonl", "json", "jsonl.gz", "parquet", "xlsx")
READ = "import sys; from ato.corpus.documents import read_documents; read_documents(sys.argv[1])"


def main(corpus: Path, rows: int = 20_000, ending: Annotated[list[str], typer.Option()] = ENDINGS) -> None:
    table, results = read_table(corpus), []
    for name in ending:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"rows.{name}")
            writing = seconds_of(write_table, path, table.columns, islice(cycle(table.rows), rows))
            results.append(
                [name, path.stat().st_size >> 20, f"{writing:.2f} s", run(sys.executable, "-Pc", READ, path)]
            )
    show(["format", "MB", "write", "read"], results)


if __name__ == "__main__":
    typer.run(main)
