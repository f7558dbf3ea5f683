"""From a project's labels in Label Studio to its model."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.corpus import FIELDS, CorpusWatch, ProjectCorpus
from ato.backend.training.label_cache import Example, LabelCache
from ato.backend.training.suggestions import ANSWERED, ProjectModel
from ato.corpus.scale import Kind, Label, Scale
from ato.models.features import Features
from ato.models.learning import Learner, learn
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.answers.outdated import Outdated, advice
from ato.studio.api.client import SEQUENTIAL, Project, Studio
from ato.studio.controls.control import NONE, Control
from ato.studio.queue.ranks import fingerprint

FOLDS = 5
WHETHER = Scale(Kind.CLASS, (ANSWERED, NONE))
LEAST_SHARE_EMPTY = 0.02
"""Fewer empty answers than this would change no suggestion, and are not worth a learner."""

Lessons = list[tuple[Example, Label]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fit:
    corpus: ProjectCorpus
    model: ProjectModel
    examples: dict[int, Example]
    labelled: int
    outdated: list[Outdated]
    seconds: float

    def summary(self) -> dict[str, Any]:
        return {
            "time": time.time(),
            "version": self.model.version,
            "labelled": self.labelled,
            "seconds": self.seconds,
            "quality": {control.name: asdict(learner.quality) for control, learner in self.model.learners.items()},
            "whether": {control.name: asdict(learner.quality) for control, learner in self.model.whether.items()},
            "outdated": [asdict(each) for each in self.outdated],
        }


class Trainer:
    """Keeps one project's labels and features between fits, so that a refit costs only what the news costs."""

    def __init__(self, studio: Studio, store: Store, read_tasks: Callable[[], Iterable[Json]] | None = None) -> None:
        """`read_tasks` gives all tasks with the corpus's FIELDS, for a caller that needs them too."""
        self._studio, self._store = studio, store
        self._read_tasks = read_tasks or (lambda: studio.tasks(store.project_id, FIELDS))
        self._labels: LabelCache | None = None
        self._watch: CorpusWatch | None = None
        self._features: Features | None = None
        self._rows: dict[str, int] = {}
        self._corpus_stamp: object = None
        self._stored_version: dict[object, str] = {}
        self._logged: list[Outdated] = []

    def train(self, project: Project, options: Options) -> Fit | None:
        """Bring the stored model up to date; None if it already was. The caller holds the project's lock."""
        fit = self.fit(project, options, unless=self._stored_version.get(self._store.stamp("model")))
        if self._watch is None:
            for name in ("model", "corpus"):
                self._store.path(f"{name}.npz").unlink(missing_ok=True)
        if fit is not None:
            if self._corpus_stamp is None:
                self._store.save("corpus", fit.corpus)
                self._corpus_stamp = self._store.stamp("corpus")
            self._store.save("model", fit.model)
            self._stored_version = {self._store.stamp("model"): fit.model.version}
            for each in (each for each in fit.outdated if each not in self._logged):
                log.warning("Project %d: %s It gets no suggestions. %s", project.id, each, advice(project.id))
            self._logged = fit.outdated
        return fit

    def fit(
        self, project: Project, options: Options, unless: str | None = None, corpus: ProjectCorpus | None = None
    ) -> Fit | None:
        """A model of the project as it is now; None if that is version `unless`, or there is nothing to model.

        `corpus` takes the place of the stored one, in a trainer that is used only once.
        """
        if (corpus := corpus or self._current_corpus(project, options)) is None:
            return None
        if self._labels is None or self._labels.config != project.config:
            self._labels = LabelCache(self._studio, project)
        with progress.step("Reading labels"):
            self._labels.update()
        started, examples, outdated = time.perf_counter(), self._labels.examples, self._labels.outdated
        in_order = sorted(examples.values(), key=lambda example: example.sequence)
        answers = {control: _answers(control, in_order) for control in project.config.controls}
        whether = {control: _whether_answered(control, in_order) for control in project.config.controls}
        labelled = len({example.sequence for each in (*answers.values(), *whether.values()) for example, _ in each})
        facts = [
            [(example.text, label, example.unassisted) for example, label in each]
            for each in (*answers.values(), *whether.values())
        ]
        version = f"ato-{labelled}-{fingerprint((corpus.name, project.config, options, facts, outdated))}"
        if version == unless:
            return None

        def learnt(lessons: Lessons, scale: Scale, model: str) -> Learner:
            in_import_order = project.fields["sampling"] == SEQUENTIAL
            return learn(
                corpus.features,
                self._features_of(corpus, [example.text for example, _ in lessons]),
                [label for _, label in lessons],
                scale,
                model=model,
                groups=folds([example.batch if in_import_order else -1 for example, _ in lessons]),
                unassisted=np.array([example.unassisted for example, _ in lessons]),
                seed=options.seed,
            )

        stopped = {each.control for each in outdated}
        with progress.step("Learning"):
            learners = {
                control: learnt(lessons, control.scale_for([label for _, label in lessons]), options.model)
                for control, lessons in answers.items()
                if lessons and control.name not in stopped
            }
            second = {control: learnt(whether[control], WHETHER, "auto") for control in learners if whether[control]}
        model = ProjectModel(version, corpus.name, project.config, learners, second, options.min_confidence)
        return Fit(corpus, model, examples, labelled, outdated, time.perf_counter() - started)

    def _use(self, corpus: ProjectCorpus | None, stamp: object = None) -> None:
        """`stamp` is that of the file that holds this corpus, or None if no file does."""
        self._watch = CorpusWatch(self._studio, corpus) if corpus else None
        self._corpus_stamp, self._features, self._rows = stamp, None, {}

    def _current_corpus(self, project: Project, options: Options) -> ProjectCorpus | None:
        stamp = self._store.stamp("corpus")
        if self._watch is None or self._corpus_stamp not in (None, stamp):
            self._use(self._store.load("corpus"), stamp)
        if not project.config.controls:
            self._use(None)
        elif self._watch is None or not self._watch.is_current(project, options):
            self._use(ProjectCorpus.fit(project.config, self._read_tasks(), options))
        return self._watch.corpus if self._watch else None

    def _features_of(self, corpus: ProjectCorpus, texts: list[str]) -> Features:
        if new := [text for text in dict.fromkeys(texts) if text not in self._rows]:
            added = corpus.features.transform(new)
            self._features = added if self._features is None else Features.concatenate([self._features, added])
            self._rows |= {text: row for row, text in enumerate(new, len(self._rows))}
        assert self._features is not None
        return self._features[np.array([self._rows[text] for text in texts])]


def _answers(control: Control, examples: list[Example]) -> Lessons:
    return [(example, example.labels[control.name]) for example in examples if control.name in example.labels]


def _whether_answered(control: Control, examples: list[Example]) -> Lessons:
    """Nothing, unless the control is a rating, number or date that is often left empty."""
    asked = [each for each in examples if control.name in each.labels or control.name in each.left_empty]
    if sum(control.name in each.left_empty for each in asked) < LEAST_SHARE_EMPTY * len(asked):
        return []
    return [(example, ANSWERED if control.name in example.labels else NONE) for example in asked]


def folds(batches: list[int]) -> np.ndarray:
    """A fold for each label, given their batches (-1 where unknown) in the order of labelling.

    A finished batch is a random sample, so its labels are dealt out in turn. In the rest, neighbours are alike and
    would flatter the model, so each fold takes one stretch.
    """
    batch = np.array(batches)
    is_open = (batch < 0) | (batch == batch.max())
    fold = np.arange(len(batch)) % FOLDS
    fold[is_open] = np.arange(is_open.sum()) * FOLDS // is_open.sum()
    return fold
