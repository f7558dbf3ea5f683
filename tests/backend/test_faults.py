"""Workers, Redis, the disk and Label Studio fail; learning goes on, and no request fails."""

import os
import random
import signal
import time
from pathlib import Path

import pytest

from ato.backend.store import Store
from ato.projects.connecting import connect
from ato.studio.api.client import Project, Studio
from tests.faults import Fault, Proxy
from tests.loop import Caller, labelled_tasks, true_rating
from tests.reviews import STARS, reviews, write_csv
from tests.servers import start_studio, until

TEXTS = [row["text"] for row in reviews(3, seed=1)]


@pytest.fixture
def project(new_project):
    return new_project(labelled_tasks(120, 80))


@pytest.fixture
def add_label(studio, project):
    """Label the next open task, and give the number of labelled ones."""
    tasks = enumerate(list(studio.tasks(project.id, ["data"]))[80:], 81)

    def add():
        count, task = next(tasks)
        studio.post(f"/api/tasks/{task['id']}/annotations/", {"result": true_rating(task["data"]["text"])})
        return count

    return add


def connected(studio, backend, project):
    connect(studio, project.id, backend.url, {})
    return Caller(backend, project)


def children(process):
    files = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(child) for file in files for child in file.read_text().split()]


def test_two_backends_and_two_workers_serve_one_project(studio, redis, serve, background, project, add_label):
    one = connected(studio, serve(), project)
    other = Caller(serve(), project)
    assert (one.version(), other.version(), one.state()["pending"]) == ("ato-0", "ato-0", True)
    workers = [background("worker"), background("worker")]
    one.fitted_on(80)
    seen = []
    for _ in range(12):
        count = add_label()
        seen.append(int(other.version().split("-")[1]))
    assert one.fitted_on(count) == other.fitted_on(count)
    assert seen == sorted(seen)
    assert one.suggestions(TEXTS) == other.suggestions(TEXTS) != [[]] * 3
    fitted = [line.split()[4] for worker in workers for line in worker.output().splitlines() if "learned" in line]
    assert len(fitted) == one.state()["fits"] and fitted.count(str(count)) <= 2


def test_a_fit_outlives_its_worker_and_redis(studio, redis, proxy, serve, background, project, add_label):
    caller = connected(studio, serve(), project)
    worker = background("worker")
    caller.fitted_on(80)
    proxy.faults.append(Fault("GET", "/api/tasks", after=random.Random(0).randrange(4), before=worker.kill))
    count = add_label()
    worker.process.wait()
    worker.start()
    caller.fitted_on(count)

    redis.stop()
    count = add_label()
    assert all(caller.suggestions(TEXTS))
    redis.start()
    caller.fitted_on(count)
    assert "Traceback" not in worker.output()


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds the training process through /proc")
def test_a_killed_backend_or_trainer_loses_no_label(studio, serve, project, add_label):
    backend, rng = serve(), random.Random(0)
    caller = connected(studio, backend, project)
    caller.fitted_on(80)
    for _ in range(2):
        count = add_label()
        time.sleep(rng.uniform(0, 0.4))
        (trainer,) = children(backend.process)
        backend.kill()
        status = Path(f"/proc/{trainer}/status")
        until(lambda status=status: not status.exists() or "zombie" in status.read_text())
        backend.start()
        assert all(caller.suggestions(TEXTS))
        caller.fitted_on(count)
    count = add_label()
    os.kill(*children(backend.process), signal.SIGKILL)
    caller.fitted_on(count)


def test_label_studio_errors_and_outages_are_waited_out(studio, proxy, serve, project, add_label):
    caller = connected(studio, serve(), project)
    caller.fitted_on(80)
    proxy.faults += [Fault("GET", "/api/tasks", answer) for answer in (429, 500, 502, None)]
    caller.fitted_on(add_label())
    assert proxy.all_happened() and caller.state()["last_error"] is None

    proxy.faults.append(Fault("GET", "/api/projects", 403))
    count = add_label()
    assert "refused" in until(lambda: caller.state()["last_error"])["message"]
    caller.fitted_on(count)
    assert caller.state()["last_error"] is None


