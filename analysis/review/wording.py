"""What the report and `ato review` both say of the annotators."""

from collections.abc import Iterator, Sequence

from ato.analysis.report.wording import counted, with_interval
from ato.corpus.consensus.verdicts import FEWEST_CHECKED
from ato.runtime.json_types import Json


def accuracy(record: Json) -> str:
    if record["accuracy"] is None:
        return "not known"
    return f"{record['accuracy']:.0%} ({record['low']:.0%} to {record['high']:.0%})"


def kept_wrong(record: Json) -> str:
    return f"{record['kept_wrong_suggestions']:,} of {wrong:,}" if (wrong := record["wrong_suggestions"]) else "–"


def confusions(record: Json) -> str:
    return "; ".join(f"“{one['gave']}” for “{one['final']}” ({one['count']})" for one in record["confusions"]) or "–"


def sentences(team: Sequence[Json]) -> Iterator[tuple[str, str, bool]]:
    """Each is an answer, its detail, and whether it is a problem."""
    for part in team:
        about = f" on “{part['control']}”" * (len(team) > 1)
        judged = [record for record in part["annotators"] if record["accuracy"] is not None]
        for record in (record for record in judged if record["weak"]):
            answer = f"{record['annotator']} is less accurate than the others{about}."
            yield answer, f"Their accuracy is {with_interval(record | {'mean': record['accuracy']})}.", True
        for pair in part["confused_pairs"]:
            answer = "The team confuses “{}” with “{}”.".format(*pair["classes"])
            detail = (
                f"{counted(pair['annotators'], 'annotator')} mixed them up, on {counted(pair['tasks'], 'task')}. "
                "Say in the codebook how to tell them apart."
            )
            yield answer, detail, True
        if len(judged) > 1 and not any(record["weak"] for record in judged):
            yield f"No annotator is clearly less accurate than the others{about}.", "", False
        if count := part["disagreements"]:
            detail = (
                "Their consensus is the label until a reviewer decides. "
                f"In all, {counted(part['shared'], 'task')} got several labels."
            )
            yield f"People disagree{about} in {counted(count, 'task')} that nobody has reviewed.", detail, False
        if count := part["outvoted"]:
            detail = (
                "It does so only against people who disagree, or whose record shows errors. ato review queues these."
            )
            yield f"A model outvotes people{about} in {counted(count, 'task')}.", detail, False
        if count := part["reviewed"]:
            yield f"A reviewer has decided the label{about} of {counted(count, 'task')}.", "", False
    if team and all(record["accuracy"] is None for part in team for record in part["annotators"]):
        shared = max(part["shared"] for part in team)
        found = f"Several people labelled {counted(shared, 'task')}" if shared else "No task was labelled by two people"
        needs = (
            f". An accuracy takes {FEWEST_CHECKED} of one's tasks that someone else labelled too, both with no "
            "suggestion on screen"
            if all(part["is_checked_fairly"] for part in team)
            else ", but those are clearly harder than the others. An accuracy takes tasks that were shared at random"
        )
        detail = f"{found}{needs}. To get them, run: ato reorder --project ID --double-code 0.2"
        yield "It is not known how accurate the annotators are.", detail, False
