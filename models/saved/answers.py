"""How a saved model turns the members' blended scores into labels, with their confidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ato.corpus.scale import Kind, Scale
from ato.models.calibration.choices import Classes, Ratings, likeliest
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.multi_label import MultiLabel
from ato.models.calibration.numbers import Numbers
from ato.models.calibration.responses import MOST_CHOICES, Response
from ato.models.formulas import Formula
from ato.models.prelabels.advice import Advice, ChoiceAdvice, NumberAdvice, TagAdvice
from ato.models.resemblance.discount import Discount
from ato.models.saved.archive import field, require
from ato.models.saved.coding import Packer, Shape, Unpacker
from ato.runtime.json_types import Json

# The keys of the format, with their types and sizes: `c` is the number of choices and `m` that of scores.
RATING = {"contrasts": "floats c m", "offsets": "floats c"}
MULTI = {"may_be_empty": "flag", "gains": "floats c", "offsets": "floats c", "power": "number"}
NUMBER = dict.fromkeys(("centre", "spread", "offset", "low", "high", "delta", "origin", "bend"), "number")
NUMBER |= {"knots": "floats k", "widths": "floats k", "errors": "floats e"}
GRID = dict.fromkeys(("low", "high", "step"), "bound")
BOUNDS = dict.fromkeys(("low", "high"), "number")
CHOICE_ADVICE = {"evidence": "floats a c", "power": "number", "tilt": "floats c"} | BOUNDS
TAG_ADVICE = {"evidence": "floats 2 c", "power": "number"}
NUMBER_ADVICE = {"weights": "floats 2", "centre": "number", "spread": "number"} | BOUNDS
DISCOUNT = {"knots": "floats k", "factors": "floats k", "exclusive": "flag", "low": "bound", "high": "bound"}
MOST_ERRORS = 1_000


@dataclass(frozen=True)
class SoftmaxClasses:
    """Classes under any calibration that a formula on the view "scores" can express."""

    choices: tuple[str, ...]
    logits: Formula

    def targets(self, labels: Sequence[Any]) -> np.ndarray:
        return Classes(self.choices).targets(labels)

    def forecast(self, blend: np.ndarray) -> Forecast:
        return likeliest(self.logits.evaluate({"scores": blend}), self.choices)


def pack_answer(response: Response, packer: Packer) -> Json:
    if isinstance(response, Numbers):
        kind = Kind.DATE if response.scale.kind is Kind.DATE else Kind.NUMBER
        return {"kind": kind, "grid": packer.attributes(response.scale, GRID)} | packer.attributes(response, NUMBER)
    choices = list(response.choices)
    if isinstance(response, Classes):
        return {"kind": Kind.CLASS, "choices": choices, "logits": packer.formula(response.logits())}
    kind, keys = (Kind.RATING, RATING) if isinstance(response, Ratings) else (Kind.MULTI, MULTI)
    return {"kind": kind, "choices": choices} | packer.attributes(response, keys)


def unpack_answer(data: Any, width: int, unpacker: Unpacker) -> tuple[Any, Scale]:
    """A response to `width` scores, and its scale."""
    require(field(data, "kind", str) in list(Kind), "the kind of label")
    kind = Kind(data["kind"])
    if kind in (Kind.NUMBER, Kind.DATE):
        scale = Scale(kind, **unpacker.constants(field(data, "grid", dict), GRID, {}))
        values = unpacker.constants(data, NUMBER, {})
        require(width == 1 and len(values["errors"]) <= MOST_ERRORS, "a number's calibration")
        return Numbers(scale, **values), scale
    choices = unpack_choices(data, {int, float} if kind is Kind.RATING else {str})
    require(kind is Kind.RATING or width == len(choices), "the number of choices")
    scale, sizes = Scale(kind, choices), {"c": len(choices), "m": width}
    if kind is Kind.RATING:
        return Ratings(choices, **unpacker.constants(data, RATING, sizes)), scale
    if kind is Kind.MULTI:
        return MultiLabel(choices, **unpacker.constants(data, MULTI, sizes)), scale
    logits, shape = unpacker.formula(field(data, "logits", dict), {"scores": ("dense", width)})
    # One more logit may stand for the classes that no label had.
    require(shape in [("dense", width), ("dense", width + 1)], "the number of logits")
    return SoftmaxClasses(choices, logits), scale


def unpack_choices(data: Any, types: set[type]) -> tuple[Any, ...]:
    choices = tuple(field(data, "choices", list))
    is_typed = set(map(type, choices)) <= types
    require(is_typed and 0 < len(set(choices)) == len(choices) <= MOST_CHOICES, "the list of choices")
    return choices


def pack_advice(advice: Advice, packer: Packer) -> Json:
    if isinstance(advice, ChoiceAdvice):
        return {"answers": list(advice.answers)} | packer.attributes(advice, CHOICE_ADVICE)
    keys = TAG_ADVICE if isinstance(advice, TagAdvice) else NUMBER_ADVICE
    return {"answer": pack_answer(advice.response, packer)} | packer.attributes(advice, keys)


def unpack_advice(data: Any, scale: Scale, unpacker: Unpacker) -> Advice:
    """How another model's answers revise a forecast on this scale."""
    width = len(scale.choices)
    if scale.kind in (Kind.CLASS, Kind.RATING):
        answers = tuple(field(data, "answers", list))
        require(set(map(type, answers)) <= ({int, float} if scale.is_numeric else {str}), "the list of answers")
        return ChoiceAdvice(answers, **unpacker.constants(data, CHOICE_ADVICE, {"a": len(answers), "c": width + 1}))
    response, own = unpack_answer(field(data, "answer", dict), width or 1, unpacker)
    require(own == scale, "the scale of the pre-labels")
    if scale.kind is Kind.MULTI:
        return TagAdvice(response, **unpacker.constants(data, TAG_ADVICE, {"c": width}))
    return NumberAdvice(response, **unpacker.constants(data, NUMBER_ADVICE, {}))


def pack_discount(discount: Discount, packer: Packer) -> Json:
    familiarity = discount.familiarity and packer.formula(discount.familiarity)
    return {"familiarity": familiarity} | packer.attributes(discount, DISCOUNT)


def unpack_discount(data: Any, scale: Scale, shapes: dict[str, Shape], unpacker: Unpacker) -> Discount:
    given = field(data, "familiarity", dict | None)
    familiarity, shape = unpacker.formula(given, shapes) if given else (None, None)
    require(shape == ("dense", 1) if given else scale.is_numeric, "'familiarity'")
    return Discount(familiarity, **unpacker.constants(data, DISCOUNT, {}))
