"""What a label config says of its classes, as a codebook."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from ato.corpus.codebook import STEP, Codebook, Entry

NO_TAG = "(none of these)"
"""Where several choices are allowed and an answer is required, this one says that none applies."""
EXAMPLES = "Examples: "
"""In a hint, it starts a line with the examples, which `BETWEEN` parts."""
BETWEEN = " | "
JOINER = "\N{WORD JOINER}"
"""Unseen, it keeps the page from reading a text as anything else."""


def codebook_of(control: Element) -> Codebook | None:
    """That of a Choices, Taxonomy or Labels tag, with names in lower case. Each label is what an answer stores."""
    if control.get("scale") == "true":
        return None
    paths = [*choice_paths(control), *((label,) for label in control.iter("label"))]
    classes: list[Entry] = []
    groups: list[Entry] = []
    for path in paths:
        is_group = control.get("leafsonly") == "true" and path[-1].find(".//choice") is not None
        if stored_name(path[-1]) not in ("", NO_TAG):
            (groups if is_group else classes).append(_entry(path, control.tag == "taxonomy"))
    return Codebook(tuple(classes), tuple(groups)) if classes else None


def choice_paths(element: Element, above: tuple[Element, ...] = ()) -> Iterator[tuple[Element, ...]]:
    """Each Choice inside a tag, after those that it is nested in."""
    for inner in element:
        path = (*above, inner) if inner.tag == "choice" else above
        if inner.tag == "choice":
            yield path
        yield from choice_paths(inner, path)


def stored_name(choice: Element) -> str:
    return choice.get("alias") or choice.get("value", "")


def _entry(path: tuple[Element, ...], stores_path: bool) -> Entry:
    """`code` and `parent` are attributes of ato's own, which Label Studio keeps and ignores."""
    *above, tag = path
    description, _, examples = f"\n{tag.get('hint', '')}".partition(f"\n{EXAMPLES}")
    parents = tuple(step.get("value", "") for step in above) or tuple(filter(None, tag.get("parent", "").split(STEP)))
    name = tag.get("value", "").replace(JOINER, "")
    return Entry(
        name=name.removeprefix(STEP.join((*parents, ""))).removesuffix(f" ({tag.get('code')})"),
        code=tag.get("code") or tag.get("alias", ""),
        description=description.replace(JOINER, "").strip(),
        examples=tuple(filter(None, examples.split(BETWEEN))),
        parents=parents,
        label=STEP.join(map(stored_name, path)) if stores_path else stored_name(tag),
    )
