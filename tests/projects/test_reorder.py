"""`ato reorder` on a real server, for the plain Label All Tasks button."""

import json
import shutil

import pytest

from ato.backend.store import Store
from ato.corpus.errors import AtoError
from ato.projects.reorder import snapshot
from ato.projects.reorder.run import serve_next
from tests import imports
from tests.loop import labelled_tasks
from tests.queues import command, lanes, listed, queue, run, settings_of, subjects, switches, versions, work, writes
from tests.reviews import reviews

SPANS = """<View><Labels name="parts" toName="body"><Label value="Thing"/></Labels>
<Text name="body" value="$text"/></View>"""


def test_the_button_serves_topic_groups_whatever_the_controls(ato, studio, new_project, team):
    project = new_project(reviews(120), SPANS, sampling="Uniform sampling")
    printed = ato("reorder", "--project", project.id).stdout
    order, subject = queue(studio, project), subjects(studio, project)
    assert sorted(order) == sorted(subject)
    assert switches(subject, order) < switches(subject, sorted(order)) / 4
    assert [annotator.next_task(project.id)["id"] for annotator in team] == order[:4]
    assert "sampling: Uniform sampling -> Uncertainty sampling" in printed
    assert any(word in printed for word in ("kettle", "toaster", "blender", "oven", "pan", "whisk", "ladle"))
    assert "Topic switches: " in printed
    assert f"Label All Tasks at {studio.page_url(project.id)}" in printed


def test_a_dry_run_tells_the_truth_and_a_second_run_writes_nothing(
    studio, new_project, team, proxy, ato_home, monkeypatch
):
    project = new_project(labelled_tasks(90, 10))
    foretold = run(project, dry_run=True, seed=3)
    assert writes(proxy) == []
    assert not list(ato_home.rglob("*.npz"))
    done = run(project, seed=3)
    assert done == foretold | {"dry_run": False}
    assert (done["tasks"], done["ranked"]) == (80, 80)
    assert done["switches"]["after"] < done["switches"]["before"] / 3
    assert [path for _, path in writes(proxy) if "/api/label" not in path] == [
        f"/api/projects/{project.id}/{end}" for end in ("import/predictions", "")
    ]
    order = queue(studio, project)

    assert work(team[0], project, 2) + work(team[1], project, 1) == order[:3]
    assert not run(project, seed=3)["changed"]
    shutil.rmtree(ato_home / "projects")
    monkeypatch.setattr(snapshot, "MOST_AT_ONCE", 0)
    again = run(project)
    assert not again["changed"]
    assert again["switches"]["before"] == again["switches"]["after"]
    assert writes(proxy) == []


def test_topics_stay_until_new_ones_are_asked_for(studio, new_project):
    project = new_project(reviews(80))
    words = {each["topic"]: each["words"] for each in run(project)["topics"]}
    first = queue(studio, project)
    reshuffled = run(project, seed=1)
    assert {each["topic"]: each["words"] for each in reshuffled["topics"]} == words
    assert queue(studio, project) != first
    assert len(run(project, topics=2)["topics"]) == len(Store(studio.url, project.uid).load("topics")) == 2
    assert not run(project, new_topics=True)["changed"]
    assert run(project, method="thesis", batch_size=30)["batches"] == 3
    run(project, reset=True)
    assert queue(studio, project) == first


def test_added_tasks_join_their_groups_at_the_next_run_on_any_machine(studio, new_project, ato_home):
    project = new_project(reviews(80))
    run(project)
    old = queue(studio, project)
    studio.post(f"/api/projects/{project.id}/import", reviews(20, seed=1))
    shutil.rmtree(ato_home / "projects")
    assert run(project)["ranked"] == 20
    new, subject = queue(studio, project), subjects(studio, project)
    assert [task for task in new if task in old] == old
    assert len(new) == 100
    assert switches(subject, new) <= switches(subject, old) + 6


def test_batches_grow_with_the_people_at_work(new_project, team):
    alone, shared = new_project(reviews(105)), new_project(reviews(105))
    for annotator in team[:3]:
        work(annotator, shared, 1)
    assert run(shared, dry_run=True)["batches"] < run(alone, dry_run=True)["batches"]
    assert run(alone, dry_run=True, annotators=3)["batches"] == run(shared, dry_run=True)["batches"]


