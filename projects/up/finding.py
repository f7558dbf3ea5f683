"""The project of a file that `ato up` has no record of: an earlier release imported it, or `ato import` did."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ato.corpus.tables.nested import dotted_keys, lookup
from ato.projects.importing.filling import drawn_rows
from ato.projects.up.sources import TEXT_DIGITS, Source, text_fingerprint, texts_of
from ato.studio.api.client import Project, Studio
from ato.studio.meta import TaskMeta


@dataclass
class Holding:
    """`shared` has the file's texts that a project holds, and `foreign` counts its tasks that hold none of them.

    `ever` is how many tasks the project has had, deleted ones included. Tasks that 0.1 imported name no file.
    """

    project: Project
    shared: set[str]
    foreign: int = 0
    ever: int = 0
    names_files: bool = False


def find_source(
    studio: Studio, projects: Iterable[Project], known: list[Source], new: Source, rows: list[str], seed: int
) -> Source | None:
    """`new` as it would be had it been kept from the start, if some project holds the file's texts."""
    texts, found = texts_of(rows) - {text_fingerprint("")}, []
    wanted = min(new.budget or len(rows), len(rows))
    for project in projects:
        title, others = project.fields["title"], [source for source in known if source.project == project.uid]
        has_title = title == new.title
        # A project named after another file belongs to that one, even if the two overlap.
        is_taken = others or Path(title).suffix == Path(new.path or "").suffix != ""
        if (is_taken and not has_title) or not all(source.was_found for source in others):
            continue
        holding = _holding(studio, project, texts)
        shared = len(holding.shared)
        # A --title that no project has asks for a new one, unless 0.1 ran this same command and it was renamed since.
        if new.was_titled and not has_title and (holding.names_files or holding.ever != wanted):
            continue
        # Files of one name may have been merged into the project of that name.
        if (has_title and 2 * shared > len(texts)) or (not others and shared > holding.foreign):
            found.append(holding)
    if not found:
        return None
    # A renamed project may have an unused twin under the old title.
    best = max(found, key=lambda each: (_is_used(each.project), each.project.fields["title"] == new.title))
    imported = [rows[index] for index in _once_imported(rows, best, seed)]
    budget = len(imported) if len(imported) < len(rows) else None
    return replace(new, project=best.project.uid, budget=budget, imported=imported, was_found=True)


def _is_used(project: Project) -> bool:
    return bool(project.fields["total_annotations_number"])


def _holding(studio: Studio, project: Project, texts: set[str]) -> Holding:
    holding = Holding(project, set())
    for task in studio.tasks(project.id, ["data", "meta", "inner_id"]):
        held = {text_fingerprint(lookup(task["data"], key)) for key in dotted_keys(task["data"])}
        # A study's tasks are copies.
        shared = held & texts if (meta := TaskMeta.of(task)).seat is None else set()
        holding.names_files |= meta.file is not None
        holding.shared |= shared
        holding.foreign += not shared
        holding.ever = max(holding.ever, task["inner_id"] or 0)
    return holding


def _once_imported(rows: list[str], holding: Holding, seed: int) -> list[int]:
    """A sample is the start of one seeded draw, so a missing row that was drawn before a present one was deleted."""
    drawn = drawn_rows(len(rows), seed)
    first_places = {rows[index][:TEXT_DIGITS]: place for place, index in reversed(list(enumerate(drawn, 1)))}
    return drawn[: max(holding.ever, *(first_places[text] for text in holding.shared))]
