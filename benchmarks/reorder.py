"""Time `ato reorder` against the bare API calls that it needs: python -m benchmarks.reorder CORPUS [--tasks N]."""

import resource
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from threading import Event

import typer

from ato.cli import printing
from ato.corpus.documents import read_documents
from ato.studio.client import Project, Studio
from ato.studio.connection import StudioError
from benchmarks.live import own_studio, rated_project
from tests.people import Annotator
from tests.reviews import rating
from tests.servers import ATO


def bare_calls(studio: Studio, project: Project) -> None:
    """List the texts, send every carrier in one request, and change the settings."""
    ids = [task["id"] for task in studio.tasks(project.id, ["data"])]
    carriers = [
        {"task": task, "result": [], "score": place / len(ids), "model_version": "bare"}
        for place, task in enumerate(ids)
    ]
    studio.post(f"/api/projects/{project.id}/import/predictions", carriers)
    studio.update_project(project.id, sampling="Uncertainty sampling", model_version="bare")


def ato(command: str, project: Project, *flags: str) -> None:
    subprocess.run([ATO, command, "--project", str(project.id), *flags], check=True, capture_output=True)


def label_until(is_over: Event, person: Annotator, project: Project) -> str:
    """Label a task every two seconds, and tell how the server answered."""
    waits, errors = [], 0
    while not is_over.wait(2):
        started = time.perf_counter()
        try:
            person.submit(person.next_task(project.id), rating(3))
        except StudioError:
            errors += 1
        waits.append(time.perf_counter() - started)
    return f"Meanwhile: {len(waits)} labels, {errors} errors, at most {max(waits):.1f} s to get a task and submit it."


def timed(name: str, action: Callable[[], object]) -> tuple[str, float, float]:
    """Wall seconds, and the CPU seconds of any command that it ran."""
    started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    action()
    return name, time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def main(corpus: Path, tasks: int = 30_000) -> None:
    """The corpus is repeated until it has enough texts. A small reorder comes first, so that nothing is compiling."""
    texts = [(text, 0) for text in islice(cycle(read_documents(corpus).texts), tasks)]
    with own_studio() as (studio, _):
        ato("reorder", rated_project(studio, texts[:300], 0))
        bare, ours = rated_project(studio, texts, 0), rated_project(studio, texts, 0)
        results = [
            timed("bare API calls", lambda: bare_calls(studio, bare)),
            timed("ato reorder", lambda: ato("reorder", ours)),
            timed("ato reorder, nothing to change", lambda: ato("reorder", ours)),
            timed("ato status", lambda: ato("status", ours)),
        ]
        is_over = Event()
        with ThreadPoolExecutor() as pool:
            meanwhile = pool.submit(label_until, is_over, Annotator.invite(studio), ours)
            try:
                results.append(timed("a new order, while one labels", lambda: ato("reorder", ours, "--seed", "1")))
            finally:
                is_over.set()
    rows = [(name, f"{wall:.1f}", f"{wall / results[0][1]:.2f}", f"{cpu:.1f}") for name, wall, cpu in results]
    print("\n".join(printing.table([f"{tasks:,} tasks", "seconds", "times bare", "ato's CPU s"], rows)))
    print(meanwhile.result())


if __name__ == "__main__":
    typer.run(main)
