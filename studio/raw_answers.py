"""What an annotation says, read from its result alone: export files come without a label config."""

from collections import defaultdict
from typing import Any, NamedTuple

from ato.runtime.json_types import Json
from ato.studio.answers import was_suggested

SCALAR_KINDS = ("rating", "number", "datetime")
LIST_KINDS = ("choices", "taxonomy")


class Answer(NamedTuple):
    """One control's answer. `kind` is a scalar or list kind, "text", or "regions" for spans, boxes and all else."""

    kind: str
    value: Any


class Suggested(NamedTuple):
    """The suggestion on the annotator's screen. Its answers are empty where the export has lost them."""

    answers: dict[str, Answer]
    kept: bool


def read_answers(result: list[Json] | None) -> dict[str, Answer]:
    """The answers by control name. Relations belong to no control and are listed under their type."""
    values = defaultdict(list)
    for item in result or ():
        values[item.get("from_name") or item.get("type") or "result"].append(item.get("value", item))
    return {name: _answer(parts) for name, parts in values.items()}


def read_suggested(task: Json, annotation: Json) -> Suggested | None:
    if not was_suggested(task, annotation):
        return None
    result = annotation.get("result") or []
    if offered := read_answers(_parent(task, annotation).get("result")):
        given = read_answers(result)
        return Suggested(offered, all(given.get(name) == answer for name, answer in offered.items()))
    untouched = read_answers([item for item in result if item.get("origin") == "prediction"])
    return Suggested(untouched, all(item.get("origin") != "prediction-changed" for item in result))


def _parent(task: Json, annotation: Json) -> Json:
    """Some exports list predictions by id alone, and `annotation.prediction` need not be the one that was shown."""
    wanted = annotation.get("parent_prediction")
    known = [*(task.get("predictions") or ()), annotation.get("prediction")] if wanted is not None else []
    return next((one for one in known if isinstance(one, dict) and one.get("id") == wanted), {})


def _answer(parts: list[Any]) -> Answer:
    first = parts[0]
    kind = next(iter(first)) if len(parts) == 1 and isinstance(first, dict) and len(first) == 1 else None
    if kind in SCALAR_KINDS:
        return Answer(kind, first[kind])
    if kind not in (*LIST_KINDS, "text"):
        return Answer("regions", parts)
    listed = first[kind] if isinstance(first[kind], list) else [first[kind]]
    entries = [" > ".join(map(str, entry)) if isinstance(entry, list) else str(entry) for entry in listed]
    return Answer(kind, "\n".join(entries) if kind == "text" else sorted(entries))
