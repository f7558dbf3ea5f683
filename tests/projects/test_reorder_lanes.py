"""Lanes on a real server."""

from itertools import groupby, pairwise

import pytest

from ato.corpus.errors import AtoError
from ato.projects.reorder.joining import join_added
from ato.projects.reorder.options import ReorderOptions
from ato.projects.reorder.run import reorder
from ato.studio.api.client import Studio, where
from ato.studio.api.views import read_views
from tests.queues import (
    checks,
    command,
    faults,
    follow_the_fixes,
    giving_lanes_to,
    labellers,
    lanes,
    listed,
    queue,
    run,
    settings_of,
    subjects,
    submit,
    switches,
    work,
    writes,
)
from tests.reviews import rating, reviews


def named(people):
    return tuple(person.email for person in people)


def contents(studio, project):
    return {email: listed(studio, view) for email, view in lanes(studio, project).items()}


def test_those_at_work_get_lanes_that_share_out_whole_groups(studio, new_project, team, proxy):
    project, people = new_project(reviews(150)), team[:3]
    for person in people:
        work(person, project, 1)
    drafted = people[2].next_task(project.id)["id"]
    people[2].studio.post(f"/api/tasks/{drafted}/drafts", {"result": rating(1)})
    printed = command("reorder", project, "--lanes", "--batch-size", 50)
    views, tasks, order = lanes(studio, project), contents(studio, project), queue(studio, project)[::-1]
    assert set(views) == set(named(people))
    assert sorted(task for lane in tasks.values() for task in lane) == sorted(order)
    assert drafted in tasks[people[2].email]
    assert all(40 <= len(lane) <= 58 for lane in tasks.values())
    subject, owner = subjects(studio, project), {task: email for email, lane in tasks.items() for task in lane}
    assert switches(owner, order) <= switches(subject, order) + 4
    assert "presses Label Tasks As Displayed" in printed
    for person in people:
        view, lane = views[person.email], tasks[person.email]
        assert f"/projects/{project.id}/data?tab={view['id']}" in printed
        assert "tasks:data.stars" in view["data"]["hiddenColumns"]["explore"]
        # The tasks that were next for the plain button may be open, and go last.
        assert lane[:-3] == [task for task in order if task in lane[:-3]]
        assert work(person, project, 2, view) == lane[:2]
    writes(proxy)
    assert not run(project)["changed"]
    assert writes(proxy) == []


def test_a_second_run_feeds_an_empty_lane_and_open_pages_follow(studio, new_project, team):
    project, (quick, slow) = new_project(reviews(24)), team[:2]
    run(project, team=named([quick, slow]), batch_size=8)
    pages, before = lanes(studio, project), contents(studio, project)
    assert work(quick, project, 24, pages[quick.email]) == before[quick.email]
    held = slow.next_task(project.id, pages[slow.email])

    assert not run(project)["lanes_changed"]
    after = contents(studio, project)
    assert after[quick.email]
    assert sorted(after[quick.email] + after[slow.email]) == sorted(before[slow.email])
    assert after[slow.email][:5] == before[slow.email][:5]
    submit(slow, held)
    assert not run(project)["changed"]
    assert work(slow, project, 24, pages[slow.email]) == after[slow.email][1:]
    assert work(quick, project, 24, pages[quick.email]) == after[quick.email]


def test_a_page_left_open_on_an_old_lane_serves_nobody_elses_tasks(studio, new_project, team):
    project, people = new_project(reviews(12)), team[:2]
    command("reorder", project, *giving_lanes_to(people))
    page = lanes(studio, project)[people[0].email]
    command("reorder", project, "--seed", 1, "--batch-size", 4)
    assert set(work(people[0], project, 12, page)).isdisjoint(theirs := contents(studio, project)[people[1].email])
    assert contents(studio, project)[people[1].email] == theirs
    page = lanes(studio, project)[people[1].email]
    command("reorder", project, "--undo")
    assert people[1].next_task(project.id, page) is None


def test_a_skipped_task_goes_to_someone_else(studio, new_project, team):
    project, people = new_project(reviews(4), maximum_annotations=2), team[:3]
    command("reorder", project, *giving_lanes_to(people))
    pages = lanes(studio, project)
    people[0].skip(skipped := people[0].next_task(project.id, pages[people[0].email]))
    assert work(people[0], project, 8, pages[people[0].email]).count(skipped["id"]) == 0
    assert settings_of(studio, project)["skip_queue"] == "REQUEUE_FOR_OTHERS"
    assert "skipped" in checks(project)["lanes"]["detail"]
    join_added(studio, studio.project(project.id))
    for person in people:
        work(person, project, 4, pages[person.email])
    assert [(len(each), len(set(each))) for each in labellers(studio, project).values()] == [(2, 2)] * 4


@pytest.mark.regression
def test_a_task_that_everyone_with_a_lane_has_skipped_is_served_to_someone_else(studio, new_project, team):
    project = new_project(reviews(1))
    command("reorder", project, *giving_lanes_to(team[:2]))
    (task,) = studio.tasks(project.id, [])
    for person in team[:2]:
        person.skip(task)
    assert work(team[2], project, 1) == [task["id"]]


