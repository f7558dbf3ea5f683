"""`ato export` beside the bare API calls that it needs: python -m benchmarks.export CORPUS [--tasks N]."""

import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import typer

from ato.studio.client import ANNOTATION_FIELDS, Studio
from benchmarks.live import own_studio, rated_project, rated_texts
from tests.servers import ATO

PAGE = 1000


def bare(studio: Studio, project_id: int, n_tasks: int) -> float:
    """Seconds to list the tasks with their annotations and do nothing with them."""
    start, include = time.perf_counter(), ",".join(["id", "data", "meta", "annotations", *ANNOTATION_FIELDS])
    for page, _ in enumerate(range(0, n_tasks, PAGE), 1):
        studio.get("/api/tasks/", project=project_id, fields="all", include=include, page=page, page_size=PAGE)
    return time.perf_counter() - start


def export(project_id: int, output: Path) -> tuple[float, float]:
    """The whole command's seconds and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([ATO, "export", "--project", str(project_id), "-o", output], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main(corpus: Path, tasks: int = 50_000) -> None:
    """The corpus, with labels of one to five stars, is repeated until it fills a project. Every task is annotated."""
    with own_studio() as (studio, folder):
        project = rated_project(studio, list(islice(cycle(rated_texts(corpus)), tasks)), tasks)
        floor = bare(studio, project.id, tasks)
        seconds, peak = export(project.id, folder / "times.csv")
    print(f"bare calls {floor:.1f} s; ato export {seconds:.1f} s, {seconds / floor:.2f} times, peak {peak:.0f} MB")


if __name__ == "__main__":
    typer.run(main)
