"""Looking at a live project's queue, for the tests of reordering."""

import json
import os
import subprocess
from itertools import pairwise

from typer.testing import CliRunner

from ato.cli import reorder as reorder_commands
from ato.cli import status as status_command
from ato.corpus.errors import AtoError
from ato.projects.reorder.options import ReorderOptions
from ato.projects.reorder.run import reorder
from ato.studio.api.client import Studio, where
from ato.studio.api.views import read_views
from tests.reviews import rating, subject_of
from tests.servers import ATO

DRAFTED = where("draft_exists", "equal", True, "Boolean")
IS_OTHER_PROGRAM = "ATO_TEST_PROGRAM" in os.environ


def run(project, **options):
    """`ato reorder` in this process, which saves its start-up; it goes through the proxy if the test has one."""
    studio = Studio.from_environment()
    return reorder(studio, studio.project(project.id), ReorderOptions(**options))


def command(name, project, *flags):
    """What the command prints. It runs in this process, unless another program is under test."""
    flags = ["--project", str(project.id), *map(str, flags)]
    if IS_OTHER_PROGRAM:
        done = subprocess.run([ATO, name, *flags], capture_output=True, text=True)
        if done.returncode:
            raise AtoError(done.stderr)
        return done.stdout
    app, words = (status_command.app, flags) if name == "status" else (reorder_commands.app, [name, *flags])
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def checks(project):
    return {check["name"]: check for check in json.loads(command("status", project, "--json"))["checks"]}


def faults(project):
    """The fix of each."""
    return {name: check["fix"] for name, check in checks(project).items() if check["state"] == "fault"}


def follow_the_fixes(project):
    """Run what `ato status` says to run, after which it must find no fault."""
    fixes = set(faults(project).values())
    assert fixes
    for fix in fixes:
        name, _, _, *flags = fix.removeprefix("Run: ato ").split()
        command(name, project, *flags)
    assert not faults(project)


def giving_lanes_to(people):
    return [word for person in people for word in ("--annotator", person.email)]


def queue(studio, project):
    """The unfinished tasks by their lowest score under the project's version, as uncertainty sampling has them."""
    fields = studio.project(project.id).fields
    assert fields["sampling"] == "Uncertainty sampling"
    scores = {
        task["id"]: min(
            each["score"] for each in task["predictions"] if each["model_version"] == fields["model_version"]
        )
        for task in studio.tasks(project.id, ["predictions", "is_labeled"])
        if not task["is_labeled"]
    }
    assert len(set(scores.values())) == len(scores)
    return sorted(scores, key=scores.get)


def lanes(studio, project):
    """Each lane's view, by its annotator's address."""
    titled = {view["data"]["title"]: view for view in read_views(studio, project)}
    return {title[6:]: view for title, view in titled.items() if title.startswith("Lane: ") and title.count(" ") == 1}


def listed(studio, view):
    """The unfinished tasks that the server lists for a view, in its order."""
    tasks = studio.get("/api/tasks/", view=view["id"], page_size=1000, include="id,is_labeled", review=True)["tasks"]
    return [task["id"] for task in tasks if not task["is_labeled"]]


def work(annotator, project, count, view=None):
    """Label up to `count` tasks as the page does, and give their ids."""
    done = []
    while len(done) < count and (task := annotator.next_task(project.id, view)):
        submit(annotator, task)
        done.append(task["id"])
    return done


def submit(annotator, task):
    parent = task["predictions"][-1]["id"] if task["predictions"] else None
    return annotator.submit(task, rating(3), parent_prediction=parent)


def subjects(studio, project):
    return {task["id"]: subject_of(task["data"]["text"]) for task in studio.tasks(project.id, ["data"])}


def switches(subject, tasks):
    return sum(subject[task] != subject[following] for task, following in pairwise(tasks))


def settings_of(studio, project):
    fields = studio.project(project.id).fields
    return {name: fields[name] or "" for name in ("sampling", "model_version", "skip_queue")}


def versions(studio, project):
    return studio.get(f"/api/projects/{project.id}/model-versions/")


def writes(proxy):
    """The requests since the last call that could have changed something."""
    requests, proxy.requests[:] = list(proxy.requests), []
    assert requests
    return [request for request in requests if request[0] != "GET"]


def labellers(studio, project):
    """Who labelled each task, once for each label."""
    return {
        task["id"]: [each["completed_by"] for each in task["annotations"] if not each["was_cancelled"]]
        for task in studio.tasks(project.id, ["annotations"])
    }


def contents(studio, project):
    """Every task with its annotations and drafts, without the count of its predictions."""
    tasks = list(studio.tasks(project.id, ["data", "meta", "updated_at", "is_labeled", "overlap", "annotations"]))
    drafted = studio.tasks(project.id, [], [DRAFTED])
    drafts = [draft for task in drafted for draft in studio.get(f"/api/tasks/{task['id']}/drafts")]
    return tasks, [{key: draft[key] for key in ("id", "task", "user", "result", "updated_at")} for draft in drafts]
