"""The line above the text that names its topic. It shows a key of the task's data, since no page can read `meta`."""

import re
from collections.abc import Sequence
from textwrap import dedent
from xml.sax.saxutils import quoteattr

from defusedxml import ElementTree

from ato.corpus.errors import AtoError
from ato.runtime.json_types import Json

KEY = "ato_topic"
COLOUR = "ato_topic_colour"
"""A hidden control that is never answered. Its one choice puts the line into an attribute, where CSS can read it."""
WORDS = 5
NO_KEY = "f19"
"""Label Studio gives a free key to each choice that has none, so one that is to have none gets this."""

_HUES = (250, 55, 150, 330, 95, 200, 20, 290, 125, 175)
_COLOURS = "\n".join(
    f'.ato-topics:has([name*="{digit}:"]) {{ --last: {hue} }} '
    f'.ato-topics:has([name^="Topic {digit}"]) {{ --first: {hue} }}'
    for digit, hue in enumerate(_HUES)
)
# The band has the colour of the number's last digit, and its edge that of the first.
_STYLE = """
.ato-topic-colour, .ato-topic-line:has(:is(h1, h2, h3, h4, h5, p):empty) { display: none }
.ato-topic-line { margin-bottom: 18px; padding: 7px 14px; border-radius: 6px;
  background: oklch(0.72 0.15 var(--last, 250) / 0.3); border-left: 28px solid oklch(0.66 0.16 var(--first, 250)) }
.ato-topic-line :not(style) { margin: 0 !important; font-size: 16px; font-weight: 600 }
"""
_START = '<View className="ato-topics">'
_PARTS = re.compile(r'\s*<View className="ato-topic-(?:line|colour)">.*?</View>', re.DOTALL)


def line_for(topic: int, words: Sequence[str]) -> str:
    return f"Topic {topic}: {', '.join(words[:WORDS]) or 'short answers'}"


def take_from(task: Json) -> Json:
    """A task as Label Studio gives it, with its line beside its data: that is not a column of the user's."""
    if isinstance(data := task.get("data"), dict) and KEY in data:
        return task | {"data": {name: value for name, value in data.items() if name != KEY}, KEY: data[KEY]}
    return task


def is_in(xml: str) -> bool:
    return f'"${KEY}"' in xml


def switched(xml: str, wanted: bool | None) -> str:
    return xml if wanted is None else with_topic_line(xml) if wanted else without_topic_line(xml)


def first_target(xml: str, flag: str) -> str:
    """A `toName` for the control that `flag` adds to a page."""
    targets = (to for tag in ElementTree.fromstring(xml).iter() for name, to in tag.items() if name.lower() == "toname")
    if (target := next(targets, None)) is None:
        raise AtoError(f"The label config has no control to answer. Add one, or leave out {flag}.")
    return target.split(",")[0]


def with_topic_line(xml: str) -> str:
    """The label config with the line on top. Nothing else in it changes."""
    if is_in(xml):
        return xml
    line = f"""\
        {_START}
        <View className="ato-topic-line">
          <Header value="${KEY}" size="5"/>
          <Style>STYLE</Style>
        </View>"""
    colour = f"""\
        <View className="ato-topic-colour">
          <Choices name="{COLOUR}" toName={quoteattr(first_target(xml, "--topic-line"))}>
            <Choice value="${KEY}" hotkey="{NO_KEY}"/>
          </Choices>
        </View>
        </View>"""
    return "\n".join([dedent(line).replace("STYLE", f"{_STYLE}{_COLOURS}\n"), xml.strip(), dedent(colour), ""])


def without_topic_line(xml: str) -> str:
    if not is_in(xml):
        return xml
    rest = re.sub(rf'\s*<Header\b[^<>]*"\${KEY}"[^<>]*/>', "", _PARTS.sub("", xml)).strip()
    inside = rest.removeprefix(_START).removesuffix("</View>")
    # Someone may have added a tag beside the page, which then needs the view around both.
    is_alone = rest.startswith(_START) and len(ElementTree.fromstring(rest)) == 1
    return (inside if is_alone else rest).strip() + "\n"
