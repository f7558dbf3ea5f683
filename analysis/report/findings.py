"""What a report found, in plain sentences, the most pressing first. The page and the terminal both lead with it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from enum import IntEnum

from ato.analysis.agreement import FEWEST_TASKS
from ato.analysis.report.data_set import standing
from ato.analysis.report.wording import counted, duration, seat_warnings, with_interval
from ato.corpus.consensus.verdicts import FEWEST_CHECKED
from ato.runtime.json_types import Json

MUCH = 0.05
"""Lead times in doubt are worth a finding from this share of all the time."""
AGREEMENT = {
    "reliable": "Annotators agree well on {}: these labels are reliable",
    "tentative": "Annotators agree on {} well enough for tentative conclusions",
    "uncertain": "Too few tasks were labelled twice to say whether annotators agree well on {}",
    "not_reliable": "Annotators do not agree well enough on {} to call these labels reliable",
    "too_low": "Annotators disagree too often on {} to rely on these labels",
}
UNMEASURED = {
    "kind": "Its answers are free text or regions, which ato does not compare.",
    "few": f"It takes {FEWEST_TASKS} tasks that two people answered with no suggestion on screen.",
    "same": "On the tasks that several people labelled, every answer is the same one.",
    "no_spans": f"Fewer than {FEWEST_TASKS} of the tasks that several people labelled have any span.",
}
CURVE_VERDICTS = {
    "still_helping": "A model that learns from these labels would still gain from more.",
    "levelled_off": "A model that learns from these labels has levelled off: more would add little.",
    "unclear": "It is not clear whether a model that learns from these labels would gain from more.",
}


class Weight(IntEnum):
    STUDY = 0
    PROBLEM = 1
    STATE = 2
    RESULT = 3
    ASIDE = 4


@dataclass(frozen=True)
class Finding:
    """`section` names the template that tells more. `tone` is good, bad or plain."""

    section: str
    weight: Weight
    answer: str
    detail: str = ""
    tone: str = "plain"


def findings(report: Json) -> list[Json]:
    found = (finding for tell in TELLERS for finding in tell(report))
    return [asdict(finding) | {"weight": int(finding.weight)} for finding in sorted(found, key=lambda one: one.weight)]


def summary(report: Json) -> list[str]:
    """The report in a few lines."""
    return [f"{one['answer']} {one['detail']}".strip() for one in report["findings"]] + report.get("unknown", [])


def of_team(report: Json) -> Iterator[Finding]:
    team = report.get("team", ())
    weight = Weight.RESULT if any(part["shared"] or part["reviewed"] for part in team) else Weight.ASIDE
    for part in team:
        yield from _of_control(part, f" on “{part['control']}”" * (len(team) > 1), weight)
    # Double coding would break the order of a study's seats.
    if (
        team
        and not report.get("seats")
        and all(record["accuracy"] is None for part in team for record in part["annotators"])
    ):
        shared = max(part["shared"] for part in team)
        found = f"Several people labelled {counted(shared, 'task')}" if shared else "No task was labelled by two people"
        needs = (
            f". An accuracy takes {FEWEST_CHECKED} of one's tasks that someone else labelled too, both with no "
            "suggestion on screen"
            if all(part["is_checked_fairly"] for part in team)
            else ", but those are clearly harder than the others. An accuracy takes tasks that were shared at random"
        )
        way = "If you do not double-code a fifth of the tasks yet, run: ato reorder --project ID --double-code 0.2"
        detail = f"{found}{needs}. {way}"
        yield Finding("team", weight, "It is not known how accurate the annotators are.", detail)


def _of_control(part: Json, about: str, weight: Weight) -> Iterator[Finding]:
    """The team's findings on one control, which `about` names. Those that are no problem get the `weight`."""
    measured = [record for record in part["annotators"] if record["accuracy"] is not None]
    weak = [record for record in measured if record["weak"]]
    for record in weak:
        answer = f"{record['annotator']} is less accurate than the others{about}."
        detail = f"Their accuracy is {with_interval(record | {'mean': record['accuracy']})}."
        yield Finding("team", Weight.PROBLEM, answer, detail, "bad")
    for pair in part["confused_pairs"]:
        answer = "The team confuses “{}” with “{}”{}.".format(*pair["classes"], about)
        detail = (
            f"{counted(pair['annotators'], 'annotator')} mixed them up, on {counted(pair['tasks'], 'task')}. "
            "Say in the codebook how to tell them apart."
        )
        yield Finding("team", Weight.PROBLEM, answer, detail, "bad")
    if measured and part["has_lone_pairs"]:
        answer = f"Two people who are compared only with each other cannot show which of them errs{about}."
        detail = f"They get one estimate. A third person's labels would tell, or a review of {FEWEST_CHECKED} tasks."
        yield Finding("team", weight, answer, detail)
    elif len(measured) > 1 and not weak:
        yield Finding("team", weight, f"No annotator is clearly less accurate than the others{about}.")
    if count := part["disagreements"]:
        answer = f"People disagree{about} in {counted(count, 'task')} that nobody has reviewed."
        shared = f"In all, {counted(part['shared'], 'task')} got several labels."
        yield Finding("team", weight, answer, f"Their consensus is the label until a reviewer decides. {shared}")
    if count := part["outvoted"]:
        detail = "It does so only against people who disagree, or whose record shows errors. ato review queues these."
        yield Finding("team", weight, f"A model outvotes people{about} in {counted(count, 'task')}.", detail)
    if count := part["reviewed"]:
        yield Finding("team", weight, f"A reviewer has decided the label{about} of {counted(count, 'task')}.")


