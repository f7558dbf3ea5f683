"""A project's label config: where the text is, and which questions a model can answer."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ato.corpus.errors import AtoError
from ato.corpus.formats.streams import reading_text
from ato.studio.controls.control import Control, read_control

DEFAULT_CONFIG = Path(__file__).parents[1] / "label_config.xml"
TEXT_TAGS = ("text", "hypertext", "paragraphs")
VARIABLE = re.compile(r"\$([\w.\[\]]*[\w\]])")
LINKS_REFUSED = "This project's tasks hold URLs, which ato does not fetch. Import the texts themselves into a project."


@dataclass(frozen=True)
class TextField:
    """A key of task data that a text tag shows.

    Attributes:
        key: Dots lead into nested data.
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
        controls: Whole-document ratings, numbers, dates and choices. Spans and the like are left out.
        answer_names: The names of all controls, of any kind.
        data_keys: Every key of task data that the page shows.
    """

    texts: tuple[TextField, ...]
    controls: tuple[Control, ...]
    answer_names: tuple[str, ...]
    data_keys: tuple[str, ...]

    @classmethod
    def parse(cls, xml: str) -> Self:
        try:
            root = ElementTree.fromstring(xml)
        except (ParseError, DefusedXmlException, UnicodeError) as error:
            raise AtoError(f"The label config is not valid XML ({error}). Correct it there.") from None
        for element in root.iter():
            element.tag = element.tag.lower()
            element.attrib = {name.lower(): value for name, value in element.attrib.items()}
        answers = [element for element in root.iter() if element.get("toname") and element.get("name")]
        targets = {name.strip() for element in answers for name in element.attrib["toname"].split(",")}
        shown = sorted((e for e in root.iter() if e.tag in TEXT_TAGS), key=lambda e: e.get("name") not in targets)
        conditional = {inner for element in root.iter() if _is_conditional(element) for inner in element.iter()}
        controls = (read_control(element) for element in answers if element not in conditional)
        return cls(
            texts=tuple(dict.fromkeys(field for element in shown for field in _text_fields(element))),
            controls=tuple(control for control in controls if control),
            answer_names=tuple(element.attrib["name"] for element in answers),
            data_keys=tuple(dict.fromkeys(key for element in root.iter() for key in _variables(element))),
        )

    def require_text(self) -> TextField:
        if not self.texts:
            raise AtoError('The label config shows no text. Add a tag like <Text name="text" value="$text"/>.')
        if any(field.is_link for field in self.texts):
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
    """A text and a five-star rating."""
    return DEFAULT_CONFIG.read_text(encoding="utf-8")


def _is_conditional(element: Element) -> bool:
    """Shown only after some other answer, or once for each region: a suggestion there could go in unseen."""
    return "visiblewhen" in element.attrib or element.get("perregion") == "true" or element.tag == "repeater"


def _variables(element: Element) -> list[str]:
    # The value of a choice or label is its name, where "$5" is a price.
    keys = [] if element.tag in ("choice", "label") else VARIABLE.findall(element.get("value", ""))
    return [key for key in keys if not key[0].isdigit()]


def _text_fields(element: Element) -> list[TextField]:
    is_link = element.get("valuetype", "").lower() == "url"
    return [TextField(key, element.tag, is_link, element.get("textkey", "text")) for key in _variables(element)]
