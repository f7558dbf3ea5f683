"""Time a backend's step toward a goal, and `ato finish -o` against its bare API calls.

python -m benchmarks.finish CORPUS [--tasks N] [--labelled SHARE]

The tasks are synthetic, grown from CORPUS, which has one to five stars in `label`. Simulated answers give those stars.
"""

import time
from collections.abc import Iterable
from pathlib import Path

import typer

from ato.projects.finish.record import read_goal
from ato.studio.api.client import Project, Studio
from ato.studio.api.predictions import read_versions
from ato.studio.queue.carriers import VERSION
from benchmarks.corpora import load, synthetic
from benchmarks.live import own_studio, rated_project
from benchmarks.timing import run, seconds_of, show
from tests.loop import Caller
from tests.reviews import rating
from tests.servers import ATO, Backend

STEPS = 2
PATIENCE_SECONDS = 1800


def bare_calls(studio: Studio, project: Project) -> None:
    """List every task with its annotations."""
    for _ in studio.tasks(project.id, ["data", "meta", "annotations"]):
        pass


def answer(studio: Studio, tasks: Iterable[int], stars: dict[int, int]) -> None:
    for task in tasks:
        studio.post(f"/api/tasks/{task}/annotations/", {"result": rating(stars[task]), "lead_time": 60})


def wait_until_idle(backend: Caller) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while backend.state()["pending"] and time.monotonic() < deadline:
        time.sleep(1)


def one_step(studio: Studio, project: Project, backend: Caller, stars: dict[int, int]) -> tuple[int, float, float]:
    """The next batch's size, and the seconds from the label that makes it due until its first and last are queued."""
    queued = read_goal(studio, project).state.queued
    # At a minute a label, three tasks in hand are enough.
    answer(studio, queued[:-4], stars)
    wait_until_idle(backend)
    time.sleep(15)
    ranks = read_versions(studio, project)[VERSION]
    answer(studio, queued[-4:-3], stars)
    started, first = time.perf_counter(), 0.0
    while time.perf_counter() - started < PATIENCE_SECONDS:
        record = read_goal(studio, project)
        if not first and read_versions(studio, project)[VERSION] > ranks:
            first = time.perf_counter() - started
        if record.is_queued and (new := set(record.state.queued) - set(queued)):
            return len(new), first, time.perf_counter() - started
        time.sleep(0.25)
    raise RuntimeError(f"No batch was queued: {backend.state()}")


def main(corpus: Path, tasks: int = 50_000, labelled: float = 0.1) -> None:
    rated = [(row["text"], int(row["label"])) for row in synthetic(load(corpus), tasks)]
    with own_studio() as (studio, folder):
        project = rated_project(studio, rated, int(labelled * tasks))
        stars = {task["id"]: label for task, (_, label) in zip(studio.tasks(project.id, []), rated, strict=True)}
        flags, output = ["--project", project.id], ["-o", folder / "out.csv"]
        rows, server = [], Backend(folder / "backend.log")

        def writing(name: str) -> None:
            floor, cost = seconds_of(bare_calls, studio, project), run(ATO, "finish", *flags, *output)
            rows.append((name, cost, f"{cost.seconds / floor:.2f} times the bare calls' {floor:.1f} s"))

        try:
            writing("-o, with no goal and nothing cached")
            run(ATO, "connect", *flags, "--backend-url", server.url)
            backend = Caller(server, project)
            wait_until_idle(backend)
            rows.append(("setting the goal", run(ATO, "finish", *flags, "--accuracy", 0.9, "--delta", 1), ""))
            for _ in range(STEPS):
                size, first, last = one_step(studio, project, backend, stars)
                rows.append(("a backend's step", f"{first:.1f} s", f"{last:.1f} s to the last of {size:,} tasks"))
            writing("-o, with a goal")
        finally:
            server.stop()
    show([f"{tasks:,} tasks", "", ""], rows)


if __name__ == "__main__":
    typer.run(main)
