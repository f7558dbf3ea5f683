"""What the HTTP routes and the plugin class both call. No method here waits for Label Studio or for a fit."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from ato.backend.forgetting import forget_deleted_projects
from ato.backend.jobs.pending import Pending
from ato.backend.jobs.runners import ChildRunner, QueueRunner
from ato.backend.options import Options
from ato.backend.store import Store, stored_projects
from ato.backend.training.suggestions import ProjectCorpus, ProjectModel
from ato.corpus.errors import AtoError, told
from ato.runtime import settings
from ato.runtime.json_types import Json
from ato.studio.api.client import Studio
from ato.studio.config import LabelConfig

log = logging.getLogger(__name__)


NO_MODEL = "ato-0"
TICK_SECONDS = 0.05
# An annotator asks for the next task straight after a submit, and a job's reads would slow Label Studio's answer.
HEAD_START_SECONDS = 0.5
RETRY_SECONDS = 5
# A project in use is read this often even without a webhook, as Label Studio sends none twice.
RECHECK_SECONDS = 10
FORGET_SECONDS = 6 * 3600
LOADED_AT_START = 8
# No webhook tells of a project's deletion.
SWEEP_SECONDS = 300

parse_config = lru_cache(maxsize=256)(LabelConfig.parse)


class Served:
    """One project's model in memory."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.options: Options | None = None
        self.defaults = Options(**store.read("defaults"))
        self.fitted: tuple[ProjectCorpus, ProjectModel] | None = None
        self.used_at = time.monotonic()
        self.marked_at = -float("inf")
        self.was_loaded = threading.Event()
        self._stamp: object = None

    @property
    def version(self) -> str:
        return self.fitted[1].version if self.fitted else NO_MODEL

    def reload(self) -> bool:
        """Take up a newer model. False if its files are gone, or damaged: in that case the one in memory serves on."""
        stamp = self.store.stamp("model")
        if stamp == self._stamp:
            return True
        self._stamp = stamp
        if stamp is None:
            self.fitted = None
        if (model := self.store.load("model")) is None:
            return False
        corpus = self.fitted[0] if self.fitted else None
        if corpus is None or corpus.name != model.corpus_name:
            corpus = self.store.load("corpus")
        if corpus is None or corpus.name != model.corpus_name:
            return False
        # The first call loads compiled code and builds word indexes, which no annotator should wait for.
        features = corpus.features.transform(["warm up"])
        for learner in model.earned(model.config).values():
            learner.suggest(features)
        self.fitted = corpus, model
        return True