@pytest.mark.regression
def test_lanes_are_made_on_request_and_only_if_they_can_finish(studio, new_project, team, subtests):
    project = new_project(reviews(4), maximum_annotations=2)
    work(team[0], project, 1)
    printed = command("reorder", project, "--annotators", 1)
    with subtests.test("one person at work"):
        assert list(lanes(studio, project)) == []
        assert "--lanes" in printed
        assert not faults(project)
    with subtests.test("one person named"), pytest.raises(AtoError, match="from 2 people, and lanes for 1 cannot"):
        command("reorder", project, *giving_lanes_to(team[:1]))
    command("reorder", project, *giving_lanes_to(team[:2]))
    studio.update_project(project.id, maximum_annotations=3)
    follow_the_fixes(project)
    assert not lanes(studio, project)
    studio.update_project(project.id, skip_queue="REQUEUE_FOR_ME")
    with pytest.raises(AtoError, match="REQUEUE_FOR_ME"):
        command("reorder", project, *giving_lanes_to(team))
    command("reorder", project, "--undo")
    assert settings_of(studio, project)["skip_queue"] == "REQUEUE_FOR_ME"


@pytest.mark.regression
def test_a_lane_meets_the_plain_button_only_at_its_end_and_status_tells(studio, new_project, team):
    project, people = new_project(reviews(12)), team[:2]
    command("reorder", project)
    earlier = team[3].next_task(project.id)["id"]
    printed = command("reorder", project, *giving_lanes_to(people))
    held, tasks = team[2].next_task(project.id), contents(studio, project)
    for lane in tasks.values():
        assert {earlier, held["id"]}.isdisjoint(lane[:-3])
    assert "keep to their lane" in printed

    # Only the server of `ato up` has tabs that heed locks.
    (owner,) = (person for person in people if held["id"] in tasks[person.email])
    assert work(owner, project, 12, lanes(studio, project)[owner.email]) == tasks[owner.email]
    submit(team[2], held)
    found = checks(project)["extra labels"]
    assert found["detail"].startswith(f"1 task ({held['id']})")
    assert "--no-lanes" in found["fix"]


@pytest.mark.regression
def test_status_counts_what_each_person_has_left_and_sees_a_narrowed_lane_and_a_copy_stays(
    studio, new_project, team, subtests
):
    project, people = new_project(reviews(4), maximum_annotations=2), team[:2]
    command("reorder", project, *giving_lanes_to(people))
    view = lanes(studio, project)[people[0].email]
    work(people[0], project, 3, view)
    with subtests.test("tasks left"):
        assert f"{people[0].email} 1, {people[1].email} 4" in checks(project)["lanes"]["detail"]
    studio.post("/api/dm/views/", {"project": project.id, "data": view["data"] | {"title": "Mine"}})
    view["data"]["filters"]["items"].append(where("id", "less", 1))
    studio.patch(f"/api/dm/views/{view['id']}/", {"data": view["data"]})
    with subtests.test("a narrowed lane"):
        assert faults(project) == {"lanes": f"Run: ato reorder --project {project.id}"}
    command("reorder", project)
    with subtests.test("a copy"):
        assert "Mine" in [view["data"]["title"] for view in read_views(studio, project)]
    assert not faults(project)
    for person in people:
        work(person, project, 4, lanes(studio, project)[person.email])
    printed = command("reorder", project, "--no-lanes")
    assert not lanes(studio, project)
    assert [view["data"]["title"] for view in read_views(studio, project)] == ["Default", "Mine"]
    assert "lanes removed: 2" in printed


def test_no_task_is_stranded_by_a_closed_tab_a_new_task_or_a_change_of_team(studio, new_project, team):
    project = new_project(reviews(40))
    run(project, team=named(team[:3]), batch_size=20)
    before = contents(studio, project)
    studio.delete(f"/api/dm/views/{lanes(studio, project)[team[0].email]['id']}/")
    assert run(project)["changed"]
    assert contents(studio, project) == before

    studio.post(f"/api/projects/{project.id}/import", reviews(6, seed=1))
    run(project, team=named([team[1], team[3]]))
    after = contents(studio, project)
    assert set(after) == set(named([team[1], team[3]]))
    assert sorted(task for lane in after.values() for task in lane) == sorted(subjects(studio, project))

    run(project, lanes=False)
    assert not lanes(studio, project)
    assert settings_of(studio, project)["skip_queue"] == "REQUEUE_FOR_OTHERS"
    assert len(queue(studio, project)) == 46


def test_with_overlap_each_task_is_in_enough_lanes_and_no_pair_repeats(studio, new_project, team):
    project, people = new_project(reviews(60), maximum_annotations=2), team[:3]
    ids = list(subjects(studio, project))
    for person, task in zip(people, ids, strict=False):
        person.submit({"id": task}, rating(3))
    summary = run(project, lanes=True)
    assert "overlap" in summary["why_lanes"]
    tasks, subject = contents(studio, project), subjects(studio, project)
    assert [sum(task in lane for lane in tasks.values()) for task in ids] == [1] * 3 + [2] * 57
    pairs = []
    for person, done in zip(people, ids, strict=False):
        lane = tasks[person.email]
        assert done not in lane
        assert switches(subject, lane) < len(lane) / 4
        pairs += [pair for _, group in groupby(lane, subject.get) for pair in pairwise(group)]
        assert work(person, project, 2, lanes(studio, project)[person.email]) == lane[:2]
    assert len(set(pairs)) == len(pairs)


def test_an_edition_that_would_shuffle_the_ranks_is_told_of_lanes(studio, new_project, team):
    class Enterprise(Studio):
        def get(self, path, **params):
            return {"edition": "Enterprise"} if path == "/api/version/" else super().get(path, **params)

    project = new_project(reviews(20))
    for person in team[:2]:
        work(person, project, 1)
    assert (
        "two members"
        in reorder(Enterprise.from_environment(), studio.project(project.id), ReorderOptions())["why_lanes"]
    )
    assert not lanes(studio, project)
