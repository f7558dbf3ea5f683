"""Each command on a live project, as a whole process, with the import beside bare SDK calls.

python -m benchmarks.projects CORPUS [--size N ...]

The tasks are synthetic, grown from CORPUS, which has one to five stars in `label`.
"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from ato.corpus.writing import write_table
from ato.studio.api.client import Studio
from ato.studio.config import default_config
from benchmarks.corpora import load, synthetic
from benchmarks.live import own_studio, rated_project
from benchmarks.timing import run, show
from tests.servers import ATO, Backend

LABELS = 1000
BARE_IMPORT = """
import json, os, sys, time
from label_studio_sdk import LabelStudio
client = LabelStudio(base_url=os.environ["LABEL_STUDIO_URL"], api_key=os.environ["LABEL_STUDIO_API_KEY"], timeout=600)
rows = [json.loads(line) for line in open(sys.argv[1])]
started = time.perf_counter()
project = client.projects.create(title="bare", label_config=sys.argv[2])
for start in range(0, len(rows), 5000):
    client.projects.import_tasks(id=project.id, request=rows[start : start + 5000])
json.dump(time.perf_counter() - started, open(sys.argv[3], "w"))
"""


def measure(studio: Studio, folder: Path, rows: list[dict]) -> dict[str, object]:
    file, out, title = folder / "in.jsonl", folder / "out.jsonl", f"import of {len(rows)}"
    write_table(file, ["id", "text"], ({"id": row["id"], "text": row["text"]} for row in rows))
    costs: dict[str, object] = {
        "SDK import script": run(sys.executable, "-c", BARE_IMPORT, file, default_config(), out)
    }
    calls = json.loads(out.read_text())
    ordering = run(ATO, "order", file, "-o", out)
    importing = run(ATO, "import", file, "--title", title)
    costs |= {
        "its calls alone": f"{calls:.2f} s",
        "order": ordering,
        "import": importing,
        "import less order, over the calls": f"{(importing.seconds - ordering.seconds) / calls:.2f} times",
        "import again": run(ATO, "import", file, "--title", title),
    }
    rated = [(row["text"], row["label"]) for row in rows]
    project = ["--project", rated_project(studio, rated, min(LABELS, len(rows) // 2)).id]
    costs |= {
        "export": run(ATO, "export", *project, "-o", out),
        "report": run(ATO, "report", *project, "-o", folder / "report.html"),
        "predict": run(ATO, "predict", *project, "-o", out),
        "study paired": run(ATO, "study", "paired", *project, "--annotators", 2),
        "reorder --dry-run": run(ATO, "reorder", *project, "--dry-run"),
    }
    backend = Backend(folder / "backend.log")
    try:
        costs["connect"] = run(ATO, "connect", *project, "--backend-url", backend.url)
        costs["status"] = run(ATO, "status", *project)
    finally:
        backend.stop()
    return costs


def main(corpus: Path, size: Annotated[list[int], typer.Option()] = (500, 50_000)) -> None:
    real = load(corpus)
    with own_studio() as (studio, folder):
        columns = [measure(studio, folder, list(synthetic(real, count))) for count in size]
    show(["Tasks", *(f"{count:,}" for count in size)], ([key, *(each[key] for each in columns)] for key in columns[0]))


if __name__ == "__main__":
    typer.run(main)
