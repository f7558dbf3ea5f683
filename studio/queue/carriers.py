"""Carriers: predictions whose scores order the queue, so that no task has to be touched."""

import json
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ato.corpus.errors import AtoError
from ato.runtime.json_types import Json
from ato.studio.api.client import ANNOTATED, Project, Studio, changed_since, where
from ato.studio.api.connection import TooLarge, UncertainWrite
from ato.studio.api.predictions import add_predictions, read_versions
from ato.studio.controls.control import is_default
from ato.studio.queue.ranks import CEILING, Rank

VERSION = "ato"
COPYING = "ato+"
"""Starts a version whose carriers hold copies of the pre-labels of the version named after it."""
UNSHOWN = "ato-ranks"
"""Holds the order where only lanes can serve it."""
BLIND = "ato-blind"
"""The version of an empty prediction that marks a task of a random sample, which must show no suggestion."""
UNIFORM = "Uniform sampling"
UNCERTAINTY = "Uncertainty sampling"

# After each request the server recounts the whole project, so large requests are much the quickest. But SQLite is
# locked while it stores one, and an annotator's answer that waits five seconds fails.
MOST_PREDICTIONS = 32_000
MOST_AMONG_PEOPLE = 7_500
AT_WORK = timedelta(minutes=15)
MOST_BYTES = 50_000_000
RECOUNTS = 2
ATTEMPTS = 3
LATE_SECONDS = 30.0
"""A request that got no answer is looked for this long, and as long again as it had taken."""
POLL_SECONDS = 1.0

log = logging.getLogger(__name__)


def rank_of(predictions: Iterable[Json], version: str) -> Rank | None:
    """The rank that counts among one task's predictions."""
    scores = (each["score"] for each in predictions if each["model_version"] == version)
    return Rank.of(min(filter(Rank.of, scores), default=None))


def is_blind(predictions: object) -> bool:
    """Whether the task with these predictions, as any request may give them, must show no suggestion."""
    listed = predictions if isinstance(predictions, list) else ()
    return any(isinstance(each, dict) and each.get("model_version") == BLIND for each in listed)


def pre_labels_of(predictions: Iterable[Json], version: str) -> list[Json]:
    """The predictions that a carrier of this version stands in front of: the version's own, and those it copies."""
    named = (each for each in predictions if each["model_version"] in (version, source(version)))
    return [each for each in named if each["model_version"] != version or not Rank.of(each["score"])]


def source(version: str) -> str:
    return version.removeprefix(COPYING)


def result_to_carry(predictions: Sequence[Json], version: str, defaults: list[Json]) -> list[Json]:
    """The page fills in a task's newest prediction, in place of both its pre-label and the config's default answers."""
    if is_blind(predictions):
        return defaults
    newest_first = (each["result"] for each in reversed(pre_labels_of(predictions, version)))
    return next((result for result in newest_first if result and isinstance(result, list)), defaults)


def fills_in_rightly(predictions: Sequence[Json], version: str, defaults: list[Json]) -> bool:
    """False where a pre-label was added, changed or deleted since the carrier was written, or a default answer was."""
    own = [each["result"] for each in predictions if each["model_version"] == version]
    return not own or own[-1] == result_to_carry(predictions, version, defaults)


def copies_of_deleted(predictions: Sequence[Json], version: str) -> list[int]:
    """The ids of one task's carriers that hold a pre-label, if it has none left."""
    if not version.startswith(COPYING) or pre_labels_of(predictions, version):
        return []
    own = (each for each in predictions if each["model_version"] == version)
    return [each["id"] for each in own if not all(map(is_default, each["result"]))]


def pre_label(task_id: int, result: list[Json], confidence: float, version: str) -> Json:
    """A prediction for `upload` that leaves the task's rank as it is."""
    return {"task": task_id, "result": result, "score": max(confidence, CEILING), "model_version": version}


def upload(studio: Studio, project: Project, predictions: Sequence[Json], advance: Callable[[int], object]) -> None:
    """Add predictions, in order; their ids will rise the same way. Each request is stored whole or not at all."""
    is_large = len(predictions) > MOST_AMONG_PEOPLE
    # An imported label has no lead time, and does not show that anyone is there.
    at_work = [where("avg_lead_time", "empty", False), changed_since(datetime.now(UTC) - AT_WORK)]
    is_busy = is_large and studio.count_tasks(project.id, [ANNOTATED, *at_work])
    most = MOST_AMONG_PEOPLE if is_busy else MOST_PREDICTIONS
    sent = failures = 0
    while sent < len(predictions):
        part = _within_bytes(predictions[sent : sent + most])
        try:
            _send(studio, project, part)
        except TooLarge:
            if len(part) == 1:
                raise
            most = len(part) // 2
        except UncertainWrite:
            failures += 1
            if failures == ATTEMPTS:
                raise
            time.sleep(POLL_SECONDS * failures)
        else:
            sent, failures = sent + len(part), 0
            advance(len(part))
    # The recount reads and then writes, so a label that came in between is left uncounted.
    uncounted = [where("total_annotations", "equal", 0), where("cancelled_annotations", "equal", 0), ANNOTATED]
    for _ in range(RECOUNTS):
        if not predictions or not studio.count_tasks(project.id, uncounted):
            return
        with suppress(UncertainWrite):
            add_predictions(studio, project, [])


def _send(studio: Studio, project: Project, part: Sequence[Json]) -> None:
    """A proxy that gives up on a request may still deliver it, so `UncertainWrite` is raised only after waiting."""
    versions = {prediction["model_version"] for prediction in part}

    def count() -> int:
        return sum(number for version, number in read_versions(studio, project).items() if version in versions)

    before, started = count(), time.monotonic()
    try:
        created = add_predictions(studio, project, part)
    except UncertainWrite as error:
        # A 500 is Label Studio's own last word.
        patience = 0 if error.status == 500 else LATE_SECONDS + time.monotonic() - started
        deadline = time.monotonic() + patience
        if patience:
            log.warning("An upload got no clear answer. Waiting up to %d seconds for it to arrive.", patience)
        while count() < before + len(part):
            if time.monotonic() >= deadline:
                raise
            time.sleep(POLL_SECONDS)
        return
    if created != len(part):
        raise AtoError(f"Label Studio stored {created} of {len(part)} predictions. Read its log for the reason.")


def _within_bytes(predictions: Sequence[Json]) -> Sequence[Json]:
    size = 0
    for count, prediction in enumerate(predictions, 1):
        size += len(json.dumps(prediction["result"]))
        if size > MOST_BYTES:
            return predictions[:count]
    return predictions