def of_agreement(report: Json) -> Iterator[Finding]:
    unaided = ". It holds only if they saw no suggestions" if report["is_flat"] else " with no suggestion on screen"
    for one in report.get("agreement", ()):
        answer = AGREEMENT[one["verdict"]].format(f"“{one['control']}”") + "."
        detail = (
            f"Agreement (alpha) is {one['alpha']:z.2f}, where 1 is perfect and 0 is chance (95% interval: "
            f"{one['low']:z.2f} to {one['high']:z.2f}), on {counted(one['n_tasks'], 'task')} that several people "
            f"labelled{unaided}."
        )
        if ordinal := one.get("as_scale"):
            answer = f"{answer[:-1]}, if its numbers are just names of classes."
            detail += (
                f" If they are points of a scale, near misses count for less, and alpha is {ordinal['alpha']:z.2f} "
                f"({ordinal['low']:z.2f} to {ordinal['high']:z.2f})."
            )
        if one["lean_hard"]:
            detail += " Suggestions went to the easier tasks, so on all tasks they may agree more."
        tone = {"reliable": "good", "too_low": "bad", "not_reliable": "bad"}.get(one["verdict"], "plain")
        yield Finding("agreement", Weight.PROBLEM if tone == "bad" else Weight.RESULT, answer, detail, tone)
    for one in report.get("span_agreement", ()):
        detail = (
            f"Both ends and the label must match (95% interval: {one['low']:.0%} to {one['high']:.0%}). With any "
            f"overlap it is {one['overlapping']:.0%}. That is on {counted(one['n_tasks'], 'task')} with spans that "
            f"several people labelled{unaided}."
        )
        answer = f"Of the spans that one person marks for “{one['control']}”, another marks {one['exact']:.0%} too."
        yield Finding("agreement", Weight.RESULT, answer, detail)
    is_measured = report.get("agreement") or report.get("span_agreement")
    if is_measured or not report.get("assisted_overlap"):
        for one in report.get("no_agreement", ()):
            answer = f"Agreement on “{one['control']}” is not measured."
            yield Finding("agreement", Weight.ASIDE, answer, UNMEASURED[one["reason"]])
    elif count := report["assisted_overlap"]:
        yield Finding(
            "agreement",
            Weight.RESULT,
            "It is not known whether annotators agree.",
            f"Several people labelled {counted(count, 'task')}, but too few of them without a suggestion on screen. "
            "People who keep the same suggestion agree whatever they think.",
        )


def _suggestions(report: Json) -> Iterator[Finding]:
    if shown := report.get("suggestions"):
        kept = f"Annotators kept {shown['kept'] / shown['shown']:.0%} of {counted(shown['shown'], 'suggestion')}."
        if shown["sway"] and shown["sway"]["is_clear"] and shown["evidence"] == "randomised":
            answer = "Suggestions change the answers that people give."
            yield Finding("suggestions", Weight.PROBLEM, answer, kept, "bad")
        else:
            yield Finding("suggestions", Weight.RESULT, kept)


def _data_set(report: Json) -> Iterator[Finding]:
    if found := report.get("data_set"):
        yield Finding("data_set", Weight.STUDY, *standing(found), "good" if found["state"] == "done" else "plain")
        for warning in found["warnings"]:
            answer, _, detail = warning.partition(". ")
            yield Finding("data_set", Weight.PROBLEM, f"{answer}.", detail, "bad")


def _progress(report: Json) -> Iterator[Finding]:
    if "tasks" not in (progress := report.get("progress", {})):
        return
    done, tasks = progress["tasks_done"], counted(progress["tasks"], "task")
    if not progress["labels_left"]:
        yield Finding("progress", Weight.STATE, f"The work is done: {done:,} of {tasks}.", tone="good")
    elif progress["hours_left"]:
        left = duration(3600 * progress["hours_left"])
        detail = (
            f"That is {counted(progress['labels_left'], 'label')} at the recent pace of "
            f"{duration(progress['seconds_a_label'])} each, breaks apart."
        )
        yield Finding("progress", Weight.STATE, f"{done:,} of {tasks} done, and about {left} of work left.", detail)
    else:
        yield Finding("progress", Weight.STATE, f"{done:,} of {tasks} done.")


