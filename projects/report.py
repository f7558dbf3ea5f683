"""`ato report`: gather a project's or an export's work, and write the page."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ato.analysis.report.figures import ReportInput, figures
from ato.analysis.report.page import render
from ato.analysis.report.queue import Backlog
from ato.analysis.report.wording import counted
from ato.corpus.errors import AtoError
from ato.corpus.tables.names import quoted
from ato.projects.annotations.history import History
from ato.projects.annotations.judging import Judged
from ato.projects.annotations.sources import Source, project_source
from ato.runtime.atomic import replacing
from ato.runtime.json_types import Json
from ato.studio import survey
from ato.studio.answers.outdated import advice
from ato.studio.answers.submissions import Origin
from ato.studio.api.pages import annotation_page, project_page

if TYPE_CHECKING:
    from ato.studio.api.client import Project, Studio


def file_report(source: Source, project_url: str | None, n_topics: int | None, seed: int) -> Json:
    """An export that holds no unlabelled task may have been made without them, so it tells nothing of what is left."""
    address = project_page(project_url or "")
    if project_url and not address:
        raise AtoError("--project-url is not a project's address. Give it like https://example.org/projects/3.")
    with closing(History(source, n_topics, seed)) as history:
        left = sum(not is_done for is_done in history.is_done.values())
        work = _gather(source, history)
    if history.has_untouched_tasks:
        work = replace(work, backlog=Backlog(len(history.is_done), left, left), seat_sizes=history.seat_sizes)
    return _linked(figures(work, seed), None if source.is_flat else address)


def project_report(
    studio: "Studio", project: "Project", labels: Sequence[str], n_topics: int | None, seed: int
) -> Json:
    from ato.projects.annotations.backlog import read_backlog, read_seat_sizes
    from ato.projects.finish.data_set import goal_figures

    source = project_source(studio, project, labels)
    with closing(History(source, n_topics, seed)) as history:
        work = _gather(source, history)
    sizes = read_seat_sizes(studio, project) if history.is_study else {}
    backlog = read_backlog(studio, project, history.topics)
    work = replace(work, backlog=backlog, seat_sizes=sizes, data_set=goal_figures(studio, project))
    return _linked(figures(work, seed), studio.page_url(project.id))


def write_report(report: Json, output: Path) -> None:
    page = render(report).encode(errors="replace")
    with replacing(output) as file:
        file.write(page)


def _gather(source: Source, history: History) -> ReportInput:
    read = list(history)
    annotations = [row for row in read if not row.is_decision]
    rows = [row for row in annotations if row.origin is None or not Origin(row.origin).is_machine_made]
    if not rows:
        raise AtoError(f"{source.title} has no annotations by people. Label some tasks, then run this again.")
    judged = Judged(history, with_model=True)
    questions, main = judged.controls, next(iter(history.controls), "")
    left_out = [f"{each} {advice(source.project_id)}" for each in history.questions.outdated]
    for name in questions if source.project_id is None else ():
        if count := sum(
            row.answers.get(name) is not None and name not in row.labels and not row.skipped for row in rows
        ):
            left_out.append(f"Too large, or not of the control's kind: {counted(count, 'answer')} to {quoted(name)}.")
    if count := len(annotations) - len(rows):
        left_out.append(
            f"Made by Create Annotations From Predictions, not by people: {counted(count, 'annotation')}. "
            "Label Studio counts their tasks as done, and so does the progress here."
        )
    return ReportInput(
        title=source.title,
        annotations=rows,
        questions=list(questions.values()),
        main=questions.get(main),
        topic_names=history.topics.names,
        survey={name: (question, survey.LIKERT) for name, question in survey.QUESTIONS.items()},
        left_out=left_out,
        is_flat=source.is_flat,
        untold=history.untold,
        decisions=[row for row in read if row.is_decision],
        team=judged.team(rows) if history.is_checked or len({row.annotator for row in rows}) > 1 else (),
        disagreements=[
            row for case in judged.cases() for row in judged.listed(case) if row["reason"] == "disagreement"
        ],
        label_errors=judged.label_errors(),
        has_model=main in judged.consensus and any(judged.consensus[main].opinions),
        codebook=source.config.codebook(main),
    )


def _linked(report: Json, page_url: str | None) -> Json:
    for case in (*report.get("label_errors", ()), *report.get("disagreements", ())):
        if page_url and isinstance(case["task_id"], int):
            case["url"] = annotation_page(page_url, case["task_id"], case.get("annotation_id"))
    return report
