"""`ato import`: create or extend a project, with its tasks in topic order."""

import logging
from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from hashlib import blake2b

import numpy as np

from ato.backend.store import Store, forget_deleted_projects, server_folder
from ato.corpus.errors import AtoError
from ato.corpus.tables.names import listed
from ato.corpus.tables.table import Table
from ato.ordering import TopicSpace, order
from ato.ordering.options import check_options
from ato.projects.importing import coded
from ato.projects.importing.cells import Coded, question_from
from ato.projects.importing.files import note_file
from ato.projects.importing.matching import match_rows
from ato.projects.importing.rows import PRELABELS, Layout
from ato.projects.importing.upload import Uploader
from ato.projects.page import FIVE_STARS, PageOptions, config_of_existing
from ato.projects.reorder.joining import join_added
from ato.projects.reorder.snapshot import Snapshot
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.runtime.locks import locked
from ato.studio.api import imported
from ato.studio.api.client import SEQUENTIAL, Project, Studio
from ato.studio.api.connection import UncertainWrite
from ato.studio.api.importing import read_tickets
from ato.studio.api.views import hide_unshown_columns
from ato.studio.config import LabelConfig, default_config
from ato.studio.meta import TaskMeta
from ato.studio.page import topic_line, writing
from ato.studio.page.question import Question
from ato.studio.texts import task_text

log = logging.getLogger(__name__)

MOST_TASKS = 1_000_000
ATTEMPTS = 8
PRELABELS_ARE_HIDDEN = (
    "Annotators do not see the --prelabels. ato's backend tests them against people's labels, and uses them in its "
    "suggestions as far as they prove right."
)


@dataclass(frozen=True)
class ImportOptions:
    """How to read, choose and order the rows.

    Attributes:
        budget: How many rows are to be labelled, with those in the project. Rows that come labelled do not count.
        question: What a new page asks, if its classes or points are to be those of the labels.
    """

    budget: int | None = None
    gold: str | None = None
    method: str = "default"
    batch_size: int | None = None
    n_topics: int | None = None
    annotators: int = 1
    encoder: str | None = None
    seed: int = 0
    text: str | None = None
    topic_line: bool | None = None
    coded: Coded = field(default_factory=Coded)
    question: Question | None = None

    def __post_init__(self) -> None:
        check_options(method=self.method, n_topics=self.n_topics, encoder=self.encoder)


@dataclass(frozen=True)
class Imported:
    """What an import did.

    Attributes:
        skipped: Rows that were in the project already.
        left_out: Rows that fell outside the budget.
        predictions: How many were stored.
        labelled: Rows whose labels were stored, whether their tasks are new or not.
        rows: The indices of the created and the skipped rows.
    """

    project: int
    url: str
    created: int
    skipped: int
    left_out: int
    in_order: bool
    predictions: int
    labelled: int
    rows: list[int]


@dataclass(frozen=True)
class _Gap:
    """The rows that a project of `count` tasks has, those to add, and the tasks of those in their order."""

    count: int
    held: dict[int, Json]
    there: list[int]
    missing: list[int]
    tasks: list[Json]


def import_table(
    studio: Studio,
    table: Table,
    target: int | str,
    label_config: str | None,
    options: ImportOptions,
    earlier: Collection[int] = (),
    unchanged: Collection[int] = (),
) -> Imported:
    """Add what is missing to the project with this id or title, making a titled one if there is none.

    The `earlier` rows count as there and are never added, even if their tasks have been deleted or changed. The
    labels of the `unchanged` ones are not brought again.
    """
    if min(len(table.rows), options.budget or MOST_TASKS + 1) > MOST_TASKS:
        raise AtoError(f"A Label Studio project holds at most {MOST_TASKS:,} tasks. Take a sample with --budget.")
    if isinstance(target, int):
        project = studio.project(target)
        given = label_config or (config_from_labels(table, options) if _asks_nothing_yet(project) else None)
        xml = config_of_existing(project, given, options.topic_line)
        layout = layout_for(table, xml, options)
        if xml != project.fields["label_config"]:
            project = studio.update_project(project.id, label_config=xml)
        return _fill(studio, project, layout, options, earlier, unchanged)
    title = target.strip()
    name = blake2b(ascii(title).encode(), digest_size=8).hexdigest()
    busy = "Another import of this project is running. Wait for it to end, then run this again."
    with locked(server_folder(studio.url) / f"title-{name}.lock", busy):
        if (found := studio.project_titled(title)) is not None:
            return import_table(studio, table, found.id, label_config, options, earlier, unchanged)
        xml = new_config(table, label_config, options)
        layout = layout_for(table, xml, options)
        project, is_ours = studio.ensure_project(title, label_config=xml, sampling=SEQUENTIAL)
        if not is_ours:
            return import_table(studio, table, project.id, xml, options, earlier, unchanged)
        try:
            done = _fill(studio, project, layout, options, earlier, unchanged)
        except BaseException:
            _remove_if_empty(studio, project)
            raise
    if writing.asks_for_stars(xml):
        log.info(FIVE_STARS)
    return done


