"""A spelling as JSON, for a saved model."""

from dataclasses import fields
from typing import Any, get_origin

from ato.corpus.spellings.classes import ClassSpelling, ListSpelling
from ato.corpus.spellings.column import Spelling
from ato.corpus.spellings.control_cells import ControlSpelling
from ato.corpus.spellings.flags import FlagSpelling
from ato.corpus.spellings.quantities import DateSpelling, NumberSpelling
from ato.corpus.spellings.span_cells import SpanSpelling
from ato.corpus.spellings.studio_cells import StudioSpelling
from ato.runtime.json_types import Json

_MOST_PLACES = 2_000
_TYPES: dict[str, Any] = {
    "class": ClassSpelling,
    "list": ListSpelling,
    "flags": FlagSpelling,
    "number": NumberSpelling,
    "date": DateSpelling,
    "studio": StudioSpelling,
    "control": ControlSpelling,
    "spans": SpanSpelling,
}


def to_json(spelling: Spelling) -> Json:
    (name,) = (name for name, kind in _TYPES.items() if type(spelling) is kind)
    values = {key: to_json(value) if isinstance(value, Spelling) else value for key, value in vars(spelling).items()}
    return {"type": name, **values}


def from_json(data: Any) -> Spelling:
    """Raises ValueError for anything that `to_json` does not give."""
    if not isinstance(data, dict) or (kind := _TYPES.get(str(data.get("type")))) is None:
        raise ValueError("the labels' spelling is of no known type")
    values = {}
    for field in fields(kind):
        wanted: Any = dict if get_origin(field.type) is dict else list if get_origin(field.type) is list else field.type
        value: Any = from_json(data.get(field.name)) if wanted is Spelling else data.get(field.name)
        if (wanted is not Any and not isinstance(value, wanted)) or (wanted is int and abs(value) > _MOST_PLACES):
            raise ValueError(f"the labels' spelling has no valid {field.name}")
        values[field.name] = value
    return kind(**values)
