"""A reorder among working annotators, and with the backend running."""

import threading
from concurrent.futures import ThreadPoolExecutor

from ato.corpus.holdout import held_out
from ato.projects.connecting import connect
from ato.projects.reorder.joining import join_added
from ato.studio.api.client import Studio
from ato.studio.queue import carriers
from tests.loop import Caller, label, labelled_tasks, true_rating
from tests.queues import contents, lanes, listed, queue, run, submit, versions, work, writes
from tests.reviews import rating, reviews
from tests.servers import until


def test_people_holding_tasks_notice_nothing_and_added_tasks_join_on_the_webhook(studio, new_project, team, serve):
    project, backend, people = new_project(labelled_tasks(160, 100)), serve(), team[:3]
    connect(studio, project.id, backend.url, {"min_confidence": 0})
    Caller(backend, project).fitted_on(100)
    held = [person.next_task(project.id) for person in people]
    people[0].studio.post(f"/api/tasks/{held[0]['id']}/drafts", {"result": rating(1)})
    before = contents(studio, project)
    run(project)
    assert contents(studio, project) == before
    assert len(before[1]) == 1

    order = [task for task in queue(studio, project) if task not in {each["id"] for each in held}]
    assert [person.next_task(project.id)["id"] for person in people] == [task["id"] for task in held]
    for person, task in zip(people, held, strict=True):
        person.submit(task, true_rating(task["data"]["text"]))
    served = []
    for _ in range(2):
        served += (tasks := [person.next_task(project.id) for person in people])
        for person, task in zip(people, tasks, strict=True):
            person.submit(task, true_rating(task["data"]["text"]))
    assert [task["id"] for task in served] == order[:6]
    assert [any(each["result"] for each in task["predictions"]) for task in served] == [
        not held_out(task["id"]) for task in served
    ]

    studio.post(f"/api/projects/{project.id}/import", reviews(10, seed=1))
    until(lambda: versions(studio, project)["ato"] == 70, pause=0.3)
    assert [task for task in queue(studio, project) if task in order] == order[6:]
    label(people[0], project.id, 1)
    Caller(backend, project).fitted_on(110)


def test_people_who_label_all_through_a_reorder_get_no_error_and_no_task_twice(studio, new_project, team):
    project, is_over, turn = new_project(reviews(200)), threading.Event(), threading.Lock()

    def labelling(person):
        done = []
        while not is_over.wait(0.1):
            # On SQLite, Label Studio itself can give one task to two calls at the same instant.
            with turn:
                task = person.next_task(project.id)
            submit(person, task)
            done.append(task["id"])
        return done

    with ThreadPoolExecutor() as pool:
        people = [pool.submit(labelling, person) for person in team[:3]]
        try:
            run(project)
            run(project, seed=1)
        finally:
            is_over.set()
    done = [task for person in people for task in person.result()]
    assert len(set(done)) == len(done) == studio.project(project.id).fields["total_annotations_number"] > 0
    assert len(queue(studio, project)) == 200 - len(done)


def test_the_backends_look_is_one_request_and_leaves_unordered_projects_alone(studio, new_project, team, proxy):
    project, client = new_project(reviews(20)), Studio.from_environment()

    def add_and_look():
        proxy.requests.clear()
        studio.post(f"/api/projects/{project.id}/import", reviews(2, seed=1))
        join_added(client, studio.project(project.id))
        return writes(proxy)

    assert add_and_look() == []
    run(project, team=(team[0].email, team[1].email))
    assert len(add_and_look()) == 1
    in_lanes = [task for view in lanes(studio, project).values() for task in listed(studio, view)]
    assert sorted(in_lanes) == sorted(queue(studio, project))
    assert len(in_lanes) == 24
    work(team[0], project, 1)
    join_added(client, studio.project(project.id))
    assert len(proxy.requests) == 1
    run(project, undo=True)
    assert add_and_look() == []
    assert versions(studio, project)[carriers.VERSION] == 24
