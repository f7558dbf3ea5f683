"""A project's label config: where the text is, and which questions a model can answer."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ato.corpus.codebook import Codebook
from ato.corpus.errors import AtoError
from ato.corpus.formats.streams import reading_text
from ato.corpus.scale import Kind, Scale
from ato.runtime.json_types import Json
from ato.studio.codebooks import codebook_of
from ato.studio.controls.control import Control
from ato.studio.controls.labels import Labels
from ato.studio.controls.points import Points
from ato.studio.controls.registry import read_control, read_defaults
from ato.studio.page import marker, topic_line

DEFAULT_CONFIG = Path(__file__).parents[1] / "label_config.xml"
TEXT_TAGS = ("text", "hypertext", "paragraphs", "markdown")
SPARE_TEXT_TAGS = ("table", "list", "chat", "header")
NESTED_TAGS = ("paragraphs", "table", "list", "chat", "choices", "taxonomy")
VARIABLE = re.compile(r"\$((?!\d)\w+(?:\.\w+|\[[^\]\s]+\])*)", re.ASCII)
EVERY = "*"
"""The step of a key that stands for each item of a list, as a Repeater shows them."""
LINKS_REFUSED = "This project's tasks hold URLs, which ato does not fetch. Import the texts themselves into a project."


@dataclass(frozen=True)
class DataField:
    """A key of task data that any tag shows.

    Attributes:
        key: Dots lead into nested data, so `$turns[0].body` is `turns.0.body`.
        root: The key up to its first list, which a task must have: `turns`.
        tag: The tag's name in lower case.
        is_nested: The tag needs a list or an object under `root`.
    """

    key: str
    root: str
    tag: str
    is_nested: bool


@dataclass(frozen=True)
class TextField:
    """A key of task data that a text tag shows.

    Attributes:
        key: As that of a `DataField`.
        tag: The tag's name in lower case.
        is_link: The data holds the text's address, not the text.
        turn_key: For Paragraphs, the key of each turn's text.
    """

    key: str
    tag: str
    is_link: bool
    turn_key: str


@dataclass(frozen=True)
class LabelConfig:
    """A parsed config.

    Attributes:
        texts: Those that a control points at come first.
        controls: Ratings, numbers, dates and choices of a whole document, and then spans of its text.
        answer_names: The names of all controls, of any kind.
        data_keys: The key of each of `fields`.
        answer_scales: The values that controls of any kind can take, each with its control's name.
        fields: All the task data that the page shows.
        misread: Values, such as `$größe`, that the page does not read as the key that they are meant to be.
        codebooks: What each control with named answers says of them, after the control's name.
        marker_target: The `toName` of the note that marks a suggestion, if the page has that note.
        has_topic_line: The page names the topic. Neither this line nor the note counts as a field or a control.
    """

    texts: tuple[TextField, ...]
    controls: tuple[Control, ...]
    answer_names: tuple[str, ...]
    data_keys: tuple[str, ...]
    answer_scales: tuple[tuple[str, Scale], ...] = ()
    fields: tuple[DataField, ...] = ()
    misread: tuple[str, ...] = ()
    defaults: tuple[Json, ...] = ()
    codebooks: tuple[tuple[str, Codebook], ...] = ()
    marker_target: str | None = None
    has_topic_line: bool = False

    @classmethod
    def parse(cls, xml: str) -> Self:
        try:
            root = ElementTree.fromstring(xml)
        except (ParseError, DefusedXmlException, UnicodeError) as error:
            raise AtoError(f"The label config is not valid XML ({error}). Correct it there.") from None
        for element in root.iter():
            element.tag = element.tag.lower()
            element.attrib = {name.lower(): value for name, value in element.attrib.items()}
        marks = _take_out_ours(root)
        # A Filter is the search box of a long list, and stores no answer.
        answers = [each for each in root.iter() if each.get("toname") and each.get("name") and each.tag != "filter"]
        targets = {name.strip() for element in answers for name in element.attrib["toname"].split(",")}
        conditional = {inner for element in root.iter() if _is_conditional(element) for inner in element.iter()}
        texts, named = _text_fields(list(root.iter()), targets), {each.get("name"): each for each in root.iter()}
        keys = [text.key for text in texts if not text.is_link]
        read = (read_control(element) for element in answers if element not in conditional)
        controls = (each.on(named.get(each.to_name), keys) if isinstance(each, Labels) else each for each in read)
        fields = tuple(dict.fromkeys(field for element in root.iter() for field in _data_fields(element)))
        return cls(
            texts=texts,
            controls=tuple(sorted(filter(None, controls), key=lambda control: isinstance(control, Labels))),
            defaults=read_defaults(answers),
            answer_names=tuple(element.attrib["name"] for element in answers),
            answer_scales=tuple((element.attrib["name"], scale) for element in answers for scale in _scales(element)),
            data_keys=tuple(dict.fromkeys(field.key for field in fields)),
            fields=fields,
            misread=tuple(filter(None, map(_misread, root.iter()))),
            marker_target=marks.get(marker.NAME),
            has_topic_line=topic_line.KEY in marks,
            codebooks=tuple((element.attrib["name"], book) for element in answers if (book := codebook_of(element))),
        )

    def codebook(self, control_name: str) -> Codebook | None:
        """The names, aliases, hints and parents of a control's answers. Its labels are those of the control's scale."""
        return dict(self.codebooks).get(control_name)

    def require_readable_keys(self) -> None:
        if self.misread:
            raise AtoError(
                f"Label Studio's page cannot show {self.misread[0]!r} of the label config: it reads one key of ASCII "
                "letters, digits and underscores. Change it to a key such as $text, and import with that config."
            )

    def default_result(self) -> list[Json]:
        """What the page fills in unless the task has a prediction, even an empty one. So ours repeat it."""
        return list(self.defaults)

    def adapted(self, result: list[Json]) -> list[Json]:
        """A result with any stars of a Rating as the choice that a scale of the same name stores."""
        scales = {control.name: control for control in self.controls if isinstance(control, Points)}

        def adapt(item: Json) -> Json:
            control, value = scales.get(str(item.get("from_name"))), item.get("value")
            label = control.label([value.get("rating")]) if control and isinstance(value, dict) else None
            return item if control is None or label is None else item | control.write(label)

        return list(map(adapt, result))

    def marked(self, result: list[Json]) -> list[Json]:
        """A prediction's result, with the item that makes the page mark it as a suggestion if it can."""
        plain = [item for item in result if not marker.is_marker(item)]
        return plain + marker.marker_for(plain, self.marker_target) if self.marker_target else plain

    def require_text(self) -> TextField:
        # Several keys in one value are shown, although the server takes such tasks from a storage only.
        if any(value.count("$") == 1 for value in self.misread):
            self.require_readable_keys()
        if not self.texts:
            raise AtoError('The label config shows no text. Add a tag like <Text name="text" value="$text"/>.')
        if self.texts[0].is_link:
            raise AtoError(LINKS_REFUSED)
        return self.texts[0]