@pytest.mark.timeout(600)
def test_an_import_and_the_backend_outlast_a_restart_of_label_studio(
    serve, background, processes, tmp_path, monkeypatch
):
    processes.append(server := start_studio(tmp_path / "studio"))
    processes.append(proxy := Proxy(server.url))
    monkeypatch.setenv("LABEL_STUDIO_URL", proxy.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", server.login.api_key)
    studio = Studio(server.url, server.login.api_key)
    project = Project(studio.post("/api/projects/", {"title": "restarted", "label_config": STARS}))
    studio.post(f"/api/projects/{project.id}/import", labelled_tasks(80, 80))
    caller = connected(studio, serve(), project)
    caller.fitted_on(80)

    def restart():
        server.stop()
        server.start()

    proxy.faults.append(Fault("POST", "/import", before=restart))
    importing = background("import", write_csv(tmp_path / "more.csv", reviews(100, seed=3)), "--project", project.id)
    until(proxy.all_happened)
    assert all(caller.suggestions(TEXTS))
    assert importing.process.wait() == 0, importing.output()
    tasks = list(studio.tasks(project.id, ["data"]))
    assert len(tasks) == 180
    studio.post(f"/api/tasks/{tasks[-1]['id']}/annotations/", {"result": true_rating(tasks[-1]["data"]["text"])})
    caller.fitted_on(81)


def test_a_file_that_is_cut_short_is_rebuilt(studio, serve, new_project):
    backend, projects = serve(), {name: new_project(labelled_tasks(120, 80)) for name in ("model", "corpus")}
    callers = [connected(studio, backend, project) for project in projects.values()]

    def suggested():
        return [[each["result"] for found in caller.suggestions(TEXTS) for each in found] for caller in callers]

    for caller in callers:
        caller.fitted_on(80)
    before = suggested()
    backend.stop()
    for name, project in projects.items():
        file = Store(studio.url, project.uid).path(f"{name}.npz")
        file.write_bytes(file.read_bytes()[:1000])
    backend.start()
    until(lambda: all(len(results) == len(TEXTS) for results in suggested()))
    assert suggested() == before


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="limits another process, which only Linux can")
def test_a_full_disk_keeps_the_last_model_until_there_is_room(studio, serve, project, add_label):
    import resource

    backend = serve()
    caller = connected(studio, backend, project)
    version = caller.fitted_on(80)["version"]
    (trainer,) = children(backend.process)
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(trainer, resource.RLIMIT_FSIZE, (4096, most))
    count = add_label()
    assert "model.npz" in until(lambda: caller.state()["last_error"])["message"]
    assert caller.version() == version and all(caller.suggestions(TEXTS))
    assert not list(Store(studio.url, project.uid).folder.glob("*.part"))
    resource.prlimit(trainer, resource.RLIMIT_FSIZE, (most, most))
    caller.fitted_on(count)


@pytest.mark.regression
def test_a_deleted_project_stops_serving_and_leaves_no_words(studio, serve, project, new_project, ato_home, subtests):
    backend, unseen, kept = serve(), new_project(labelled_tasks(20, 5)), new_project(labelled_tasks(20, 5))
    caller = connected(studio, backend, project)
    caller.fitted_on(80)
    for other in (unseen, kept):
        connected(studio, backend, other).fitted_on(5)
    assert all(caller.suggestions(TEXTS))
    for doomed in (project, unseen):
        studio.delete(f"/api/projects/{doomed.id}/")
    caller.post("/webhook")
    with subtests.test("suggestions"):
        until(lambda: not any(caller.suggestions(TEXTS)), 30)
    assert not list(ato_home.rglob(f"{project.uid}/*.npz"))
    backend.stop()
    backend.start()
    until(lambda: not list(ato_home.rglob(f"{unseen.uid}/*.npz")), 30)
    assert list(ato_home.rglob(f"{kept.uid}/*.npz"))
