"""Looking at a live project's queue, for the tests of reordering."""

from itertools import pairwise

from ato.projects.reorder.options import ReorderOptions
from ato.projects.reorder.run import reorder
from ato.studio.api.client import Studio, where
from ato.studio.queue.lanes import read_lane_views
from tests.reviews import rating, subject_of

DRAFTED = where("draft_exists", "equal", True, "Boolean")


def run(project, **wishes):
    """`ato reorder` in this process, which saves its start-up; it goes through the proxy if the test has one."""
    studio = Studio.from_environment()
    return reorder(studio, studio.project(project.id), ReorderOptions(**wishes))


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
    emails = {user["id"]: user["email"] for user in studio.get("/api/users/")}
    return {emails[lane.user]: lane.view for lane in read_lane_views(studio, project)}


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


def contents(studio, project):
    """Every task with its annotations and drafts, without the count of its predictions."""
    tasks = list(studio.tasks(project.id, ["data", "meta", "updated_at", "is_labeled", "overlap", "annotations"]))
    drafted = studio.tasks(project.id, [], [DRAFTED])
    drafts = [draft for task in drafted for draft in studio.get(f"/api/tasks/{task['id']}/drafts")]
    return tasks, [{key: draft[key] for key in ("id", "task", "user", "result", "updated_at")} for draft in drafts]
