"""The two places where the job runs: a child of the backend, or `ato worker` when ATO_REDIS_URL is set.

`submit` has `refresh(uid)` run soon. The call may be lost: the project stays pending, and is submitted again.
"""

import subprocess
import sys


class ChildRunner:
    """A process of its own, so that a fit never holds the interpreter while an annotator's request waits."""

    def __init__(self) -> None:
        self._child = self._start()

    def submit(self, uid: str) -> None:
        if self._child.poll() is not None:
            self._child = self._start()
        assert self._child.stdin is not None
        self._child.stdin.write(f"{uid}\n".encode())

    def close(self) -> None:
        self._child.kill()
        self._child.communicate()

    @staticmethod
    def _start() -> subprocess.Popen[bytes]:
        command = [sys.executable, "-P", "-m", "ato.backend.jobs.child"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True)


class QueueRunner:
    def __init__(self) -> None:
        from ato.backend.jobs.queue import PROJECTS, open_queue

        self._queue = open_queue(PROJECTS)

    def submit(self, uid: str) -> None:
        from ato.backend.jobs.queue import reaching_redis

        job_id = f"refresh-{uid.replace('.', '-')}"
        with reaching_redis():
            if job_id not in self._queue.get_job_ids():
                self._queue.enqueue(
                    "ato.backend.jobs.refresh.refresh", uid, job_id=job_id, result_ttl=60, failure_ttl=3600
                )

    def close(self) -> None:
        self._queue.connection.close()
