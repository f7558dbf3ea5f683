"""Answers that a table holds already, a person's or a model's, as results for a label config."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ato.corpus.errors import AtoError
from ato.corpus.labels import filled_cells, read_labels
from ato.corpus.scale import Kind, Label
from ato.corpus.spellings import studio_cells
from ato.corpus.spellings.classes import joins_classes
from ato.corpus.spellings.column import Column
from ato.corpus.tables.data_set import model_labelled_rows
from ato.corpus.tables.names import folded, listed, printable, quoted
from ato.corpus.tables.table import Table
from ato.projects.importing.answers import numbers_in
from ato.projects.importing.spans import read_marked, span_results
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.config import LabelConfig
from ato.studio.controls.control import Control
from ato.studio.controls.labels import Labels
from ato.studio.exports.labelled import find_labels
from ato.studio.page.question import FLAGS, Question

log = logging.getLogger(__name__)

MOST_LISTED = 30

Results = dict[int, list[Json]]
"""By row."""
Tasks = Callable[[], list[Json]]
"""Gives a task for each row. Only spans need it."""


@dataclass(frozen=True)
class Coded:
    """Where a file has answers already.

    Attributes:
        labels: People's: a column for each control, or one for each tag of a multiple choice.
        prelabels: The column of another model's answers.
        unlabelled: Cells that mean no label, beside the usual ones.
        annotations: Whether those in a file of tasks are imported.
    """

    labels: list[str] = field(default_factory=list)
    prelabels: str | None = None
    unlabelled: list[str] = field(default_factory=list)
    annotations: bool = True


@dataclass(frozen=True)
class _Read:
    """One column, as answers to one control. `unknown` has the rows of each cell that is none."""

    column: str
    control: Control
    labels: dict[int, Label]
    unknown: dict[str, list[int]]
    blank: list[str]


def question_from(table: Table, coded: Coded, question: Question) -> Question:
    """The question with the classes or points that the labels use."""
    # Reading the labels of an export adds a column.
    copy = replace(table, columns=list(table.columns), rows=list(map(dict, table.rows)))
    ask = f"Say what annotators choose from with {FLAGS}, or --label-config."
    for name in coded.labels if "annotations" not in table.columns else ():
        table.find(name, "--label")
    with progress.quietly():
        try:
            labels = find_labels(
                copy, coded.labels, Kind.MULTI if question.multi else None, unlabelled=coded.unlabelled
            )
        except AtoError as error:
            raise AtoError(f"{str(error).rpartition('. ')[0] or error}. {ask}") from None
        scale, given = labels.scale, [label for label in labels.values if label is not None]
        if scale.is_numeric and (scale.kind is not Kind.RATING or len(set(given)) == 2):
            are_codes = scale.kind is not Kind.DATE and all(float(str(label)).is_integer() for label in set(given))
            if not are_codes or 2 * len(set(given)) > len(given):
                raise AtoError(
                    f"The labels in {quoted(labels.column)} are neither classes nor whole points of a scale. {ask}"
                )
            scale = read_labels(copy, labels.column, Kind.CLASS, unlabelled=coded.unlabelled).scale
    if scale.kind is Kind.CLASS and (both := joins_classes(Column.of(copy, "", [*scale.choices]))):
        raise AtoError(f"{quoted(both)} may be one class or several. Give --multi, or name the classes with --classes.")
    question = question.with_labels(scale)
    if question.points:
        taken = f"a scale from {question.points[0]} to {question.points[-1]}"
        otherwise = "If it is wider, or they are codes of classes, run this again with a new --title and --scale,"
    else:
        taken = f"the classes {listed(list(map(str, scale.choices)))}"
        otherwise = "If there are others, run this again with"
    log.info("The labels in %s give %s. %s --classes or --codebook.", listed(coded.labels), taken, otherwise)
    return question


def read_labelled(
    table: Table, columns: Sequence[str], config: LabelConfig, unlabelled: Sequence[str], tasks: Tasks
) -> Results:
    """People's labels. If the config lacks any, they are all listed, and nothing is read."""
    if (tags := _tags_control(columns, config)) is not None:
        ticked = read_labels(table, columns, unlabelled=unlabelled)
        cells = Column.of(
            table, ticked.column, [list(each) if isinstance(each, tuple) else None for each in ticked.values]
        )
        reads = [_read(cells, tags, ())]
    else:
        reads = []
        for column in columns:
            free = [control for control in config.controls if all(read.control != control for read in reads)]
            read, by_model = _best_read(table, column, free, unlabelled, "--label"), model_labelled_rows(table, column)
            reads.append(replace(read, labels={row: each for row, each in read.labels.items() if row not in by_model}))
    for read in reads:
        refuse_unknown(table, f"The column {quoted(read.column)}", read.unknown, read.control)
        if read.blank:
            log.info("In the column %s, these count as no label: %s.", quoted(read.column), listed(read.blank))
        if not read.labels:
            log.warning("The column %s has no labels, so every row is to be labelled.", quoted(read.column))
    if others := [each.name for each in config.controls if reads and all(read.control != each for read in reads)]:
        log.warning("The labelled rows are not served, so nobody is asked %s about them.", listed(others))
    return _results(table, reads, config, tasks)


