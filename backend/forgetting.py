"""What is deleted in Label Studio leaves ATO_HOME too: its words, its sentence vectors and a project's records.

No event tells of a changed text or a deleted project. So each project's folder keeps a mark of every text, to compare.
"""

import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from zlib import crc32

from ato.backend.store import Store, stored_projects
from ato.backend.stored_topics import NamedTopics
from ato.models.encoder.cache import forget_vectors, key_of
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api import records
from ato.studio.api.client import LATE_COMMIT, Project, Studio, changed_since, where
from ato.studio.api.connection import StudioError
from ato.studio.api.members import is_community
from ato.studio.texts import task_text

WAIT_SECONDS = 3600
ABANDONED_SECONDS = 600

Marks = dict[str, str]
"""By task id: the key of the text's vector, and a checksum of the whole text."""


def forget_deleted_texts(
    studio: Studio, project: Project, learnt: Mapping[int, str] | None = None, has_trained: bool = False
) -> None:
    """Call this before using the stored topics. It reads the tasks that changed, and all only if a text has gone.

    Args:
        learnt: Texts, by task, that the caller has at hand. Give it before storing anything made from them.
        has_trained: The backend's model is up to date. Otherwise it is deleted, and the backend fits another.
    """
    store = Store(studio.url, project.uid)
    if not project.config.texts or (learnt is None and not store.stamp("topics") and not store.read("texts")):
        return
    with store.lock("clean-up", WAIT_SECONDS):
        before = store.read("texts")
        known: Marks = before.get("marks", {})
        count, settled = _count_and_moment(studio, project)
        if before:
            settled = max(settled, since := datetime.fromisoformat(before["since"]))
        # Topics that were stored unwatched may hold any word.
        if _are_intact(studio, project, known, since) if before else not store.stamp("topics"):
            marks = _marks(learnt or {}) | known
            if len(marks) < count:
                marks |= _marks(_read(studio, project, where("id", "greater", _last(known))))
        else:
            texts = _read(studio, project)
            marks = _marks(texts)
            _forget(store, set(known.values()) - set(marks.values()), list(texts.values()), has_trained)
        if (after := {"since": settled.isoformat(), "marks": marks}) != before:
            store.write("texts", after)


def forget_deleted_projects(studio: Studio, *existing: Project) -> None:
    """Their folders and records. It also restores a webhook that a killed command left without one of its events."""
    records.restore_webhooks(studio)
    labels = records.ids_by_project(studio)
    folders = {store.uid for store in stored_projects(studio.url)}
    suspects = (folders | labels.keys()) - {project.uid for project in existing}
    for uid in suspects and suspects - studio.project_uids():
        store = Store(studio.url, uid)
        # A list that is read page by page can miss a project, and other editions hide those of other teams.
        if (uid in folders or is_community(studio)) and _is_deleted(studio, store):
            _forget_vectors(store.read("texts").get("marks", {}).values())
            shutil.rmtree(store.folder, ignore_errors=True)
            records.delete_by_id(studio, labels.get(uid, ()))


def _count_and_moment(studio: Studio, project: Project) -> tuple[int, datetime]:
    """The number of tasks, and a moment after which any change that cannot be seen yet will be stamped."""
    count, tasks = studio.top_tasks(project.id, "updated_at", ["created_at", "updated_at"])
    if not tasks:
        return 0, datetime.fromisoformat(project.fields["created_at"])
    created, updated = (datetime.fromisoformat(tasks[0][name]) for name in ("created_at", "updated_at"))
    # Looking back from an import would read all of it again.
    is_import = updated - created < timedelta(milliseconds=10)
    return count, updated + timedelta(microseconds=1) if is_import else updated - LATE_COMMIT


def _are_intact(studio: Studio, project: Project, known: Marks, since: datetime) -> bool:
    if not known:
        return True
    own = where("id", "less_or_equal", _last(known))
    if studio.count_tasks(project.id, [own]) != len(known):
        return False
    return _marks(_read(studio, project, own, changed_since(since))).items() <= known.items()


def _forget(store: Store, gone: set[str], texts: list[str], has_trained: bool) -> None:
    if topics := NamedTopics.load(store):
        topics = topics.within(texts)
        topics.save(store)
        if not len(topics.space.vocabulary):
            store.delete("topics")
    _forget_vectors(gone)
    if gone and not has_trained:
        store.delete("model", "corpus")
    for draft in store.folder.glob(".*.part"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > ABANDONED_SECONDS:
                draft.unlink()


def _read(studio: Studio, project: Project, *filters: Json) -> dict[int, str]:
    with progress.step("Looking for deleted texts"):
        return {task["id"]: task_text(project.config, task) for task in studio.tasks(project.id, ["data"], filters)}


def _marks(texts: Mapping[int, str]) -> Marks:
    return {str(task): f"{key_of(text).hex()} {crc32(text.encode(errors='replace'))}" for task, text in texts.items()}


def _forget_vectors(marks: Iterable[str]) -> None:
    forget_vectors([bytes.fromhex(mark.split()[0]) for mark in marks])


def _last(known: Marks) -> int:
    return max(map(int, known), default=0)


def _is_deleted(studio: Studio, store: Store) -> bool:
    try:
        return studio.project(store.project_id).uid != store.uid
    except StudioError as error:
        return error.status == 404
