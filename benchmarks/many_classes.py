"""How soon a label changes the suggestions, and what /predict costs, with many classes and an encoder.

python -m benchmarks.many_classes CORPUS [--classes N] [--labels N] [--encoder NAME]

CORPUS has classes in `label`. Each is split, by its texts' lengths, until there are enough.
"""

import json
import secrets
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import typer

from ato.corpus.codebook import Codebook
from ato.models.encoder import RECOMMENDED
from ato.projects.connecting import connect
from ato.studio.api.client import Project
from ato.studio.page.question import Question
from ato.studio.page.writing import config_for
from benchmarks.corpora import labelled
from benchmarks.live import own_studio
from benchmarks.serving import CALLS, TASKS_IN_ROUND, row
from benchmarks.timing import seconds_of, show
from tests.loop import Caller
from tests.people import Annotator
from tests.servers import Backend, until

TASKS = 3_000


def processor_seconds(backend: Backend) -> float:
    server = psutil.Process(backend.process.pid)
    return sum(sum(each.cpu_times()[:2]) for each in (server, *server.children(recursive=True)))


def main(corpus: Path, classes: int = 150, labels: int = 1000, encoder: str = RECOMMENDED) -> None:
    texts, truth, scale = labelled(corpus)
    parts = [f"{scale.choices[at % len(scale.choices)]} {at // len(scale.choices) + 1}" for at in range(classes)]
    own = {name: parts[at :: len(scale.choices)] for at, name in enumerate(scale.choices)}
    names = {text: own[name][len(text) % len(own[name])] for text, name in zip(texts, truth, strict=True) if own[name]}
    with own_studio() as (studio, folder):
        config = config_for(Question(codebook=Codebook.from_names(parts)))
        project = Project(studio.post("/api/projects/", {"title": secrets.token_hex(4), "label_config": config}))
        control, person = project.config.controls[0], Annotator.invite(studio)
        tasks = [
            {"data": {"text": text}, "annotations": [{"result": [control.write(name)]}] * (number < labels)}
            for number, (text, name) in enumerate(list(names.items())[:TASKS])
        ]
        studio.post(f"/api/projects/{project.id}/import", tasks)
        backend = Backend(folder / "backend.log")
        try:
            connect(studio, project.id, backend.url, options := {"encoder": encoder})
            caller = Caller(backend, project)
            # Each /setup sets the project's options, so one without them would drop the encoder.
            served = partial(caller.version, extra_params=json.dumps(options))
            until(lambda: caller.state().get("last_fit"), seconds=600)
            assert caller.fitted_on(labels)["suggestions"][control.name]["on"]

            before, effects = processor_seconds(backend), []
            for count in range(labels + 1, labels + TASKS_IN_ROUND + 1):
                task, version = person.next_task(project.id), served()
                started = time.perf_counter()
                person.submit(task, [control.write(names[task["data"]["text"]])])
                until(lambda version=version: served() != version, pause=0.05)
                effects.append(time.perf_counter() - started)
                caller.fitted_on(count)
            between = processor_seconds(backend)
            calls = [seconds_of(caller.suggestions, [text]) for text in list(names)[-CALLS:]]
            costs = np.diff([before, between, processor_seconds(backend)]) / [len(effects), len(calls)]
        finally:
            backend.stop()
    print("Seconds from each submit to new suggestions:", *(f"{each:.2f}" for each in effects))
    rows = row("from a submit to new suggestions", effects), row("/predict", calls)
    header = ["", "calls", "median ms", "99th percentile ms", "backend's processor ms"]
    show(header, ([*each, f"{1000 * cost:.1f}"] for each, cost in zip(rows, costs, strict=True)))


if __name__ == "__main__":
    typer.run(main)
