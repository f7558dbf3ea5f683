"""The finished data set: the user's rows with one label each, and the figures that speak of it."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ato.analysis.finishing.figures import FEWEST_SAMPLED, Figures
from ato.analysis.finishing.goal import Goal
from ato.analysis.finishing.guesses import Forecasts, machine_labels
from ato.analysis.finishing.summary import summarise
from ato.analysis.report.data_set import methods_paragraph
from ato.backend.store import Store
from ato.corpus.consensus.ballots import Source
from ato.corpus.errors import AtoError
from ato.corpus.holdout import held_out
from ato.corpus.scale import Kind, Label, parts_of
from ato.corpus.tables.data_set import source_column
from ato.corpus.tables.names import added_names
from ato.corpus.tables.reading import read_table
from ato.corpus.writing import write_table
from ato.projects.annotations.renaming import chosen_controls
from ato.projects.connecting import TITLE
from ato.projects.finish.reading import Reader
from ato.projects.finish.record import read_goal
from ato.projects.finish.run import Standing, advance, look
from ato.projects.importing.files import ImportedFiles
from ato.runtime import progress
from ato.runtime.ahead import read_ahead
from ato.runtime.json_types import Json
from ato.studio.answers.submissions import Origin
from ato.studio.api.client import Project, Studio
from ato.studio.controls.control import Control
from ato.studio.meta import TaskMeta
from ato.studio.page.review_panel import refuse_review_queue
from ato.studio.queue.state import read_state

COLUMNS = ("label", "source", "confidence", "disputed")
"""The last has the answers that people gave where they differed, and is left out if they never did."""
MOST_DEVIATIONS = 3

Cells = tuple[Any, str, float | None, list[str] | None]

log = logging.getLogger(__name__)


def finish_project(
    reader: Reader, project: Project, goal: Goal | None, control: str | None, output: Path | None
) -> Json:
    """Take a step toward the goal, which may be a new one, write the data set if asked, and give the figures."""
    refuse_review_queue(project)
    wanted = chosen_controls(project, control)
    if not reader.tasks:
        raise AtoError(f"Project {project.id} has no tasks. Import some first.")
    if goal and goal.find is not None and len(wanted) == 1:
        goal = replace(goal, find=_class_named(goal.find, wanted[0]))
    record = read_goal(reader.studio, project)
    audit = record and record.state.audit
    audited = set(audit.ids.tolist() if audit and audit.labels else ())
    files = ImportedFiles.read(reader.studio, project) if output else ImportedFiles({})
    if output:
        _spare_imported_file(output, files)
    # The user's rows are put together while the server lists the labels.
    table = read_ahead(map(files.table, [reader.tasks] if output else []))
    if output and any(not task["is_labeled"] and task["id"] not in audited for task in reader.tasks):
        reader.read_for_a_fit(project)
    standing = advance(reader, project, goal, control)
    if control and not set(wanted) <= set(standing.work.controls):
        standing = look(reader, project, replace(standing.record, goal=None), control)
    data_set = DataSet(standing)
    written: Json = {"output": None}
    if output:
        written = data_set.write(output, wanted if control else standing.work.controls, *next(table))
        written["rows_not_in_project"] = files.rows_left_out(reader.tasks)
    order = read_state(reader.studio, project)
    return {
        **data_set.figures(),
        **written,
        "url": reader.studio.page_url(project.id),
        "has_backend": any(backend["title"] == TITLE for backend in reader.studio.backends(project.id)),
        "has_lanes": bool(order and order.team),
    }


def goal_figures(studio: Studio, project: Project) -> Json | None:
    """For a report; None if the project has no goal. Nothing is queued."""
    record = read_goal(studio, project)
    if record is None or record.goal is None:
        return None
    try:
        return DataSet(look(Reader(studio, Store(studio.url, project.uid)), project, record)).figures()
    except AtoError as error:
        log.warning("The report leaves out the project's goal. %s", error)
        return None


class DataSet:
    """A model is fitted only for the rows that have neither people's label nor an audited one."""

    def __init__(self, standing: Standing) -> None:
        self._standing, self._work = standing, standing.work
        self._goal, self._state, self._answers = standing.record.goal, standing.record.state, standing.work.answers

    def write(
        self, output: Path, controls: Sequence[Control], theirs: list[str], rows: list[Json], tasks: list[Json]
    ) -> Json:
        """Add to an `ImportedFiles.table`. With several controls, each one's columns start with its name."""
        prefixes = {control: f"{control.name}_" if len(controls) > 1 else "" for control in controls}
        names = added_names([prefix + column for prefix in prefixes.values() for column in COLUMNS], theirs)
        sources: Counter[str] = Counter()
        for control, prefix in prefixes.items():
            cells, columns = dict(self._cells(control)), [names[prefix + column] for column in COLUMNS]
            for row, task in zip(rows, tasks, strict=True):
                row.update(zip(columns, cells[task["id"]], strict=True))
            sources.update(source for _, source, _, _ in cells.values())
            if not any(disputed for *_, disputed in cells.values()):
                del names[prefix + COLUMNS[-1]]
        write_table(output, [*theirs, *names.values()], rows)
        return {
            "output": str(output),
            "rows": len(rows),
            "columns": names,
            "sources": dict(sources.most_common()),
        }

    def figures(self) -> Json:
        """The project's progress and figures. Those of the first control are also at the top."""
        state, random = self._state, self._random_sample
        is_sampled = self._answers.labelled[self._answers.among({*state.random, *random})].sum() >= FEWEST_SAMPLED
        is_search = self._goal is not None and self._goal.find is not None
        needs_model = not is_search and (state.audit or (is_sampled and not state.chosen)) and self._lacks_labels
        summary = summarise(self._goal, state, self._answers, self._forecasts if needs_model else None, random)
        controls = {control.name: control for control in self._work.controls}
        questions = {name: _spelled(figures, controls[name]) for name, figures in summary.questions.items()}
        first = next(iter(questions.values()), {})
        found = self._standing.progress
        if self._goal is None and summary.accuracy:
            found = found | {"accuracy_low": summary.accuracy.low}
        estimates = {name: getattr(summary, name) for name in ("accuracy", "machine_accuracy", "recall")}
        found = found | {
            **{name: each and each.estimate for name, each in estimates.items()},
            "intervals": {name: asdict(each) for name, each in estimates.items() if each},
            "found": summary.found,
            "shares": first.get("shares", {}),
            "mean": first.get("mean"),
            "questions": questions,
            "why_no_figures": summary.why_none,
            "method": asdict(summary.method) | self._people(),
        }
        return found | {"methods_paragraph": methods_paragraph(found)}

    @cached_property
    def _lacks_labels(self) -> bool:
        """Whether any task has neither a final label nor an audited one."""
        audit, answers = self._state.audit, self._answers
        return not answers.labelled[~answers.among(audit.ids if audit and audit.labels else ())].all()

    @cached_property
    def _forecasts(self) -> Forecasts:
        with progress.step("Labelling the rest"):
            state = replace(self._state, random=[*self._state.random, *self._random_sample])
            return self._work.forecasts(self._answers, state)

    def _cells(self, control: Control) -> Iterator[tuple[int, Cells]]:
        """By task. A label that is not final yet is still a person's, and comes before the model's.

        A goal's guarantee is about what people would give, so with one the model outvotes nobody.
        """
        people = {}
        for key, example in self._work.labels.examples.items():
            if verdict := example.verdicts.get(control.name):
                verdict = verdict.by_people if self._goal else verdict
                confidence = None if verdict.confidence is None else round(verdict.confidence, 4)
                disputed = [control.spell(answer) for answer in verdict.answers] if verdict.is_disputed else None
                people[key] = control.cell(verdict.label), str(verdict.source), confidence, disputed
        yield from ((key, people[key]) for key in self._work.ids if key in people)
        audit, guesses = self._state.audit, {}
        if audit and control.name in audit.labels:
            frozen = zip(audit.labels[control.name], audit.confidence[control.name].tolist(), strict=True)
            guesses = dict(zip(audit.ids.tolist(), frozen, strict=True))
        left = [key for key in self._work.ids if key not in people]
        if not guesses.keys() >= set(left):
            model = machine_labels(self._goal, self._state, self._answers, self._forecasts)[control.name]
            guesses = dict(zip(self._work.ids, zip(model.labels, model.confidence.tolist(), strict=True), strict=True))
        for key in left:
            label, confidence = guesses[key]
            yield key, (control.cell(label), str(Source.MODEL), round(confidence, 4), None)

    @cached_property
    def _random_sample(self) -> frozenset[int]:
        """The whole batches that are labelled, from the start of an import. Each was drawn at random from its file."""
        if self._goal:
            return frozenset()
        answers, tasks = self._answers, self._work.reader.tasks
        metas = [TaskMeta.of(task) for task in tasks]
        left = [meta for meta, is_open in zip(metas, answers.open, strict=True) if is_open]
        batches = [meta.batch for meta in left if meta.batch is not None]
        if not left or len(batches) < len(left) or len({meta.file for meta in metas if meta.batch is not None}) > 1:
            return frozenset()
        first_open = min(batches)
        drawn = {
            task["id"]: meta.row
            for task, meta in zip(tasks, metas, strict=True)
            if meta.batch is not None and meta.batch < first_open
        }
        if not drawn or not _are_mixed(list(drawn.values()), [meta.row for meta in left]):
            return frozenset()
        # Only tasks that the model is sure of get a suggestion, so those that happened to get none are no fair sample.
        return frozenset(drawn if answers.assisted.isdisjoint(drawn) else filter(held_out, drawn))

    def _people(self) -> Json:
        tasks = [task.submissions for task in self._work.labels.tasks.values() if task.submissions]
        undecided = [[each for each in task if each.origin is not Origin.REVIEWED] for task in tasks]
        made_here = [[each for each in task if not each.came_with_task] for task in undecided]
        return {
            "annotators": len({each.annotator for task in made_here for each in task}),
            "imported": sum(bool(task) and all(each.came_with_task for each in task) for task in undecided),
            "reviewed": sum(any(each.origin is Origin.REVIEWED for each in task) for task in tasks),
            "overlapped": sum(len(task) > 1 for task in made_here),
            "assisted": len(self._answers.assisted),
            "outvoted": 0 if self._goal else len({key for each in self._answers.questions for key in each.outvoted}),
        }


