"""Kills, lost answers, rival admins and workers."""

import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Timer

import pytest

from ato.backend.jobs.queue import PROJECTS, live_workers, open_queue
from ato.corpus.errors import AtoError
from ato.projects.reorder import remote
from ato.projects.reorder.options import ReorderOptions
from ato.studio.api.client import Studio
from ato.studio.queue import carriers
from ato.studio.queue.lanes import Lane
from tests.faults import Fault
from tests.queues import command, lanes, listed, queue, run, settings_of, subjects, switches, versions, work
from tests.reviews import reviews
from tests.servers import until

UPLOAD = "/import/predictions"
WRITES = [("POST", UPLOAD), ("POST", "/api/dm/views/"), ("PATCH", "/api/projects/"), ("PATCH", "/api/labels/")]


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("ato.projects.reorder.run.PAUSE_SECONDS", 0)
    monkeypatch.setattr(carriers, "POLL_SECONDS", 0.05)


def assert_complete(studio, project, count):
    """Every task has one rank and one lane."""
    found = versions(studio, project)
    assert found["ato"] == sum(number for version, number in found.items() if Lane.of(version)) == count
    assert len(studio.get("/api/dm/views/", project=project.id)) == 4
    in_lanes = [task for view in lanes(studio, project).values() for task in listed(studio, view)]
    assert sorted(in_lanes) == sorted(queue(studio, project))


def test_runs_killed_at_random_requests_leave_a_working_queue(studio, new_project, team, proxy, background, ato_home):
    project, chance = new_project(reviews(40)), random.Random(0)
    flags = ["--annotator", team[0].email, "--annotator", team[1].email]
    points = [
        ("GET", "/api/", chance.randrange(12)),
        (*WRITES[0], 0),
        (*WRITES[1], chance.randrange(3)),
        (*WRITES[2], 0),
    ]
    for method, path, after in points:
        proxy.faults.append(Fault(method, path, applied=True, after=after, before=lambda: process.kill()))  # noqa: B023
        process = background("reorder", "--project", project.id, *flags)
        assert process.process.wait() == -9, process.output()
        assert team[2].next_task(project.id)
        shutil.rmtree(ato_home / "projects", ignore_errors=True)
    run(project, team=(team[0].email, team[1].email))
    assert_complete(studio, project, 40)
    run(project, undo=True)
    assert settings_of(studio, project)["sampling"] == "Sequential sampling"


def test_a_new_order_cut_short_is_served_first_and_completed_later(studio, new_project, team, proxy, monkeypatch):
    project = new_project(reviews(60))
    run(project)
    monkeypatch.setattr(carriers, "MOST_PREDICTIONS", 30)
    proxy.faults.append(Fault("POST", UPLOAD, answer=403, after=1))
    with pytest.raises(AtoError):
        run(project, seed=1)
    written = queue(studio, project)[:30]
    assert work(team[0], project, 1) == written[:1]
    assert run(project)["ranked"] == 30
    assert [task for task in queue(studio, project) if task in written] == written[1:]
    assert versions(studio, project)["ato"] == 120


@pytest.mark.parametrize(("answer", "applied"), [(None, True), (500, False)])
def test_every_write_may_fail_once_before_or_after_it_is_applied(studio, new_project, team, proxy, answer, applied):
    project = new_project(reviews(20))
    proxy.faults += [Fault(method, path, answer, applied) for method, path in WRITES]
    assert run(project, team=(team[0].email, team[1].email))["ranked"] == 20
    assert proxy.all_happened()
    assert_complete(studio, project, 20)


@pytest.mark.regression
def test_an_upload_that_a_proxy_gives_up_on_and_then_delivers_is_sent_once(studio, new_project, proxy):
    project = new_project(reviews(12))
    proxy.faults.append(Fault("POST", UPLOAD, 504, late=True, before=Timer(2, proxy.deliver_late).start))
    command("reorder", project)
    assert sum(UPLOAD in path for _, path in proxy.requests) == 1
    assert versions(studio, project)["ato"] == len(queue(studio, project)) == 12


