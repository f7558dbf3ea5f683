from ato.studio.api.client import Studio
from ato.studio.api.task_ids import last_task_id
from ato.studio.queue import carriers
from tests.queues import versions, work, writes
from tests.reviews import rating, reviews


def upload_to_all(studio, project):
    predictions = [carriers.pre_label(task["id"], rating(1), 0, "theirs") for task in studio.tasks(project.id, [])]
    carriers.upload(studio, project, predictions, lambda count: None)


def test_requests_are_smaller_while_people_label(new_project, team, proxy, monkeypatch):
    project, studio = new_project(reviews(6)), Studio.from_environment()
    monkeypatch.setattr(carriers, "MOST_AMONG_PEOPLE", 2)
    # As an imported label, it has no lead time.
    studio.post(f"/api/tasks/{last_task_id(studio, project)}/annotations/", {"result": rating(2)})
    writes(proxy)
    upload_to_all(studio, project)
    assert len(writes(proxy)) == 1
    work(team[0], project, 1)
    upload_to_all(studio, project)
    assert len(writes(proxy)) == 3
    assert versions(studio, project) == {"theirs": 12}


def test_a_label_that_the_servers_recount_missed_is_counted_again(studio, new_project, team):
    project = new_project(reviews(2))
    (labelled,) = work(team[0], project, 1)
    counts = []

    def lose_the_count(_):
        studio.patch(f"/api/tasks/{labelled}/", {"total_annotations": 0})
        counts.append(next(studio.tasks(project.id, ["total_annotations"]))["total_annotations"])

    carriers.upload(studio, project, [carriers.pre_label(labelled + 1, rating(1), 0.5, "theirs")], lose_the_count)
    assert [*counts, next(studio.tasks(project.id, ["total_annotations"]))["total_annotations"]] == [0, 1]
