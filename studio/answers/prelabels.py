"""The answers that other models have stored in a project."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from ato.corpus.scale import Label
from ato.runtime.json_types import Json
from ato.studio.answers.submissions import Answer, read_answers
from ato.studio.controls.control import Control
from ato.studio.queue.ranks import Rank

Prelabels = dict[str, dict[str, Answer]]
"""A task's, by model version and control name."""

_OUR_VERSION = re.compile(r"ato($|[-+: ])")


def is_ours(version: object, score: object = None) -> bool:
    """A suggestion, a copy of a pre-label, or a carrier, which may be stored under another backend's version."""
    return bool(_OUR_VERSION.match(str(version)) or (isinstance(score, float) and Rank.of(score)))


def read_prelabels(task: Json) -> Prelabels:
    """Each version's newest. The task may come from a request, so nothing about it is taken on trust."""
    listed = task.get("predictions")
    return {
        str(each["model_version"]): read_answers(item for item in each["result"] if _is_answer(item))
        for each in sorted(filter(_is_theirs, listed if isinstance(listed, list) else ()), key=_age)
    }


def prelabel(found: Prelabels, control: Control, version: str | None) -> Label | None:
    """None if that version gave no answer that the control allows."""
    kind, parts = found.get(version or "", {}).get(control.name, ("", ()))
    return control.label(parts) if kind == control.tag else None


def best_version(control: Control, labelled: Collection[Prelabels], sizes: Mapping[str, int]) -> str | None:
    """The version that answers the control on most labelled tasks. `sizes` counts each one's predictions in all."""
    answers = Counter(key for found in labelled for key in found if prelabel(found, control, key) is not None)
    seen = {version for found in labelled for version in found}
    useful = (version for version in sizes if answers[version] or version not in seen)
    return max(useful, key=lambda version: (answers[version], sizes[version], version), default=None)


def _is_theirs(prediction: object) -> bool:
    if not isinstance(prediction, dict) or not isinstance(prediction.get("result"), list):
        return False
    version = prediction.get("model_version")
    return bool(version) and not is_ours(version, prediction.get("score"))


def _is_answer(item: object) -> bool:
    return isinstance(item, dict) and isinstance(item.get("from_name"), str)


def _age(prediction: Json) -> int:
    return prediction["id"] if isinstance(prediction.get("id"), int) else 0
