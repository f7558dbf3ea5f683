"""`ato import`: create or extend a project, with its tasks in topic order."""

import logging
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from itertools import groupby

import numpy as np

from ato.backend.store import Store, server_folder
from ato.corpus.documents import Documents
from ato.corpus.errors import AtoError
from ato.ordering import TopicSpace, order
from ato.ordering.options import check_options
from ato.projects.importing.matching import already_there
from ato.projects.importing.rows import Layout, imported_batch
from ato.projects.reorder.joining import join_added
from ato.projects.reorder.snapshot import Snapshot
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.runtime.locks import locked
from ato.studio.api.client import SEQUENTIAL, Project, Studio
from ato.studio.api.connection import StudioError, UncertainWrite
from ato.studio.api.views import ensure_default_view
from ato.studio.config import LabelConfig, default_config
from ato.studio.texts import task_text

log = logging.getLogger(__name__)

MOST_TASKS = 1_000_000
REQUEST_TASKS = 5000
REQUEST_CHARACTERS = 10_000_000
ATTEMPTS = 6


@dataclass(frozen=True)
class Plan:
    """How to choose and order the rows. `budget` counts the file's rows that the project holds already."""

    budget: int | None = None
    gold: str | None = None
    method: str = "default"
    batch_size: int | None = None
    n_topics: int | None = None
    annotators: int = 1
    encoder: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_options(method=self.method, n_topics=self.n_topics, encoder=self.encoder)


@dataclass(frozen=True)
class Imported:
    """`skipped` rows were in the project already; `left_out` ones fell outside the budget; `rows` are not left out."""

    project: int
    url: str
    created: int
    skipped: int
    left_out: int
    in_order: bool
    rows: list[int]


def import_documents(
    studio: Studio,
    documents: Documents,
    target: int | str,
    label_config: str | None,
    plan: Plan,
    earlier: Collection[int] = (),
) -> Imported:
    """Add what is missing to the project with this id or title, making a titled one if there is none.

    The `earlier` rows were imported before. They count as there, even if their tasks have been deleted or edited.
    """
    if min(len(documents.texts), plan.budget or MOST_TASKS + 1) > MOST_TASKS:
        raise AtoError(f"A Label Studio project holds at most {MOST_TASKS:,} tasks. Take a sample with --budget.")
    if isinstance(target, int):
        project = _configured(studio, studio.project(target), label_config, documents, plan)
        return _fill(studio, project, Layout(documents, project.config, plan.gold).tasks(), plan, earlier)
    title = target.strip()
    name = blake2b(ascii(title).encode(), digest_size=8).hexdigest()
    busy = "Another import of this project is running. Wait for it to end, then run this again."
    with locked(server_folder(studio.url) / f"title-{name}.lock", busy):
        if (found := studio.project_titled(title)) is not None:
            return import_documents(studio, documents, found.id, label_config, plan, earlier)
        xml = label_config or default_config()
        tasks = Layout(documents, LabelConfig.parse(xml), plan.gold).tasks()
        project = Project(studio.post("/api/projects/", {"title": title, "label_config": xml, "sampling": SEQUENTIAL}))
        try:
            return _fill(studio, project, tasks, plan, earlier)
        except BaseException:
            _remove_if_empty(studio, project)
            raise


def _configured(studio: Studio, project: Project, xml: str | None, documents: Documents, plan: Plan) -> Project:
    """An existing project keeps its config, unless it has none yet."""
    if xml is None or LabelConfig.parse(xml) == project.config:
        return project
    if project.config.data_keys or project.fields["task_number"]:
        raise AtoError(
            f"Project {project.id} has another label config. Change it in Label Studio, or leave out --label-config."
        )
    Layout(documents, LabelConfig.parse(xml), plan.gold)
    return studio.update_project(project.id, label_config=xml)


def _remove_if_empty(studio: Studio, project: Project) -> None:
    with suppress(AtoError):
        is_in_flight = Store(studio.url, project.uid).read("upload")
        if not is_in_flight and studio.probe() is None and studio.count_tasks(project.id) == 0:
            studio.delete(f"/api/projects/{project.id}/")


