"""`ato predict --project`: finish a project's labelling into a file, or into the project as pre-labels."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ato.analysis.completion import Detail, Predictor
from ato.analysis.unlabelled import for_unlabelled
from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.corpus import FIELDS
from ato.backend.training.trainer import Trainer
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Label
from ato.corpus.spellings.column import Spelling
from ato.corpus.tables.names import added_names
from ato.corpus.writing import write_table
from ato.models.features import CHUNK_DOCUMENTS
from ato.models.learning import Learner
from ato.models.quality import Quality
from ato.projects.annotations.renaming import chosen_controls
from ato.projects.connecting import check_nothing_is_hidden
from ato.projects.reorder.settings import version_for_pre_labels
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.answers.outdated import advice
from ato.studio.api.client import Project, Studio
from ato.studio.controls.control import NONE, Control
from ato.studio.queue import carriers
from ato.studio.texts import task_text

log = logging.getLogger(__name__)


class ProjectPredictions:
    """A model fitted here and now, to one control of a project or to all."""

    def __init__(self, studio: Studio, project: Project, control: str | None, options: Options) -> None:
        self._studio, self._project = studio, project
        self._store = Store(studio.url, project.uid)
        wanted = chosen_controls(project, control)
        fit = Trainer(studio, self._store, lambda: self._tasks).fit(project, options)
        learners = {key: learner for key, learner in (fit.model.learners if fit else {}).items() if key in wanted}
        names = [each.name for each in wanted]
        stopped = [f"{each} {advice(project.id)}" for each in (fit.outdated if fit else ()) if each.control in names]
        if fit is None or not learners:
            unlabelled = f"Project {project.id} has no labels to learn from. Label some tasks first."
            raise AtoError(next(iter(stopped), unlabelled))
        for message in stopped:
            log.warning("One control is not predicted. %s", message)
        self._corpus, self._examples = fit.corpus, fit.examples
        learners = {key: self._for_unlabelled(key, learner, options.seed) for key, learner in learners.items()}
        self._model = replace(fit.model, learners=learners)

    @property
    def quality(self) -> dict[str, Quality]:
        found = {}
        for control, learner in self._model.learners.items():
            found[control.name] = learner.quality
            if whether := self._model.whether.get(control):
                found[f"{control.name} (whether it is answered)"] = whether.quality
        return found

    def write(self, output: Path, detail: Detail) -> Counter[str]:
        """A row for each task, with its data, and its label or a prediction. Counts the rows that had no label."""
        tasks = self._tasks
        theirs = list(dict.fromkeys(name for task in tasks for name in task["data"]))
        predictors = {
            control: Predictor(self._corpus.features, learner, control.scale, _Cells(control), detail)
            for control, learner in self._model.learners.items()
        }
        # With several controls, each one's columns start with its name.
        prefixes = {control: f"{control.name}_" if len(predictors) > 1 else "" for control in predictors}
        ours = [prefixes[key] + column for key in predictors for column in ("label", *predictors[key].columns)]
        names = added_names(["task_id", *ours], theirs)
        tally = Counter(predicted=0, held_back=0)
        parts = [self._cells(tasks, key, predictor) for key, predictor in predictors.items()]

        def rows() -> Iterator[Json]:
            for task, *answers in zip(tasks, *parts, strict=True):
                if not all("label" in cells for cells in answers):
                    tally["predicted" if any("prediction" in cells for cells in answers) else "held_back"] += 1
                row = task["data"] | {names["task_id"]: task["id"]}
                for prefix, cells in zip(prefixes.values(), answers, strict=True):
                    row |= {names[prefix + name]: value for name, value in cells.items()}
                yield row

        write_table(output, [names["task_id"], *theirs, *(names[name] for name in ours)], rows())
        return tally

    def push(self, version: str) -> Counter[str]:
        """Give each unfinished task its suggestion, unless it shows that one already, so a second run resumes."""
        config = self._project.config
        if not self._model.earned(config):
            raise AtoError("The model does not yet beat a constant guess, so nothing is pushed. Label more tasks.")
        with self._store.lock("push"):
            with progress.step("Reading tasks"):
                tasks = list(self._studio.tasks(self._project.id, ["data", "predictions"], [carriers.OPEN]))
            new, tally = [], Counter(unchanged=0)
            with progress.step("Predicting", len(tasks)) as advance:
                for start in range(0, len(tasks), CHUNK_DOCUMENTS):
                    chunk = tasks[start : start + CHUNK_DOCUMENTS]
                    for task, found in zip(chunk, self._model.predictions(self._corpus, config, chunk), strict=True):
                        if found and found["result"] == _showing(task, version):
                            tally["unchanged"] += 1
                        elif found:
                            new.append(carriers.pre_label(task["id"], found["result"], found["score"], version))
                    advance(len(chunk))
            with progress.step("Uploading", len(new)) as advance:
                carriers.upload(self._studio, self._project, new, advance)
        self._studio.ensure_settings(self._project, model_version=version, show_collab_predictions=True)
        tally["pushed"] = len(new)
        return tally

    @cached_property
    def _tasks(self) -> list[Json]:
        with progress.step("Reading tasks"):
            return list(self._studio.tasks(self._project.id, FIELDS))

    def _for_unlabelled(self, control: Control, learner: Learner, seed: int) -> Learner:
        known = self._known(control)
        labelled, others = (
            [task_text(self._project.config, task) for task in self._tasks if (task["id"] in known) is wanted]
            for wanted in (True, False)
        )
        for key, example in self._examples.items():
            if example.labels.get(control.name) in learner.quality.wild:
                log.warning(
                    "Task %d: its %s is far from every other, so it is not learnt from or scored.", key, control.name
                )
        return for_unlabelled(learner, self._corpus.features, control.scale, labelled, others, seed)

    def _known(self, control: Control) -> dict[int, Label]:
        return {
            key: example.labels.get(control.name, NONE)
            for key, example in self._examples.items()
            if control.name in example.labels or control.name in example.left_empty
        }

    def _cells(self, tasks: list[Json], control: Control, predictor: Predictor) -> Iterator[Json]:
        known = self._known(control)
        texts = [task_text(self._project.config, task) for task in tasks if task["id"] not in known]
        answers: Iterator[Json] = predictor.cells(texts)
        if control in self._model.whether:
            chances = self._chances_of_an_answer(control, texts)
            answers = map(partial(_or_empty, predictor.detail.min_confidence), answers, chances)
        for task in tasks:
            yield {"label": control.cell(known[task["id"]])} if task["id"] in known else next(answers)

    def _chances_of_an_answer(self, control: Control, texts: list[str]) -> Iterator[float]:
        for start in range(0, len(texts), CHUNK_DOCUMENTS):
            features = self._corpus.features.transform(texts[start : start + CHUNK_DOCUMENTS])
            yield from self._model.chances_of_an_answer(control, features)


def version_to_push(studio: Studio, project: Project, replace_others: bool) -> str:
    """The model version for pushed pre-labels, after checking that they would show and would hide nothing."""
    version = version_for_pre_labels(studio, project)
    if any(backend["title"] == version for backend in studio.backends(project.id)):
        raise AtoError(
            f"Project {project.id} asks its backend for suggestions, so pushed ones would not show. "
            "Delete the backend under Settings > Model, or leave out --push."
        )
    if not replace_others:
        check_nothing_is_hidden(project, version)
    return version


def _showing(task: Json, version: str) -> Any:
    """The page fills in the version's latest prediction."""
    ours = (prediction for prediction in task["predictions"] if prediction["model_version"] == version)
    return max(ours, key=lambda prediction: prediction["id"], default={"result": None})["result"]


def _or_empty(min_confidence: float, cells: Json, chance: float) -> Json:
    """A prediction for a control that is answered with this chance, and is otherwise left empty."""
    confidence = round(cells["confidence"] * chance if chance >= 0.5 else 1 - chance, 4)
    answer = {} if confidence < min_confidence else cells if chance >= 0.5 else {"prediction": None}
    return answer | {"confidence": confidence}


@dataclass(frozen=True)
class _Cells(Spelling):
    control: Control

    def write(self, label: Label) -> Any:
        return self.control.cell(label)

    def write_estimate(self, estimate: float) -> Any:
        return self.write(estimate) if self.control.scale.kind is Kind.DATE else round(estimate, 4)
