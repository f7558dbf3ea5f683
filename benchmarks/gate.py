"""What an annotator gets in a new project: when suggestions start and stop, and how many are right.

python -m benchmarks.gate CORPUS [--runs N] [--null-runs N] [--encoder NAME] [--live]

A simulated annotator gives the corpus's own label to the first 500 of 3,000 tasks, in the order in which they are
served. The backend's own code refits after every fifth label. `--live` does one run through a real Label Studio.
"""

import json
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import typer

from ato.backend.options import LIKELY, Options
from ato.backend.training.corpus import ProjectCorpus
from ato.backend.training.label_cache import Example
from ato.backend.training.teacher import Syllabus, Teacher
from ato.corpus.scale import Label
from ato.corpus.writing import write_table
from ato.ordering.queue import Order, order
from ato.projects.connecting import connect
from ato.runtime.json_types import Json
from ato.studio.answers.submissions import read_answers
from ato.studio.api.client import Studio
from ato.studio.config import LabelConfig
from ato.studio.controls.control import Control
from ato.studio.page.question import Question
from ato.studio.page.writing import config_for
from benchmarks.corpora import labelled
from benchmarks.live import own_studio
from benchmarks.timing import run, show
from tests.loop import Caller
from tests.people import Annotator
from tests.servers import ATO, Backend

TASKS, SERVED, REFIT_EVERY = 3_000, 500, 5
CHANCE_OF_A_REPEAT = 0.8
STAMP = "2020-01-01T00:00:00+00:00"


@dataclass
class Run:
    """`on` says for each refit whether suggestions were on."""

    right: int = 0
    wrong: int = 0
    on: list[bool] = field(default_factory=list)

    def note(self, control: Control, prediction: Json | None, label: Label) -> None:
        if prediction:
            is_right = control.label(read_answers(prediction["result"])[control.name].value) == label
            self.right, self.wrong = self.right + is_right, self.wrong + (not is_right)

    @property
    def start(self) -> float:
        return REFIT_EVERY * self.on.index(True) if any(self.on) else np.inf

    @property
    def stopped(self) -> bool:
        return self.on != sorted(self.on)


class Replay:
    """A project with no server. Its corpus features are fitted once for all runs."""

    def __init__(self, texts: list[str], xml: str, options: Options) -> None:
        self.config, self.options = LabelConfig.parse(xml), options
        self.control, self.texts = self.config.controls[0], texts
        tasks = ({"created_at": STAMP, "updated_at": STAMP} | self.task(row, row) for row in range(len(texts)))
        self.corpus = ProjectCorpus.fit(self.config, tasks, options)

    def task(self, task_id: int, row: int) -> Json:
        return {"id": task_id, "data": {"text": self.texts[row]}}

    def example(self, task: Json, label: Label, batch: int, unassisted: bool = True) -> Example:
        labels = {self.control.name: label}
        first = labels if unassisted else {}
        return Example(task["id"], task["data"]["text"], labels, (), task["id"], batch, unassisted, first, False, {})

    def syllabus(self, examples: list[Example]) -> Syllabus:
        return Syllabus(self.config, self.options, examples, {}, [], in_import_order=True)

    def run(self, queue: Order, labels: list[Label], first_id: int) -> Run:
        teacher, trials, examples, found = Teacher(self.corpus), {}, [], Run()
        for start in range(0, SERVED, REFIT_EVERY):
            model, trials = teacher.teach(self.syllabus(examples), "ato-replay", trials)
            found.on.append(bool(model.earned(self.config)))
            places = range(start, start + REFIT_EVERY)
            tasks = [self.task(first_id + place, queue.indices[place]) for place in places]
            predictions = model.predictions(self.corpus, self.config, tasks)
            for place, task, prediction in zip(places, tasks, predictions, strict=True):
                label = labels[queue.indices[place]]
                found.note(self.control, prediction, label)
                examples.append(self.example(task, label, int(queue.batch[place]), prediction is None))
        return found

    def ever_starts(self, queue: Order, labels: list[Label]) -> bool:
        """`labels` are by place. The start depends on them alone, so one fit tells what a refit after each would."""
        examples = [
            self.example(self.task(place, queue.indices[place]), labels[place], int(queue.batch[place]))
            for place in range(SERVED)
        ]
        trials = Teacher(self.corpus).teach(self.syllabus(examples), "ato-replay", {})[1]
        return trials[self.control.name].verdict.since is not None


