"""The first step: who made each annotation of a task, how, and what it holds. This needs no label config."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from enum import StrEnum
from itertools import filterfalse
from typing import Any, NamedTuple, Self

from ato.runtime.json_types import Json
from ato.studio.controls.control import DEFAULT_ID
from ato.studio.controls.registry import BY_TAG
from ato.studio.page import marker

WITHOUT_PREDICTIONS = ("annotations", "draft_created_at", "updated_by", "last_action")
FIELDS = (*WITHOUT_PREDICTIONS, "predictions")
"""What to ask the server for. Predictions are slow to list, and only tell what was suggested."""
OURS = re.compile(r"ato($|[-+])")
"""The model versions of suggestions, pushed pre-labels and copies, which are stored only to be shown."""
IMPORT_SECONDS = 300
"""An annotation that came with its task is at most this much younger."""


class Origin(StrEnum):
    """How an annotation came about. UNKNOWN is all that a CSV or JSON-MIN export says."""

    UNASSISTED = "unassisted"
    ACCEPTED = "accepted"
    CHANGED = "changed"
    IMPORTED = "imported"
    UNKNOWN = "unknown"
    SKIPPED = "skipped"
    FROM_PREDICTION = "from_prediction"
    FROM_CARRIER = "from_carrier"

    @property
    def is_machine_made(self) -> bool:
        """By Label Studio's "Create Annotations From Predictions"."""
        return self in (Origin.FROM_PREDICTION, Origin.FROM_CARRIER)

    @property
    def is_label(self) -> bool:
        return self is not Origin.SKIPPED and not self.is_machine_made

    @property
    def is_unassisted(self) -> bool:
        """A label for which no suggestion is known to have been on screen."""
        return self in (Origin.UNASSISTED, Origin.IMPORTED, Origin.UNKNOWN)


class Answer(NamedTuple):
    """One control's answer: its tag and its parts; or "text" and the text; or "regions" and the values of all else."""

    kind: str
    value: Any


class Submission(NamedTuple):
    """One annotation, read.

    Attributes:
        annotator: The user's id, or their address if the source has no id.
        came_with_task: It was imported. One that was made in another Label Studio keeps its origin there.
        is_ground_truth: Someone marked it so. Label Studio marks what it imports by itself, which does not count.
        answers: By control name. A control that was left empty is absent.
        suggested: What the suggestion said, as far as the source has kept it. None if there was none.
    """

    id: Any
    annotator: int | str | None
    origin: Origin
    lead_time: float | None
    came_with_task: bool
    is_ground_truth: bool
    answers: dict[str, Answer]
    suggested: dict[str, Answer] | None

    @property
    def is_from_a_file(self) -> bool:
        """It came with its task, and was not made in any Label Studio."""
        return self.came_with_task and self.origin is Origin.IMPORTED

    @classmethod
    def from_json(cls, values: list[Any]) -> Self:
        def restored(answers: Json) -> dict[str, Answer]:
            return {name: Answer(*answer) for name, answer in answers.items()}

        read = cls(*values)
        suggested = read.suggested and restored(read.suggested)
        return read._replace(origin=Origin(read.origin), answers=restored(read.answers), suggested=suggested)


def read_submissions(task: Json, shown_version: str | None = None, is_flat: bool = False) -> list[Submission]:
    """One for each annotation, in the task's order. `shown_version` is the model whose pre-labels the project shows."""
    return [_submission(task, annotation, shown_version, is_flat) for annotation in task.get("annotations") or ()]


def shown_version(project_fields: Json) -> str | None:
    return project_fields["model_version"] if project_fields["show_collab_predictions"] else None


def read_answers(result: Iterable[Json]) -> dict[str, Answer]:
    """The answers by control name. Relations belong to no control and are listed under their type."""
    values = defaultdict(list)
    for item in filterfalse(marker.is_marker, result):
        values[item.get("from_name") or item.get("type") or "result"].append(item.get("value", item))
    answers = {name: _answer(each) for name, each in values.items()}
    return {name: answer for name, answer in answers.items() if answer.value}


def _answer(values: list[Any]) -> Answer:
    first = values[0]
    kind = next(iter(first)) if len(values) == 1 and isinstance(first, dict) and len(first) == 1 else ""
    if kind in BY_TAG:
        return Answer(kind, BY_TAG[kind].parts(first[kind]))
    if kind == "text":
        return Answer(kind, "\n".join(map(str, first[kind] if isinstance(first[kind], list) else [first[kind]])))
    return Answer("regions", values)


