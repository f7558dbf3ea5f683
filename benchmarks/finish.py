"""Time a backend's step toward a goal, and `ato finish -o` and `ato review` against their bare API calls.

python -m benchmarks.finish CORPUS [--tasks N] [--labelled SHARE] [--no-suggested] [--ato-up]

The tasks are synthetic, grown from CORPUS, which has one to five stars in `label`. Simulated answers give those stars.
Each labelled task has a stored suggestion, as it has with a backend. With --ato-up the server is that of `ato up`.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import typer

from ato.projects.finish.record import read_goal, write_goal
from ato.studio.answers import submissions
from ato.studio.answers.decisions import review_project, set_review_project
from ato.studio.api.client import ANNOTATED, Project, Studio
from ato.studio.api.importing import import_for_ids
from ato.studio.api.predictions import add_predictions, list_with_predictions, read_versions
from ato.studio.queue.carriers import VERSION, pre_label
from benchmarks.corpora import load, synthetic
from benchmarks.live import REQUEST_TASKS, own_studio, rated_project
from benchmarks.timing import run, seconds_of, show, timed
from tests.loop import Caller
from tests.reviews import rating
from tests.servers import ATO, Backend

STEPS = 2
IN_HAND = 3
PATIENCE_SECONDS = 1800


def list_labels(studio: Studio, project: Project) -> None:
    studio.project(project.id)
    for _ in list_with_predictions(studio, project, ["data", "meta", *submissions.FIELDS], [ANNOTATED]):
        pass


def list_tasks(studio: Studio, project: Project) -> None:
    for _ in studio.tasks(project.id, ["data", "meta"]):
        pass


def seconds_to_queue(studio: Studio, project: Project) -> float:
    """To make a project like the review's, store a record of it, and import the same tasks."""
    review = review_project(studio, project)
    assert review is not None
    copies = [{"data": task["data"], "meta": task["meta"]} for task in studio.tasks(review.id, ["data", "meta"])]
    settings = {"title": "Bare calls", "label_config": review.fields["label_config"]}
    copy, making = timed(lambda: Project(studio.post("/api/projects/", settings)))
    return (
        making + seconds_of(set_review_project, studio, copy, review) + seconds_of(import_for_ids, studio, copy, copies)
    )


def wait_until_idle(backend: Caller) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while backend.state()["pending"] and time.monotonic() < deadline:
        time.sleep(0.5)


def one_step(studio: Studio, project: Project, backend: Caller) -> tuple[str, str]:
    """The seconds from the label that makes a batch due until its first task is served, and until the step ends."""
    record = read_goal(studio, project)
    # The batch is cut short, which spares labelling it.
    due, *in_hand = record.state.queued[: IN_HAND + 1]
    write_goal(studio, project, replace(record, state=replace(record.state, queued=[due, *in_hand])))
    ranks = read_versions(studio, project)[VERSION]
    studio.post(f"/api/tasks/{due}/annotations/", {"result": rating(5), "lead_time": 60})
    started, first = time.perf_counter(), 0.0
    while time.perf_counter() - started < PATIENCE_SECONDS:
        if not first and read_versions(studio, project)[VERSION] > ranks:
            first = time.perf_counter() - started
        if first and (record := read_goal(studio, project)).is_queued:
            size, seconds = len(record.state.queued) - IN_HAND, time.perf_counter() - started
            ranked = f"{size - len(record.held_back):,} of {size:,} tasks ranked, the first after {first:.1f} s"
            return f"{seconds:.1f} s", ranked
        time.sleep(0.5)
    raise RuntimeError(f"No batch was queued: {backend.state()}")


def beside(name: str, command: list[object], bare_calls: Callable[[], float]) -> tuple[object, ...]:
    """The bare calls are timed before and after, since a server's speed drifts."""
    before, cost, after = bare_calls(), run(ATO, *command), bare_calls()
    floor = (before + after) / 2
    return name, cost, f"{cost.seconds / floor:.2f} times the bare calls' {floor:.1f} s"


def main(
    corpus: Path, tasks: int = 50_000, labelled: float = 0.1, suggested: bool = True, ato_up: bool = False
) -> None:
    rated = [(row["text"], int(row["label"])) for row in synthetic(load(corpus), tasks)]
    count = int(labelled * tasks)
    with own_studio(is_mended=ato_up) as (studio, folder):
        project = rated_project(studio, rated[:count], count)
        if suggested:
            made = zip(studio.tasks(project.id, []), rated, strict=False)
            stored = [pre_label(task["id"], rating(stars), 1, "ato-1-0") for task, (_, stars) in made]
            add_predictions(studio, project, stored)
        for start in range(count, tasks, REQUEST_TASKS):
            import_for_ids(studio, project, [{"data": {"text": text}} for text, _ in rated[start:][:REQUEST_TASKS]])
        flags, output = ["--project", project.id], ["-o", folder / "out.csv"]

        def data_set_calls() -> float:
            return seconds_of(list_labels, studio, project) + seconds_of(list_tasks, studio, project)

        rows = [beside("-o, with no goal and nothing cached", ["finish", *flags, *output], data_set_calls)]
        server = Backend(folder / "backend.log")
        try:
            rows.append(("the first step, which ranks every task", run(ATO, "finish", *flags, "--accuracy", 0.9), ""))
            run(ATO, "connect", *flags, "--backend-url", server.url)
            backend = Caller(server, project)
            wait_until_idle(backend)
            # This one waits for a backend that has just started to read the project.
            one_step(studio, project, backend)
            for _ in range(STEPS):
                wait_until_idle(backend)
                rows.append(("a backend's step", *one_step(studio, project, backend)))
            wait_until_idle(backend)
        finally:
            server.stop()
        # With the backend stopped, this ranks what it had left of its batch.
        run(ATO, "finish", *flags)
        rows.append(beside("-o, with a goal", ["finish", *flags, *output], data_set_calls))
        # A first review shows what there is to queue.
        run(ATO, "review", *flags)
        queueing = seconds_to_queue(studio, project)
        studio.delete_project(review_project(studio, project).id)
        rows.append(beside("review", ["review", *flags], lambda: seconds_of(list_labels, studio, project) + queueing))
    show([f"{tasks:,} tasks", "", ""], rows)


if __name__ == "__main__":
    typer.run(main)
