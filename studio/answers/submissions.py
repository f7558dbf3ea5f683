"""The first step: who made each annotation of a task, how, and what it holds. This needs no label config."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from enum import StrEnum
from itertools import filterfalse
from typing import Any, NamedTuple, Self

from ato.corpus.errors import AtoError
from ato.corpus.spans import Edits, Span, Spans, edits
from ato.corpus.tables.names import quoted
from ato.corpus.tables.values import BLANKS, as_text
from ato.runtime.json_types import Json
from ato.studio.config import LabelConfig
from ato.studio.controls.control import is_default
from ato.studio.controls.registry import BY_TAG
from ato.studio.page import marker
from ato.studio.spans import Layout, layouts_of, read_spans

FIELDS = ("annotations", "draft_created_at", "updated_by", "last_action")
"""What to ask the server for. To know what was suggested, read the tasks' predictions too."""
OURS = re.compile(r"ato($|[-+])")
"""The model versions of suggestions, pushed pre-labels and copies, which are stored only to be shown."""
IMPORT_SECONDS = 300
"""An annotation that came with its task is at most this much younger."""
DECISION = {"last_action": "fixed_and_accepted"}
"""With no lead time, this marks an annotation as a reviewer's decision."""


class Origin(StrEnum):
    """How an annotation came about. It is UNKNOWN if an export does not tell whether there was a suggestion."""

    UNASSISTED = "unassisted"
    ACCEPTED = "accepted"
    CHANGED = "changed"
    IMPORTED = "imported"
    REVIEWED = "reviewed"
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
        return self in (Origin.UNASSISTED, Origin.IMPORTED, Origin.REVIEWED, Origin.UNKNOWN)


class Answer(NamedTuple):
    """One control's answer: its tag and its parts; or "text" and the text; or "regions" and the values of all else."""

    kind: str
    value: Any


class Submission(NamedTuple):
    """One annotation, read.

    Attributes:
        annotator: The user's id, or their address if the source has no id.
        came_with_task: It was imported. One that was made in another Label Studio keeps its origin there.
        is_ground_truth: It is a decision, or someone marked it so. Label Studio's own mark on imports does not count.
        answers: By control name. A control that was left empty is absent.
        suggested: What the suggestion said, as far as the source has kept it. None if there was none.
        spans: The answers that mark spans of a text, as `read_spans` gives them.
        span_edits: If spans were suggested, what became of them.
        is_marked: It has the note with which ato's page marks a suggestion.
        lacks_prediction: It may have begun from a prediction that the source does not hold.
    """

    id: Any
    annotator: int | str | None
    origin: Origin
    lead_time: float | None
    came_with_task: bool
    is_ground_truth: bool
    answers: dict[str, Answer]
    suggested: dict[str, Answer] | None
    spans: Mapping[str, Spans] = {}
    span_edits: Edits | None = None
    is_marked: bool = False
    lacks_prediction: bool = False

    @property
    def is_from_a_file(self) -> bool:
        """It came with its task, and was not made in any Label Studio."""
        return self.came_with_task and self.origin is Origin.IMPORTED

    @classmethod
    def from_json(cls, values: list[Any]) -> Self:
        def restored(answers: Json) -> dict[str, Answer]:
            return {name: Answer(*answer) for name, answer in answers.items()}

        read = cls(*values)
        spans = {name: tuple(Span(*span) for span in own) for name, own in read.spans.items()}
        read = read._replace(spans=spans, span_edits=read.span_edits and Edits(*read.span_edits))
        suggested = read.suggested and restored(read.suggested)
        return read._replace(origin=Origin(read.origin), answers=restored(read.answers), suggested=suggested)


def read_submissions(
    task: Json, shown_version: str | None = None, is_flat: bool = False, config: LabelConfig | None = None
) -> list[Submission]:
    """One for each annotation, in the task's order.

    Args:
        shown_version: The model whose pre-labels the project shows.
        config: With it, spans are counted in the task's text, and not as their tag counts.
    """
    read = [_submission(task, annotation, shown_version, is_flat) for annotation in task.get("annotations") or ()]
    layouts = layouts_of(config, task) if config and read else {}
    return [each._replace(spans=_spans(each.answers, layouts)) for each in read]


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


def _spans(answers: dict[str, Answer], layouts: dict[str, Layout]) -> dict[str, Spans]:
    regions = ((name, value) for name, (kind, value) in answers.items() if kind == "regions")
    return {name: spans for name, value in regions if (spans := read_spans(value, layouts.get(name))) is not None}


def _compared(answers: dict[str, Answer], offered: dict[str, Answer]) -> tuple[bool, Edits | None]:
    """Spans are compared by place and label, since the page stores them with more fields than it was given."""
    given, final = _spans(offered, {}), _spans(answers, {})
    counts = [edits(spans, final.get(name, ())) for name, spans in given.items()]
    is_kept = (offered | given).items() <= (answers | final).items()
    return is_kept, Edits(*map(sum, zip(*counts, strict=True))) if counts else None


