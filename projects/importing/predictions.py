"""The predictions in a file of tasks."""

import logging
import math
import re
from collections import defaultdict
from typing import Any

from ato.corpus.tables.names import listed
from ato.corpus.tables.table import Table
from ato.runtime.json_types import Json
from ato.studio.answers.prelabels import is_ours
from ato.studio.answers.submissions import shown_version
from ato.studio.api.client import Project, Studio
from ato.studio.config import LabelConfig

log = logging.getLogger(__name__)

PRELABELS = "prelabels: "
"""With the column's name after it, the model version of --prelabels."""
PRELABELS_ARE_HIDDEN = (
    "Annotators do not see the --prelabels. ato's backend tests them against people's labels, and uses them in its "
    "suggestions as far as they prove right."
)


def read_predictions(table: Table, config: LabelConfig) -> dict[int, list[Json]]:
    """By row, ready to send. The server would store what no page can show, so that is left out here, and told."""
    found: dict[int, list[Json]] = defaultdict(list)
    left_out: dict[str, dict[int, None]] = defaultdict(dict)
    for index, row in enumerate(table.rows):
        given = row.get("predictions") or []
        for prediction in given if isinstance(given, list) else [given]:
            if fault := _fault(prediction, config):
                left_out[fault][index] = None
            else:
                version = str(prediction.get("model_version") or f"from {table.path.name}")
                result = config.marked(config.adapted(prediction["result"]))
                found[index].append({"result": result, "model_version": version} | _score(prediction))
    for fault, rows in left_out.items():
        log.warning("%s: predictions are left out that %s.", table.where(*rows), fault)
    return dict(found)


def tell_of(studio: Studio, project: Project, created: list[Json], skipped: list[Json]) -> None:
    """Say what an admin would not expect of the predictions of these tasks."""
    versions = {version for task in created for version in _versions_from_file(task)}
    # A project that showed no model has just been given the last one imported.
    if unshown := versions and versions - {shown_version(studio.project(project.id).fields)}:
        log.warning(
            "The predictions of %s are stored, but annotators see only the model chosen under Settings > Annotation.",
            listed(sorted(unshown)),
        )
    if count := sum(map(bool, map(_versions_from_file, skipped))):
        log.info("%s rows with predictions were in the project already. Their tasks stay as they are.", f"{count:,}")


def _versions_from_file(task: Json) -> set[str]:
    versions = (each["model_version"] for each in task.get("predictions", ()))
    return {version for version in versions if not version.startswith(PRELABELS)}


def _fault(prediction: Any, config: LabelConfig) -> str | None:
    if not isinstance(prediction, dict) or not isinstance(prediction.get("result"), list):
        return 'have no list under "result" (an export may hold only their ids)'
    if is_ours(prediction.get("model_version"), _score(prediction).get("score")):
        return "ato made for another project, since it orders and suggests afresh"
    for item in prediction["result"]:
        if not isinstance(item, dict):
            return 'have something other than objects under "result"'
        # A relation has no control of its own.
        if "from_name" in item and not is_control(name := str(item["from_name"]), config):
            return f"answer {name!r}, a control that the label config lacks. Give --label-config one that has it"
    return None


def is_control(name: str, config: LabelConfig) -> bool:
    """A Repeater puts a number in place of the `{{idx}}` in a name."""
    patterns = (r"\d+".join(map(re.escape, re.split(r"\{\{\w*\}\}", known))) for known in config.answer_names)
    return name in config.answer_names or any(re.fullmatch(pattern, name) for pattern in patterns)


def _score(prediction: Json) -> Json:
    try:
        score = float(prediction["score"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return {}
    return {"score": score} if math.isfinite(score) else {}