def read_prelabelled(
    table: Table, column: str, config: LabelConfig, unlabelled: Sequence[str], tasks: Tasks
) -> Results:
    """A model's answers. Language models stray from any codebook, so what the config lacks is only left out."""
    read = _best_read(table, column, config.controls, unlabelled, "--prelabels")
    if not read.labels:
        raise AtoError(
            f"No cell of the column {quoted(column)} is an answer that annotators can give: "
            f"{_allowed(read.control)}. Give --prelabels another column."
        )
    if read.unknown:
        log.warning(
            "These answers in %s fit no class, and are left out: %s.", quoted(column), _told(table, read.unknown)
        )
    unanswered = len(table.rows) - len(read.labels) - sum(map(len, read.unknown.values()))
    if unanswered and read.control.scale.kind is Kind.MULTI and all(read.labels.values()):
        log.info(
            "%s is empty in %s of the rows, which ato takes as not answered. If the model found no class there, "
            "write [] in those cells and run this again.",
            quoted(column),
            f"{unanswered:,}",
        )
    return _results(table, [read], config, tasks)


def refuse_unknown(table: Table, holder: str, unknown: Mapping[str, list[int]], control: Control) -> None:
    if not unknown:
        return
    is_single = control.scale.kind is Kind.CLASS and any(mark in text for text in unknown for mark in ";|,")
    raise AtoError(
        f"{holder} of {table.path} has values that annotators cannot give: {_told(table, unknown)}. "
        f"They can give {_allowed(control)}. Correct the cells, add the values to the codebook or the label config, "
        f"{'give --multi if a text may have several classes, ' * is_single}"
        "or give --unlabelled VALUE to have such rows labelled again."
    )


def _tags_control(columns: Sequence[str], config: LabelConfig) -> Control | None:
    """The multiple choice that several columns answer together, unless each answers a control of its own."""
    multiple = [control for control in config.controls if control.scale.kind is Kind.MULTI]
    named = [control for control in multiple if all(control.from_cell(column) for column in columns)]
    is_too_many = len(columns) > len(config.controls)
    return next(iter(named or multiple * is_too_many), None) if len(columns) > 1 else None


