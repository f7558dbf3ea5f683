"""A model of a project, fitted here and now: to predict with, or to keep."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.corpus import FIELDS, ProjectCorpus
from ato.backend.training.trainer import Fit, Trainer
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind
from ato.corpus.spellings.column import Spelling
from ato.corpus.spellings.control_cells import ControlSpelling
from ato.corpus.spellings.span_cells import PLAIN
from ato.models.learning import Learner
from ato.models.saved.model_file import ModelFile, Question
from ato.projects.annotations.renaming import chosen_controls
from ato.projects.importing.predictions import PRELABELS
from ato.runtime.json_types import Json
from ato.studio.answers.outdated import advice
from ato.studio.api.client import Project, Studio
from ato.studio.controls.control import Control

log = logging.getLogger(__name__)


def fit_project(
    studio: Studio,
    project: Project,
    control: str | None,
    options: Options,
    read_tasks: Callable[[], list[Json]] | None,
    to_suggest: bool = False,
) -> Fit:
    """Fit one control, or all. With no `read_tasks`, the corpus is a new one that a saved model may hold.

    Only a model `to_suggest` with is asked whether it has earned that.
    """
    wanted, corpus = chosen_controls(project, control), None
    if read_tasks is None:
        corpus = ProjectCorpus.fit(project.config, studio.tasks(project.id, FIELDS), options, lone_terms=False)
    trainer = Trainer(studio, Store(studio.url, project.uid), read_tasks)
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
    for key, learner in learners.items():
        for task, example in fit.examples.items():
            if example.labels.get(key.name) in learner.quality.wild:
                log.warning(
                    "Task %d: its %s is far from every other, so it is not learnt from or scored.", task, key.name
                )
    return replace(fit, model=replace(fit.model, learners=learners))


def model_to_keep(studio: Studio, project: Project, control: str | None, options: Options) -> ModelFile:
    fit = fit_project(studio, project, control, options, None)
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
