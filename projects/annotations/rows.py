"""A task's annotations as rows, with all that can be read from the task alone."""

import math
from collections.abc import Iterator
from typing import Any

from ato.analysis.annotations import Annotation, count_words
from ato.analysis.sequence import seconds
from ato.backend.training.holdout import held_out
from ato.projects.annotations.sources import Source
from ato.runtime.json_types import Json
from ato.studio.raw_answers import read_answers, read_suggested
from ato.studio.texts import task_text

EDIT_SECONDS = 1.0


def rows_of(task: Json, source: Source, topic: int | None) -> Iterator[Annotation]:
    """Until the main control is known, `answers` and `suggested_label` hold an Answer for every control."""
    meta = task.get("meta") or {}
    ours = meta.get("ato") or {}
    text = task_text(source.config, task)
    for annotation in task.get("annotations") or ():
        annotator, name = _annotator(annotation.get("completed_by"), source)
        created, updated = (annotation.get(key) or None for key in ("created_at", "updated_at"))
        suggested = read_suggested(task, annotation)
        skipped = bool(annotation.get("was_cancelled"))
        outcome = "none" if not suggested else "skipped" if skipped else "kept" if suggested.kept else "changed"
        yield Annotation(
            task_id=task.get("id"),
            annotation_id=annotation.get("id"),
            annotator=annotator,
            annotator_name=name,
            created_at=created,
            updated_at=updated,
            lead_time=_lead_time(annotation.get("lead_time")),
            gold=meta.get("gold"),
            topic=topic,
            batch=ours.get("batch"),
            length=count_words(text) if text else None,
            skipped=skipped,
            edited=(seconds(updated) or -math.inf) - (seconds(created) or math.inf) > EDIT_SECONDS,
            suggestion=None if source.is_flat else outcome,
            suggested_label=suggested.answers if suggested else {},
            held_out=None if source.is_flat or task.get("id") is None else held_out(task["id"]),
            seat=ours.get("seat"),
            seat_position=ours.get("seat_position"),
            treatment=ours.get("treatment"),
            practice=ours.get("practice"),
            source_task_id=ours.get("source_task_id"),
            text=text,
            answers=read_answers(annotation.get("result")),
        )


def _annotator(who: Any, source: Source) -> tuple[int | str | None, str | None]:
    """`completed_by` is a number in some exports, an object in others, and an address in some CSV files."""
    if isinstance(who, dict):
        return who.get("id", who.get("email")), who.get("email")
    return who, who if isinstance(who, str) else source.names.get(who)


def _lead_time(value: Any) -> float | None:
    """A spreadsheet may have saved it with a decimal comma; Label Studio writes no thousands separator."""
    number = math.nan if value in (None, "") else float(str(value).replace(",", "."))
    return number if math.isfinite(number) else None
