"""`ato predict --project`: finish a project's labelling into a file, or into the project as pre-labels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ato.analysis.completion import Detail, Predictor
from ato.analysis.unlabelled import for_unlabelled
from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.corpus import FIELDS
from ato.corpus.errors import AtoError
from ato.corpus.scale import Label
from ato.corpus.tables.names import added_names
from ato.corpus.writing import write_table
from ato.models.features import CHUNK_DOCUMENTS
from ato.models.learning import Learner
from ato.projects.connecting import check_nothing_is_hidden
from ato.projects.reorder.settings import version_for_pre_labels
from ato.projects.training import fit_project, spelling_of
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api.client import UNFINISHED, Project, Studio
from ato.studio.api.predictions import of_versions
from ato.studio.controls.control import NONE, Control
from ato.studio.queue import carriers
from ato.studio.queue.ranks import Rank
from ato.studio.spans import text_for
from ato.studio.texts import task_text


class ProjectPredictions:
    """A model fitted here and now, to one control of a project or to all."""

    def __init__(
        self, studio: Studio, project: Project, control: str | None, options: Options, to_push: bool = True
    ) -> None:
        self._studio, self._project = studio, project
        self._store = Store(studio.url, project.uid)
        fit = fit_project(studio, project, control, options, lambda: self._tasks, to_push)
        self._corpus, self._examples, self._model = fit.corpus, fit.examples, fit.model
        self.encoder_hint = fit.encoder_hint
        learners = {
            key: self._for_unlabelled(key, learner, options.seed) for key, learner in fit.model.learners.items()
        }
        self._model = replace(fit.model, learners=learners)

    @property
    def learners(self) -> dict[str, Learner]:
        found = {}
        for control, learner in self._model.learners.items():
            found[control.name] = learner
            if whether := self._model.whether.get(control):
                found[f"{control.name} (whether it is answered)"] = whether
        return found

    def write(self, output: Path, detail: Detail) -> Counter[str]:
        """A row for each task, with its data, and its label or a prediction. Counts the rows that had no label."""
        tasks = self._tasks
        theirs = list(dict.fromkeys(name for task in tasks for name in task["data"]))
        predictors = {
            control: Predictor(
                self._corpus.features,
                learner,
                control.scale,
                spelling_of(control, learner),
                detail,
                self._model.whether.get(control),
            )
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
            verdict = self._model.verdicts[next(iter(self._model.learners))]
            raise AtoError(
                f"Nothing is pushed, as the model may be no better than a constant guess. {verdict} Label more tasks."
            )
        with self._store.lock("push"):
            with progress.step("Reading tasks"):
                fields = ["data", "meta", "total_annotations", "predictions"]
                tasks = list(self._studio.tasks(self._project.id, fields, [UNFINISHED]))
            new, tally = [], Counter(pushed=0, unchanged=0, withdrawn=0, without=0)
            with progress.step("Predicting", len(tasks)) as advance:
                for start in range(0, len(tasks), CHUNK_DOCUMENTS):
                    chunk = tasks[start : start + CHUNK_DOCUMENTS]
                    for task, found in zip(chunk, self._model.predictions(self._corpus, config, chunk), strict=True):
                        outcome = _outcome(found, _showing(task, version), config.default_result())
                        tally[outcome] += 1
                        if outcome in ("pushed", "withdrawn"):
                            shown = found or {"result": config.default_result(), "score": 0.0}
                            new.append(carriers.pre_label(task["id"], shown["result"], shown["score"], version))
                    advance(len(chunk))
            with progress.step("Uploading", len(new)) as advance:
                carriers.upload(self._studio, self._project, new, advance)
        self._studio.ensure_settings(self._project, model_version=version, show_collab_predictions=True)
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
        theirs = self._prelabels(control)
        return for_unlabelled(learner, self._corpus.features, control.scale, labelled, others, seed, theirs)

    @cached_property
    def _predicted(self) -> dict[int, Json]:
        """The tasks with another model's answers, if a learner has a use for those."""
        if not (versions := list(self._model.sources.values())):
            return {}
        with progress.step("Reading the other model's answers"):
            tasks = self._studio.tasks(self._project.id, ["predictions"], [of_versions(versions)])
            return {task["id"]: task for task in tasks}

    def _prelabels(self, control: Control) -> list[Label | None] | None:
        """For the tasks that have no label."""
        known = self._known(control)
        tasks = [self._predicted.get(task["id"], {}) for task in self._tasks if task["id"] not in known]
        return self._model.prelabels(control, tasks)

    def _known(self, control: Control) -> dict[int, Label]:
        return {
            key: example.labels.get(control.name, NONE)
            for key, example in self._examples.items()
            if control.name in example.labels or control.name in example.left_empty
        }

    def _cells(self, tasks: list[Json], control: Control, predictor: Predictor) -> Iterator[Json]:
        known = self._known(control)
        texts = [text_for(self._project.config, control, task) for task in tasks if task["id"] not in known]
        answers = predictor.cells(texts, self._prelabels(control))
        for task in tasks:
            yield {"label": control.cell(known[task["id"]])} if task["id"] in known else next(answers)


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


def _outcome(found: Json | None, showing: Json | None, defaults: list[Json]) -> str:
    """An earlier push's suggestion is withdrawn if the model is no longer sure of it. A carrier's copy is not ours."""
    if found:
        return "unchanged" if showing and showing["result"] == found["result"] else "pushed"
    is_stale = showing and showing["result"] not in ([], defaults) and not Rank.of(showing["score"])
    return "withdrawn" if is_stale else "without"


def _showing(task: Json, version: str) -> Json | None:
    """The page fills in the version's latest prediction."""
    ours = (prediction for prediction in task["predictions"] if prediction["model_version"] == version)
    return max(ours, key=lambda prediction: prediction["id"], default=None)
