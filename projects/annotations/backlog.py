"""A live project's unfinished tasks, as a report needs them."""

import heapq
from collections import Counter
from itertools import islice

from ato.analysis.annotations import Annotation
from ato.analysis.report.queue import STRIP, Backlog
from ato.analysis.study.adherence import SURVEY
from ato.corpus.errors import AtoError
from ato.projects.annotations.topics import IMPORT_BAND, Topics, placings
from ato.projects.review.double_coding import RECORD as DOUBLE_CODING
from ato.runtime import progress
from ato.studio.api.client import SEQUENTIAL, UNFINISHED, Project, Studio
from ato.studio.api.predictions import list_with_predictions
from ato.studio.api.records import read_record
from ato.studio.meta import TaskMeta
from ato.studio.queue.carriers import UNCERTAINTY
from ato.studio.texts import task_text


def read_backlog(studio: Studio, project: Project, topics: Topics) -> Backlog:
    """What is left and what Label All Tasks will serve next."""
    sampling = project.fields["sampling"]
    fields = ["data", "meta", "overlap", "total_annotations"]
    if sampling == UNCERTAINTY:
        tasks = list_with_predictions(studio, project, fields, [UNFINISHED])
    else:
        tasks = studio.tasks(project.id, fields, [UNFINISHED])
    first: list[tuple[float, int, Annotation]] = []
    tasks_left = labels_left = studio.count_tasks(project.id, [UNFINISHED])
    # Only ranks and overlap make every task matter.
    is_plain = sampling != UNCERTAINTY and project.fields["maximum_annotations"] == 1
    is_plain = is_plain and not read_record(studio, project, DOUBLE_CODING).get("share")
    with progress.step("Reading the queue"):
        for task in islice(tasks, STRIP if is_plain else None):
            labels_left += max(task["overlap"] - task["total_annotations"] - 1, 0)
            text, place = task_text(project.config, task), next(reversed(placings(task)), None)
            score = place.score if place and place.band != IMPORT_BAND else None
            if sampling == SEQUENTIAL or score is not None:
                entry = (-(score or 0), -task["id"], Annotation(text=text, topic=place.topic if place else None))
                (heapq.heappush if len(first) < STRIP else heapq.heappushpop)(first, entry)
    upcoming = [row for _, _, row in sorted(first, reverse=True)]
    topics.mark(upcoming)
    next_topics = [row.topic for row in upcoming if row.topic is not None]
    return Backlog(project.fields["task_number"], tasks_left, labels_left, next_topics)


def refuse_a_study(studio: Studio, project: Project) -> None:
    if any(TaskMeta.of(task).seat is not None for task in studio.top_tasks(project.id, "id", ["meta"])[1]):
        raise AtoError(
            f"Project {project.id} is a study, whose tasks are copies in the order of its design. "
            "Give --project the id of the project that it was made from."
        )


def read_seat_sizes(studio: Studio, project: Project) -> Counter[int]:
    """How many documents each seat of a study has."""
    metas = map(TaskMeta.of, studio.tasks(project.id, ["meta"]))
    return Counter(meta.seat for meta in metas if meta.seat is not None and meta.treatment != SURVEY)
