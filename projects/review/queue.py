"""The review project: copies of the doubtful tasks, each with the answers that it was given."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from ato.backend.store import Store
from ato.corpus.scale import Kind, Label
from ato.ordering import TopicSpace, order
from ato.projects.annotations.judging import Case, Judged
from ato.projects.finish.notice import settings_before
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.answers.decisions import review_project, set_review_project
from ato.studio.answers.submissions import read_submissions
from ato.studio.api import views
from ato.studio.api.client import ANNOTATED, UNFINISHED, Project, Studio
from ato.studio.api.importing import import_for_ids
from ato.studio.config import LabelConfig
from ato.studio.controls.control import Control
from ato.studio.meta import TaskMeta
from ato.studio.page import review_panel
from ato.studio.page.marker import is_marker
from ato.studio.spans import result_for

FILLED = "the answers given"
BATCH = 50
AT_ONCE = 500
TEXTS_FOR_TOPICS = 2000
TITLE_LENGTH = 50
COPIED_SETTINGS = ("expert_instruction", "show_instruction", "enable_empty_annotation")


@dataclass(frozen=True)
class Queued:
    """`added` are this run's. `waiting` counts the review project's tasks with no decision yet, `skipped` or not."""

    added: list[Case]
    waiting: int
    skipped: int
    review: Project | None


def queue_cases(
    studio: Studio,
    project: Project,
    judged: Judged,
    tasks: Mapping[int, Json],
    limit: int | None,
    seed: int,
    dry_run: bool,
) -> Queued:
    """Add the cases that the review project lacks. A task that still waits for a label waits for its review too."""
    with Store(studio.url, project.uid).lock("review"):
        review = review_project(studio, project)
        there = {TaskMeta.of(task).source_task_id for task in studio.tasks(review.id, ["meta"])} if review else set()
        unfinished = {task["id"] for task in studio.tasks(project.id, [], [UNFINISHED, ANNOTATED])}
        cases = [case for case in judged.cases(due_only=limit is None) if case.task not in there | unfinished][:limit]
        if not dry_run and (cases or review):
            review = _prepared(studio, project, review)
            copies = _copies(studio, project, judged, tasks, cases, seed) if cases else []
            with progress.step("Queueing", len(copies)) as advance:
                for start in range(0, len(copies), AT_ONCE):
                    advance(len(import_for_ids(studio, review, copies[start : start + AT_ONCE])))
            views.ensure_default_view(studio, review)
        waiting = studio.count_tasks(review.id, [UNFINISHED]) if review else 0
        skipped = studio.count_tasks(review.id, [UNFINISHED, ANNOTATED]) if review else 0
    return Queued(cases, waiting + len(cases) * dry_run, skipped, review)


def _prepared(studio: Studio, project: Project, review: Project | None) -> Project:
    """The review project, with the page that the project has now."""
    fields = project.fields | settings_before(project)
    settings = {name: fields[name] for name in COPIED_SETTINGS}
    settings["label_config"] = review_panel.with_review_panel(project.fields["label_config"])
    if review is not None:
        studio.ensure_settings(review, **settings)
        return review
    taken, name = set(studio.project_titles().values()), f"Review of {project.id}: {project.fields['title']}"
    titles = (name[: TITLE_LENGTH - 5].strip() + f" ({number})" * (number > 1) for number in count(1))
    about = f"Press Label All Tasks. What you submit here becomes the final label in project {project.id}."
    review, _ = studio.ensure_project(next(one for one in titles if one not in taken), description=about, **settings)
    set_review_project(studio, project, review)
    return review


def _copies(
    studio: Studio, project: Project, judged: Judged, tasks: Mapping[int, Json], cases: Sequence[Case], seed: int
) -> list[Json]:
    texts = list(dict.fromkeys([*(case.text for case in cases), *judged.texts]))[:TEXTS_FOR_TOPICS]
    topics = Store(studio.url, project.uid).load("topics") or TopicSpace.fit(texts, seed=seed)
    copies = []
    for number, start in enumerate(range(0, len(cases), BATCH)):
        batch = cases[start : start + BATCH]
        with progress.quietly():
            ordered = order([case.text for case in batch], batch_size=BATCH, topics=topics, seed=seed)
        for place, topic in zip(ordered.indices.tolist(), ordered.topic.tolist(), strict=True):
            case = batch[place]
            panel = "\n".join(_panel(case, judged.controls, judged.names))
            meta = TaskMeta(topic=topic, batch=number, source_task_id=case.task).over(None)
            data, result = tasks[case.task]["data"], _filled(case, tasks[case.task], project.config, judged)
            predictions = [{"model_version": FILLED, "result": result}] if result else []
            copies.append({"data": data | {review_panel.KEY: panel}, "meta": meta, "predictions": predictions})
    return copies


def _panel(case: Case, controls: Mapping[str, Control], names: Mapping[object, str]) -> Iterator[str]:
    """Answers come in the order of their names, which gives away neither who is trusted nor what won."""
    trouble = "People disagree" if case.is_disagreement else "A model doubts this label"
    yield f"{trouble}. What you submit becomes the final label of task {case.task}."
    for name, question in case.questions.items():
        control, given = controls[name], defaultdict(list)
        for vote in question.ballot.votes:
            kept = " (kept a suggestion)" * (vote.suggested == vote.label)
            given[_spelled(control, vote.label, case.text)].append(names[vote.annotator] + kept)
        if question.expected is not None and not question.doubt.is_disagreement:
            given[_spelled(control, question.expected, case.text)].append("a model")
        about = f"{name}: " * (len(controls) > 1)
        yield from (f"{about}{label} — {', '.join(sorted(who))}" for label, who in sorted(given.items()))


def _spelled(control: Control, label: Label, text: str) -> str:
    if control.scale.kind is Kind.SPANS and label:
        return "; ".join(f"“{text[start:end]}” {name}" for start, end, name in control.value(label))
    return control.spell(label)


def _filled(case: Case, task: Json, config: LabelConfig, judged: Judged) -> list[Json]:
    """Answers that are not in doubt, so that only the others need a key. Spans in doubt are there to be corrected."""
    made = [one for one, read in zip(task["annotations"], read_submissions(task), strict=True) if read.origin.is_label]
    latest: Json = max(made, key=lambda annotation: annotation["id"], default={"result": []})
    items = [item for item in latest["result"] if not is_marker(item) and item.get("from_name") not in case.questions]
    for name, question in case.questions.items():
        if (control := judged.controls[name]).scale.kind is Kind.SPANS and control in config.controls:
            items = [item for item in items if item.get("type") != "relation"]
            items += result_for(config, control, question.verdict.label, task)
    return items
