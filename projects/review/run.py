"""`ato review`: the annotators' records, and the cases that need a decision."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from ato.analysis.report.agreements import agreements
from ato.analysis.review.voter import FEWEST_LABELS
from ato.corpus.errors import AtoError
from ato.corpus.tokens import tokenise
from ato.projects.annotations.history import History
from ato.projects.annotations.judging import Case, Judged
from ato.projects.annotations.sources import Source
from ato.runtime.json_types import Json
from ato.studio.controls.registry import TAG_NAMES

if TYPE_CHECKING:
    from ato.studio.api.client import Project, Studio


def review_file(source: Source, limit: int | None) -> Json:
    judged, figures = _judge(source)
    queue = {"queued": 0, "waiting": None, "skipped": None, "review_project": None, "url": None}
    return queue | figures | _listed(judged, judged.cases(due_only=limit is None)[:limit])


def review_project(
    studio: "Studio", project: "Project", source: Source, limit: int | None, seed: int, dry_run: bool
) -> Json:
    from ato.projects.review.queue import queue_cases
    from ato.studio.page.review_panel import refuse_review_queue

    refuse_review_queue(project)
    tasks: dict[int, Json] = {}

    def kept(task: Json) -> Json:
        """For its copy, so that it is read only once."""
        tasks[task["id"]] = {name: task[name] for name in ("id", "data", "annotations")}
        return task

    if (source.total or 0) >= FEWEST_LABELS:
        tokenise([""])  # Compiled code loads while the server lists the first labels.
    judged, figures = _judge(replace(source, tasks=map(kept, source.tasks)))
    if judged.is_study:
        raise AtoError(f"Project {project.id} is a study, whose tasks are copies. `ato report` shows its annotators.")
    done = queue_cases(studio, project, judged, tasks, limit, seed, dry_run)
    queue = {
        "queued": len(done.added),
        "waiting": done.waiting,
        "skipped": done.skipped,
        "review_project": done.review and done.review.id,
        "url": done.review and studio.page_url(done.review.id),
    }
    return queue | figures | _listed(judged, done.added)


def _judge(source: Source) -> tuple[Judged, Json]:
    with closing(History(source, with_topics=False)) as history:
        judged, rows = Judged(history, with_model=True), [row for row in history if not row.is_decision]
    if not judged.consensus:
        raise AtoError(f"{source.title} has nothing to review: nobody has answered a {TAG_NAMES}, or marked spans.")
    team = judged.team(rows)
    figures = agreements(rows, list(judged.controls.values()))
    return judged, {"annotators": team[0]["annotators"], "team": team, "is_flat": source.is_flat} | figures


def _listed(judged: Judged, cases: Sequence[Case]) -> Json:
    disagreements = sum(case.is_disagreement for case in cases)
    rows = [row for case in cases for row in judged.listed(case)]
    return {"disagreements": disagreements, "likely_errors": len(cases) - disagreements, "cases": rows}
