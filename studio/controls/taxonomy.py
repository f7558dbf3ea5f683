"""`Taxonomy`: choices in a tree, each named by its path, as in "Animals > Birds"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self, cast
from xml.etree.ElementTree import Element

from ato.corpus.codebook import STEP
from ato.corpus.scale import Kind, Label, Scale
from ato.runtime.json_types import Json
from ato.studio.codebooks import choice_paths, codebook_of, stored_name
from ato.studio.controls.choices import Choices
from ato.studio.controls.control import finite, tag_fields


@dataclass(frozen=True)
class Taxonomy(Choices):
    """The page allows any number of paths, unless `maxUsages` says otherwise.

    Attributes:
        paths: The steps of each of the scale's choices, since a step's own name may hold a ">".
        most: The tag's `maxUsages`.
    """

    tag = "taxonomy"
    paths: tuple[tuple[str, ...], ...] = ()
    most: int | None = None

    @classmethod
    def parse(cls, element: Element) -> Self | None:
        """None if it marks spans, or if its tree comes from elsewhere or can be added to by annotators."""
        if {"value", "apiurl"} & element.attrib.keys() or "true" in (element.get("labeling"), element.get("legacy")):
            return None
        only_leaves = element.get("leafsonly") == "true"
        found = {
            STEP.join(map(stored_name, path)): path
            for path in choice_paths(element)
            if not only_leaves or path[-1].find(".//choice") is None
        }
        if not found:
            return None
        most = max(int(finite(element.get("maxusages")) or 0), 0) or None
        return cls(
            scale=Scale(Kind.CLASS if most == 1 else Kind.MULTI, tuple(found)),
            shown=tuple(STEP.join(step.get("value", "") for step in path) for path in found.values()),
            paths=tuple(tuple(map(stored_name, path)) for path in found.values()),
            most=most,
            codebook=codebook_of(element),
            **tag_fields(element),
        )

    @staticmethod
    def default(element: Element) -> Any:
        return [[*map(stored_name, path)] for path in choice_paths(element) if path[-1].get("selected") == "true"]

    def value(self, label: Label) -> Any:
        return [list(self._steps.get(name) or name.split(STEP)) for name in super().value(label)]

    def write(self, label: Label) -> Json:
        return super().write(label[: self.most] if isinstance(label, tuple) else label)

    def scale_for(self, labels: Sequence[Label]) -> Scale:
        """A tree can have thousands of paths, so only those in use are learnt."""
        used = {name for label in labels for name in Choices.value(self, label)}
        scale = super().scale_for(labels)
        return replace(scale, choices=tuple(name for name in cast(tuple[str, ...], scale.choices) if name in used))

    @property
    def agreement_kind(self) -> Kind:
        return Kind.MULTI

    def for_agreement(self, label: Label) -> Label:
        """Every node on the way, so that two birds are nearer than a bird and a tree."""
        return tuple(sorted({node for path in self.value(label) for node in accumulate(path, _below)}))

    @cached_property
    def _steps(self) -> dict[Any, tuple[str, ...]]:
        return dict(zip(self.scale.choices, self.paths, strict=False))


def _below(parent: str, name: str) -> str:
    return f"{parent}{STEP}{name}"
