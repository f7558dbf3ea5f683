"""The one job of the backend: read a project's news from Label Studio and act on it."""

import logging
import time
from contextlib import suppress
from functools import cache, lru_cache

from ato.backend.jobs.pending import Pending
from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.trainer import Trainer
from ato.corpus.errors import AtoError, told
from ato.projects.finish.reading import Reader
from ato.projects.upkeep import Upkeep
from ato.runtime.json_types import Json
from ato.runtime.locks import Busy
from ato.studio.api.client import Project, Studio
from ato.studio.api.connection import StudioError

log = logging.getLogger(__name__)


def refresh(uid: str) -> None:
    """Safe to call at any time, from any process: without news, or while another call runs, it does nothing."""
    studio = _studio()
    store, pending = Store(studio.url, uid), Pending(studio.url)
    project = None
    try:
        with store.lock("fit"), pending.taken(uid) as has_news:
            if has_news:
                project = _read_news(studio, store)
    except Busy:
        return
    except Exception as error:
        _note_error(store, error)
    pending.renew(uid)
    # After the fit and outside its lock: ranking added tasks can take long, or fail.
    try:
        if project is not None:
            _upkeep(uid).run(project)
    except Exception as error:
        _note_error(store, error)


def _read_news(studio: Studio, store: Store) -> Project | None:
    try:
        project = studio.project(store.project_id)
        if project.uid != store.uid:
            raise StudioError(
                f"Project {project.id} at {studio.url} is not the one that called. Check LABEL_STUDIO_URL.", 404
            )
        project.config.require_text()
        fit = _upkeep(store.uid).reader.trainer.train(project, Options(**store.read("options")))
    except AtoError as error:
        # Another try helps only with a fault of the server; the rest waits for the admin, and for the next event.
        if isinstance(error, StudioError):
            if error.status != 404:
                raise
            store.forget_words()
            _upkeep.cache_clear()
        _note_error(store, error)
        return None
    state: Json = store.read("state") | {"last_read": time.time(), "last_error": None}
    if fit is not None:
        log.info("Project %d: learned from %d labelled tasks in %.2f s.", project.id, fit.labelled, fit.seconds)
        state |= {"last_fit": fit.summary(), "fits": state.get("fits", 0) + 1}
    store.write("state", state)
    return project


def _note_error(store: Store, error: Exception) -> None:
    message, state = told(error), store.read("state")
    if (state.get("last_error") or {}).get("message") != message:
        log.error("Project %d: %s", store.project_id, message)
    with suppress(OSError):
        failed = {"last_error": {"time": time.time(), "message": message}, "errors": state.get("errors", 0) + 1}
        store.write("state", state | failed)


@cache
def _studio() -> Studio:
    return Studio.from_environment()


@lru_cache(maxsize=16)
def _upkeep(uid: str) -> Upkeep:
    store = Store(_studio().url, uid)
    return Upkeep(Reader(_studio(), store, trainer=Trainer(_studio(), store)))