def _best_read(table: Table, column: str, controls: Sequence[Control], unlabelled: Sequence[str], flag: str) -> _Read:
    """For the control of the column's name, or else the one that most cells answer."""
    if not controls:
        raise AtoError(
            f"The label config has no choice, number, date or Labels left for {flag} {quoted(column)} to answer. "
            "Add one, or give --multi if the columns are tags."
        )
    cells = Column.of(table, column, table.values(column))
    cells = (studio_cells.unwrap(cells) or [cells])[0]
    reads, faults = [], []
    for control in [control for control in controls if folded(control.name) == folded(column)] or controls:
        try:
            reads.append(_read(cells, control, unlabelled))
        except AtoError as error:
            faults.append(error)
    if not reads:
        raise faults[0]
    return max(reads, key=lambda read: len(read.labels))


def _read(cells: Column, control: Control, unlabelled: Sequence[str]) -> _Read:
    """A class that the config declares is one, even if it is called N/A."""
    if isinstance(control, Labels):
        return _Read(cells.name, control, *read_marked(cells, control, unlabelled), [])
    wanted, filled = filled_cells(cells, unlabelled, keep=cells.counts), filled_cells(cells, unlabelled, keep=())
    if control.scale.kind in (Kind.NUMBER, Kind.DATE) and filled.counts:
        # The whole column decides what 1.234 or 01/02/2024 means.
        with progress.quietly():
            numbers = read_labels(cells.table, cells.name, control.scale.kind, unlabelled=unlabelled).values
        found = {
            text: _exactly(control, number) for text, number in dict(zip(cells.texts, numbers, strict=True)).items()
        }
    else:
        found = {text: label_of(control, cells.originals[text]) for text in wanted.counts}
    labels, unknown = {}, defaultdict(list)
    for row, text in enumerate(cells.texts):
        if (label := found.get(text)) is not None:
            labels[row] = label
        elif text in filled.counts:
            unknown[text].append(row)
    blank = [text for text in wanted.counts if found.get(text) is None and text not in unknown]
    return _Read(cells.name, control, labels, unknown, blank)


def label_of(control: Control, cell: Any) -> Label | None:
    if control.scale.kind is Kind.MULTI and cell in ([], "[]"):
        return ()
    label = control.from_cell(cell)
    if label is None and control.scale.kind is Kind.RATING:
        points = {control.label([number]) for number in numbers_in(str(cell), Kind.RATING)} - {None}
        return points.pop() if len(points) == 1 else None
    return label


def _exactly(control: Control, number: Label | None) -> Label | None:
    """None if it is out of range. Writing a date would move it into the range."""
    low, high = control.scale.low, control.scale.high
    if isinstance(number, float | int) and (low is None or low <= number) and (high is None or number < high + 1):
        return control.label(control.parts(control.value(number)))
    return None


def _results(table: Table, reads: Sequence[_Read], config: LabelConfig, tasks: Tasks) -> Results:
    results: Results = defaultdict(list)
    for read in reads:
        if isinstance(read.control, Labels):
            for row, items in span_results(table, read.column, read.labels, read.control, config, tasks()).items():
                results[row] += items
            continue
        for row, label in read.labels.items():
            item = read.control.write(label)
            results[row] += [item] if read.control.parts(item["value"][item["type"]]) else []
    return dict(results)


def _told(table: Table, unknown: Mapping[str, list[int]]) -> str:
    """The commonest first, each with its first places."""
    ranked = sorted(unknown.items(), key=lambda each: -len(each[1]))
    places = [
        f'"{printable(text[:80])}" ({table.where(*rows).removeprefix(f"{table.path}, ")})'
        for text, rows in ranked[:MOST_LISTED]
    ]
    return ", ".join(places) + f" and {len(ranked) - MOST_LISTED:,} other values" * (len(ranked) > MOST_LISTED)


def _allowed(control: Control) -> str:
    scale = control.scale
    if not scale.is_numeric:
        return listed(list(map(str, scale.choices)))
    low, high = (scale.choices[0], scale.choices[-1]) if scale.choices else (scale.low, scale.high)
    bounds = [f" {word} {control.spell(end)}" for word, end in (("from", low), ("up to", high)) if end is not None]
    return f"a {'whole number' if scale.choices else scale.kind}{''.join(bounds)}"
