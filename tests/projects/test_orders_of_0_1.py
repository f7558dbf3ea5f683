"""Orders, notes and lanes in the format of ato 0.1."""

import json

import pytest

from ato.projects.reorder.joining import join_added
from ato.studio.api.client import where
from ato.studio.api.views import read_views, save_view
from ato.studio.queue.ranks import Rank
from tests.queues import (
    checks,
    command,
    faults,
    follow_the_fixes,
    labellers,
    lanes,
    listed,
    queue,
    settings_of,
    versions,
    work,
)
from tests.reviews import reviews

FIRST = {"sampling": "Uniform sampling", "model_version": "", "skip_queue": "REQUEUE_FOR_OTHERS"}


@pytest.fixture
def old_project(studio, new_project):
    """Eight tasks, ranked against their ids, with lanes for `people`. Gives the project and its order."""

    def make(people=(), **settings):
        project = new_project(reviews(8), **settings)
        order = [task["id"] for task in studio.tasks(project.id, [])][::-1]
        users = [person.studio.get("/api/current-user/whoami")["id"] for person in people]
        note = {"band": 7, "number": 1, "version": "ato", "topics": "0a1b2c3d", "shape": {"seed": 4}}
        note["before"] = {name: value for name, value in FIRST.items() if people or name != "skip_queue"}
        note |= {"team": users, "is_named": True, "deal": "5e6f7a8b"} if people else {}
        earlier = note | {"band": 3, "number": 9, "shape": {"seed": 1}}
        notes = [json.dumps(note), json.dumps(earlier), "{", "[]", '{"band": "high"}']
        rows = [(order[0], 1.0, f"ato-note {text}") for text in notes]
        rows += [(task, Rank(7, 2**28 + 4096 * at, 0, at // 4).score, "ato") for at, task in enumerate(order)]
        rows += [
            (task, 1.0, f"ato-lane-{users[at // 4 % len(users)]}-5e6f7a8b.") for at, task in enumerate(order) if users
        ]
        predictions = [
            {"task": task, "result": [], "score": score, "model_version": name} for task, score, name in rows
        ]
        studio.post(f"/api/projects/{project.id}/import/predictions", predictions)
        save_view(studio, project, "Default")
        for person, user in zip(people, users, strict=True):
            lane = where("predictions_model_versions", "contains", [f"ato-lane-{user}-5e6f7a8b."], "List")
            save_view(studio, project, f"Lane: {person.email}", [lane], "predictions")
        skips = {"skip_queue": "REQUEUE_FOR_ME"} if people else {}
        studio.update_project(project.id, sampling="Uncertainty sampling", model_version="ato", **skips)
        return project, order

    return make


def test_an_order_stays_whole_and_its_notes_become_a_record(studio, old_project):
    project, order = old_project()
    assert not faults(project)
    assert json.loads(command("reorder", project, "--seed", 4, "--json"))["ranked"] == 0
    assert (queue(studio, project), versions(studio, project)) == (order, {"ato": 8})
    command("reorder", project, "--undo")
    assert settings_of(studio, project) == FIRST


def test_an_order_that_was_undone_stays_undone(studio, old_project):
    project, _ = old_project()
    studio.update_project(project.id, **FIRST)
    assert not faults(project)
    command("clear-ranks", project, "--nobody-working")
    assert versions(studio, project) == {}
    assert "nothing to undo" in command("reorder", project, "--undo")


def test_lanes_stay_whole_and_a_task_that_skips_had_stranded_is_served(studio, old_project, team):
    project, order = old_project(people := team[:3:2])
    pages = lanes(studio, project)
    for person in people:
        person.skip({"id": order[0]})
    assert set(faults(project)) == {"skips", "lanes", "stranded tasks"}
    follow_the_fixes(project)
    assert settings_of(studio, project)["skip_queue"] == "REQUEUE_FOR_OTHERS"
    assert [listed(studio, view) for view in lanes(studio, project).values()] == [order[:4], order[4:]]
    assert [work(person, project, 8, pages[person.email]) for person in people] == [order[1:4], order[4:]]
    assert work(team[1], project, 8) == order[:1]


def test_the_backend_restores_skip_queue_by_itself(studio, old_project, team):
    project, order = old_project(team[:2])
    join_added(studio, studio.project(project.id))
    assert (settings_of(studio, project)["skip_queue"], queue(studio, project)) == ("REQUEUE_FOR_OTHERS", order)
    command("reorder", project, "--undo")
    assert (settings_of(studio, project), lanes(studio, project)) == (FIRST, {})


def test_one_lane_for_an_overlap_of_two_is_removed(studio, old_project, team):
    project, _ = old_project(team[:1], maximum_annotations=2)
    assert "cannot finish" in checks(project)["lanes"]["detail"]
    follow_the_fixes(project)
    for person in team[:2]:
        work(person, project, 1)
    assert sorted(map(len, labellers(studio, project).values())) == [0] * 7 + [2]


def test_undo_works_after_the_notes_were_deleted(studio, old_project, team):
    project, _ = old_project(team[:2])
    for version in versions(studio, project):
        if version.startswith("ato-note"):
            studio.request("DELETE", f"/api/projects/{project.id}/model-versions/", {"model_version": version})
    command("reorder", project, "--undo")
    assert settings_of(studio, project) == FIRST | {"sampling": "Sequential sampling"}
    assert [view["data"]["title"] for view in read_views(studio, project)] == ["Default"]
