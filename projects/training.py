"""A model of a project, fitted here and now: to predict with, or to keep."""

import logging
from dataclasses import replace
from functools import cached_property
from typing import Any

from ato.backend.forgetting import forget_deleted_texts
from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.corpus import FIELDS, ProjectCorpus
from ato.backend.training.trainer import Trainer
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Label
from ato.corpus.spellings.column import Spelling
from ato.corpus.spellings.control_cells import ControlSpelling
from ato.corpus.spellings.span_cells import PLAIN
from ato.models.learning import Learner
from ato.models.resemblance.adjusting import adjusted, for_unlabelled, sample_features
from ato.models.resemblance.comparison import Comparison
from ato.models.saved.model_file import ModelFile, Question
from ato.projects.annotations.renaming import chosen_controls
from ato.projects.importing.predictions import PRELABELS
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.answers.outdated import advice
from ato.studio.api.client import Project, Studio
from ato.studio.api.predictions import list_with_predictions, of_versions
from ato.studio.controls.control import NONE, Control
from ato.studio.spans import text_for
from ato.studio.texts import read_texts

log = logging.getLogger(__name__)


class ProjectFit:
    """One control or all, each with the quality and the confidence that hold for the tasks that have no label.

    Args:
        to_suggest: Only such a model is asked whether it has earned that.
        to_keep: The corpus is a new one that a saved model may hold.
    """

    def __init__(
        self,
        studio: Studio,
        project: Project,
        control: str | None,
        options: Options,
        *,
        to_suggest: bool = False,
        to_keep: bool = False,
    ) -> None:
        self._studio, self._project = studio, project
        wanted = chosen_controls(project, control)
        with progress.step("Reading tasks"):
            self.tasks = list(studio.tasks(project.id, FIELDS))
        forget_deleted_texts(studio, project, read_texts(project.config, self.tasks) if options.encoder else None)
        corpus = ProjectCorpus.fit(project.config, self.tasks, options, lone_terms=False) if to_keep else None
        trainer = Trainer(studio, Store(studio.url, project.uid), lambda: self.tasks)
        fit = trainer.fit(project, options, trainer.stored_trials() if to_suggest else None, corpus=corpus)
        learners = {key: learner for key, learner in (fit.model.learners if fit else {}).items() if key in wanted}
        names = [each.name for each in wanted]
        stopped = [f"{each} {advice(project.id)}" for each in (fit.outdated if fit else ()) if each.control in names]
        if fit is None or not learners:
            raise AtoError(
                next(iter(stopped), f"Project {project.id} has no labels to learn from. Label some tasks first.")
            )
        for message in stopped:
            log.warning("One control is not predicted. %s", message)
        self.corpus, self.model, self.encoder_hint = fit.corpus, fit.model, fit.encoder_hint
        self._examples, self._own_sample = fit.examples, fit.own_sample
        learners = {key: self._for_unlabelled(key, learner, options.seed) for key, learner in learners.items()}
        self.model = replace(fit.model, learners=learners)

    def known(self, control: Control) -> dict[int, Label]:
        """By task id."""
        return {
            key: example.labels.get(control.name, NONE)
            for key, example in self._examples.items()
            if control.name in example.labels or control.name in example.left_empty
        }

    def unlabelled(self, control: Control) -> tuple[list[str], list[Label | None] | None]:
        """The texts of the other tasks, and any other model's answers for them."""
        known = self.known(control)
        tasks = [task for task in self.tasks if task["id"] not in known]
        theirs = self.model.prelabels(control, [self._predicted.get(task["id"], {}) for task in tasks])
        return [text_for(self._project.config, control, task) for task in tasks], theirs

    @cached_property
    def _predicted(self) -> dict[int, Json]:
        """The tasks with another model's answers, if a learner has a use for those."""
        if not (versions := list(self.model.sources.values())):
            return {}
        with progress.step("Reading the other model's answers"):
            tasks = list_with_predictions(self._studio, self._project, [], [of_versions(versions)])
            return {task["id"]: task for task in tasks}

    def _for_unlabelled(self, control: Control, learner: Learner, seed: int) -> Learner:
        known, name = self.known(control), control.name
        for task in (task for task, label in known.items() if label in learner.quality.wild):
            log.warning("Task %d: its %s is far from every other, so it is not learnt from or scored.", task, name)
        labelled = [text_for(self._project.config, control, task) for task in self.tasks if task["id"] in known]
        others, theirs = self.unlabelled(control)
        reader = self.corpus.features
        if others and (own := self._own_sample(control)):
            found = Comparison(sample_features(reader, own, seed), sample_features(reader, others, seed), seed)
            if found.alike:
                return adjusted(learner, found, control.scale, len(others))
        return for_unlabelled(learner, reader, control.scale, labelled, others, seed, theirs)


def model_to_keep(studio: Studio, project: Project, control: str | None, options: Options) -> ModelFile:
    fit = ProjectFit(studio, project, control, options, to_keep=True)
    questions = []
    for key, learner in fit.model.learners.items():
        question = Question.of(key.name, key.scale, spelling_of(key, learner), learner, fit.model.whether.get(key))
        if source := fit.model.sources.get(key):
            codebook = None if key.scale.is_numeric else project.config.codebook(key.name)
            question = replace(question, prelabels=source.removeprefix(PRELABELS), codebook=codebook)
        questions.append(question)
    return ModelFile(fit.corpus.features, questions, [field.key for field in project.config.texts])


def spelling_of(control: Control, learner: Learner) -> Spelling:
    kind: Kind = control.scale.kind
    if kind is Kind.SPANS:
        return PLAIN
    if kind is Kind.DATE:
        dated: Any = control
        return ControlSpelling({}, dated.unit, dated.pattern, control.scale.high)
    names = [name for name in learner.response.choices if isinstance(name, str)]
    return ControlSpelling(
        {name: control.cell((name,))[0] if kind is Kind.MULTI else control.cell(name) for name in names}
    )