def test_an_upload_that_never_arrives_is_sent_again_and_one_that_is_too_large_in_parts(
    studio, new_project, proxy, monkeypatch
):
    project = new_project(reviews(12))
    monkeypatch.setattr(carriers, "LATE_SECONDS", 0)
    proxy.faults += [Fault("POST", UPLOAD, 504), Fault("POST", UPLOAD, 413, times=2)]
    command("reorder", project)
    assert sum(UPLOAD in path for _, path in proxy.requests) == 3 + 4
    assert versions(studio, project)["ato"] == len(queue(studio, project)) == 12


def test_a_task_deleted_meanwhile_does_not_stop_the_run(studio, new_project, proxy):
    project = new_project(reviews(20))
    gone = min(subjects(studio, project))
    proxy.faults.append(
        Fault("GET", "/model-versions/", 429, after=1, before=lambda: studio.delete(f"/api/tasks/{gone}/"))
    )
    run(project)
    assert len(queue(studio, project)) == 19


def test_two_admins_on_one_machine_take_turns(studio, new_project, team):
    project = new_project(reviews(20))
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: run(project, team=(team[0].email, team[1].email)), range(2)))
    assert sorted(summary["changed"] for summary in both) == [False, True]
    assert_complete(studio, project, 20)


def test_of_two_orders_written_at_once_from_two_machines_one_wins_whole(
    studio, new_project, proxy, monkeypatch, tmp_path
):
    project = new_project(reviews(80))
    orders = []

    def rival():
        with monkeypatch.context() as elsewhere:
            elsewhere.setenv("ATO_HOME", str(tmp_path))
            run(project, seed=1)
        orders.append(queue(studio, project))

    # The rival does all its work after this run's last look at the server.
    proxy.faults.append(Fault("POST", UPLOAD, applied=True, before=rival))
    monkeypatch.setattr("ato.projects.reorder.run.ATTEMPTS", 1)
    with suppress(AtoError):
        run(project, seed=2)
    subject, served = subjects(studio, project), queue(studio, project)
    assert versions(studio, project)["ato"] == 160
    assert switches(subject, served) <= switches(subject, orders[0]) + 2
    assert not run(project)["changed"]
    run(project, undo=True)
    assert settings_of(studio, project)["sampling"] == "Sequential sampling"


def test_a_worker_does_the_reorder_and_outlives_its_own_death_and_that_of_redis(
    ato, studio, new_project, redis, proxy, background
):
    project = new_project(reviews(20))
    workers = []

    def die_and_restart():
        workers[0].kill()
        workers.append(background("worker"))

    proxy.faults.append(Fault("POST", UPLOAD, applied=True, before=die_and_restart))
    workers.append(background("worker"))
    until(lambda: live_workers(open_queue(PROJECTS)))
    done = ato("reorder", "--project", project.id, "--json")
    assert "Sending it again" in done.stderr
    there, here = json.loads(done.stdout), run(project)
    assert (there.keys(), there["topics"], there["url"]) == (here.keys(), here["topics"], here["url"])
    assert len(queue(studio, project)) == versions(studio, project)["ato"] == 20

    def restart_redis():
        redis.stop()
        redis.start()

    proxy.faults.append(Fault("POST", UPLOAD, 429, before=restart_redis))
    assert remote.reorder_on_worker(studio, project, ReorderOptions(seed=1))["tasks"] == 20
    assert versions(studio, project)["ato"] == 40
    with pytest.raises(AtoError, match="no member"):
        remote.reorder_on_worker(studio, project, ReorderOptions(team=("nobody@example.org",)))


def test_without_a_worker_the_command_says_so_and_leaves_no_job(studio, new_project, redis, monkeypatch):
    monkeypatch.setattr("ato.backend.jobs.remote.PATIENCE_SECONDS", 0)
    with pytest.raises(AtoError, match="No ato worker is running"):
        remote.reorder_on_worker(Studio.from_environment(), new_project(), ReorderOptions())
    assert not len(open_queue(PROJECTS))
