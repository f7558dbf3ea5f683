"""The report's answer: what the order saved, and how much weight that figure can bear."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ato.analysis.annotations import Annotation
from ato.analysis.report.wording import change
from ato.analysis.saving import FEWEST_EACH, Saving, estimate_saving, stretch

WORDS = {
    "paired": ("Labels in topic order", "labels in random order"),
    "groups": ("Labels within a topic group", "the first label after a change of topic"),
    "observed": ("Labels that stayed on a topic", "labels after a change of topic"),
}
WIDEST = 100
ALLOWANCES = "It allows for annotator, document length and practice, and leaves out idle tabs."


def design_of(annotations: Sequence[Annotation]) -> str:
    treatments = {row.treatment for row in annotations}
    return "paired" if treatments & {"random", "ordered"} else "groups" if "groups" in treatments else "observed"


def treatment_of(row: Annotation, design: str) -> bool | None:
    """Whether the row had the benefit of the order. None if it belongs to neither side."""
    if design == "paired":
        return {"ordered": True, "random": False}.get(row.treatment or "")
    return None if row.topic_switch is None or row.sequence == 1 else not row.topic_switch


def order_saving(rows: Sequence[Annotation], design: str) -> Saving | None:
    rows = [row for row in rows if treatment_of(row, design) is not None]

    def treated(row: Annotation) -> bool:
        return bool(treatment_of(row, design))

    if design == "paired":
        return estimate_saving(rows, treated, lambda row: row.annotator)
    if design == "groups":
        return estimate_saving(rows, treated, lambda row: (row.annotator, row.topic))
    # A large topic follows itself more often, and may be a quick one: hence the allowance for topic.
    traits = (lambda row: row.topic, lambda row: row.was_suggested, lambda row: row.after_break)
    return estimate_saving(rows, treated, stretch, traits)


def headline(rows: Sequence[Annotation], design: str) -> dict[str, Any]:
    """`verdict` is saving, cost, unclear or too_little_data; `evidence` is randomised or association."""
    saving = order_saving(rows, design)
    evidence = "association" if design == "observed" else "randomised"
    figures = {"design": design, "evidence": evidence}
    treated, untreated = WORDS[design]
    if saving is None or (not saving.is_clear and saving.high - saving.low > WIDEST):
        need = "two annotators who have worked in both blocks" if design == "paired" else "annotators who had both"
        return figures | {
            "verdict": "too_little_data",
            "answer": "There is too little data to say what the order saves.",
            "detail": "The interval is too wide to be of use. More labels, above all from more people, will narrow it."
            if saving
            else f"It takes {FEWEST_EACH} or more timed {treated.lower()}, and as many times for {untreated}, "
            f"from {need}.",
        }
    verdict = "unclear" if not saving.is_clear else "saving" if saving.percent > 0 else "cost"
    comparison = f"{treated} took {change(saving.percent)} time than {untreated}"
    interval = f"The 95% interval runs from {change(saving.low)} to {change(saving.high)}."
    weight = (
        "This is an association: the order was not randomised, so it does not show a cause."
        if design == "observed"
        else "This comes from a randomised study."
    )
    answer, opening = f"{comparison}.", ""
    if verdict == "unclear":
        link = "link between changes of topic and" if design == "observed" else "effect of topic order on"
        answer, opening = f"These labels show no clear {link} labelling time.", f"{comparison}. "
    detail = f"{opening}{interval} {weight} {ALLOWANCES}"
    return figures | asdict(saving) | {"verdict": verdict, "answer": answer, "detail": detail}
