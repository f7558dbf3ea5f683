"""`ato study`: a timing experiment, in a project of its own that holds copies of a project's unfinished tasks.

A copy leaves the team's queue, config and suggestions out of the experiment, and the experiment out of their project.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from itertools import islice

from ato.analysis.study.adherence import SURVEY, check_seats
from ato.analysis.study.design import Assignment, Groups, Paired
from ato.analysis.study.power import Needs, needs
from ato.backend.forgetting import forget_deleted_texts
from ato.backend.store import Store
from ato.corpus.errors import AtoError
from ato.corpus.tables.names import quoted
from ato.ordering import TopicSpace
from ato.projects.annotations.backlog import read_seat_sizes
from ato.projects.annotations.history import History
from ato.projects.annotations.sources import project_source
from ato.projects.finish.notice import settings_before
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio import survey
from ato.studio.answers.submissions import read_submissions
from ato.studio.api import views
from ato.studio.api.client import ANNOTATED, UNFINISHED, Project, Studio, where
from ato.studio.api.importing import import_for_ids
from ato.studio.meta import TaskMeta
from ato.studio.page.topic_line import without_topic_line
from ato.studio.texts import read_texts

COPIED_SETTINGS = ("expert_instruction", "show_instruction", "show_skip_button", "enable_empty_annotation")
TIMED_TASKS = 2000
UNSEEN = where("annotators", "empty", True, "List")
SEAT = "Seat {}"


@dataclass(frozen=True)
class Study:
    """A study that is planned but not yet in Label Studio. `seats` holds each seat's tasks, in order."""

    title: str
    settings: Json
    seats: list[list[Json]]
    needs: Needs


def plan_study(
    studio: Studio,
    project: Project,
    design: Paired | Groups,
    *,
    title: str | None = None,
    with_survey: bool = False,
    n_topics: int | None = None,
    seed: int = 0,
) -> Study:
    title = (title or f"{type(design).__name__} study of project {project.id}").strip()
    xml = without_topic_line(project.fields["label_config"])
    with progress.step("Reading the project"):
        tasks = {task["id"]: task for task in studio.tasks(project.id, ["data", "meta"], [UNFINISHED, UNSEEN])}
        texts = {key: text for key, text in read_texts(project.config, tasks.values()).items() if text.strip()}
        design.check(len(texts))
        lead_times = _lead_times(studio, project)
    documents, pool = [tasks[key] for key in texts], list(texts.values())
    forget_deleted_texts(studio, project)
    stored = None if n_topics or design.method == "thesis" else Store(studio.url, project.uid).load("topics")
    with progress.step("Drawing the documents"):
        topics = stored or TopicSpace.fit(pool, method=design.method, n_topics=n_topics, seed=seed)
        seats = design.seats(pool, topics, seed)
    fields = project.fields | settings_before(project)
    settings = {name: fields[name] for name in COPIED_SETTINGS} | {
        "label_config": survey.with_survey(xml) if with_survey else xml,
        "description": f"Open your own link, or the tab of your seat, and choose {views.BUTTON}.",
    }
    copies = [_copies(documents, seat, number, with_survey) for number, seat in enumerate(seats, 1)]
    return Study(title, settings, copies, needs(design, lead_times))


def create_study(studio: Studio, study: Study) -> tuple[Project, list[str]]:
    """The new project, and a link for each seat. If this fails, the project is removed before anyone has a link."""
    found = studio.project_titled(study.title)
    project, is_new = (found, False) if found else studio.ensure_project(study.title, **study.settings)
    if not is_new:
        raise AtoError(
            f"Project {project.id} has the title {quoted(study.title)} already. If it is this study, "
            f"`ato study check --project {project.id}` shows its links. To start another, give --title a new name."
        )
    try:
        links = []
        with progress.step("Making the seats", len(study.seats)) as advance:
            for number, tasks in enumerate(study.seats, 1):
                ids = import_for_ids(studio, project, tasks)
                own = where("id", "in", {"min": min(ids), "max": max(ids)})
                view = views.save_view(studio, project, SEAT.format(number), [own], sort="id")
                links.append(views.view_url(studio, project, view))
                advance(1)
    except BaseException:
        with suppress(AtoError):
            studio.delete_project(project.id)
        raise
    return project, links


def check_study(studio: Studio, project: Project) -> list[Json]:
    """The fields of each Seat, and its link as `url`."""
    if not (sizes := read_seat_sizes(studio, project)):
        raise AtoError(f"Project {project.id} is not a study. Give --project the id that `ato study` printed.")
    with closing(History(project_source(studio, project))) as history:
        seats, _ = check_seats(list(history), sizes)
    tabs = views.read_views(studio, project)
    links = {(view["data"] or {}).get("title"): views.view_url(studio, project, view) for view in tabs}
    return [asdict(seat) | {"url": links.get(SEAT.format(seat.seat), "")} for seat in seats]


def _lead_times(studio: Studio, project: Project) -> list[list[float]]:
    times = defaultdict(list)
    for task in islice(studio.tasks(project.id, ["annotations"], [ANNOTATED]), TIMED_TASKS):
        for submission in read_submissions(task):
            if submission.origin.is_label and submission.lead_time and submission.lead_time > 0:
                times[submission.annotator].append(submission.lead_time)
    return list(times.values())


def _copies(documents: Sequence[Json], seat: Sequence[Assignment], number: int, with_survey: bool) -> list[Json]:
    """The design goes into `meta`, which no annotator sees and every JSON export keeps."""
    tasks = []
    for position, assigned in enumerate(seat, 1):
        source = documents[assigned.document]
        ours = TaskMeta(
            topic=assigned.topic,
            seat=number,
            seat_position=position,
            treatment=assigned.treatment,
            practice=assigned.practice,
            source_task_id=source["id"],
        )
        data = survey.document_data(source["data"]) if with_survey else source["data"]
        tasks.append({"data": data, "meta": ours.over(source["meta"])})
    if with_survey:
        ours = TaskMeta(seat=number, seat_position=len(seat) + 1, treatment=SURVEY)
        tasks.append({"data": survey.survey_data(tasks[0]["data"]), "meta": ours.over(None)})
    return tasks
