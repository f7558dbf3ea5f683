"""Time `ato reorder` against the bare API calls that it needs: python -m benchmarks.reorder CORPUS [--tasks N]."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from threading import Event

import typer

from ato.corpus.documents import read_documents
from ato.studio.api.client import Project, Studio
from ato.studio.api.connection import StudioError
from benchmarks.live import own_studio, rated_project
from benchmarks.timing import Cost, run, seconds_of, show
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


def ato(command: str, project: Project, *flags: str) -> Cost:
    return run(ATO, command, "--project", project.id, *flags)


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


def main(corpus: Path, tasks: int = 30_000) -> None:
    """The corpus is repeated until it has enough texts. A small reorder comes first, so that nothing is compiling."""
    texts = [(text, 0) for text in islice(cycle(read_documents(corpus).texts), tasks)]
    with own_studio() as (studio, _):
        ato("reorder", rated_project(studio, texts[:300], 0))
        bare, ours = rated_project(studio, texts, 0), rated_project(studio, texts, 0)
        floor = seconds_of(bare_calls, studio, bare)
        costs = {
            "ato reorder": ato("reorder", ours),
            "ato reorder, nothing to change": ato("reorder", ours),
            "ato status": ato("status", ours),
        }
        is_over = Event()
        with ThreadPoolExecutor() as pool:
            meanwhile = pool.submit(label_until, is_over, Annotator.invite(studio), ours)
            try:
                costs["a new order, while one labels"] = ato("reorder", ours, "--seed", "1")
            finally:
                is_over.set()
    rows = [(name, cost, f"{cost.seconds / floor:.2f}") for name, cost in costs.items()]
    show([f"{tasks:,} tasks", "", "times bare"], [("bare API calls", f"{floor:.1f} s", ""), *rows])
    print(meanwhile.result())


if __name__ == "__main__":
    typer.run(main)
