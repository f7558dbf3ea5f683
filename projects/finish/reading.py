"""A live project as a goal sees it. A backend keeps one `Reader`, so that a step reads only what has changed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from ato.analysis.finishing import goal as method
from ato.analysis.finishing.fitting import Fitter
from ato.analysis.finishing.guesses import Forecasts
from ato.analysis.finishing.state import State
from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.corpus import ProjectCorpus
from ato.backend.training.label_cache import AnnotatedTask, Example, LabelCache
from ato.backend.training.trainer import Trainer
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Label
from ato.models.features import Features
from ato.projects.annotations.renaming import chosen_controls
from ato.projects.finish import TASK_FIELDS
from ato.projects.finish.team import Team
from ato.runtime import progress
from ato.runtime.ahead import read_ahead
from ato.runtime.json_types import Json
from ato.studio.answers.outdated import advice
from ato.studio.answers.prelabels import Prelabels, best_version, prelabel, read_prelabels
from ato.studio.answers.submissions import Origin
from ato.studio.api.client import DRAFTED, UNFINISHED, Project, Studio, where
from ato.studio.api.predictions import predictions_by_task
from ato.studio.api.task_ids import all_task_ids, last_task_id
from ato.studio.controls.control import NONE, Control
from ato.studio.queue.lanes import SKIPS_COUNT
from ato.studio.spans import text_for
from ato.studio.texts import task_text


class Reader:
    """One project's task ids, and the features of those tasks that a model has been asked about."""

    def __init__(
        self,
        studio: Studio,
        store: Store,
        options: Options | None = None,
        trainer: Trainer | None = None,
        listing: Iterable[Json] | None = None,
    ):
        """Without `options`, the model is made with those of a backend that shares this ATO_HOME.

        A backend gives its `trainer`, and trains just before each step, which then asks for no labels again.
        A command gives the `listing` of all tasks, if it has begun one.
        """
        self.studio, self.store, self._options, self._has_read = studio, store, options, trainer is not None
        self.trainer = trainer or Trainer(studio, store, lambda: self.tasks)
        self._listing = listing or studio.tasks(store.project_id, TASK_FIELDS)
        self._ids: list[int] = []
        self._corpus_name = ""
        self._features: Features | None = None
        self._rows: dict[int, int] = {}
        self._prelabels: tuple[dict[str, int], dict[int, Prelabels]] = {}, {}

    @cached_property
    def tasks(self) -> list[Json]:
        """All of them with their data, as they were when first asked for. Only a command asks."""
        with progress.step("Reading tasks"):
            return list(self._listing)

    def read_for_a_fit(self, project: Project) -> None:
        """For a command that is sure to need a model: work on the texts while the server lists the labels."""
        labels = read_ahead(map(self.trainer.current_labels, [project]))
        # A product that is split over all cores waits for the one that a local server is using.
        with threadpool_limits(1):
            self.features(project, [task["id"] for task in self.tasks])
        next(labels)
        self._has_read = True

    def read(self, project: Project, control: str | None) -> "Work":
        """`control` is the one to judge; None for all."""
        project.config.require_text()
        controls = chosen_controls(project, control)
        ids = self._current_ids(project)
        labels = self._trained[1] if self._trained else self.trainer.current_labels(project)
        for each in labels.outdated:
            if each.control in [one.name for one in controls]:
                raise AtoError(f"{each} {advice(project.id)}")
        return Work(self, project, controls, ids, labels)

    @property
    def has_features(self) -> bool:
        return self._features is not None

    def features(self, project: Project, ids: Sequence[int]) -> tuple[ProjectCorpus, Features]:
        options = self._options or Options(**self.store.read("options"))
        corpus = self._trained[0] if self._trained else self.trainer.current_corpus(project, options)
        if corpus is None:
            raise AtoError(f"Project {project.id} has no tasks. Import some first.")
        if corpus.name != self._corpus_name:
            self._corpus_name, self._features, self._rows = corpus.name, None, {}
        if new := [task for task in ids if task not in self._rows]:
            texts = {task["id"]: task_text(project.config, task) for task in self._tasks_from(new[0])}
            added = corpus.features.transform([texts.get(task, "") for task in new])
            self._features = added if self._features is None else Features.concatenate([self._features, added])
            self._rows |= {task: row for row, task in enumerate(new, len(self._rows))}
        assert self._features is not None
        rows = [self._rows[task] for task in ids]
        return corpus, self._features if rows == list(range(len(self._rows))) else self._features[rows]

    def prelabels(self, project: Project, sizes: dict[str, int]) -> dict[int, Prelabels]:
        """By task. `sizes` counts each other model's predictions, which are read again only when that changes."""
        if self._prelabels[0] != sizes:
            by_task = predictions_by_task(self.studio, project)
            self._prelabels = sizes, {task: read_prelabels({"predictions": own}) for task, own in by_task.items()}
        return self._prelabels[1]

    @property
    def _trained(self) -> tuple[ProjectCorpus, LabelCache] | None:
        return self.trainer.last_read if self._has_read else None

    def _tasks_from(self, first: int) -> Iterable[Json]:
        if "tasks" in vars(self):
            return self.tasks
        return self.studio.tasks(self.store.project_id, ["data"], [where("id", "greater_or_equal", first)])

    def _current_ids(self, project: Project) -> list[int]:
        if "tasks" in vars(self):
            return [task["id"] for task in self.tasks]
        if len(self._ids) != project.fields["task_number"] or self._ids[-1:] != [last_task_id(self.studio, project)]:
            self._ids = all_task_ids(self.studio, project)
        return self._ids


