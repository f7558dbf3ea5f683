"""`ato import`: create or extend a project, with its tasks in topic order."""

import logging
from collections.abc import Collection
from contextlib import suppress

from ato.backend.store import server_folder
from ato.corpus.errors import AtoError
from ato.corpus.tables.table import Table
from ato.projects.importing.cells import question_from
from ato.projects.importing.filling import Filling
from ato.projects.importing.options import Imported, ImportOptions
from ato.projects.importing.rows import Layout
from ato.projects.page import FIVE_STARS, PageOptions, config_of_existing
from ato.runtime.fingerprints import fingerprint
from ato.runtime.locks import locked
from ato.studio.api.client import SEQUENTIAL, Project, Studio
from ato.studio.api.importing import read_tickets
from ato.studio.config import LabelConfig, default_config
from ato.studio.page import topic_line, writing

log = logging.getLogger(__name__)

MOST_TASKS = 1_000_000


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
        return Filling(studio, project, layout, options, earlier).fill(unchanged)
    title = target.strip()
    busy = "Another import of this project is running. Wait for it to end, then run this again."
    with locked(server_folder(studio.url) / f"title-{fingerprint(title)}.lock", busy):
        if (found := studio.project_titled(title)) is not None:
            return import_table(studio, table, found.id, label_config, options, earlier, unchanged)
        xml = new_config(table, label_config, options)
        layout = layout_for(table, xml, options)
        project, is_ours = studio.ensure_project(title, label_config=xml, sampling=SEQUENTIAL)
        if not is_ours:
            return import_table(studio, table, project.id, xml, options, earlier, unchanged)
        try:
            done = Filling(studio, project, layout, options, earlier).fill(unchanged)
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
