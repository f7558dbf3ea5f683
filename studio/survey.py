"""The thesis's two closing questions, as one more task of a project whose other tasks stay as they were.

A label config cannot look at task data to hide a tag. So the questions take their choices from the task, and are empty
on every other one; a style rule hides the project's own page wherever there are choices to show.
"""

from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml import ElementTree

from ato.runtime.json_types import Json
from ato.studio.page.topic_line import first_target

PREFIX = "ato_survey_"
CHOICES_KEY = f"{PREFIX}choices"
INTRODUCTION = "Two last questions. As you worked, the subject of the documents sometimes changed."
QUESTIONS = {
    f"{PREFIX}harder": "Just after such a change, a document was noticeably more difficult to label.",
    f"{PREFIX}slower": "Just after such a change, a document took noticeably longer to label.",
}
LIKERT = ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree")
STYLE = ".ato-survey:not(:has(input)), .ato-study:has(.ato-survey input) .ato-work { display: none; }"


def with_survey(xml: str) -> str:
    work, target = ElementTree.fromstring(xml), first_target(xml, "--survey")
    # Label Studio asks for a required answer unless the view right around its control is hidden.
    for parent in list(work.iter()):
        for place, tag in enumerate(parent):
            if tag.get("required") == "true" and not _is_conditional(tag) and not _is_conditional(parent):
                for name in QUESTIONS:
                    cover = Element("View", visibleWhen="choice-unselected", whenTagName=name)
                    cover.append(parent[place])
                    parent[place] = cover
    page = Element("View", className="ato-study")
    SubElement(page, "Style").text = STYLE
    SubElement(page, "View", className="ato-work").append(work)
    survey = SubElement(page, "View", className="ato-survey")
    SubElement(survey, "Header", value=INTRODUCTION)
    for name, question in QUESTIONS.items():
        SubElement(survey, "Header", value=question, size="5")
        SubElement(survey, "Choices", name=name, toName=target, value=f"${CHOICES_KEY}")
    return tostring(page, encoding="unicode")


def document_data(data: Json) -> Json:
    return data | {CHOICES_KEY: []}


def survey_data(example: Json) -> Json:
    """Label Studio wants every field that the config names, so they come blank from one of the documents."""
    return _blank(example) | {CHOICES_KEY: [{"value": choice} for choice in LIKERT]}


def _is_conditional(tag: Element) -> bool:
    return any(name.lower() == "visiblewhen" for name in tag.attrib)


def _blank(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _blank(item) for key, item in value.items()}
    return "-" if isinstance(value, str) else [] if isinstance(value, list) else value
