"""What a task's annotations say, taken together."""

from collections import Counter
from statistics import median, median_low
from typing import cast

from ato.corpus.scale import Kind, Label
from ato.runtime.json_types import Json
from ato.studio.controls.control import Control


def answered(task: Json) -> list[Json]:
    """The task's annotations, oldest first, without skips."""
    kept = (annotation for annotation in task.get("annotations") or () if not annotation.get("was_cancelled"))
    return sorted(kept, key=lambda annotation: annotation.get("id") or 0)


def consensus(control: Control, annotations: list[Json]) -> Label | None:
    """One label for a task: ground truth if marked, else the median or the majority, with each person counted once.

    A tie between classes goes to the latest answer.
    """
    marked = [annotation for annotation in annotations if annotation.get("ground_truth")]
    latest: dict[str, Label] = {}
    for annotation in marked or annotations:
        label = control.read(annotation.get("result"))
        if label is not None:
            person = str(annotation.get("completed_by"))
            latest.pop(person, None)
            latest[person] = label
    labels = list(reversed(latest.values()))
    if not labels:
        return None
    if control.scale.is_numeric:
        middle = median_low if control.scale.kind is Kind.RATING else median
        return middle(cast(list[float], labels))
    if control.scale.kind is Kind.CLASS:
        return Counter(labels).most_common(1)[0][0]
    votes = Counter(name for label in cast(list[tuple[str, ...]], labels) for name in label)
    return tuple(sorted(name for name, count in votes.items() if 2 * count >= len(labels)))


def was_suggested(task: Json, annotation: Json) -> bool:
    """Whether the annotation began from a filled-in prediction. Rank carriers are empty, and fill in nothing."""
    items = [item for item in annotation.get("result") or () if isinstance(item, dict)]
    if any(str(item.get("origin")).startswith("prediction") for item in items):
        return True
    parent = annotation.get("parent_prediction")
    predictions = [prediction for prediction in task.get("predictions") or () if isinstance(prediction, dict)]
    return any(prediction.get("id") == parent and prediction.get("result") for prediction in predictions if parent)
