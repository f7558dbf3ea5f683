"""From a project's labels in Label Studio to its model."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import partial

from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.corpus import FIELDS, CorpusWatch, ProjectCorpus
from ato.backend.training.gate import Trial
from ato.backend.training.label_cache import Example, LabelCache
from ato.backend.training.suggestions import ProjectModel
from ato.backend.training.teacher import Syllabus, Teacher
from ato.models.encoder.hint import encoder_hint
from ato.models.learning import Learner
from ato.models.quality import Quality
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.answers.outdated import Outdated, advice
from ato.studio.api.client import SEQUENTIAL, Project, Studio
from ato.studio.controls.control import Control
from ato.studio.texts import task_text

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fit:
    corpus: ProjectCorpus
    model: ProjectModel
    trials: dict[str, Trial]
    examples: dict[int, Example]
    labelled: int
    outdated: list[Outdated]
    seconds: float
    encoder_hint: str | None
    quality_of: Callable[[Control, Learner], Quality]
    """This compares the labelled tasks with the others, so it is left until the model is stored."""
    own_sample: Callable[[Control], list[str]]

    def summary(self) -> Json:
        model = self.model
        return {
            "time": time.time(),
            "version": model.version,
            "labelled": self.labelled,
            "seconds": self.seconds,
            "encoder_hint": self.encoder_hint,
            "min_confidence": model.min_confidence,
            "suggestions": {control.name: asdict(verdict) for control, verdict in model.verdicts.items()},
            "quality": {control.name: asdict(self.quality_of(control, one)) for control, one in model.learners.items()},
            "whether": {control.name: asdict(learner.quality) for control, learner in model.whether.items()},
            "prelabels": {
                control.name: {"model_version": model.sources[control], "quality": asdict(learner.prelabels)}
                for control, learner in model.learners.items()
                if learner.prelabels
            },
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
        self._teacher: Teacher | None = None
        self._corpus_stamp: object = None
        self._stored_version: dict[object, str] = {}
        self._logged: list[Outdated] = []
        self._texts: dict[int, str] = {}

    def train(self, project: Project, options: Options) -> Fit | None:
        """Bring the stored model up to date; None if it already was. The caller holds the project's lock."""
        before = self.stored_trials()
        fit = self.fit(project, options, before, unless=self._stored_version.get(self._store.stamp("model")))
        if self._watch is None:
            self._store.delete("model", "corpus", "trials")
        if fit is not None:
            if self._corpus_stamp is None:
                self._store.save("corpus", fit.corpus)
                self._corpus_stamp = self._store.stamp("corpus")
            self._store.save("model", fit.model)
            self._store.save("trials", fit.trials)
            self._stored_version = {self._store.stamp("model"): fit.model.version}
            self._log(project, fit, before)
        return fit

    def stored_trials(self) -> dict[str, Trial]:
        return self._store.load("trials") or {}

    def fit(
        self,
        project: Project,
        options: Options,
        trials: dict[str, Trial] | None = None,
        unless: str | None = None,
        corpus: ProjectCorpus | None = None,
    ) -> Fit | None:
        """A model of the project as it is now; None if that is version `unless`, or there is nothing to model.

        Args:
            trials: What is known of whether suggestions are earned. With None that is not asked, and none is.
            corpus: Takes the place of the stored one, in a trainer that is used only once.
        """
        if (corpus := corpus or self.current_corpus(project, options)) is None:
            return None
        labels = self.current_labels(project)
        started = time.perf_counter()
        syllabus = Syllabus(
            project.config,
            options,
            sorted(labels.examples.values(), key=lambda example: example.sequence),
            _with_answers_left(labels, project),
            labels.outdated,
            in_import_order=project.fields["sampling"] == SEQUENTIAL,
        )
        if (version := syllabus.version(corpus)) == unless:
            return None
        if self._teacher is None or self._teacher.corpus is not corpus:
            self._teacher = Teacher(corpus)
        with progress.step("Learning"):
            model, judged = self._teacher.teach(syllabus, version, trials)
        seconds = time.perf_counter() - started
        count = syllabus.labelled
        hints = (encoder_hint(corpus.features, control.scale, count, options.model) for control in model.learners)
        hint = next(filter(None, hints), None)
        quality_of = partial(self._teacher.quality, syllabus, project.fields["task_number"])
        own = partial(self._teacher.own_sample, syllabus)
        return Fit(corpus, model, judged, labels.examples, count, labels.outdated, seconds, hint, quality_of, own)

    @property
    def last_read(self) -> tuple[ProjectCorpus, LabelCache] | None:
        """What the last call of `train` found, at no cost in requests."""
        return (self._watch.corpus, self._labels) if self._watch and self._labels else None

    def current_labels(self, project: Project) -> LabelCache:
        if self._labels is None or not self._labels.fits(project):
            self._labels = LabelCache(self._studio, project)
        with progress.step("Reading labels"):
            self._labels.update(project)
        return self._labels

    def _log(self, project: Project, fit: Fit, before: dict[str, Trial]) -> None:
        for each in fit.outdated:
            if each not in self._logged:
                log.warning("Project %d: %s It gets no suggestions. %s", project.id, each, advice(project.id))
        self._logged = fit.outdated
        for name in (before | fit.trials).keys() - {each.control for each in fit.outdated}:
            was, now = (trials.get(name, Trial()).verdict for trials in (before, fit.trials))
            if was.on != now.on:
                told = now if now.since else f"Suggestions stopped after labels or settings changed: {now.reason}."
                log.log(logging.INFO if now.on else logging.WARNING, "Project %d, %s: %s", project.id, name, told)

    def _use(self, corpus: ProjectCorpus | None, stamp: object = None) -> None:
        """`stamp` is that of the file that holds this corpus, or None if no file does."""
        self._watch = CorpusWatch(self._studio, corpus) if corpus else None
        self._corpus_stamp, self._teacher = stamp, None

    def current_corpus(self, project: Project, options: Options) -> ProjectCorpus | None:
        stamp = self._store.stamp("corpus")
        if self._watch is None or self._corpus_stamp not in (None, stamp):
            self._use(self._store.load("corpus"), stamp)
        if not project.config.controls:
            self._use(None)
        elif self._watch is None or not self._watch.is_current(project, options):
            tasks = self._noting_texts(project) if options.encoder else self._read_tasks()
            self._use(ProjectCorpus.fit(project.config, tasks, options))
        return self._watch.corpus if self._watch else None

    def take_texts(self) -> dict[int, str]:
        """By task, those just read for a corpus with an encoder. Reading them again would hold up the next refit."""
        texts, self._texts = self._texts, {}
        return texts

    def _noting_texts(self, project: Project) -> Iterator[Json]:
        self._texts = {}
        for task in self._read_tasks():
            self._texts[task["id"]] = task_text(project.config, task)
            yield task


def _with_answers_left(labels: LabelCache, project: Project) -> dict[str, int]:
    """A model that answered only the labelled tasks is left out. It would raise the scores, and help nobody."""
    used = Counter(version for example in labels.examples.values() for version in example.prelabels)
    is_finished = len(labels.examples) >= project.fields["task_number"]
    return {version: size for version, size in labels.other_models.items() if size > used[version] or is_finished}