def test_undo_restores_the_settings_from_any_machine(studio, new_project, team, ato_home):
    project = new_project(reviews(30), sampling="Uniform sampling")
    before = settings_of(studio, project)
    run(project)
    run(project, seed=1, team=(team[0].email, team[1].email))
    shutil.rmtree(ato_home / "projects")
    assert run(project, undo=True, dry_run=True)["changed"]
    assert settings_of(studio, project) != before
    undone = json.loads(command("reorder", project, "--undo", "--json"))
    assert settings_of(studio, project) == before
    assert undone["lanes_removed"] == 2
    assert [view["data"]["title"] for view in studio.get("/api/dm/views/", project=project.id)] == ["Default"]
    assert not run(project, undo=True)["changed"]

    studio.update_project(project.id, sampling="Sequential sampling")
    run(project)
    run(project, undo=True)
    assert run(project)["ranked"] == 0
    run(project, undo=True)
    assert settings_of(studio, project) == before | {"sampling": "Sequential sampling"}


def test_switching_predictions_off_loses_the_order_and_a_run_restores_it_without_showing_them(studio, new_project):
    project = new_project(reviews(20))
    run(project)
    order = queue(studio, project)
    assert not studio.update_project(project.id, show_collab_predictions=False).fields["model_version"]
    assert run(project)["ranked"] == 0
    assert queue(studio, project) == order
    assert not studio.project(project.id).fields["show_collab_predictions"]


def test_a_strategy_chooses_the_next_batch_which_is_still_grouped(studio, new_project, proxy):
    tasks = labelled_tasks(130, 30)
    for task in tasks[40::3]:
        task["data"]["text"] *= 3
    project = new_project(tasks)
    run(project, batch_size=30)
    old = queue(studio, project)
    assert run(project, select="longest")["ranked"] == 30
    new, subject = queue(studio, project), subjects(studio, project)
    assert sorted(new[:30]) == sorted(subject)[40::3]
    assert new[30:] == [task for task in old if task not in new[:30]]
    assert switches(subject, new[:30]) <= 5
    assert run(project, select="entropy")["ranked"] == 30
    writes(proxy)
    assert not run(project, select="entropy")["changed"]
    assert writes(proxy) == []


def test_chosen_tasks_are_served_next_in_topic_order_with_the_button_and_in_lanes(studio, new_project, team):
    project = studio.project(new_project(reviews(60)).id)
    run(project, batch_size=30)
    old, subject = queue(studio, project), subjects(studio, project)
    chosen = sorted(old)[::4]
    assert serve_next(studio, project, [*chosen, max(old) + 1])["ranked"] == 15
    new = queue(studio, project)
    assert (sorted(new[:15]), new[15:]) == (chosen, [task for task in old if task not in chosen])
    assert switches(subject, new[:15]) < switches(subject, chosen) / 2
    run(project, team=(team[0].email,))
    lane = listed(studio, lanes(studio, project)[team[0].email])
    serve_next(studio, project, lane[20:50:3])
    assert set(listed(studio, lanes(studio, project)[team[0].email])[:10]) == set(lane[20:50:3])


def test_empty_texts_are_placed_and_a_finished_project_is_left_alone(studio, new_project):
    tiny = new_project([{"text": ""}, {"text": "one"}])
    run(tiny)
    assert len(queue(studio, tiny)) == 2
    finished = new_project(labelled_tasks(3, 3))
    assert run(finished) | {"url": ""} == {
        "project": finished.id, "url": "", "changed": False, "settings": {}, "tasks": 0, "dry_run": False,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("config", "options", "said"),
    [
        ('<View><Image name="image" value="$text"/></View>', {}, "shows no text"),
        (SPANS, {"select": "entropy"}, "cannot weigh spans"),
        (None, {"team": ("nobody@example.org",)}, "no member 'nobody@example.org'"),
        (None, {"lanes": True, "annotators": 999}, "--annotator EMAIL"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_write(studio, new_project, config, options, said):
    project = new_project(reviews(5), config)
    with pytest.raises(AtoError, match=said):
        run(project, **options)
    assert not versions(studio, project)
    assert settings_of(studio, project)["sampling"] == "Sequential sampling"


@pytest.mark.parametrize(
    "flags",
    [
        ("--undo", "--lanes"),
        ("--undo", "--double-code", "0.2"),
        ("--select", "best"),
        ("--method", "best"),
        ("--annotator", "a@b.c", "--no-lanes"),
    ],
)
def test_flags_that_make_no_sense_get_one_line_without_a_server(flags):
    is_ok, _, said = imports.run("reorder", "--project", 1, *flags)
    (line,) = said.splitlines()
    assert not is_ok and flags[0] in line