def new_config(table: Table, label_config: str | None, options: ImportOptions) -> str:
    xml = label_config or config_from_labels(table, options) or default_config()
    return topic_line.switched(xml, options.topic_line)


def config_from_labels(table: Table, options: ImportOptions) -> str | None:
    if options.question is None:
        return None
    return PageOptions(question_from(table, options.coded, options.question)).xml()


def layout_for(table: Table, xml: str, options: ImportOptions) -> Layout:
    return Layout(table, LabelConfig.parse(xml), options.text, options.gold, options.coded)


def _asks_nothing_yet(project: Project) -> bool:
    """Five stars are what a project gets if nothing names its classes, so they give way until someone has used them."""
    fields = project.fields
    is_unused = not fields["total_annotations_number"] and not fields["total_predictions_number"]
    return is_unused and (not project.config.data_keys or writing.asks_for_stars(fields["label_config"]))


def _remove_if_empty(studio: Studio, project: Project) -> None:
    with suppress(AtoError):
        if studio.probe() is None and not read_tickets(studio, project) and studio.count_tasks(project.id) == 0:
            studio.delete_project(project.id)


def _fill(
    studio: Studio,
    project: Project,
    layout: Layout,
    options: ImportOptions,
    earlier: Collection[int],
    unchanged: Collection[int],
) -> Imported:
    store = Store(studio.url, project.uid)

    def gap_in(existing: list[Json]) -> _Gap:
        held = match_rows(project.config, tasks, existing, earlier)
        there = {*held, *earlier}
        labelled = [row for row in sorted(layout.labels) if row not in there]
        to_label = _sample(len(tasks), there, held, layout.labels, options)
        new = _with_labels(studio, layout, tasks, labelled)
        new += _ordered(project, store, tasks, to_label, existing, options) if to_label else []
        if new:
            note_file(studio, project, layout.file(), new, held)
        return _Gap(len(existing), held, sorted(there), labelled + to_label, new)

    with store.lock("import"):
        existing = _read_tasks(studio, project)
        tasks = layout.tasks(existing)
        gap = gap_in(existing)
        uploader = Uploader(studio, project)
        with coded.showing_no_new_model(studio, project) if layout.prelabels and gap.missing else nullcontext():
            first, last = _close_gap(studio, project, uploader, gap, gap_in)
        rows = sorted(last.there + last.missing)
        created = set(rows).difference(first.there)
        if not uploader.is_whole and any(row in layout.labels or tasks[row].get("predictions") for row in created):
            stored = match_rows(project.config, tasks, _read_tasks(studio, project), earlier)
            bare = {row: stored[row] for row in created & stored.keys()}
            coded.label_held(studio, project, layout.table, layout.labels, bare)
            coded.restore_predictions(studio, project, tasks, bare)
        hide_unshown_columns(studio, project, {name for row in rows for name in tasks[row]["data"]})
        held = {row: first.held[row] for row in first.held.keys() - set(unchanged)}
        labelled = len(created & layout.labels.keys()) + coded.label_held(
            studio, project, layout.table, layout.labels, held
        )
        predictions = coded.prelabel_held(studio, project, layout.prelabels, held)
        if layout.labels:
            coded.keep_finished(studio, project)
    in_order = project.fields["sampling"] == SEQUENTIAL
    if not in_order and Snapshot(studio, project).is_ordered:
        join_added(studio, studio.project(project.id))
        in_order = True
    predictions += _tell_of_predictions(
        studio, project, [tasks[row] for row in created], [tasks[row] for row in first.there]
    )
    if layout.prelabels and predictions:
        log.info(PRELABELS_ARE_HIDDEN)
    forget_deleted_projects(studio)
    counts = len(created), len(rows) - len(created), len(tasks) - len(rows)
    return Imported(project.id, studio.page_url(project.id), *counts, in_order, predictions, labelled, rows)


def _read_tasks(studio: Studio, project: Project) -> list[Json]:
    with progress.step("Reading the project"):
        return list(studio.tasks(project.id, ["data", "meta"]))


