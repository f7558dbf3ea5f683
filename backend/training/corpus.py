"""What is learned from a project's texts alone, and whether those texts are still there."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Self
from zlib import crc32

import numpy as np

from ato.backend.options import Options
from ato.backend.training.label_cache import read_stamps
from ato.corpus.scale import Kind
from ato.models.features import CorpusFeatures, Features
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api.client import LATE_COMMIT, Project, Studio, changed_since, where
from ato.studio.config import LabelConfig
from ato.studio.texts import read_texts, task_text

FIELDS = ("data", "created_at", "updated_at")
MOST_TASKS = 100_000
GROWTH = 0.25
SAMPLE = 1_000


@dataclass(frozen=True)
class ProjectCorpus:
    """The features of a project's first tasks.

    Attributes:
        name: Differs for each fit; a model is of use only with the corpus of its own `corpus_name`.
        recipe: The settings that it was fitted with.
        tasks, checksums, stamps: The ids that it was fitted on, rising; and each one's text and `updated_at`.
        created: When the newest of them was. Any later change to a text has a later time stamp.
        sample, sampled: The features of some random tasks, to compare the labelled ones with, and their ids.
    """

    name: str
    recipe: str
    tasks: np.ndarray
    checksums: np.ndarray
    stamps: np.ndarray
    created: str
    features: CorpusFeatures
    sample: Features
    sampled: np.ndarray

    @classmethod
    def fit(
        cls, config: LabelConfig, tasks: Iterable[Json], options: Options, *, lone_terms: bool = True
    ) -> Self | None:
        """None if there are no tasks."""
        created, stamps = [], []

        def noted() -> Iterator[Json]:
            for task in islice(tasks, MOST_TASKS):
                created.append(datetime.fromisoformat(task["created_at"]))
                stamps.append(datetime.fromisoformat(task["updated_at"]).timestamp())
                yield task

        with progress.step("Reading tasks"):
            texts = read_texts(config, noted())
        if not texts:
            return None
        features = CorpusFeatures.fit(
            list(texts.values()),
            options.encoder,
            options.topics,
            options.seed,
            lone_terms=lone_terms,
            spans=_has_spans(config),
        )
        ids, checksums = np.array(list(texts)), np.array([_checksum(text) for text in texts.values()])
        name, recipe = secrets.token_hex(8), _recipe(config, options)
        # The features were fitted on the same draw, so an encoder has these texts in its cache.
        sampled = ids[np.random.default_rng(options.seed).permutation(len(ids))[:SAMPLE]]
        views = features.transform([texts[key] for key in sampled]).views
        sample = Features({view: values for view, values in views.items() if view != "texts"})
        return cls(name, recipe, ids, checksums, np.array(stamps), max(created).isoformat(), features, sample, sampled)


class CorpusWatch:
    """Tells when a corpus must be fitted again. Each look reads only the tasks that changed since the one before."""

    def __init__(self, studio: Studio, corpus: ProjectCorpus) -> None:
        self.corpus = corpus
        self._studio, self._since = studio, datetime.fromisoformat(corpus.created)
        self._checked = dict(zip(corpus.tasks.tolist(), corpus.stamps.tolist(), strict=True))

    def is_current(self, project: Project, options: Options) -> bool:
        """False once the project has grown, or a task was deleted or its text changed: those words must go."""
        corpus = self.corpus
        if corpus.recipe != _recipe(project.config, options):
            return False
        size, own = len(corpus.tasks), where("id", "less_or_equal", int(corpus.tasks[-1]))
        if size < MOST_TASKS and project.fields["task_number"] > (1 + GROWTH) * size:
            return False
        if self._studio.count_tasks(project.id, [own]) != size:
            return False
        stamps = read_stamps(self._studio, project, [own, changed_since(self._since)])
        if changed := [stamp for key, stamp in stamps.items() if self._checked.get(key) != stamp.timestamp()]:
            for task in self._studio.tasks(project.id, ["data"], [own, changed_since(min(changed))]):
                known = corpus.checksums[corpus.tasks.searchsorted(task["id"])]
                if known != _checksum(task_text(project.config, task)):
                    return False
        self._checked |= {key: stamp.timestamp() for key, stamp in stamps.items()}
        self._since = max([self._since, *(stamp - LATE_COMMIT for stamp in stamps.values())])
        return True


def _recipe(config: LabelConfig, options: Options) -> str:
    return repr((config.texts, options.encoder, options.topics, options.seed, _has_spans(config), SAMPLE))


def _has_spans(config: LabelConfig) -> bool:
    return any(control.scale.kind is Kind.SPANS for control in config.controls)


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass"))