class Engine:
    def __init__(self, defaults: Options | None) -> None:
        """With no `defaults`, each project keeps those of the last `ato serve` that served it."""
        self.studio = Studio.from_environment()
        self._defaults = defaults
        self._pending = Pending(self.studio.url)
        self._runner = QueueRunner() if settings.redis_url() else ChildRunner()
        self._served: dict[str, Served] = {}
        self._due: dict[str, tuple[int, float]] = {}
        self._closed = threading.Event()
        self._last_fault = ""
        for uid in self.known_projects()[:LOADED_AT_START]:
            self.notify(uid)
        self._guarded(self._reload)
        self._threads = [
            threading.Thread(target=self._repeat, args=[work], daemon=True) for work in (self._dispatch, self._reload)
        ]
        for thread in self._threads:
            thread.start()
        # Nothing waits for this one, as it may itself be waiting for Label Studio.
        threading.Thread(target=self._sweep, daemon=True).start()

    def setup(self, uid: str, extra_params: Any) -> str:
        """Take note of the project and its options, and give the version of its model."""
        served = self._project(uid)
        self._set_options(served, (self._defaults or served.defaults).overridden(extra_params))
        self._recheck(served)
        return served.version

    def predict(self, uid: str, label_config: Any, tasks: Any) -> list[list[Json]]:
        """For each task, a list of one prediction or none. The config and the tasks are as the request gave them."""
        if not isinstance(tasks, list) or not all(isinstance(t, dict) and type(t.get("id", 0)) is int for t in tasks):
            raise AtoError('"tasks" must be a list of tasks, each with a whole number as its id.')
        if not isinstance(label_config, str | None):
            raise AtoError('"label_config" must be the XML of the label config.')
        served = self._project(uid)
        self._recheck(served)
        if (fitted := served.fitted) is None:
            return [[] for _ in tasks]
        corpus, model = fitted
        config = parse_config(label_config) if label_config else model.config
        return [[prediction] if prediction else [] for prediction in model.predictions(corpus, config, tasks)]

    def notify(self, uid: str) -> None:
        """Something happened in the project. What it was is read from Label Studio, never from the caller."""
        self._mark(self._project(uid, wait=False))

    def status(self, uid: str) -> Json:
        served = self._served.get(uid)
        state = Store(self.studio.url, uid).read("state")
        return state | {"version": served.version if served else NO_MODEL, "pending": uid in self._pending.waiting()}

    def known_projects(self) -> list[str]:
        """Those that this backend has served, the latest first."""
        return [store.uid for store in stored_projects(self.studio.url) if store.read("options")]

    def close(self) -> None:
        self._closed.set()
        for thread in self._threads:
            thread.join()
        self._runner.close()

    def _project(self, uid: str, wait: bool = True) -> Served:
        served = self._served.get(uid) or self._served.setdefault(uid, Served(Store(self.studio.url, uid)))
        served.used_at = time.monotonic()
        if wait and not served.was_loaded.is_set() and served.store.stamp("model"):
            served.was_loaded.wait(0.5)
        return served

    def _set_options(self, served: Served, options: Options) -> None:
        def store() -> None:
            if served.store.read("options") != asdict(options):
                served.store.write("options", asdict(options))
                self._pending.mark(served.store.uid)
            if self._defaults and served.store.read("defaults") != asdict(self._defaults):
                served.store.write("defaults", asdict(self._defaults))
            served.options = options

        if options != served.options:
            self._guarded(store)

    def _recheck(self, served: Served) -> None:
        if time.monotonic() - served.marked_at > RECHECK_SECONDS:
            self._mark(served)

    def _mark(self, served: Served) -> None:
        if not served.store.read("options"):
            options, served.options = served.options or self._defaults or served.defaults, None
            self._set_options(served, options)
        served.marked_at = time.monotonic()
        self._guarded(lambda: self._pending.mark(served.store.uid))

    def _dispatch(self) -> None:
        now, waiting = time.monotonic(), self._pending.waiting()
        self._due = {uid: due for uid, due in self._due.items() if uid in waiting}
        for uid, stamp in waiting.items():
            seen, due = self._due.get(uid, (None, now))
            if seen is None or stamp not in (0, seen):
                self._due[uid] = stamp, now + HEAD_START_SECONDS
            elif now >= due:
                self._due[uid] = seen, now + RETRY_SECONDS
                self._runner.submit(uid)

    def _reload(self) -> None:
        for uid, served in list(self._served.items()):
            if time.monotonic() - served.used_at > FORGET_SECONDS:
                del self._served[uid]
            elif not served.reload() and served.store.folder.exists():
                self._mark(served)
            served.was_loaded.set()

    def _sweep(self) -> None:
        while not self._closed.is_set():
            if stored_projects(self.studio.url) and self.studio.probe() is None:
                self._guarded(lambda: forget_deleted_projects(self.studio))
            self._closed.wait(SWEEP_SECONDS)

    def _repeat(self, work: Callable[[], object]) -> None:
        while not self._closed.wait(TICK_SECONDS):
            self._guarded(work)

    def _guarded(self, work: Callable[[], object]) -> None:
        """A full disk or a missing Redis stops learning, but never a request or a background thread."""
        try:
            work()
        except Exception as error:
            if (fault := told(error)) != self._last_fault:
                log.error("%s", fault)
            self._last_fault = fault
