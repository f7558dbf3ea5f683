"""Lanes on a real server."""

from itertools import groupby, pairwise

from ato.projects.reorder.options import ReorderOptions
from ato.projects.reorder.run import reorder
from ato.studio.api.client import Studio
from tests.queues import lanes, listed, queue, run, settings_of, subjects, submit, switches, work, writes
from tests.reviews import rating, reviews


def named(people):
    return tuple(person.email for person in people)


def contents(studio, project):
    return {email: listed(studio, view) for email, view in lanes(studio, project).items()}


def test_those_at_work_get_lanes_that_share_out_whole_groups(ato, studio, new_project, team, proxy):
    project, people = new_project(reviews(150)), team[:3]
    for person in people:
        work(person, project, 1)
    drafted = people[2].next_task(project.id)["id"]
    people[2].studio.post(f"/api/tasks/{drafted}/drafts", {"result": rating(1)})
    printed = ato("reorder", "--project", project.id, "--lanes", "--batch-size", 50).stdout
    views, tasks, order = lanes(studio, project), contents(studio, project), queue(studio, project)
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
        assert lane == [task for task in order if task in lane]
        assert work(person, project, 2, view) == lane[:2]
    writes(proxy)
    assert not run(project)["changed"]
    assert writes(proxy) == []


def test_a_second_run_feeds_an_empty_lane_and_a_skip_comes_back(studio, new_project, team):
    project, (quick, slow) = new_project(reviews(24)), team[:2]
    run(project, team=named([quick, slow]), batch_size=8)
    views, before = lanes(studio, project), contents(studio, project)
    quick.skip(skipped := quick.next_task(project.id, views[quick.email]))
    assert work(quick, project, 24, views[quick.email]) == [*before[quick.email][1:], skipped["id"]]
    held = slow.next_task(project.id, views[slow.email])

    assert run(project)["lanes_changed"]
    after = contents(studio, project)
    assert after[quick.email]
    assert sorted(after[quick.email] + after[slow.email]) == sorted(before[slow.email])
    assert after[slow.email][:5] == before[slow.email][:5]
    assert {email: view["id"] for email, view in lanes(studio, project).items()} == {
        email: view["id"] for email, view in views.items()
    }
    submit(slow, held)
    assert not run(project)["changed"]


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
    summary = run(project)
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


def test_an_edition_that_would_shuffle_the_ranks_gets_lanes(studio, new_project, team):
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
    assert set(lanes(studio, project)) == set(named(team[:2]))
