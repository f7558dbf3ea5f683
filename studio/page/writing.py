"""The label config for a question."""

import re
from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b
from html import escape
from itertools import chain, cycle, groupby, repeat
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ato.corpus.codebook import STEP, Entry
from ato.corpus.errors import AtoError
from ato.corpus.tables.names import printable
from ato.studio.codebooks import BETWEEN, EXAMPLES, JOINER, NO_TAG
from ato.studio.controls import points
from ato.studio.page import marker, style
from ato.studio.page.question import Question
from ato.studio.page.topic_line import NO_KEY, without_topic_line

TEXT = "text"
FIND_KEY = "f"
STAR = "★"
_SEAL = re.compile(r"\s*<!-- Written by ato: (\w+) -->")
SUBMIT = "Ctrl+Enter submits, Ctrl+Space skips (Mac: ⌘+Enter, ⌥+Enter). ↓ and ↑ scroll."
SPAN_HELP = (
    "Choose a label, by its key if it shows one, then drag over the words. Double-click marks one word.",
    "To remove a mark, click it and press Backspace. If there is nothing to mark, just submit.",
)
SPAN_KEYS = "1234567890qwetasdfgzxcvb"
"""For more than nine labels. The page has its own use for the other letters."""


def config_for(question: Question) -> str:
    """The text on the left; on the right the question, the suggestion, the answers and their keys."""
    if question.multi and not question.codebook:
        raise AtoError("--multi lets annotators choose several classes. Name those with --classes or --codebook.")
    entries = _entries(question)
    keys = _keys([entry.label for entry in entries])
    if question.marks_spans:
        return page(_wording(question), [_labels(question, entries, keys)], [*SPAN_HELP, SUBMIT], style.SPANS)
    tags = [_choices(question, entries, keys)]
    if not keys:
        # Below two letters nothing is hidden, by which the style tells Backspace from Enter.
        least = 1 if question.points or any(len(entry.name) == 1 for entry in entries) else 2
        find = Element("Filter", name="find", toName=tags[0].attrib["name"], hotkey=FIND_KEY, minlength=str(least))
        find.set("placeholder", f"Press {FIND_KEY.upper()} and type to find")
        tags.insert(0, find)
    css = style.CHOICES + ("" if keys else style.FINDING)
    return page(_wording(question), tags, _help(question, keys), css)


def page(question: str, controls: Sequence[Element], help_lines: Sequence[str], css: str) -> str:
    """The config of any page of ours. `controls` point at `TEXT`."""
    root = Element("View", className="ato-page")
    SubElement(SubElement(root, "View", className="ato-text"), "Text", name=TEXT, value=f"${TEXT}")
    side = SubElement(root, "View", className="ato-side")
    _header(side, "ato-question", question)
    SubElement(side, "View", className="ato-answers").extend(controls)
    SubElement(SubElement(side, "View", className="ato-suggestion"), "TextArea", name=marker.NAME, toName=TEXT)
    _header(side, "ato-keys", *help_lines)
    SubElement(root, "Style").text = style.PAGE + css
    indent(root)
    xml = tostring(root, encoding="unicode").replace(" />", "/>").removesuffix("\n</View>")
    return f"{xml}\n  <!-- Written by ato: {_digest(f'{xml}</View>')} -->\n</View>\n"


def is_untouched(xml: str) -> bool:
    """Whether ato wrote this config and nobody has edited it, so that writing it anew loses nothing."""
    seal = _SEAL.search(xml)
    return seal is not None and seal[1] == _digest(_SEAL.sub("", without_topic_line(xml)))


def asks_for_stars(xml: str) -> bool:
    return is_untouched(xml) and escape(f"<b>{STAR * 5}</b>") in xml


def as_value(text: str) -> str:
    """The page reads `$5` in a value as a key of the task's data, unless something unseen follows the sign."""
    return re.sub("[\ufffe\uffff]", "", printable(text)).replace("$", f"${JOINER}")


def answer_tag(tag: str, entry: Entry, key: str, is_searched: bool = False) -> Element:
    """A Choice or a Label. A search looks in its value, which then also has the parents and the code."""
    name = entry.name
    # The page reads true and false as flags in any attribute but the value, so those can have no alias.
    if is_searched and entry.label not in ("true", "false"):
        name = STEP.join(entry.path) + f" ({entry.code})" * bool(entry.code)
    hint = (entry.description + f"\n{EXAMPLES}{BETWEEN.join(entry.examples)}" * bool(entry.examples)).strip()
    attributes = {
        "value": as_value(name),
        "alias": entry.label * (entry.label != as_value(name)),
        "hotkey": key,
        "code": entry.code,
        "parent": STEP.join(entry.parents),
        "hint": hint + JOINER * (hint in ("true", "false")),
    }
    return Element(tag, {name: value for name, value in attributes.items() if value})


