"""Every annotation of a project or an export file, in the order in which each annotator made them."""

import json
import logging
import sqlite3
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import fields
from itertools import islice
from operator import attrgetter
from pathlib import Path

import numpy as np

from ato.analysis.annotations import Annotation
from ato.analysis.report.wording import counted
from ato.analysis.sequence import idle_limits, place, seconds
from ato.analysis.study.adherence import SURVEY
from ato.corpus.errors import AtoError
from ato.projects.annotations.rows import rows_of, with_labels
from ato.projects.annotations.sources import Source, file_source
from ato.projects.annotations.topics import Placed, Topics, placings
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio import survey
from ato.studio.answers.outdated import advice
from ato.studio.answers.questions import Questions
from ato.studio.answers.submissions import Origin, Submission
from ato.studio.meta import TaskMeta

CHUNK = 2000
SAMPLE_TEXTS = 10_000
SAMPLE_CHARACTERS = 20_000_000

log = logging.getLogger(__name__)
_values = attrgetter(*(field.name for field in fields(Annotation)))


class History:
    """The rows wait in a temporary database, which sorts them on disk, so memory does not grow with the texts.

    Attributes:
        is_done: For each task of the source, whether it has a label.
        has_untouched_tasks: Some task has no annotation, so the source probably holds the whole project.
        seat_sizes: How many of the source's documents belong to each seat of a study.
        is_checked: Some document has more than one label.
        columns: If asked for, the tasks' other fields, each with the length of its longest value.
    """

    def __init__(
        self,
        source: Source,
        n_topics: int | None = None,
        seed: int = 0,
        with_columns: bool = False,
        with_topics: bool = True,
    ) -> None:
        self.questions = Questions(None if source.project_id is None else source.config, source.renames)
        self.is_done: dict[object, bool] = {}
        self.has_untouched_tasks = False
        self.seat_sizes: Counter[int] = Counter()
        self.columns: dict[str, int] = {}
        self._with_columns = with_columns
        self.is_study = self.is_checked = False
        self._labelled: set[int] = set()
        self._lead_times: dict[object, array[float]] = defaultdict(lambda: array("d"))
        self._placed = Placed()
        self._count = 0
        self._suggestions: Counter[str] = Counter()
        self._waiting = sqlite3.connect("")
        self._waiting.execute("CREATE TABLE annotations (annotator, moment, id, row)")
        with progress.step("Reading annotations", source.total) as advance:
            for number, task in enumerate(source.tasks, 1):
                self._take(task, number, source)
                advance(1)
        self.controls = self.questions.names(source.labels)
        for outdated in self.questions.outdated:
            log.warning("%s %s", outdated, advice(source.project_id))
        for split in self.questions.splits.values():
            log.warning("%s", split)
        sample = self._sample(seed) if with_topics else []
        self.topics = (
            Topics.as_placed(sample)
            if self.is_study or not with_topics
            else Topics.choose(sample, self._placed, source.topics, n_topics, seed)
        )

    @property
    def untold(self) -> list[str]:
        """What the source does not tell of suggestions."""
        lost, unknown = self._suggestions["changed"], 0 if self._marks_suggestions else self._suggestions["unknown"]
        said = [
            f"what was suggested for {counted(lost, 'annotation')} whose suggestion was changed" * bool(lost),
            f"whether {counted(unknown, 'annotation')} began from a suggestion that was then cleared" * bool(unknown),
        ]
        advice = " Where that is unknown, the label counts as unassisted." * bool(unknown)
        advice += " With --project, ato reads the predictions themselves."
        what = ", nor ".join(filter(None, said))
        return [f"This export lists predictions by id alone, so it does not tell {what}.{advice}"] if what else []

    @property
    def _marks_suggestions(self) -> bool:
        """On a page that marks every suggestion, an annotation without the mark had none."""
        return self._suggestions["marked"] > 0 == self._suggestions["unmarked"] + self._suggestions["changed"]

    def close(self) -> None:
        self._waiting.close()

    def __iter__(self) -> Iterator[Annotation]:
        return place(self._sorted(), idle_limits(self._lead_times))

    def submissions(self) -> Iterator[tuple[Annotation, Submission]]:
        """In the source's order, with rows that have no labels or places yet."""
        for (stored,) in self._waiting.execute("SELECT row FROM annotations ORDER BY rowid"):
            row = Annotation(*json.loads(stored))
            yield row, Submission.from_json(row.label)

    def _take(self, task: Json, number: int, source: Source) -> None:
        try:
            places = placings(task)
            rows = list(rows_of(task, source, self.questions, places[-1].topic if places else None))
            meta = TaskMeta.of(task)
            columns = _own_columns(task, meta, source) if rows and self._with_columns else {}
            for column, value in columns.items():
                self.columns[column] = max(self.columns.get(column, 0), len(str(value)))
            if meta.seat is not None and meta.treatment != SURVEY:
                self.seat_sizes[meta.seat] += 1
            if rows:
                self._placed.note(places)
            for row in rows:
                row.columns = columns
                self._suggestions[_trace(row.label)] += 1
                if places:
                    row.group, row.numbering = places[-1].topic, places[-1].band
                if row.label.origin.is_label:
                    self.is_checked |= (document := hash(row.document)) in self._labelled
                    self._labelled.add(document)
                # Decisions come last, so that they interrupt nobody's sequence.
                key = (b"" if row.is_decision else row.annotator, seconds(row.created_at), row.annotation_id)
                self._waiting.execute("INSERT INTO annotations VALUES (?, ?, ?, ?)", (*key, json.dumps(_values(row))))
                if (row.lead_time or 0) > 0 and not (row.skipped or row.edited):
                    self._lead_times[row.annotator].append(row.lead_time or 0)
                self.is_study |= row.seat is not None
            name = task.get("id") if task.get("id") is not None else (number,)
            self.is_done[name] = self.is_done.get(name, False) or any(not row.skipped for row in rows)
        except (TypeError, ValueError, AttributeError, OverflowError, sqlite3.ProgrammingError) as error:
            fault = error if isinstance(error, AtoError) else "is not as Label Studio writes it. Export it again."
            raise AtoError(f"{source.title}: {'row' if source.is_flat else 'task number'} {number} {fault}") from error
        except sqlite3.OperationalError as error:
            raise AtoError(
                f"Cannot keep the annotations in the temporary folder ({error}). Free space there."
            ) from error
        self._count += len(rows)
        self.has_untouched_tasks |= not rows

    def _sample(self, seed: int) -> list[Annotation]:
        """A random sample of the rows, one for each text."""
        sample: dict[str | None, Annotation] = {}
        size = 0
        for number in np.random.default_rng(seed).permutation(self._count)[:SAMPLE_TEXTS].tolist():
            (stored,) = self._waiting.execute("SELECT row FROM annotations WHERE rowid = ?", (number + 1,)).fetchone()
            row = Annotation(*json.loads(stored))
            sample[row.text] = row
            if (size := size + len(stored)) > SAMPLE_CHARACTERS:
                break
        return [row for row in sample.values() if row.text]

    def _sorted(self) -> Iterator[Annotation]:
        main, is_renumbered = next(iter(self.controls), None), self._placed.was_renumbered
        stored = self._waiting.execute("SELECT row FROM annotations ORDER BY annotator, moment, id, rowid")
        while rows := [Annotation(*json.loads(row)) for (row,) in islice(stored, CHUNK)]:
            self.topics.mark(rows)
            for row in rows:
                row.numbering *= is_renumbered
                if row.suggestion == "unknown" and self._marks_suggestions:
                    row.suggestion, row.origin = "none", row.origin or Origin.UNASSISTED.value
            yield from (with_labels(row, self.questions, main) for row in rows)


def _trace(submission: Submission) -> str:
    """How much the source has kept of a suggestion. Of one that is "changed", it has kept only that there was one."""
    if submission.suggested is None:
        return "unknown" if submission.lacks_prediction else "none"
    if submission.lacks_prediction and submission.origin is Origin.CHANGED:
        return "changed"
    return "marked" if submission.is_marked else "unmarked"


def _own_columns(task: Json, meta: TaskMeta, source: Source) -> Json:
    """The fields that came from the owner's file, shown or hidden, but for the document itself."""
    data = task["data"] if isinstance(task.get("data"), dict) else {}
    texts = {text.key for text in source.config.texts} if len(source.config.texts) == 1 else set()
    return {name: value for name, value in (meta.hidden | data).items() if name not in {*texts, survey.CHOICES_KEY}}


def read_annotations(path: Path) -> Sequence[Annotation]:
    """The rows that `ato export` would write for this export file."""
    with closing(History(file_source(path))) as history:
        return list(history)
