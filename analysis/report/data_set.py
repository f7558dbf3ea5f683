"""A goal's progress and a data set's figures, in the sentences that `ato finish`, `ato status` and the report share.

Each function takes the JSON that `ato finish --json` prints.
"""

import math
from collections.abc import Iterator
from importlib.metadata import version

from ato.analysis.report.wording import counted, duration
from ato.runtime.json_types import Json


def percent(share: float) -> str:
    """Never "100%" or "0%" for a share that is not."""
    if 0.9995 <= share < 1:
        return "over 99.9%"
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}".replace("100.0", "100")


def at_least(share: float) -> str:
    """A guarantee is rounded down."""
    return f"{math.floor(1000 * share + 1e-6) / 10:g}%"


def with_ends(figure: Json, is_share: bool = True) -> str:
    estimate, low, high = (_value(figure[part], is_share) for part in ("estimate", "low", "high"))
    return estimate if figure["low"] == figure["high"] else f"{estimate} ({low} to {high})"


def _value(value: float | str, is_share: bool) -> str:
    if isinstance(value, str):
        return value
    return percent(value) if is_share else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.4g}".rstrip(".")


def goal_of(found: Json) -> str:
    goal = found["goal"]
    if goal["find"] is not None:
        return f"to find {100 * goal['recall']:g}% of “{goal['find']}”"
    control = f" of “{goal['label']}”" if goal["label"] else ""
    near = "" if goal["delta"] is None else f" within {goal['delta']:g}"
    return f"{100 * goal['accuracy']:g}% of all labels{control} right{near}"


def standing(found: Json) -> tuple[str, str]:
    """Where the work stands, and what is to come."""
    labelled, total = found["labelled"], found["total"]
    done = f"People have labelled {labelled:,} of {counted(total, 'task')} ({labelled / max(total, 1):.0%})."
    if found["goal"] is None:
        return done, "The project has no goal."
    if found.get("found") is not None:
        done += f" The class is in {found['found']:,} of them."
    if found["state"] == "done":
        return f"The goal is met: {goal_of(found)}.", f"{done} {_guarantee(found)}"
    audit = " They are now auditing a random sample of the rest." * (found["state"] == "auditing")
    return f"The goal is {goal_of(found)}.", f"{done}{audit} {_forecast(found)}"


def _guarantee(found: Json) -> str:
    if found["labelled"] == found["total"]:
        return "Nothing was left to the model."
    if found["goal"]["find"] is not None:
        return f"With 95% confidence, they have found at least {at_least(found['recall_low'])} of the class."
    return f"With 95% confidence, at least {at_least(found['accuracy_low'])} of all labels are what they would give."


def _forecast(found: Json) -> str:
    if (left := found["labels_left"]) is None:
        return "What is left can be forecast once the model has chosen a batch."
    hours = f", or {duration(3600 * found['hours_left'])} of work" if found["hours_left"] else ""
    most = found["most_labels_left"]
    worst = f"; {most:,} if the model learns no more" if most and most > left else ""
    return f"Forecast: about {counted(left, 'more task')}{hours}{worst}."


def estimates(found: Json) -> Iterator[tuple[str, str]]:
    """The name and the value of each figure that is of the whole data set."""
    names = {"accuracy": "Accuracy of all labels", "machine_accuracy": "Accuracy of the model's labels"}
    for key, figure in found["intervals"].items():
        yield names.get(key, "Share of the class that is found"), with_ends(figure)
    for name, figures in found["questions"].items():
        if len(found["questions"]) > 1:
            yield f"Accuracy of “{name}”", with_ends(figures["accuracy"])
        if figures["mean"]:
            yield f"Mean of “{name}”", with_ends(figures["mean"], is_share=False)


def by_class(figures: Json) -> list[tuple[str, str, str, str]]:
    """Each class's name, share, precision and recall. Ratings keep their order; of classes the largest is first."""
    shares = figures["shares"]
    names = shares if figures["kind"] == "rating" else sorted(shares, key=lambda name: -shares[name]["estimate"])

    def cell(part: str, name: str) -> str:
        return with_ends(figures[part][name]) if name in figures[part] else ""

    return [(name, cell("shares", name), cell("precision", name), cell("recall", name)) for name in names]


