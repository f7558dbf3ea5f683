"""The labels of any table, which in Label Studio's full JSON export are in the annotations."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ato.corpus.codebook import Codebook, read_codebook
from ato.corpus.consensus.verdicts import Consensus
from ato.corpus.errors import AtoError
from ato.corpus.holdout import blind_sample
from ato.corpus.labels import Labels, read_labels
from ato.corpus.scale import Kind, Label
from ato.corpus.spellings.prelabels import with_prelabels
from ato.corpus.tables.data_set import model_labelled_rows
from ato.corpus.tables.names import added_names, folded, listed, quoted
from ato.corpus.tables.table import Table
from ato.studio.answers.questions import Questions, place_in_time
from ato.studio.answers.submissions import Origin, Submission, read_submissions
from ato.studio.controls.control import NONE, Control
from ato.studio.exports.files import is_task, modernised
from ato.studio.meta import is_held_out

PREFIX = "annotations."
"""Before a control's name, it tells the control from a field of the same name."""

_log = logging.getLogger(__name__)


def find_labels(
    table: Table,
    column: str | Sequence[str] | None,
    kind: Kind | str | None = None,
    unlabelled: Collection[str] | None = None,
    keep: Collection[str] | None = None,
    codebook: Path | None = None,
    prelabels: str | None = None,
) -> Labels:
    """As `read_labels`, but `column` may name a control of an export. Its labels then become a column of `table`.

    Args:
        prelabels: The column of another model's answers.
    """
    unlabelled = unlabelled or ()
    column = () if column is None else column
    labels = _find(table, column, kind, unlabelled, keep or (), read_codebook(codebook) if codebook else None)
    return labels if prelabels is None else with_prelabels(labels, table, prelabels, unlabelled)


def _find(
    table: Table,
    column: str | Sequence[str],
    kind: Kind | str | None,
    unlabelled: Collection[str],
    keep: Collection[str],
    codebook: Codebook | None,
) -> Labels:
    names = [column] if isinstance(column, str) else list(column)
    tasks = [submissions_in(table, index) for index in range(len(table.rows))] if any(map(is_task, table.rows)) else []
    questions = Questions(None)
    for task in tasks:
        for submission in task:
            questions.note(submission)
    control = _control(table, questions, names[0]) if len(names) == 1 and questions.names() else None
    if control is None:
        labels = read_labels(table, column, kind, unlabelled=unlabelled, keep=keep, codebook=codebook)
        return _without(labels, model_labelled_rows(table, labels.column))

    tasks = [list(map(questions.with_split_names, task)) for task in tasks]
    if control.scale.kind is Kind.SPANS and any(_counts_otherwise(one, control) for task in tasks for one in task):
        raise AtoError(
            f"In {table.path}, {quoted(control.name)} marks HTML or dialogues, and only the label config says how its "
            "offsets count. Give --project in place of the file."
        )
    ballots = {row: own[control.name] for row, own in enumerate(map(questions.ballots, tasks)) if control.name in own}
    # No model votes here, since one is about to be scored against these labels.
    verdicts = dict(zip(ballots, Consensus(list(ballots.values()), control).verdicts, strict=True))
    merged = [verdicts[row].label if row in verdicts else None for row in range(len(tasks))]
    if disputed := [row for row, verdict in verdicts.items() if verdict.is_disputed and verdict.confidence is not None]:
        _log.warning(
            "%s: people disagree, and their consensus is used. `ato review` lists these.", table.where(*disputed)
        )
    if control.scale.is_numeric and (empty := [index for index, label in enumerate(merged) if label == NONE]):
        _log.warning("%s: %s was left empty, which counts as no label.", table.where(*empty), quoted(control.name))
    name = added_names([control.name], table.columns)[control.name]
    table.add_column(name, [_cell(control, label) for label in merged])
    # A choice that the page offered is a class, even one called N/A.
    offered = {label for label in merged if isinstance(label, str) and not control.scale.is_numeric}
    kind, keep = kind or control.scale.kind, sorted({*keep, *offered})
    labels = read_labels(table, name, kind, unlabelled=unlabelled, keep=keep, codebook=codebook)
    return replace(labels, unassisted=_blind(table, [[one for one in task if one.origin.is_label] for task in tasks]))


def _without(labels: Labels, rows: set[int]) -> Labels:
    values = [None if row in rows else label for row, label in enumerate(labels.values)]
    return replace(labels, values=values, as_codes=labels.as_codes and _without(labels.as_codes, rows))


def _counts_otherwise(submission: Submission, control: Control) -> bool:
    return control.name in submission.spans and "startOffset" in submission.answers[control.name].value[0]


def _blind(table: Table, tasks: list[list[Submission]]) -> list[bool]:
    order = sorted(range(len(tasks)), key=lambda row: min(map(place_in_time, tasks[row]), default=0))
    sample = blind_sample(
        [all(one.origin.is_unassisted for one in tasks[row]) for row in order],
        [is_held_out(table.rows[row]) for row in order],
        [all(one.is_from_a_file or one.origin is Origin.REVIEWED for one in tasks[row]) for row in order],
    )
    return [is_blind for _, is_blind in sorted(zip(order, sample, strict=True))]


def submissions_in(table: Table, index: int) -> list[Submission]:
    try:
        return read_submissions(modernised(table.rows[index]))
    except AtoError as error:
        raise AtoError(f"{table.where(index)} {error}") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise AtoError(
            f"{table.where(index)} has annotations unlike Label Studio's. Export the project again."
        ) from error


def _control(table: Table, questions: Questions, name: str) -> Control | None:
    """The control that the user means, or None if it is a field."""
    wanted, answered = name.removeprefix(PREFIX), questions.names()
    answered += questions.splits
    found = wanted if wanted in answered else next((one for one in answered if folded(one) == folded(wanted)), None)
    # ato's own notes on a task, such as meta.ato.topic, are never meant in place of a control.
    if fields := [field for field in table.matches(name) if not (found and field.startswith("meta."))]:
        if found and fields[0] not in table.columns:
            _log.warning(
                "The labels are taken from the field %s. For the annotators' answers, give --label %s.",
                quoted(fields[0]),
                quoted(PREFIX + found),
            )
        return None
    if found in questions.splits:
        raise questions.splits[found].refusal()
    if found in questions.controls:
        return questions.controls[found]
    fault = (
        f"{quoted(found)} holds free text or regions, not labels"
        if found
        else f"there is no control or field {quoted(name)}"
    )
    usable = [*questions.controls, *(field for field in table.fields if field.startswith("data."))]
    raise AtoError(f"In {table.path}, {fault}. Give --label one of: {listed(usable)}.")


def _cell(control: Control, label: Label | None) -> Any:
    if label == NONE:
        return None if control.scale.is_numeric else NONE
    return None if label is None else control.cell(label)