def read_config(given: str | None) -> str | None:
    """The checked XML of a --label-config, which is a file's name or the XML itself."""
    if given is None:
        return None
    xml = given
    if not given.lstrip().startswith("<"):
        with reading_text(Path(given)) as file:
            xml = file.read().removeprefix("\ufeff")
    # Label Studio's parser refuses text that declares an encoding.
    xml = re.sub(r"^<\?xml.*?\?>\s*", "", xml.strip())
    LabelConfig.parse(xml).require_text()
    return xml


def default_config() -> str:
    """Five stars, on the page that `studio.page.writing` gives."""
    return DEFAULT_CONFIG.read_text(encoding="utf-8")


def _take_out_ours(root: Element) -> dict[str, str]:
    """Remove the topic line and the suggestion's note. Gives the key or name of each, with its toName."""
    found = {}
    for parent in list(root.iter()):
        for element in list(parent):
            name = topic_line.KEY if element.get("value") == f"${topic_line.KEY}" else element.get("name")
            if name in (marker.NAME, topic_line.KEY, topic_line.COLOUR):
                found[name] = element.get("toname", "")
                parent.remove(element)
    return found


def _is_conditional(element: Element) -> bool:
    """Shown only after some other answer, or once for each region: a suggestion there could go in unseen."""
    return "visiblewhen" in element.attrib or element.get("perregion") == "true" or element.tag == "repeater"


def _values(element: Element) -> list[str]:
    """What the page looks for keys in. That of a choice or label is its name, where "$5" is a price."""
    if element.tag in ("choice", "label", "style"):
        return []
    value = (element.text or "").strip() if element.tag in TEXT_TAGS + SPARE_TEXT_TAGS else ""
    return [value or element.get("value", ""), *(element.get(name, "") for name in ("valuelist", "on", "audiourl"))]


def _data_fields(element: Element) -> list[DataField]:
    is_link = element.get("valuetype", "").lower() == "url"
    fields = []
    for value, is_list in zip(_values(element), (False, True, True, False), strict=False):
        for spelled in VARIABLE.findall(value):
            key = re.sub(r"\[(?:(\d+)|[^\]]*)\]", lambda index: f".{index[1] or EVERY}", spelled)
            is_nested = is_list or "[" in spelled or (value == element.get("value") and _needs_nesting(element))
            fields.append(DataField(key, spelled.partition("[")[0], element.tag, is_nested and not is_link))
    return fields


def _needs_nesting(element: Element) -> bool:
    return element.tag in NESTED_TAGS or element.tag.endswith("labels")


def _text_fields(elements: list[Element], targets: set[str]) -> tuple[TextField, ...]:
    """A table or a header is the text only if a control points at it, or if there is no other."""
    shown = [e for e in elements if e.tag in TEXT_TAGS + SPARE_TEXT_TAGS and _data_fields(e)]
    chosen = [e for e in shown if e.tag in TEXT_TAGS or e.get("name") in targets]
    # A header over a picture is a caption.
    if not chosen and not any(e.get("name") in targets and _data_fields(e) for e in elements):
        chosen = shown
    fields = (
        TextField(field.key, e.tag, e.get("valuetype", "").lower() == "url", e.get("textkey", "text"))
        for e in sorted(chosen, key=lambda e: e.get("name") not in targets)
        for field in _data_fields(e)
        if f"${field.key}" != e.get("audiourl")
    )
    unique = tuple(dict.fromkeys(fields))
    return tuple(field for field in unique if not field.is_link) or unique


def _misread(element: Element) -> str | None:
    """A value that the server takes for one key, and the page for a shorter key followed by words."""
    value = element.get("value", "") if _values(element) else ""
    is_one_key = re.match(r"\$[^\d\s]", value) and ("name" in element.attrib or re.fullmatch(r"\$\w+", value))
    return value if is_one_key and not VARIABLE.fullmatch(value) else None


def _scales(element: Element) -> list[Scale]:
    control = read_control(element)
    names = (inner.get(name) for inner in element.iterfind(".//*") for name in ("value", "alias", "code"))
    choices = tuple(dict.fromkeys(name for name in names if name and element.tag != "textarea"))
    return [Scale(Kind.CLASS, choices)] if choices else [control.scale] if control else []
