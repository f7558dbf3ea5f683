"""`ato predict --project`: finish a project's labelling into a file, or into the project as pre-labels."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ato.analysis.completion import Detail, Predictor
from ato.backend.store import Store
from ato.corpus.errors import AtoError
from ato.corpus.tables.names import added_names
from ato.corpus.writing import write_table
from ato.models.features import CHUNK_DOCUMENTS
from ato.models.learning import Learner
from ato.projects.connecting import check_nothing_is_hidden
from ato.projects.reorder.settings import version_for_pre_labels
from ato.projects.training import ProjectFit, spelling_of
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api.client import UNFINISHED, Project, Studio
from ato.studio.api.predictions import list_with_predictions
from ato.studio.controls.control import Control
from ato.studio.queue import carriers
from ato.studio.queue.ranks import Rank


class ProjectPredictions(ProjectFit):
    @property
    def learners(self) -> dict[str, Learner]:
        found = {}
        for control, learner in self.model.learners.items():
            found[control.name] = learner
            if whether := self.model.whether.get(control):
                found[f"{control.name} (whether it is answered)"] = whether
        return found

    def write(self, output: Path, detail: Detail) -> Counter[str]:
        """A row for each task, with its data, and its label or a prediction. Counts the rows that had no label."""
        tasks = self.tasks
        theirs = list(dict.fromkeys(name for task in tasks for name in task["data"]))
        predictors = {
            control: Predictor(
                self.corpus.features,
                learner,
                control.scale,
                spelling_of(control, learner),
                detail,
                self.model.whether.get(control),
            )
            for control, learner in self.model.learners.items()
        }
        # With several controls, each one's columns start with its name.
        prefixes = {control: f"{control.name}_" if len(predictors) > 1 else "" for control in predictors}
        ours = [prefixes[key] + column for key in predictors for column in ("label", *predictors[key].columns)]
        names = added_names(["task_id", *ours], theirs)
        tally = Counter(predicted=0, held_back=0)
        parts = [self._cells(key, predictor) for key, predictor in predictors.items()]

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
        if not self.model.earned(config):
            verdict = self.model.verdicts[next(iter(self.model.learners))]
            raise AtoError(
                f"Nothing is pushed, as the model may be no better than a constant guess. {verdict} Label more tasks."
            )
        with Store(self._studio.url, self._project.uid).lock("push"):
            with progress.step("Reading tasks"):
                fields = ["data", "meta", "total_annotations"]
                tasks = list(list_with_predictions(self._studio, self._project, fields, [UNFINISHED]))
            new, tally = [], Counter(pushed=0, unchanged=0, withdrawn=0, without=0)
            with progress.step("Predicting", len(tasks)) as advance:
                for start in range(0, len(tasks), CHUNK_DOCUMENTS):
                    chunk = tasks[start : start + CHUNK_DOCUMENTS]
                    for task, found in zip(chunk, self.model.predictions(self.corpus, config, chunk), strict=True):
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

    def _cells(self, control: Control, predictor: Predictor) -> Iterator[Json]:
        known, answers = self.known(control), predictor.cells(*self.unlabelled(control))
        for task in self.tasks:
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
