"""Scripted annotators label through refits and a reorder; then every answer is looked for on the server.

python -m benchmarks.soak CORPUS --project ID [--annotators 20] [--minutes 10]

It works on LABEL_STUDIO_URL, so that a whole deployment can be tried. The project holds CORPUS, whose `label` has one
to five stars, and is connected to a backend. Use a throwaway server: the accounts and their answers stay.
"""

import json
import random
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import typer

from ato.studio.api.client import ANNOTATED, Studio
from ato.studio.api.connection import StudioError
from benchmarks.live import rated_texts
from tests.people import Annotator
from tests.reviews import rating
from tests.servers import ATO


@dataclass
class Shift:
    answers: dict[int, tuple[int, int]] = field(default_factory=dict)
    waits: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)


def work(person: Annotator, project: int, stars: dict[str, int], end: float, pace: float, seed: int) -> Shift:
    shift, rng = Shift(), random.Random(seed)
    time.sleep(rng.uniform(0, pace))
    while time.monotonic() < end:
        try:
            started = time.perf_counter()
            task = person.next_task(project)
            if task is None:
                shift.errors.append("no task was left")
                break
            shift.waits.append(time.perf_counter() - started)
            shift.versions += [each["model_version"] for each in task["predictions"] if each["result"]]
            time.sleep(reading := rng.uniform(0.5, 1.5) * pace)
            answer = stars[task["data"]["text"]]
            shift.answers[person.submit(task, rating(answer), reading)["id"]] = task["id"], answer
        except StudioError as error:
            shift.errors.append(str(error))
    return shift


def main(
    corpus: Path, project: int = typer.Option(), annotators: int = 20, minutes: float = 10, pace: float = 10
) -> None:
    studio, stars = Studio.from_environment(), dict(rated_texts(corpus))
    team = [Annotator.invite(studio) for _ in range(annotators)]
    end = time.monotonic() + 60 * minutes
    with ThreadPoolExecutor(annotators) as pool:
        running = [pool.submit(work, person, project, stars, end, pace, seed) for seed, person in enumerate(team)]
        time.sleep(20 * minutes)
        reorder = subprocess.run([ATO, "reorder", "--project", str(project)], stdout=subprocess.DEVNULL)
        shifts = [shift.result() for shift in running]
    sent = {key: answer for shift in shifts for key, answer in shift.answers.items()}
    stored = {
        annotation["id"]: (task["id"], annotation["result"][0]["value"]["rating"])
        for task in studio.tasks(project, ["annotations"], [ANNOTATED])
        for annotation in task["annotations"]
    }
    waits, versions = (
        [wait for shift in shifts for wait in shift.waits],
        [v for shift in shifts for v in shift.versions],
    )
    found = {
        "annotations": len(sent),
        "lost_or_changed": sum(stored.get(key) != answer for key, answer in sent.items()),
        "tasks_served_twice": len(sent) - len({task for task, _ in sent.values()}),
        "errors": Counter(error for shift in shifts for error in shift.errors),
        "reorder_exit_code": reorder.returncode,
        "suggestions": len(versions),
        "models_seen": len(set(versions)),
        "next_task_seconds": dict(
            zip(["median", "p99"], np.percentile(waits, [50, 99]).round(2).tolist(), strict=True)
        ),
    }
    typer.echo(json.dumps(found, indent=2))
    raise typer.Exit(bool(found["lost_or_changed"] or found["errors"] or reorder.returncode))


if __name__ == "__main__":
    typer.run(main)
