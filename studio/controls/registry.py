"""The controls that ato knows."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from ato.runtime.json_types import Json
from ato.studio.controls import choices, dates, labels, numbers, points, taxonomy
from ato.studio.controls.control import DEFAULT_ID, Control, result_item

KINDS: tuple[type[Control], ...] = (
    numbers.Rating,
    numbers.Number,
    dates.DateTime,
    choices.Choices,
    taxonomy.Taxonomy,
)
BY_TAG = {kind.tag: kind for kind in KINDS}
"""Those whose answer is one result item."""
TAG_NAMES = f"{', '.join(kind.__name__ for kind in KINDS)} or {labels.Labels.__name__}"


def read_control(element: Element) -> Control | None:
    """The control that a tag defines, with names in lower case; None for a tag that no model here can answer."""
    if element.tag in labels.Labels.TAGS:
        return labels.Labels.parse(element)
    return points.Points.parse(element) or BY_TAG[element.tag].parse(element) if element.tag in BY_TAG else None


def infer_control(tag: str, name: str, answers: Collection[Sequence[Any]]) -> Control:
    """The control that gave these answers, where there is no tag to read."""
    if tag == labels.Labels.tag:
        return labels.Labels.infer(name, answers)
    is_scale = tag == points.Points.tag and points.Points.fits(name, answers)
    return (points.Points if is_scale else BY_TAG[tag]).infer(name, answers)


def read_defaults(elements: Iterable[Element]) -> tuple[Json, ...]:
    """The result items for these tags' default answers."""
    return tuple(
        result_item(element.attrib["name"], element.attrib["toname"], element.tag, value) | {"id": f"{DEFAULT_ID}{n}"}
        for n, element in enumerate(elements)
        if element.tag in BY_TAG and (value := BY_TAG[element.tag].default(element))
    )
