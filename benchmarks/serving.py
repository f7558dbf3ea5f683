"""What an annotator waits for: each route, the next task, and a label's effect on the suggestions.

python -m benchmarks.serving CORPUS [--tasks N] [--labels N]

CORPUS has one to five stars in `label`.
"""

import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import typer

from ato.projects.connecting import connect
from ato.studio.api.client import Studio
from benchmarks.live import own_studio, rated_project, rated_texts
from benchmarks.timing import seconds_of, show
from tests.loop import Caller
from tests.people import Annotator
from tests.ports import free_port
from tests.reviews import rating
from tests.servers import Backend, Process, answers, until

CALLS = 500
ROUNDS = 3
TASKS_IN_ROUND = 10
READING_SECONDS = 2


def row(name: str, seconds: list[float]) -> list[object]:
    return [name, len(seconds), *(f"{1000 * value:.1f}" for value in np.percentile(seconds, [50, 99]))]


def routes(caller: Caller, texts: list[str], when: str) -> list[list[object]]:
    calls: dict[str, Callable[[str], object]] = {
        "/health": lambda text: caller.http.get("/health"),
        "/setup": lambda text: caller.version(),
        "/predict": lambda text: caller.suggestions([text]),
        "/webhook": lambda text: caller.post("/webhook"),
        "/metrics": lambda text: caller.http.get("/metrics"),
    }
    seconds: dict[str, list[float]] = {route: [] for route in calls}
    for route, call in calls.items():
        for text in texts:
            seconds[route].append(seconds_of(call, text))
            time.sleep(0.01)
    return [row(f"{route}, {when}", found) for route, found in seconds.items()]


def measure(studio: Studio, folder: Path, rated: list[tuple[str, int]], labels: int) -> list[list[object]]:
    project, stars = rated_project(studio, rated, labels), dict(rated)
    person, port = Annotator.invite(studio), free_port()
    backend, idle_url = Backend(folder / "backend.log"), f"http://127.0.0.1:{port}"
    idle = Process([sys.executable, "-m", "benchmarks.idle_backend", port], folder / "idle.log")
    caller, texts = Caller(backend, project), [text for text, _ in rated[-CALLS:]]

    def submit(task: dict) -> None:
        person.submit(task, rating(stars[task["data"]["text"]]))

    try:
        connect(studio, project.id, backend.url, {})
        first_fit = seconds_of(caller.fitted_on, labels)
        rows = [row("first model, from connecting", [first_fit]), *routes(caller, texts, "at rest")]

        effects = []
        for _ in range(TASKS_IN_ROUND):
            task = person.next_task(project.id)
            until(lambda: not caller.state()["pending"])
            version, started = caller.version(), time.perf_counter()
            submit(task)
            until(lambda version=version: caller.version() != version, pause=0.02)
            effects.append(time.perf_counter() - started)
        rows.append(row("from a submit to new suggestions", effects))

        until(lambda: answers(idle_url))
        names = {f"{idle_url}/silent": "silent backend", f"{idle_url}/constant": "constant backend", backend.url: "ato"}
        waits: dict[str, list[float]] = {url: [] for url in names}
        for url in [*names] * ROUNDS:
            connect(studio, project.id, url, {})
            until(lambda: not caller.state()["pending"])
            task = person.next_task(project.id)
            for _ in range(TASKS_IN_ROUND):
                time.sleep(READING_SECONDS)
                submit(task)
                started = time.perf_counter()
                task = person.next_task(project.id)
                waits[url].append(time.perf_counter() - started)
        rows += [row(f"next task, {name}", waits[url]) for url, name in names.items()]

        done = threading.Event()

        def keep_fitting() -> None:
            while not done.wait(0.3):
                submit(person.next_task(project.id))

        labeller = threading.Thread(target=keep_fitting)
        labeller.start()
        rows += routes(caller, texts, "during fits")
        done.set()
        labeller.join()
        return rows
    finally:
        backend.stop()
        idle.stop()


def main(corpus: Path, tasks: int = 20_000, labels: int = 1000) -> None:
    with own_studio() as (studio, folder):
        rows = measure(studio, folder, rated_texts(corpus)[:tasks], labels)
    show(["", "calls", "median ms", "99th percentile ms"], rows)


if __name__ == "__main__":
    typer.run(main)
