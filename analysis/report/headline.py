"""What the order saved the whole queue against a random order, and how much weight that figure can bear."""

from collections.abc import Sequence
from dataclasses import asdict

from ato.analysis.annotations import Annotation
from ato.analysis.report.wording import between, change, duration
from ato.analysis.saving import FEWEST_EACH, Saving, estimate_saving
from ato.analysis.switches import Steps, possible_saving, whole_queue
from ato.runtime.json_types import Json

THESIS_PERCENT = 13.2
WIDEST = 100
FEWEST_STEPS = 30
"""With fewer steps between ordered tasks, it is too early to say that the order did not reach the annotators."""
NEEDS = {
    "paired": f"{FEWEST_EACH} timed labels in each order, from at least two annotators who have worked in both blocks",
    "groups": f"{FEWEST_EACH} timed labels after a change of topic, and as many later in a group",
    "observed": f"{FEWEST_EACH} timed labels after a change of topic, and as many on the same topic as before",
}


def design_of(annotations: Sequence[Annotation]) -> str:
    treatments = {row.treatment for row in annotations}
    return "paired" if treatments & {"random", "ordered"} else "groups" if "groups" in treatments else "observed"


def headline(rows: Sequence[Annotation], design: str, is_flat: bool = False) -> Json:
    """`verdict` is saving, cost, unclear, too_little_data, not_ordered or, for a flat export, unknown.

    `percent`, `low` and `high` are there only for a queue that was ordered. Another may have `might_save`.
    """
    figures = {"design": design, "evidence": "association" if design == "observed" else "randomised"}
    if design == "paired":
        blocks = [row for row in rows if row.treatment in ("random", "ordered")]
        saving = estimate_saving(blocks, lambda row: row.treatment == "ordered", lambda row: row.annotator)
        return figures | _measured(saving, design)
    steps = Steps.served(rows)
    if design == "groups":
        staying = steps.staying_saves(lambda row: (row.annotator, row.topic), is_randomised=True)
    elif steps.is_grouped:
        staying = steps.staying_saves()
    elif any(row.group is not None for row in rows) and (len(steps.rows) < FEWEST_STEPS or not steps.switch_rate):
        staying = None
    else:
        return figures | _not_ordered(rows, steps, is_flat)
    saving = staying and whole_queue(staying, steps.switch_rate, steps.random_switch_rate)
    figures |= _measured(saving, design)
    if design == "observed" and not staying and (changes := round(steps.switch_rate * len(steps.rows))) < FEWEST_EACH:
        figures["detail"] += f" So far there {'is 1 change' if changes == 1 else f'are {changes} changes'} of topic."
    if staying and "percent" in figures:
        rates = {"switch_rate": steps.switch_rate, "random_switch_rate": steps.random_switch_rate}
        hours = sum(row.work_seconds for row in steps.rows) / 3600
        return figures | rates | {"same_topic": asdict(staying), "steps": len(steps.rows), "hours": hours}
    return figures


def _measured(saving: Saving | None, design: str) -> Json:
    if saving is None or (not saving.is_clear and saving.high - saving.low > WIDEST):
        return {
            "verdict": "too_little_data",
            "answer": "There is too little data to say what topic order saves.",
            "detail": "The interval is too wide to be of use. More labels, above all from more people, will narrow it."
            if saving
            else f"It takes {NEEDS[design]}.",
        }
    comparison = f"In topic order, the work took {change(saving.percent)} time than " + (
        "in random order" if design == "paired" else "it would have in random order"
    )
    weight = (
        "This is an estimate from everyday work, not from an experiment, so it does not prove the cause."
        if design == "observed"
        else "This comes from a randomised study."
    )
    detail = f"The 95% interval runs from {between(saving.low, saving.high)}. {weight}"
    if not saving.is_clear:
        answer = "These labels show no clear effect of topic order on labelling time."
        return asdict(saving) | {"verdict": "unclear", "answer": answer, "detail": f"{comparison}. {detail}"}
    verdict = "saving" if saving.percent > 0 else "cost"
    return asdict(saving) | {"verdict": verdict, "answer": f"{comparison}.", "detail": detail}


def _not_ordered(rows: Sequence[Annotation], served: Steps, is_flat: bool) -> Json:
    possible, is_grouped = possible_saving(rows)
    # What is left to gain in a queue that may have been ordered would read as its saving.
    if possible and ((is_flat and is_grouped) or possible.high - possible.low > WIDEST):
        possible = None
    if is_flat:
        answer = "This export does not say whether the queue was ordered, so it shows no saving."
    elif served.rows:
        answer = "ato ordered this queue, but people did not get the tasks in that order, so there is no saving."
    else:
        answer = "There is no record that ato ordered this queue, so there is no saving to report."
    said = []
    if possible and possible.is_clear and possible.percent > 0:
        answer += f" Ordering might save about {possible.percent:.0f}% of the time."
        said.append(
            f"The 95% interval runs from {possible.low:.0f}% to {possible.high:.0f}%. "
            "It rests on labels having taken longer after a change of topic."
        )
    elif possible:
        said.append(
            f"These labels do not show that ordering would save time: they point to {change(possible.percent)} "
            f"(95% interval: {between(possible.low, possible.high)})."
        )
    if seconds := sum(row.work_seconds for row in rows):
        said.append(
            f"In Okuda's experiment (2017), topic order saved {THESIS_PERCENT}%. A queue that is not ordered might "
            f"gain as much: {duration(seconds * THESIS_PERCENT / 100)} in every {duration(seconds)} of work."
        )
    return {
        "verdict": "unknown" if is_flat else "not_ordered",
        "answer": answer,
        "detail": " ".join(said),
        "was_placed": bool(served.rows),
        **({"might_save": asdict(possible)} if possible else {}),
    }