def _order(report: Json) -> Iterator[Finding]:
    headline = report["headline"]
    tone = {"saving": "good", "cost": "bad"}.get(headline["verdict"], "bad" if headline.get("was_placed") else "plain")
    weight = {"good": Weight.RESULT, "bad": Weight.PROBLEM, "plain": Weight.ASIDE}[tone]
    is_study = headline["design"] != "observed"
    yield Finding("answer", Weight.STUDY if is_study else weight, headline["answer"], headline["detail"], tone)
    if warnings := seat_warnings(report.get("seats", ())):
        yield Finding("seats", Weight.PROBLEM, "Some of the study's work is left out.", " ".join(warnings), "bad")


def _time(report: Json) -> Iterator[Finding]:
    totals = report["totals"]
    made = counted(totals["labels"] - totals["imported"], "label")
    work = f"{counted(totals['annotators'], 'annotator')} made {made}"
    hours = f" in {duration(3600 * totals['hours'])}" if totals["hours"] else ""
    pace = f"The median label took {duration(totals['median_seconds'])}." if totals["timed"] else ""
    if totals["idle_hours"] > MUCH * totals["hours"]:
        idle = duration(3600 * totals["idle_hours"])
        pace += f" Another {idle}, in {counted(totals['idle'], 'tab')} left idle, is not counted."
    imported = f", besides the {totals['imported']:,} imported" if totals["imported"] else ""
    answer = f"{work}{hours}{imported}." if totals["annotators"] else "All the labels so far were imported."
    yield Finding("time", Weight.STATE, answer, pace)
    if totals["overlong_hours"] > MUCH * totals["hours"]:
        yield Finding("time", Weight.PROBLEM, "The recorded times are too long to be true.", overlong(totals), "bad")


def overlong(totals: Json) -> str:
    return (
        f"{counted(totals['overlong'], 'lead time')} exceeded the gap since that person's previous submission, by "
        f"{duration(3600 * totals['overlong_hours'])} in all. Drafts, a second tab or imported annotations can cause "
        f"this. By the clock, the work took at most {duration(3600 * (totals['hours'] - totals['overlong_hours']))}."
    )


def _model(report: Json) -> Iterator[Finding]:
    if count := report.get("label_errors_found"):
        answer = f"{counted(count, 'label')} {'is' if count == 1 else 'are'} worth a second look."
        detail = "A model finds them unlikely, though it may be the one that is wrong."
        yield Finding("errors", Weight.RESULT, answer, detail)
    if curve := report.get("learning"):
        last = curve["points"][-1]
        detail = (
            f"After {counted(last['labels'], 'label')} of “{curve['control']}”, its {curve['measure']} is "
            f"{with_interval(last, curve['is_share'])}, on {counted(curve['tested'], 'label')} that it had not seen. "
            "That speaks only of documents like those."
        )
        answer = CURVE_VERDICTS[curve["verdict"]]
        if not curve["beats_constant_guess"]:
            answer = "A model that learns from these labels is not yet clearly better than giving the usual answer."
        yield Finding("learning", Weight.RESULT, answer, detail)
    if other := report.get("other_model"):
        version, control = other["model_version"], other["control"]
        answer = f"“{version}” has stored answers to “{control}”, which ato learns from."
        if accuracy := other["theirs"]["figures"].get("accuracy"):
            answer = f"“{version}” gives people's answer to “{control}” {accuracy:.0%} of the time."
        yield Finding("other_model", Weight.RESULT, answer, other["summary"])


def _tagger(report: Json) -> Iterator[Finding]:
    if tagger := report.get("tagger"):
        figures, (low, high) = tagger["figures"], tagger["intervals"]["f1"]
        answer = (
            f"A model finds {figures['recall']:.0%} of the spans of “{tagger['control']}”, and "
            f"{figures['precision']:.0%} of those that it marks are right."
        )
        detail = (
            f"That is an F1 of {figures['f1']:.2f} (95% interval: {low:.2f} to {high:.2f}), on "
            f"{counted(tagger['n_labels'], 'label')} that it had not seen. It speaks of documents like those."
        )
        yield Finding("tagger", Weight.RESULT, answer, detail)


def _left_out(report: Json) -> Iterator[Finding]:
    if reasons := report.get("left_out"):
        yield Finding("left_out", Weight.PROBLEM, "Some answers cannot be used as labels.", " ".join(reasons), "bad")


TELLERS = (_data_set, _order, _left_out, of_agreement, of_team, _suggestions, _progress, _time, _model, _tagger)
"""Findings of the same weight stay in this order."""