def basis(found: Json) -> str:
    """What the figures are figures of."""
    if found["labelled"] == found["total"]:
        return "People labelled every task, so the figures are exact."
    sample = max(figures["sample"] for figures in found["questions"].values())
    low = found["intervals"].get("accuracy", {}).get("low", 1)
    is_below = found["state"] == "done" and low < (found["accuracy_low"] or 0)
    one_sided = " The guarantee is a bound on one side only, so an interval may reach below it." * is_below
    near = "".join(
        f" For “{name}”, right is within {figures['delta']:.4g}{' days' * (figures['kind'] == 'date')}."
        for name, figures in found["questions"].items()
        if figures["delta"] is not None
    )
    return (
        f"The figures are for all {counted(found['total'], 'row')}, with 95% intervals. They rest on "
        f"{counted(sample, 'random task')} labelled with no suggestion, and take people's labels as right.{near} "
        f"Shares and means are corrected for the model's bias.{one_sided}"
    )


def methods_paragraph(found: Json) -> str | None:
    """None until the goal is met."""
    goal, method = found["goal"], found["method"]
    if goal is None or found["state"] != "done":
        return None
    labelled, total = method["labelled"], method["total"]
    imported = f", including {method['imported']:,} that had been labelled beforehand" * bool(method["imported"])
    sentences = [
        f"We labelled {counted(total, 'document')} in Label Studio, with ato {version('ato')}.",
        f"People labelled {labelled:,} of them ({labelled / total:.0%}){imported}.",
    ]
    if method["annotators"]:
        twice = f"; {method['overlapped']:,} documents were labelled more than once" * bool(method["overlapped"])
        sentences.append(f"The work was done by {counted(method['annotators'], 'annotator')}{twice}.")
    if method["assisted"]:
        sentences.append(f"For {counted(method['assisted'], 'document')} they saw a model's suggestion.")
    if method["reviewed"]:
        sentences.append(f"A reviewer decided the label of {counted(method['reviewed'], 'doubtful document')}.")
    if labelled < total:
        sentences += _of_accuracy(found) if goal["find"] is None else _of_search(found)
    return " ".join(sentences)


def _of_accuracy(found: Json) -> Iterator[str]:
    method = found["method"]
    if method["chosen"]:
        yield "After a random first batch, documents were chosen where a text classifier was least certain."
    rest = counted(method["total"] - method["labelled"], "document")
    yield f"A classifier trained on people's labels labelled the other {rest}."
    if method["sample"]:
        yield (
            f"To validate it, we fixed its labels for the {counted(method['pool'], 'document')} then unlabelled, and "
            f"drew a simple random sample of {method['sample']:,}, which annotators labelled with no suggestion. "
            f"They disagreed with the classifier on {method['wrong']:,}.{_unanswered(method)}"
        )
    if method["mended"]:
        yield f"Going on with the likeliest errors, they replaced {method['mended']:,} more wrong labels."
    for name, figures in found["questions"].items():
        if figures["delta"] is not None:
            unit = " days" * (figures["kind"] == "date")
            yield f"A label of “{name}” counted as correct within {figures['delta']:.4g}{unit}."
    yield (
        f"With 95% confidence, at least {at_least(found['accuracy_low'])} of all final labels are those that the "
        f"annotators would have given ({_bound(method)})."
    )
    if {"accuracy", "machine_accuracy"} <= found["intervals"].keys():
        overall, machine = (with_ends(found["intervals"][name]) for name in ("accuracy", "machine_accuracy"))
        yield f"Estimated accuracy, with 95% intervals, is {overall} overall and {machine} for the classifier's labels."
        yield "Shares and means were corrected for the classifier's errors with the same sample."


def _of_search(found: Json) -> Iterator[str]:
    method, name = found["method"], found["goal"]["find"]
    yield f"Documents were read in the order in which a text classifier found them likely to be “{name}”."
    if method["sample"]:
        yield (
            f"Annotators then labelled a simple random sample of {method['sample']:,} of the {method['pool']:,} "
            f"unread documents with no suggestion, and found {method['wrong']:,} more.{_unanswered(method)}"
        )
    yield (
        f"In all they found {counted(found['found'], 'document')} of the class, which with 95% confidence is at least "
        f"{at_least(found['recall_low'])} of it ({_bound(method)})."
    )


def _unanswered(method: Json) -> str:
    count = method["unanswered"]
    return f" The bound counts as errors the {count:,} that got no unaided answer." * bool(count)


def _bound(method: Json) -> str:
    if not method["sample"]:
        return "counting every document that people did not label as an error"
    repeated = f", corrected for {method['audits']} audits" * (method["audits"] > 1)
    return f"a one-sided bound for sampling without replacement{repeated}"