def _submission(task: Json, annotation: Json, shown_version: str | None, is_flat: bool) -> Submission:
    items, who = _items(annotation), annotation.get("completed_by")
    answers, lead_time = read_answers(items), _lead_time(annotation.get("lead_time"))
    # The server names whoever saved an annotation, unless it was one of many that an import or an action made.
    is_bulk = annotation.get("updated_by", lead_time) is None
    is_late = is_bulk and _seconds(annotation.get("created_at")) - _seconds(task.get("created_at")) > IMPORT_SECONDS
    is_added = lead_time is None and annotation.get("last_action") == "imported"
    has_parent = annotation.get("parent_prediction") is not None
    suggested, is_kept = _suggestion(task, annotation, answers, shown_version)
    if annotation.get("was_cancelled"):
        origin = Origin.SKIPPED
    elif lead_time is None and (has_parent or is_late or (is_flat and not answers)):
        suggested = answers if _without_defaults(items) else None
        origin = Origin.FROM_PREDICTION if suggested else Origin.FROM_CARRIER
    elif is_flat:
        origin = Origin.UNKNOWN
    elif suggested is not None:
        origin = Origin.ACCEPTED if is_kept else Origin.CHANGED
    else:
        origin = Origin.IMPORTED if lead_time is None else Origin.UNASSISTED
    return Submission(
        id=annotation.get("id"),
        annotator=who.get("id", who.get("email")) if isinstance(who, dict) else who,
        origin=origin,
        lead_time=lead_time,
        came_with_task=(is_bulk or is_added) and origin.is_label,
        is_ground_truth=bool(annotation.get("ground_truth")) and not is_bulk,
        answers=answers,
        suggested=suggested,
    )


def _suggestion(
    task: Json, annotation: Json, answers: dict[str, Answer], shown_version: str | None
) -> tuple[dict[str, Answer] | None, bool]:
    """What was suggested, if anything, and whether the annotation kept all of it."""
    if offered := read_answers(marker.suggested_items(annotation.get("result") or ()) or ()):
        return offered, offered.items() <= answers.items()
    taken = [item for item in _without_defaults(_items(annotation)) if str(item.get("origin")).startswith("prediction")]
    shown = _on_screen(task, annotation, bool(taken), shown_version)
    if shown and (offered := read_answers(_without_defaults(_items(shown)))):
        return offered, offered.items() <= answers.items()
    if taken:
        untouched = [item for item in taken if item["origin"] == "prediction"]
        return read_answers(untouched), len(untouched) == len(taken)
    # An export lists a parent by its id alone. Were it a carrier, the annotation would have a copy of one.
    is_lost = shown is None and annotation.get("parent_prediction") is not None and annotation.get("prediction") == {}
    return {} if is_lost else None, False


def _on_screen(task: Json, annotation: Json, has_taken: bool, shown_version: str | None) -> Json | None:
    """The prediction that the annotation began from, if there was one and the source has it."""
    # The server copies the first prediction of the project's model version into an annotation, shown or not.
    copied = annotation.get("prediction") or {}
    known = [one for one in (*(task.get("predictions") or ()), copied) if isinstance(one, dict)]
    if (parent := annotation.get("parent_prediction")) is not None:
        return next((one for one in known if one.get("id") == parent), None)
    # A reload goes on from the draft, which forgets its parent. An answer that was cleared forgets its origin too.
    drafted = annotation.get("draft_created_at")
    if not drafted and not has_taken:
        return None
    begun = _seconds(drafted or annotation.get("created_at"))
    filled = [one for one in known if _without_defaults(_items(one)) and _seconds(one.get("created_at")) <= begun]
    versions = {shown_version, copied.get("model_version")} - {None}
    shown = [one for one in filled if one.get("model_version") in versions or OURS.match(str(one.get("model_version")))]
    return max(shown or (filled if has_taken else ()), key=lambda one: one.get("id") or 0, default=None)


def _items(owner: Json) -> list[Json]:
    return [item for item in owner.get("result") or () if isinstance(item, dict) and not marker.is_marker(item)]


def _without_defaults(items: list[Json]) -> list[Json]:
    return [item for item in items if not str(item.get("id")).startswith(DEFAULT_ID)]


def _lead_time(value: Any) -> float | None:
    """A spreadsheet may have saved it with a decimal comma; Label Studio writes no thousands separator."""
    number = math.nan if value in (None, "") else float(str(value).replace(",", "."))
    return number if math.isfinite(number) else None


def _seconds(stamp: Any) -> float:
    """NaN, which is neither before nor after anything, if there is no time stamp."""
    try:
        moment = datetime.fromisoformat(stamp)
    except (TypeError, ValueError):
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
