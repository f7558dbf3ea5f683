import json
from dataclasses import asdict

from ato.projects.reorder.clearing import clear_ranks
from ato.studio.api.client import Studio
from tests.queues import command, contents, lanes, listed, queue, run, submit, versions, work, writes
from tests.reviews import rating, reviews


def test_old_carriers_go_while_the_order_and_open_tasks_work_on(studio, new_project, team):
    project = new_project(reviews(6))
    run(project)
    held = team[0].next_task(project.id)
    run(project, seed=1, team=(team[1].email,))
    order, lane = queue(studio, project), listed(studio, lanes(studio, project)[team[1].email])
    first = clear_ranks(studio, project, nobody_working=False, dry_run=False)
    assert first.in_use
    submit(team[0], held)
    rest = clear_ranks(studio, project, nobody_working=True, dry_run=False)
    assert (first.deleted + rest.deleted, rest.referenced) == (5, 1)
    assert sorted(versions(studio, project).values()) == [6, 7]
    assert queue(studio, project) == [task for task in order if task != held["id"]]
    assert listed(studio, lanes(studio, project)[team[1].email]) == [task for task in lane if task != held["id"]]
    assert not run(project)["changed"]


def test_after_undo_all_go_but_other_models_predictions_and_those_that_annotations_name(
    studio, new_project, team, proxy
):
    tasks = [{"data": row} for row in reviews(5)]
    for task in tasks[:3]:
        task["predictions"] = [{"result": rating(2), "score": 1e-30, "model_version": "theirs"}]
    project = new_project(tasks)
    studio.update_project(project.id, model_version="theirs")
    run(project)
    work(team[0], project, 1)
    run(project, undo=True)
    annotations = [task["annotations"] for task in contents(studio, project)[0]]
    writes(proxy)
    foretold = clear_ranks(Studio.from_environment(), project, nobody_working=True, dry_run=True)
    assert writes(proxy) == []
    done = command("clear-ranks", project, "--nobody-working", "--json")
    assert json.loads(done) == asdict(foretold) | {"dry_run": False}
    assert versions(studio, project) == {"theirs": 3, "ato+theirs": 1}
    assert studio.project(project.id).fields["model_version"] == "theirs"
    assert [task["annotations"] for task in contents(studio, project)[0]] == annotations