def _close_gap(
    studio: Studio, project: Project, uploader: Uploader, gap: _Gap, gap_in: Callable[[list[Json]], _Gap]
) -> tuple[_Gap, _Gap]:
    """Gives the gap as it was before anything was sent, and before the last attempt."""
    first, failures = None, 0
    while gap.missing:
        try:
            with uploader.turn():
                if studio.count_tasks(project.id) != gap.count:
                    gap, failures = gap_in(_read_tasks(studio, project)), 0
                first = first or gap
                _upload(studio, project, uploader, gap.tasks)
            break
        except UncertainWrite:
            if (failures := failures + 1) == ATTEMPTS:
                raise
            log.warning("Label Studio gave no clear answer. Looking at what arrived, then going on.")
    return first or gap, gap


def _sample(
    size: int, there: set[int], held: dict[int, Json], labelled: Collection[int], options: ImportOptions
) -> list[int]:
    """The unlabelled rows to add. The draw depends on the seed alone, so a second run completes the first's sample."""
    drawn = np.random.default_rng([options.seed, 1]).permutation(size).tolist()
    spent = sum(not TaskMeta.of(held[row]).imported if row in held else row not in labelled for row in there)
    room = None if options.budget is None else max(options.budget - spent, 0)
    return sorted([row for row in drawn if row not in there and row not in labelled][:room])


def _with_labels(studio: Studio, layout: Layout, tasks: list[Json], rows: list[int]) -> list[Json]:
    if not rows:
        return []
    account = imported.ensure_account(studio)
    return [
        tasks[row] | {"annotations": [imported.annotation(result, account) for result in layout.labels[row]]}
        for row in rows
    ]


def _ordered(
    project: Project, store: Store, tasks: list[Json], rows: list[int], existing: list[Json], options: ImportOptions
) -> list[Json]:
    texts = [task_text(project.config, task) for task in tasks]
    topics = store.load("topics")
    if topics is None and len(rows) < len(tasks):
        topics = TopicSpace.fit(texts, method=options.method, n_topics=options.n_topics, seed=options.seed)
    found = order(
        [texts[row] for row in rows],
        method=options.method,
        batch_size=options.batch_size,
        n_topics=options.n_topics,
        annotators=options.annotators,
        n_labelled=sum(not TaskMeta.of(task).imported for task in existing),
        encoder=options.encoder,
        topics=topics,
        seed=options.seed,
    )
    store.save("topics", found.topics)
    first_batch = 1 + max((meta.batch for meta in map(TaskMeta.of, existing) if meta.batch is not None), default=-1)
    ordered = [tasks[rows[index]] for index in found.indices]
    lines = [topic_line.line_for(topic, found.topics.words(topic)) for topic in range(len(found.topics))]
    for task, topic, batch in zip(ordered, found.topic.tolist(), found.batch.tolist(), strict=True):
        task["meta"] = replace(TaskMeta.of(task), topic=topic, batch=first_batch + batch).over(task["meta"])
        task["data"] = task["data"] | ({topic_line.KEY: lines[topic]} if project.config.has_topic_line else {})
    return ordered


def _upload(studio: Studio, project: Project, uploader: Uploader, tasks: list[Json]) -> None:
    with progress.step("Importing", len(tasks)) as advance:
        for number, count in enumerate(uploader.send(tasks)):
            # At once, so that no annotator meets a page that shows every column.
            if number == 0 and count < len(tasks):
                hide_unshown_columns(studio, project)
            advance(count)


def _tell_of_predictions(studio: Studio, project: Project, created: list[Json], skipped: list[Json]) -> int:
    """Say what an admin would not expect, and give the number that were stored."""
    versions = [prediction["model_version"] for task in created for prediction in task.get("predictions", ())]
    in_file = {version for version in versions if not version.startswith(PRELABELS)}
    # A project that showed no model has just been given the last one imported.
    fields = (studio.project(project.id) if in_file else project).fields
    shown = fields["model_version"] if fields["show_collab_predictions"] else None
    if unshown := sorted(in_file - {shown}):
        log.warning(
            "The predictions of %s are stored, but annotators see only the model chosen under Settings > Annotation.",
            listed(unshown),
        )
    if count := sum(
        any(not each["model_version"].startswith(PRELABELS) for each in task.get("predictions", ())) for task in skipped
    ):
        log.info("%s rows with predictions were in the project already. Their tasks stay as they are.", f"{count:,}")
    return len(versions)
