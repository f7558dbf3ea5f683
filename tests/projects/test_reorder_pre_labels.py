"""Another model's pre-labels go on showing after a reorder."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ato.corpus.errors import AtoError
from ato.projects.reorder.joining import join_added
from ato.projects.reorder.settings import version_for_pre_labels
from ato.studio.api.client import where
from ato.studio.api.views import delete_view, save_view
from ato.studio.queue import carriers
from tests.marks import regression
from tests.queues import command, faults, follow_the_fixes, lanes, listed, queue, run, settings_of, versions
from tests.reviews import rating, reviews


@pytest.fixture
def other_backend(studio):
    """Connect somebody else's backend, which gives every task two stars."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            prediction = {"result": rating(2), "score": 0.01, "model_version": "theirs-1"}
            self.wfile.write(json.dumps({"model_version": "theirs-1", "results": [prediction]}).encode())

        do_GET = do_POST

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield lambda project, title: studio.post("/api/ml/", {"project": project.id, "url": url, "title": title})
        server.shutdown()


def predict(studio, project, stars, version, score=None):
    tasks = studio.tasks(project.id, [])
    predictions = [{"task": t["id"], "result": rating(stars), "score": score, "model_version": version} for t in tasks]
    studio.post(f"/api/projects/{project.id}/import/predictions", predictions)
    studio.update_project(project.id, model_version=version)


def filled_in(task):
    return task["predictions"][-1]["result"]


def test_stored_pre_labels_show_in_the_new_order_and_their_updates_after_the_next_run(studio, new_project, team):
    project = new_project(reviews(20))
    predict(studio, project, 2, "theirs")
    run(project)
    order, task = queue(studio, project), team[0].next_task(project.id)
    assert (task["id"], filled_in(task)) == (order[0], rating(2))

    shown = settings_of(studio, project)["model_version"]
    predict(studio, project, 5, "theirs", score=0)
    studio.update_project(project.id, model_version=shown)
    run(project)
    task = team[1].next_task(project.id)
    assert (task["id"], filled_in(task)) == (order[1], rating(5))
    run(project, undo=True)
    assert settings_of(studio, project)["model_version"] == "theirs"
    assert versions(studio, project)["theirs"] == 40


def test_uploaded_pre_labels_leave_the_order_alone_and_outlive_a_new_one(studio, new_project, team):
    project = new_project(reviews(20))
    run(project)
    order = queue(studio, project)
    version = version_for_pre_labels(studio, studio.project(project.id))
    pre_labels = [carriers.pre_label(task, rating(4), number / 20, version) for number, task in enumerate(order[::-1])]
    carriers.upload(studio, project, pre_labels, lambda count: None)
    task = team[0].next_task(project.id)
    assert (task["id"], filled_in(task)) == (order[0], rating(4))
    run(project, seed=1)
    assert filled_in(team[1].next_task(project.id)) == rating(4)


def test_a_live_backend_goes_on_suggesting(studio, new_project, team, other_backend):
    project = new_project(reviews(20), sampling="Uncertainty sampling")
    other_backend(project, "theirs")
    assert run(project)["settings"] == {}
    tasks = [annotator.next_task(project.id) for annotator in team[:2]]
    assert [(task["id"], filled_in(task)) for task in tasks] == [(id, rating(2)) for id in queue(studio, project)[:2]]
    assert not run(project)["changed"]
    with pytest.raises(AtoError, match="--undo"):
        version_for_pre_labels(studio, studio.project(project.id))
    assert run(project, undo=True)["settings"] == {
        "sampling": {"from": "Uncertainty sampling", "to": "Uniform sampling"}
    }


def test_a_backend_that_ranks_would_silence_stops_the_run_but_lanes_work(studio, new_project, team, other_backend):
    project = new_project(reviews(20))
    other_backend(project, "theirs-1")
    with pytest.raises(AtoError, match=r"silence it\. Rename it .* --lanes"):
        run(project)
    assert not any(versions(studio, project).values())
    assert run(project, team=(team[0].email,))["settings"] == {}
    view = lanes(studio, project)[team[0].email]
    task = team[0].next_task(project.id, view)
    assert (task["id"], filled_in(task)) == (listed(studio, view)[0], rating(2))


def test_predictions_that_would_jump_the_queue_stop_the_run(studio, new_project):
    project = new_project(reviews(5))
    predict(studio, project, 2, "ato")
    with pytest.raises(AtoError, match=r"5 predictions .* no score"):
        run(project)
    assert versions(studio, project) == {"ato": 5}


@pytest.mark.regression
def test_the_first_settings_and_the_pre_labels_survive_every_repair(studio, new_project, team):
    project = new_project(reviews(6))
    predict(studio, project, 2, "theirs")
    first = settings_of(studio, project)
    command("reorder", project)
    for change in ({"show_collab_predictions": False}, {"sampling": "Uniform sampling"}):
        studio.update_project(project.id, **change)
        follow_the_fixes(project)
    studio.update_project(project.id, show_collab_predictions=True)
    assert filled_in(team[0].next_task(project.id)) == rating(2)
    assert set(versions(studio, project)) == {"theirs", "ato+theirs"}
    studio.request("DELETE", f"/api/projects/{project.id}/model-versions/", {"model_version": "ato+theirs"})
    command("reorder", project, "--undo")
    assert settings_of(studio, project) == first
    assert not faults(project)


@pytest.mark.parametrize("by", [regression("command"), "backend"])
def test_pre_labels_that_the_admin_deleted_stop_showing(studio, new_project, team, by):
    def shown_after_the_next_look(people):
        fixes = faults(project)
        if by == "backend":
            join_added(studio, studio.project(project.id))
        else:
            command("reorder", project)
        tasks = [person.next_task(project.id) for person in people]
        return [[each["result"] for each in task["predictions"] if each["result"]] for task in tasks], fixes

    project = new_project(reviews(6))
    predict(studio, project, 2, "theirs")
    command("reorder", project)
    if by == "backend":
        join_added(studio, studio.project(project.id))
    order = queue(studio, project)
    (theirs,) = (each for each in studio.get("/api/predictions/", task=order[0]) if each["model_version"] == "theirs")
    studio.delete(f"/api/predictions/{theirs['id']}/")
    fix = {"pre-labels": f"Run: ato reorder --project {project.id}"}
    shown, fixes = shown_after_the_next_look(team[:2])
    assert shown == [[], [rating(2)]]
    assert fixes == fix
    studio.request("DELETE", f"/api/projects/{project.id}/model-versions/", {"model_version": "theirs"})
    assert shown_after_the_next_look(team[1:2]) == ([[]], fix)
    assert not faults(project) and queue(studio, project) == order
    command("clear-ranks", project, "--nobody-working")
    assert versions(studio, project) == {"ato": 6}


def test_a_tab_that_filters_by_the_other_models_score_is_never_widened_unsaid(studio, new_project, team):
    project = new_project(reviews(6))
    predict(studio, project, 2, "theirs", score=0.9)
    tab = save_view(studio, project, "Doubtful", [where("predictions_score", "less", 0.5)])
    with pytest.raises(AtoError, match="'Doubtful' filters or sorts by Prediction score"):
        command("reorder", project)
    command("reorder", project, "--annotator", team[0].email)
    assert listed(studio, tab) == []
    delete_view(studio, tab)
    assert "Prediction score now holds the ranks" in command("reorder", project, "--no-lanes")
    tab = save_view(studio, project, "Doubtful", [where("predictions_score", "less", 0.5)])
    assert faults(project)["model version"].endswith("--undo")
    command("reorder", project, "--undo")
    assert listed(studio, tab) == []