def _entries(question: Question) -> list[Entry]:
    """Classes of one parent come together. A point is stored as its number, whatever its name."""
    classes = list(question.codebook.classes) if question.codebook else []
    if question.points:
        places = (0, len(question.points) - 1) if len(classes) == 2 else range(len(classes))
        named = dict(zip(places, classes, strict=True))
        return [
            replace(named.get(place, Entry("")), code="", parents=(), label=str(point))
            for place, point in enumerate(question.points)
        ]
    if not classes:
        return [Entry(STAR * point, label=str(point)) for point in range(1, 6)]
    first = {parents: place for place, parents in enumerate(dict.fromkeys(entry.parents for entry in classes))}
    return sorted(classes, key=lambda entry: first[entry.parents])


def _keys(labels: list[str]) -> list[str]:
    """A digit for each answer, its own where it is one. None if there are too many."""
    if all(re.fullmatch("[0-9]|10", label) for label in labels):
        return [("t" if "0" in labels else "0") if label == "10" else label for label in labels]
    return [str(place) for place in range(1, len(labels) + 1)] if len(labels) <= 9 else []


def _labels(question: Question, entries: list[Entry], keys: list[str]) -> Element:
    control = Element("Labels", name=question.name or "label", toName=TEXT)
    for entry, key, colour in zip(entries, chain(keys or SPAN_KEYS, repeat(NO_KEY)), cycle(style.SPAN_COLOURS)):
        control.append(answer_tag("Label", entry, key))
        control[-1].set("background", colour)
    return control


def _choices(question: Question, entries: list[Entry], keys: list[str]) -> Element:
    is_scale = question.points is not None or question.codebook is None
    control = Element("Choices", name=question.name or (points.NAME if is_scale else "label"), toName=TEXT)
    control.attrib |= {"choice": "multiple" if question.multi else "single-radio", "required": "true"}
    control.attrib |= {"scale": "true"} if is_scale else {}
    control.set("requiredMessage", "Nothing is chosen. Press Space to close this, choose an answer, and submit again.")
    groups = {group.path: group for group in question.codebook.groups} if question.codebook else {}
    keyed = zip(entries, keys or [NO_KEY] * len(entries), strict=True)
    for parents, members in groupby(keyed, lambda pair: pair[0].parents):
        if parents or len(control):
            described = f": {group.description}" if (group := groups.get(parents)) and group.description else ""
            SubElement(control, "Header", value=as_value(STEP.join(parents) + described or "Ungrouped"), size="5")
        for entry, key in members:
            choice = answer_tag("Choice", replace(entry, name=entry.label) if is_scale else entry, key, not keys)
            if question.points and entry.name:
                choice.set("meaning", entry.name)
            choice.set("html", _html(entry, key, is_scale))
            control.append(choice)
    if question.multi:
        key = NO_KEY if not keys else "n" if "0" in keys else "0"
        control.append(answer_tag("Choice", Entry(NO_TAG, label=NO_TAG), key))
        control[-1].set("html", _html(Entry(NO_TAG), key, is_scale=False))
    return control


def _html(entry: Entry, key: str, is_scale: bool) -> str:
    name = entry.name
    if is_scale and not name.startswith(STAR):
        name = f"{entry.label}: {name}" if name else entry.label
    parts = {
        "kbd": key.upper() * (key != NO_KEY),
        "code": entry.code * (entry.code != entry.name),
        "i": STEP.join((*entry.parents, "")),
        "b": name,
        "small": entry.description,
    }
    html = "".join(f"<{tag}>{escape(text, quote=False)}</{tag}>" for tag, text in parts.items() if text)
    return html.replace("_", "_<wbr>")


def _wording(question: Question) -> str:
    if question.text:
        return question.text
    if question.marks_spans:
        return "Mark every stretch of the text that is one of these."
    if question.points:
        return f"Rate the text from {question.points[0]} to {question.points[-1]}."
    if question.codebook:
        return "Which of these apply?" if question.multi else "Which class fits best?"
    return "How many stars does the writer give?"


def _help(question: Question, keys: list[str]) -> list[str]:
    if not keys:
        choose = f"Press {FIND_KEY.upper()} and type a few letters, then Tab to your match and press Space."
        choose += f" For one more, press {FIND_KEY.upper()}, then Ctrl+A, and type again." * question.multi
    else:
        choose = f"Press the key beside {'each answer that applies' if question.multi else 'your answer'}."
    return [choose, SUBMIT, "If the right answer is marked already, just submit: choosing it again clears it."]


def _header(parent: Element, class_name: str, *lines: str) -> None:
    view = SubElement(parent, "View", className=class_name)
    for line in lines:
        SubElement(view, "Header", value=as_value(line), size="5")


def _digest(xml: str) -> str:
    return blake2b("".join(xml.split()).encode(), digest_size=4).hexdigest()
