"""Bringing labels and another model's answers into a project, for new tasks and for those that it holds."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ato.projects.importing.rows import Layout
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.answers.outdated import read_renames
from ato.studio.answers.questions import Questions
from ato.studio.answers.submissions import FIELDS, Submission, read_answers, read_submissions
from ato.studio.api import imported
from ato.studio.api.client import ANNOTATED, Project, Studio
from ato.studio.api.predictions import list_with_predictions, of_versions
from ato.studio.queue import carriers

log = logging.getLogger(__name__)


def label_held(studio: Studio, project: Project, layout: Layout, held: Mapping[int, Json]) -> int:
    """Give the labels of each row to its `held` task, unless that has one. Gives the number of tasks that got any."""
    labels = layout.labels
    if not (rows := [row for row in labels if row in held]):
        return 0
    has = {
        task["id"]: [each for each in read_submissions(task) if each.origin.is_label]
        for task in studio.tasks(project.id, FIELDS, [ANNOTATED])
    }
    new = [row for row in rows if not has.get(held[row]["id"])]
    questions = Questions(project.config, read_renames(studio, project))
    if other := [row for row in rows if (its := has.get(held[row]["id"])) and not _agrees(labels[row], its, questions)]:
        log.warning(
            "%s: the project has another label, and keeps it. To take the file's, delete the annotation in "
            "Label Studio (tasks %s), and run `ato import` with the file.",
            layout.table.where(*other),
            ", ".join(str(held[row]["id"]) for row in other[:5]),
        )
    if new:
        account = imported.ensure_account(studio)
        with progress.step("Adding labels", len(new)) as advance:
            for row in new:
                for result in labels[row]:
                    imported.add_annotation(studio, held[row]["id"], result, account)
                advance(1)
    return len(new)


def _agrees(results: list[list[Json]], given: list[Submission], questions: Questions) -> bool:
    """A label whose class has been mapped to another agrees with that one too."""
    (theirs,) = read_submissions({"annotations": [{"result": results[-1]}]})
    labels = questions.labels(theirs).items()
    return any(
        theirs.answers.items() <= each.answers.items() or (labels and labels <= questions.labels(each).items())
        for each in given
    )


def prelabel_held(studio: Studio, project: Project, predictions: Mapping[int, Json], held: Mapping[int, Json]) -> int:
    """Give each row's prediction to its `held` task, unless the newest of that version says the same."""
    if not (wanted := {held[row]["id"]: each for row, each in predictions.items() if row in held}):
        return 0
    version = next(iter(wanted.values()))["model_version"]
    for task in list_with_predictions(studio, project, ["model_version", "result"], [of_versions([version])]):
        own = [each for each in task["predictions"] if each["model_version"] == version]
        newest = max(own, key=lambda each: each["id"], default=None)
        if newest and (new := wanted.get(task["id"])) and read_answers(newest["result"]) == read_answers(new["result"]):
            del wanted[task["id"]]
    _upload(studio, project, [each | {"task": task} for task, each in wanted.items()])
    return len(wanted)


def restore_predictions(studio: Studio, project: Project, tasks: Sequence[Json], held: Mapping[int, Json]) -> None:
    """Give the predictions of each row of `tasks` to its `held` task, if that was stored without them."""
    if not (wanted := {held[row]["id"]: tasks[row]["predictions"] for row in held if tasks[row].get("predictions")}):
        return
    versions = sorted({each["model_version"] for its in wanted.values() for each in its})
    for task in list_with_predictions(studio, project, ["model_version"], [of_versions(versions)]):
        if any(each["model_version"] in versions for each in task["predictions"]):
            wanted.pop(task["id"], None)
    _upload(studio, project, [each | {"task": task} for task, its in wanted.items() for each in its])


def _upload(studio: Studio, project: Project, predictions: list[Json]) -> None:
    with progress.step("Adding the model's answers", len(predictions)) as advance:
        carriers.upload(studio, project, predictions, advance)


@contextmanager
def showing_no_new_model(studio: Studio, project: Project) -> Iterator[None]:
    """A project that shows no model takes the last one that is imported, and fills its answer in on every task."""
    if project.fields["model_version"]:
        yield
        return
    studio.update_project(project.id, show_collab_predictions=False)
    try:
        yield
    finally:
        if studio.probe() is None:
            was_on = project.fields["show_collab_predictions"]
            studio.update_project(project.id, model_version="", show_collab_predictions=was_on)