def _edits_by_origin(items: list[Json]) -> Edits | None:
    origins = Counter(item.get("origin") for item in items if read_spans([item.get("value")]))
    kept, changed = origins.pop("prediction", 0), origins.pop("prediction-changed", 0)
    return Edits(kept, changed, None, origins.total()) if kept or changed else None


def _submission(task: Json, annotation: Json, shown_version: str | None, is_flat: bool) -> Submission:
    who = annotation.get("completed_by")
    answers, lead_time = read_answers(_items(annotation)), _lead_time(annotation.get("lead_time"))
    # The server names whoever saved an annotation, unless it was one of many that an import or an action made.
    is_bulk = annotation.get("updated_by", lead_time) is None
    is_late = is_bulk and _seconds(annotation.get("created_at")) - _seconds(task.get("created_at")) > IMPORT_SECONDS
    is_added = lead_time is None and annotation.get("last_action") == "imported"
    has_parent = annotation.get("parent_prediction") is not None
    marked = read_answers(marker.suggested_items(annotation.get("result") or ()))
    suggested, is_kept, span_edits = (
        (marked, *_compared(answers, marked)) if marked else _suggestion(task, annotation, answers, shown_version)
    )
    lacks_prediction = not marked and lead_time is not None and bool(_unread(task, annotation))
    if annotation.get("was_cancelled"):
        origin = Origin.SKIPPED
    elif lead_time is None and DECISION.items() <= annotation.items():
        origin, suggested, span_edits = Origin.REVIEWED, None, None
    elif lead_time is None and (has_parent or is_late or (is_flat and not answers)):
        suggested = answers if _without_defaults(annotation) else None
        origin = Origin.FROM_PREDICTION if suggested else Origin.FROM_CARRIER
    elif is_flat or (lacks_prediction and suggested is None):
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
        is_ground_truth=origin is Origin.REVIEWED or (bool(annotation.get("ground_truth")) and not is_bulk),
        answers=answers,
        suggested=suggested,
        span_edits=span_edits if origin.is_label else None,
        is_marked=bool(marked),
        lacks_prediction=lacks_prediction,
    )


def _suggestion(
    task: Json, annotation: Json, answers: dict[str, Answer], shown_version: str | None
) -> tuple[dict[str, Answer] | None, bool, Edits | None]:
    """What was suggested, if anything; whether the annotation kept all of it; and what became of its spans."""
    taken = [item for item in _without_defaults(annotation) if str(item.get("origin")).startswith("prediction")]
    shown = _on_screen(task, annotation, bool(taken), shown_version)
    offered = read_answers(_without_defaults(shown or {}))
    if shown and offered and not any(newer > shown.get("id", 0) for newer in _unread(task, annotation)):
        return offered, *_compared(answers, offered)
    if taken:
        untouched = [item for item in taken if item["origin"] == "prediction"]
        counts = _edits_by_origin(_items(annotation))
        return read_answers(untouched), len(untouched) == len(taken) and not (counts and counts.added), counts
    # An export lists a parent by its id alone. Were it a carrier, the annotation would have a copy of one.
    is_lost = shown is None and annotation.get("parent_prediction") is not None and annotation.get("prediction") == {}
    return {} if offered or is_lost else None, False, None


def _unread(task: Json, annotation: Json) -> set[int]:
    """The predictions that the annotation may have begun from, and that a JSON export lists by their ids alone."""
    ids = {one for one in task.get("predictions") or () if isinstance(one, int)}
    ids.discard((annotation.get("prediction") or {}).get("id"))
    if (parent := annotation.get("parent_prediction")) is not None:
        return ids & {parent}
    # Old releases of Label Studio do not say whether there was a draft.
    return ids if annotation.get("draft_created_at", True) else set()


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
    filled = [one for one in known if _without_defaults(one) and _seconds(one.get("created_at")) <= begun]
    versions = {shown_version, copied.get("model_version")} - {None}
    shown = [one for one in filled if one.get("model_version") in versions or OURS.match(str(one.get("model_version")))]
    return max(shown or (filled if has_taken else ()), key=lambda one: one.get("id") or 0, default=None)


def _items(owner: Json) -> list[Json]:
    return [item for item in owner.get("result") or () if isinstance(item, dict) and not marker.is_marker(item)]


def _without_defaults(owner: Json) -> list[Json]:
    return [item for item in _items(owner) if not is_default(item)]


def _lead_time(value: Any) -> float | None:
    """A spreadsheet may have saved it with a decimal comma; Label Studio writes no thousands separator."""
    try:
        number = math.nan if as_text(value).strip().casefold() in BLANKS else float(str(value).replace(",", "."))
    except ValueError:
        raise AtoError(f"has the lead_time {quoted(value)}. Make it a number of seconds, or empty it.") from None
    return number if math.isfinite(number) else None


def _seconds(stamp: Any) -> float:
    """NaN, which is neither before nor after anything, if there is no time stamp."""
    try:
        moment = datetime.fromisoformat(stamp)
    except (TypeError, ValueError):
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
