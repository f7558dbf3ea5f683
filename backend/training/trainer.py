"""From a project's labels in Label Studio to its model."""

import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from hashlib import blake2b
from itertools import islice
from typing import Any

import numpy as np

from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.label_cache import Example, LabelCache
from ato.backend.training.suggestions import ProjectCorpus, ProjectModel
from ato.corpus.scale import Kind
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import Learner, learn
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api.client import SEQUENTIAL, Project, Studio, where
from ato.studio.controls.control import Control
from ato.studio.texts import read_texts

CORPUS_TASKS = 100_000
CORPUS_GROWTH = 0.25
FOLDS = 5


@dataclass(frozen=True)
class Fit:
    corpus: ProjectCorpus
    model: ProjectModel
    examples: dict[int, Example]
    seconds: float

    @property
    def labelled(self) -> int:
        return len(self.examples)

    def summary(self) -> dict[str, Any]:
        return {
            "time": time.time(),
            "version": self.model.version,
            "labelled": self.labelled,
            "seconds": self.seconds,
            "quality": {control.name: asdict(learner.quality) for control, learner in self.model.learners.items()},
        }


class Trainer:
    """Keeps one project's labels and features between fits, so that a refit costs only what the news costs."""

    def __init__(self, studio: Studio, store: Store, read_tasks: Callable[[], Iterable[Json]] | None = None) -> None:
        """`read_tasks` gives all tasks with their data, for a caller that needs them too."""
        self._studio, self._store = studio, store
        self._read_tasks = read_tasks or (lambda: studio.tasks(store.project_id, ["data"]))
        self._mirror: LabelCache | None = None
        self._corpus: ProjectCorpus | None = None
        self._features: Features | None = None
        self._rows: dict[str, int] = {}
        self._corpus_stamp: object = None
        self._stored_version: dict[object, str] = {}

    def train(self, project: Project, options: Options) -> Fit | None:
        """Bring the stored model up to date; None if it already was. The caller holds the project's lock."""
        fit = self.fit(project, options, unless=self._stored_version.get(self._store.stamp("model")))
        if fit is not None:
            if self._corpus_stamp is None:
                self._store.save("corpus", fit.corpus)
                self._corpus_stamp = self._store.stamp("corpus")
            self._store.save("model", fit.model)
            self._stored_version = {self._store.stamp("model"): fit.model.version}
        return fit

    def fit(self, project: Project, options: Options, unless: str | None = None) -> Fit | None:
        """A model of the project as it is now; None if that is version `unless`, or there is nothing to model."""
        if not project.config.controls or (corpus := self._current_corpus(project, options)) is None:
            return None
        if self._mirror is None or self._mirror.config != project.config:
            self._mirror = LabelCache(self._studio, project)
        with progress.step("Reading labels"):
            self._mirror.update()
        started = time.perf_counter()
        labelled = {key: example for key, example in self._mirror.examples.items() if example.labels}
        examples = sorted(labelled.values(), key=lambda example: example.sequence)
        facts = [(example.text, example.labels, example.unassisted) for example in examples]
        version = f"ato-{len(examples)}-{_digest(corpus.name, project.config, options, facts)}"
        if version == unless:
            return None
        learners, in_import_order = {}, project.fields["sampling"] == SEQUENTIAL
        with progress.step("Learning"):
            for control in project.config.controls:
                if answered := [example for example in examples if control.name in example.labels]:
                    learners[control] = self._learn(corpus, control, answered, options, in_import_order)
        model = ProjectModel(version, corpus.name, project.config, learners, options.min_confidence)
        return Fit(corpus, model, labelled, time.perf_counter() - started)

    def _use(self, corpus: ProjectCorpus | None, stamp: object = None) -> None:
        """`stamp` is that of the file that holds this corpus, or None if no file does."""
        self._corpus, self._corpus_stamp, self._features, self._rows = corpus, stamp, None, {}

    def _current_corpus(self, project: Project, options: Options) -> ProjectCorpus | None:
        stamp = self._store.stamp("corpus")
        if self._corpus is None or self._corpus_stamp not in (None, stamp):
            self._use(self._store.load("corpus"), stamp)
        recipe = _digest(project.config.texts, options.encoder, options.topics, options.seed)
        if (known := self._corpus) is not None and known.recipe == recipe:
            added = self._studio.count_tasks(project.id, [where("id", "greater", known.last_task)])
            if added <= CORPUS_GROWTH * known.size or known.size == CORPUS_TASKS:
                return known
        with progress.step("Reading tasks"):
            texts = read_texts(project.config, islice(self._read_tasks(), CORPUS_TASKS))
        if not texts:
            return None
        features = CorpusFeatures.fit(list(texts.values()), options.encoder, options.topics, options.seed)
        self._use(ProjectCorpus(secrets.token_hex(8), recipe, len(texts), max(texts), features))
        return self._corpus

    def _learn(
        self, corpus: ProjectCorpus, control: Control, examples: list[Example], options: Options, in_import_order: bool
    ) -> Learner:
        labels = [example.labels[control.name] for example in examples]
        scale = control.scale
        if scale.kind is Kind.NUMBER and scale.step is None and not np.mod(np.array(labels), 1).any():
            scale = replace(scale, step=1.0)
        return learn(
            corpus.features,
            self._features_of(corpus, [example.text for example in examples]),
            labels,
            scale,
            model=options.model,
            groups=folds([example.batch if in_import_order else -1 for example in examples]),
            unassisted=np.array([example.unassisted for example in examples]),
            seed=options.seed,
        )

    def _features_of(self, corpus: ProjectCorpus, texts: list[str]) -> Features:
        if new := [text for text in dict.fromkeys(texts) if text not in self._rows]:
            added = corpus.features.transform(new)
            self._features = added if self._features is None else Features.concatenate([self._features, added])
            self._rows |= {text: row for row, text in enumerate(new, len(self._rows))}
        assert self._features is not None
        return self._features[np.array([self._rows[text] for text in texts])]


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


def _digest(*values: object) -> str:
    return blake2b(ascii(values).encode(), digest_size=4).hexdigest()