def _spare_imported_file(output: Path, files: ImportedFiles) -> None:
    """It may have rows, edits and sheets that the project lacks. An earlier data set of that name can go."""
    if not output.exists() or all(file.name != output.name for file in files.files.values()):
        return
    with suppress(AtoError), progress.quietly():
        table = read_table(output)
        if any(source_column(table, column) for column in table.columns):
            return
    raise AtoError(
        f"-o would replace {output}, which the project was imported from. "
        f"Give -o another name, such as {output.with_name(f'coded-{output.name}')}."
    )


def _class_named(typed: str, control: Control) -> str:
    """As the control stores it: people type the name that the page shows, or its code, in any case."""
    names = parts_of(control.from_cell(typed))
    return names[0] if len(names) == 1 and isinstance(names[0], str) else typed


def _are_mixed(sampled: Sequence[int | None], left: Sequence[int | None]) -> bool:
    """False if the sample's rows lie to one side of the rest's, as when a file grew after its import."""
    if None in sampled or None in left:
        return False
    rows = np.array([*sampled, *left])
    error = rows.std() * np.sqrt(1 / len(sampled) + 1 / len(left))
    return bool(abs(rows[: len(sampled)].mean() - rows[len(sampled) :].mean()) <= MOST_DEVIATIONS * error)


def _spelled(figures: Figures, control: Control) -> Json:
    """With each class as the data set spells it, and the mean of dates as a date."""

    def name(label: Label) -> str:
        return control.spell((label,) if control.scale.kind is Kind.MULTI else label)

    found: Json = asdict(figures) | {"kind": str(control.scale.kind)}
    for part in ("precision", "recall", "shares"):
        found[part] = {name(label): estimate for label, estimate in found[part].items()}
    for confusion in found["confusions"]:
        for side in ("label", "mistaken_for"):
            confusion[side] = control.spell(control.empty if confusion[side] is None else confusion[side])
    if found["mean"] and control.scale.kind is Kind.DATE:
        found["mean"] = {part: control.spell(day) for part, day in found["mean"].items()}
    return found