def _fill(studio: Studio, project: Project, tasks: list[Json], plan: Plan, earlier: Collection[int]) -> Imported:
    store = Store(studio.url, project.uid)
    skipped, failures = None, 0
    with store.lock("import"):
        while True:
            _await_upload(studio, project, store)
            with progress.step("Reading the project"):
                existing = list(studio.tasks(project.id, ["data", "meta"]))
            there = already_there(project.config, tasks, existing)
            for row in earlier:
                there[row] = True
            skipped = sum(there) if skipped is None else skipped
            missing = _sample(there, plan)
            try:
                if missing:
                    ordered = _ordered(project, store, tasks, missing, existing, plan)
                    _upload(studio, project, store, ordered, len(existing))
                break
            except UncertainWrite:
                if (failures := failures + 1) == ATTEMPTS:
                    raise
                log.warning("Label Studio failed during an upload. Looking at what arrived, then going on.")
    ensure_default_view(studio, project)
    held = sum(there) + len(missing)
    in_order = project.fields["sampling"] == SEQUENTIAL
    if not in_order and Snapshot(studio, project).is_ordered:
        join_added(studio, studio.project(project.id))
        in_order = True
    rows = sorted([*missing, *(row for row, is_there in enumerate(there) if is_there)])
    return Imported(project.id, studio.page_url(project.id), held - skipped, skipped, len(tasks) - held, in_order, rows)


def _sample(there: list[bool], plan: Plan) -> list[int]:
    """The rows to add. The draw depends on the seed alone, so a second run completes the first one's sample."""
    drawn = np.random.default_rng([plan.seed, 1]).permutation(len(there)).tolist()
    room = None if plan.budget is None else max(plan.budget - sum(there), 0)
    return sorted([row for row in drawn if not there[row]][:room])


def _ordered(
    project: Project, store: Store, tasks: list[Json], rows: list[int], existing: list[Json], plan: Plan
) -> list[Json]:
    texts = [task_text(project.config, task) for task in tasks]
    topics = store.load("topics")
    if topics is None and len(rows) < len(tasks):
        topics = TopicSpace.fit(texts, method=plan.method, n_topics=plan.n_topics, seed=plan.seed)
    found = order(
        [texts[row] for row in rows],
        method=plan.method,
        batch_size=plan.batch_size,
        n_topics=plan.n_topics,
        annotators=plan.annotators,
        n_labelled=len(existing),
        encoder=plan.encoder,
        topics=topics,
        seed=plan.seed,
    )
    store.save("topics", found.topics)
    first_batch = 1 + max(map(imported_batch, existing), default=-1)
    ordered = [tasks[rows[index]] for index in found.indices]
    for task, topic, batch in zip(ordered, found.topic.tolist(), found.batch.tolist(), strict=True):
        task["meta"]["ato"] = {"topic": topic, "batch": first_batch + batch}
    return ordered


def _upload(studio: Studio, project: Project, store: Store, tasks: list[Json], count: int) -> None:
    with progress.step("Importing", len(tasks)) as advance:
        for request in _requests(tasks):
            count += len(request)
            # The server finishes a request even if this process dies, so the next run has to know of it.
            store.write("upload", {"count": count, "until": time.time() + 10 + len(request) / 200})
            try:
                studio.post(f"/api/projects/{project.id}/import", request)
            except StudioError as error:
                if not isinstance(error, UncertainWrite) or error.status == 500:
                    store.write("upload", {})
                raise
            store.write("upload", {})
            # At once, so that no annotator meets a page that shows every column.
            if count == len(request):
                ensure_default_view(studio, project)
            advance(len(request))


def _await_upload(studio: Studio, project: Project, store: Store) -> None:
    """Wait for a request whose answer never came to take effect, or for the time that it could take."""
    if upload := store.read("upload"):
        with progress.step("Waiting for an interrupted upload"):
            while studio.count_tasks(project.id) < upload["count"] and time.time() < upload["until"]:
                time.sleep(0.25)
        store.write("upload", {})


def _requests(tasks: list[Json]) -> Iterator[list[Json]]:
    """Whole batches where they fit, so that what an interrupted import leaves is still a random sample."""
    request: list[Json] = []
    size = 0
    for _, members in groupby(tasks, imported_batch):
        batch = list(members)
        if request and len(request) + len(batch) > REQUEST_TASKS:
            yield request
            request, size = [], 0
        for task in batch:
            if len(request) == REQUEST_TASKS or size > REQUEST_CHARACTERS:
                yield request
                request, size = [], 0
            request.append(task)
            size += len(str(task))
    yield request
