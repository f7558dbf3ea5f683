"""The parts of a page on which people mark spans."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

QUESTION = "Mark every stretch of the text that is one of these."
HELP = (
    "Choose a label, by its key if it shows one, then drag over the words. Double-click marks one word.",
    "To remove a mark, click it and press Backspace. If there is nothing to mark, just submit.",
)
KEYS = "1234567890qwetasdfgzxcvb"
"""For more than nine labels. The page has its own use for the other letters."""
COLOURS = ("#e8590c", "#1c7ed6", "#2f9e44", "#ae3ec9", "#c99700", "#e03177", "#0c9ba8", "#7048e8", "#846358", "#74960f")
CSS = """
.ato-answers .lsf-labels { margin: 0; min-height: 0; overflow-y: auto }
"""


def labels_tag(name: str, to_name: str, labels: Sequence[Element]) -> Element:
    control = Element("Labels", name=name, toName=to_name)
    for place, label in enumerate(labels):
        label.set("background", COLOURS[place % len(COLOURS)])
    control.extend(labels)
    return control
