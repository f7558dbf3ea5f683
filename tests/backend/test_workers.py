"""Jobs on `ato worker`, with the releases of rq and redis-py that Label Studio pins and with the latest."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock
from rq import Worker

from ato.backend.jobs import remote
from ato.backend.jobs.queue import PROJECTS, open_queue
from tests.servers import CACHE, Process, until

ROOT = Path(__file__).parents[2]
CALLER = """
import sys
from ato.backend.jobs.queue import PROJECTS, open_queue
from ato.backend.jobs.remote import run_on_workers
from tests.backend.test_workers import squaring
calls = [[int(word)] for word in sys.argv[1:]]
print("results", sorted(run_on_workers(open_queue(PROJECTS), squaring, {"folder": "."}, calls, wait_for_worker=True)))
"""


def squaring(shared):
    """A job that leaves a file when it begins, and ends once there is a file named `go`."""

    def square(number):
        Path(shared["folder"], f"began-{number}").touch()
        until(Path(shared["folder"], "go").exists)
        return number**2 if number >= 0 else {}["a document's words"]

    return square


@pytest.fixture(params=["pinned", "latest"])
def libraries(request, monkeypatch, tmp_path):
    """Processes that the test starts use these releases, and can import this module."""
    paths = [ROOT]
    if request.param == "latest":
        paths.append(folder := CACHE / "latest-rq")
        with FileLock(CACHE / "latest-rq.lock"):
            if not (folder / "installed").exists():
                pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target", folder]
                subprocess.run([*pip, "rq", "redis"], check=True, capture_output=True)
                (folder / "installed").touch()
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, paths)))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def call(processes, tmp_path):
    def start(*numbers):
        processes.append(Process([sys.executable, "-c", CALLER, *numbers], tmp_path / f"caller-{len(processes)}.log"))
        return processes[-1]

    return start


def test_a_worker_without_redis_says_so(ato):
    assert "ATO_REDIS_URL" in ato("worker", ok=False).stderr


@pytest.mark.regression
def test_a_worker_stops_when_told_to_whatever_redis_is_doing(libraries, redis, background, subtests):
    def stop(worker, when, pause=0):
        with subtests.test(when):
            time.sleep(pause)
            worker.process.terminate()
            assert worker.process.wait(15) == 0, worker.output()

    workers, connection = [background("worker") for _ in range(5)], open_queue(PROJECTS).connection
    until(lambda: sum(each.get_state() == "idle" for each in Worker.all(connection)) == 5)
    for pause in (0, 0.1, 0.2):
        stop(workers.pop(), "idle", pause)
    # This holds a worker at a point of its start that only a busy machine would let a signal hit.
    connection.client_pause(60_000, all=False)
    starting = background("worker")
    until(lambda: "Waiting for jobs" in starting.output())
    stop(starting, "Redis is slow to register it")
    redis.stop()
    stop(workers.pop(), "Redis has just gone")
    stop(workers.pop(), "Redis is away", 0.3)


def test_a_busy_worker_finishes_its_job_before_it_stops(libraries, redis, background, call):
    worker, caller = background("worker"), call(3)
    until(Path("began-3").exists)
    worker.process.terminate()
    Path("go").touch()
    assert (worker.process.wait(30), caller.process.wait(30)) == (0, 0)
    assert caller.output().endswith("results [(0, 9)]\n") and "again" not in caller.output()


def test_jobs_outlive_their_worker_and_redis(libraries, redis, background, call):
    doomed, caller = background("worker"), call(2, 5)
    until(Path("began-2").exists)
    doomed.kill()
    redis.stop()
    redis.start()
    Path("go").touch()
    background("worker")
    assert caller.process.wait(60) == 0, caller.output()
    assert caller.output().endswith("results [(0, 4), (1, 25)]\n")
    assert not open_queue(PROJECTS).connection.keys("ato-job-*")

    failing = call(-1)
    assert failing.process.wait(60) == 1
    assert "Unexpected KeyError in square" in failing.output() and "document's words" not in failing.output()


def test_a_job_that_a_worker_takes_as_it_is_withdrawn_is_left_to_the_worker(redis, monkeypatch):
    queue, taken = open_queue(PROJECTS), []
    listed = queue.get_job_ids

    def interrupted(_):
        def list_then_take():
            ids = listed()
            taken.append(queue.pop_job_id())
            return ids

        monkeypatch.setattr(queue, "get_job_ids", list_then_take)
        raise KeyboardInterrupt

    monkeypatch.setattr(remote, "live_workers", interrupted)
    with pytest.raises(KeyboardInterrupt):
        list(remote.run_on_workers(queue, squaring, {}, [[1], [2], [3]]))
    assert listed() == []
    assert [key.decode() for key in queue.connection.keys("rq:job:*")] == [f"rq:job:{taken[0]}"]
