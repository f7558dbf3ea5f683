"""Another model's answers, from a column of a file, in the terms of people's labels."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace

from ato.corpus.codebook import Codebook, Entry
from ato.corpus.errors import AtoError
from ato.corpus.labels import Labels, filled_cells, read_labels
from ato.corpus.scale import Kind, Label, Scale, parts_of
from ato.corpus.spellings import dates, flags, numerals, studio_cells
from ato.corpus.spellings.column import Column
from ato.corpus.tables.names import listed, quoted
from ato.corpus.tables.table import Table
from ato.runtime import limits

_LEAST_USES_OF_A_CLASS, _MOST_NEW_CLASSES = 3, 300

_log = logging.getLogger(__name__)


def with_prelabels(labels: Labels, table: Table, name: str, unlabelled: Collection[str] = ()) -> Labels:
    """Where nothing declares the classes, those that only the other model has used so far join them."""
    column = table.find(name, "--prelabels")
    if labels.scale.kind is Kind.SPANS:
        raise AtoError("ato does not learn from another model's spans. Leave out --prelabels.")
    if column == labels.column:
        raise AtoError(f"{quoted(column)} is the label column. Give --prelabels the column of another model's answers.")

    def add(labels: Labels) -> Labels:
        answers = read_prelabels(table, column, labels.scale, labels.codebook, unlabelled)
        is_open = labels.scale.open and labels.scale.kind is Kind.CLASS
        scale = _widened(labels.scale, answers) if is_open else labels.scale
        return replace(labels, scale=scale, prelabels=answers, prelabels_column=column)

    # Numbers that the other model answers with names are codes.
    readings = [add(each) for each in (labels, labels.as_codes) if each]
    readings = [each for each in readings if set(each.prelabels or ()) != {None}]
    if not readings:
        raise AtoError(
            f"The column {quoted(column)} of {table.path} has no answer that can be read as a {labels.scale.kind} "
            "label. Give --prelabels another column, or leave it out."
        )
    found, *as_codes = readings
    if not found.scale.is_numeric and (others := _others(found.scale, found.prelabels or [])):
        _log.warning(
            "In the column %s, these answers name no class, and count as wrong%s: %s.",
            quoted(column),
            ", though ato learns what they stand for" * (found.scale.kind is Kind.CLASS),
            listed([answer for answer, _ in others.most_common()]),
        )
    return replace(found, as_codes=next(iter(as_codes), None))


def read_prelabels(
    table: Table, column: str, scale: Scale, codebook: Codebook | None, unlabelled: Collection[str] = ()
) -> list[Label | None]:
    """One answer for each row, or None. A model's output is untidy, so no cell is refused for being no label."""
    cells = Column.of(table, column, table.values(column))
    cells = (studio_cells.unwrap(cells) or [cells])[0]
    if scale.is_numeric:
        return _quantities(cells, scale.kind, unlabelled)
    declared = [entry for entry in (codebook.classes if codebook else ()) if entry.label in scale.choices]
    bare = set(map(str, scale.choices)).difference(entry.label for entry in declared)
    classes = Codebook((*declared, *(Entry(name, label=name) for name in sorted(bare))))
    cells = filled_cells(cells, unlabelled, [text for text in cells.counts if classes.find(text)])
    answers: dict[str, Label]
    if scale.kind is Kind.CLASS:
        # An answer that is no class is spelled in one way, whatever its case.
        usual = {text.casefold(): text for text, _ in reversed(cells.counts.most_common())}
        found = {text: classes.find_all(text)[0] for text in cells.counts}
        answers = {text: named[0].label if len(named) == 1 else usual[text.casefold()] for text, named in found.items()}
    elif vectors := flags.read_vectors(cells):
        answers = vectors.labels
    else:
        parts = {text: classes.find_all(text) for text in cells.counts}
        answers = {
            text: tuple(sorted([*(entry.label for entry in named), *others])) for text, (named, others) in parts.items()
        }
    return [answers.get(text) for text in cells.texts]


def _quantities(cells: Column, kind: Kind, unlabelled: Collection[str]) -> list[Label | None]:
    """Only a cell that could mean two things, such as 1,234 or 01/02/2024, is refused."""
    filled = filled_cells(cells, unlabelled, ())
    readable = set(filter(_is_date, filled.counts)) if kind is Kind.DATE else _in_the_usual_unit(filled)
    if not readable:
        return [None] * len(cells.texts)
    unread = [text for text in cells.counts if text not in readable]
    reading = Kind.DATE if kind is Kind.DATE else Kind.NUMBER
    return read_labels(cells.table, cells.name, reading, unlabelled=[*unlabelled, *unread]).values


def _is_date(text: str) -> bool:
    return any(dates.parse_days(text, day_first) is not None for day_first in (False, True))


def _in_the_usual_unit(cells: Column) -> set[str]:
    """The numbers with the commonest unit, which may be none. Beside 5 kg, 300 g cannot be read."""
    by_unit = defaultdict(set)
    for text in cells.counts:
        before, digits, after = numerals.split_unit(text)
        if any(abs(number) <= limits.LABEL for number in numerals.readings(digits).values()):
            by_unit[numerals.unit_name(before, after)].add(text)
    return max(by_unit.values(), key=lambda texts: sum(cells.counts[text] for text in texts), default=set())


def _others(scale: Scale, answers: list[Label | None]) -> Counter[str]:
    """How often each name that is no class is used."""
    known = {None, *scale.choices}
    names = (name for answer in answers for name in parts_of(answer))
    return Counter(str(name) for name in names if name not in known)


def _widened(scale: Scale, answers: list[Label | None]) -> Scale:
    """A model that uses none of people's classes has names of its own for them."""
    others = _others(scale, answers)
    new = [name for name, uses in others.items() if uses >= _LEAST_USES_OF_A_CLASS]
    if 2 * len(set(answers).intersection(scale.choices)) < len(scale.choices) or len(new) > _MOST_NEW_CLASSES:
        return scale
    return replace(scale, choices=tuple(sorted([*map(str, scale.choices), *new])))