def shuffled(labels: list[Label], seed: int, chance_of_a_repeat: float = 0.0) -> list[Label]:
    rng = np.random.default_rng(seed)
    is_new = rng.random(SERVED) >= chance_of_a_repeat
    return [labels[row] for row in rng.permutation(len(labels))[is_new.cumsum()]]


def live_run(studio: Studio, folder: Path, texts: list[str], labels: list[Label], xml: str, options: Options) -> Run:
    file, title = folder / "tasks.jsonl", secrets.token_hex(4)
    write_table(file, ["text"], ({"text": text} for text in texts))
    run(ATO, "import", file, "--title", title, "--label-config", xml)
    project, person = studio.project_titled(title), Annotator.invite(studio)
    control, truth = project.config.controls[0], dict(zip(texts, labels, strict=True))
    backend, found = Backend(folder / "backend.log"), Run()
    try:
        connect(studio, project.id, backend.url, {"encoder": options.encoder, "min_confidence": options.min_confidence})
        for place in range(SERVED):
            if place % REFIT_EVERY == 0:
                verdict = Caller(backend, project).fitted_on(place)["suggestions"].get(control.name, {})
                found.on.append(verdict.get("on", False))
            task = person.next_task(project.id)
            label, shown = truth[task["data"]["text"]], next(iter(task["predictions"]), None)
            found.note(control, shown, label)
            person.submit(task, [control.write(label)], parent_prediction=shown and shown["id"])
        print(f"The last fit: {json.dumps(Caller(backend, project).fitted_on(SERVED)['suggestions'])}")
    finally:
        backend.stop()
    return found


def queues(texts: list[str], count: int) -> Iterator[Order]:
    yield (first := order(texts))
    yield from (order(texts, topics=first.topics, seed=seed) for seed in range(1, count))


def spread(runs: list[Run], figure: Callable[[Run], float]) -> str:
    shares = np.array([figure(each) for each in runs]) / SERVED
    return f"{shares.mean():.3f} ({shares.min():.2f} to {shares.max():.2f})"


def main(
    corpus: Path,
    label: str = "label",
    runs: int = 10,
    null_runs: int = 100,
    encoder: str | None = None,
    min_confidence: float = LIKELY,
    live: bool = False,
) -> None:
    all_texts, truth, scale = labelled(corpus, label)
    texts, labels = all_texts[:TASKS].tolist(), truth[:TASKS].tolist()
    xml, options = config_for(Question().with_labels(scale)), Options(encoder=encoder, min_confidence=min_confidence)
    rows = []
    if live:
        with own_studio() as (studio, folder):
            found = [live_run(studio, folder, texts, labels, xml, options)]
    else:
        replay, orders = Replay(texts, xml, options), list(queues(texts, max(runs, 10)))
        found = [replay.run(queue, labels, TASKS * seed + 1) for seed, queue in enumerate(orders[:runs])]
        for name, chance in (("shuffled labels", 0.0), ("shuffled labels that come in runs", CHANCE_OF_A_REPEAT)):
            starts = [
                replay.ever_starts(orders[seed % 10], shuffled(labels, seed, chance)) for seed in range(null_runs)
            ]
            rows += [(f"runs that start with {name}", f"{sum(starts)} of {null_runs}")] * bool(starts)
    if found:
        starts = [each.start for each in found]
        rows[:0] = [
            ("filled in right", spread(found, lambda each: each.right)),
            ("filled in wrong", spread(found, lambda each: each.wrong)),
            ("right less wrong", spread(found, lambda each: each.right - each.wrong)),
            ("labels before the start, median", f"{np.median(starts):g} ({min(starts):g} to {max(starts):g})"),
            ("runs that stop again", f"{sum(each.stopped for each in found)} of {len(found)}"),
        ]
    show([f"The first {SERVED} tasks", "mean (range)"], rows)


if __name__ == "__main__":
    typer.run(main)