class Work:
    """A project's tasks and labels at one moment. It is also a step's model, which is fitted only if it is asked."""

    def __init__(
        self, reader: Reader, project: Project, controls: Sequence[Control], ids: list[int], labels: LabelCache
    ) -> None:
        self.reader, self.project, self.controls, self.ids, self.labels = reader, project, controls, ids, labels
        self.team = Team(labels, project.fields["maximum_annotations"])
        self._forecasts: Forecasts | None = None

    @cached_property
    def answers(self) -> method.Project:
        """A task with only some of its answers counts as skipped: no audit speaks of the model's others."""
        whole = {key: example for key, example in self._final.items() if key not in self.partly_answered}
        questions = [self._question(control, whole) for control in self.controls]
        names = {control.name for control in self.controls}
        answered = {key for key, example in whole.items() if not names.isdisjoint(example.labels)}
        assisted = frozenset(key for key, example in whole.items() if not example.unassisted)
        return method.Project(self.ids, questions, frozenset(self._settled - answered), assisted)

    @cached_property
    def partly_answered(self) -> set[int]:
        names = {control.name for control in self.controls}
        return {key for key, example in self._final.items() if 0 < len(names & example.verdicts.keys()) < len(names)}

    @cached_property
    def _settled(self) -> set[int]:
        """Only labels that are final: an audit never forgets a wrong one, which a second person might overrule.

        But a second coder who is not at work must not hold up every batch.
        """
        return {key for key, task in self.labels.tasks.items() if self._is_settled(task)}.union(self.left_behind)

    @cached_property
    def _final(self) -> dict[int, Example]:
        return {key: example for key, example in self.labels.examples.items() if key in self._settled}

    @cached_property
    def half_done(self) -> list[int]:
        """The double-coded tasks that wait for their second label."""
        tasks = self.labels.tasks.items() if self.project.fields["maximum_annotations"] == 1 else ()
        return [key for key, task in tasks if task.submissions and not self._is_settled(task)]

    @cached_property
    def left_behind(self) -> list[int]:
        """Those of them that nobody else was at work to take."""
        return [key for key in self.half_done if self.labels.tasks[key].submissions[0].id not in self.team.latest]

    def ahead(self, queued: Iterable[int]) -> int:
        """More tasks are due when only so many of these are left. A postponed one comes back only after all others."""
        return self.team.ahead + len(self._drafted.intersection(queued))

    @cached_property
    def _drafted(self) -> set[int]:
        return {task["id"] for task in self.reader.studio.tasks(self.project.id, [], [UNFINISHED, DRAFTED])}

    def forecasts(self, project: method.Project, state: State) -> Forecasts:
        """Each control's model also learns from the tasks that lack another's answer."""
        if self._forecasts is None:
            alone = {each: replace(project, questions=[self._question(each, self._final)]) for each in self.controls}
            self._forecasts = {
                each.name: self._fitter(each).forecasts(own, state)[each.name] for each, own in alone.items()
            }
        return self._forecasts

    def likeness(self, goal: method.Goal, project: method.Project, state: State) -> np.ndarray:
        return self._fitter(self.controls[0]).likeness(goal, project, state)

    def by_topic(self, ids: Sequence[int]) -> list[int]:
        """With those of one topic together, if this machine has the order's topics."""
        if (space := self.reader.store.load("topics")) is None:
            return list(ids)
        texts = self.reader.features(self.project, ids)[1].views["texts"].tolist()
        return [ids[place] for place in np.argsort(space.assign(texts), kind="stable")]

    def _question(self, control: Control, final: dict[int, Example]) -> method.Question:
        """A goal is about what people would give, so its model learns, and is judged on, labels that people gave."""

        def on_scale(label: Label) -> Label | None:
            return None if control.scale.is_numeric and label == NONE else label

        verdicts = {key: each.verdicts[control.name] for key, each in final.items() if control.name in each.verdicts}
        given = {key: on_scale(each.by_people.label) for key, each in verdicts.items()}
        return method.Question(
            control.name,
            control.scale_for([label for label in given.values() if label is not None]),
            [given.get(task) for task in self.ids],
            {key: on_scale(each.own) for key, each in verdicts.items() if each.own != each.by_people.label},
            {key: each.label for key, each in verdicts.items() if each.outvoted},
        )

    def _fitter(self, control: Control) -> Fitter:
        """It learns from the codebook and from another model's answers, as the backend's model does."""
        corpus, features = self.reader.features(self.project, self.ids)
        if control.scale.kind is Kind.SPANS:
            texts = {task["id"]: text_for(self.project.config, control, task) for task in self.reader.tasks}
            features = features.with_texts([texts.get(task, "") for task in self.ids])
        sizes = self.labels.other_models
        if version := best_version(control, [each.prelabels for each in self.labels.examples.values()], sizes):
            theirs = self.reader.prelabels(self.project, sizes)
            features = features.with_prelabels([prelabel(theirs.get(task, {}), control, version) for task in self.ids])
        imported = frozenset(key for key, example in self.labels.examples.items() if example.imported)
        return Fitter(corpus.features, features, dict(self.project.config.codebooks), imported=imported)

    def _is_settled(self, task: AnnotatedTask) -> bool:
        """Whether Label All Tasks will give it to nobody who is at work."""
        skips = [each.annotator for each in task.unlabelled if each.origin is Origin.SKIPPED]
        made = len(task.submissions) + len(task.unlabelled) - len(skips)
        if made + len(skips) * (self.project.fields["skip_queue"] == SKIPS_COUNT) >= task.overlap:
            return True
        if any(each.is_ground_truth for each in task.submissions):
            return True
        return bool(skips) and self.team.people <= {*skips, *(each.annotator for each in task.submissions)}
