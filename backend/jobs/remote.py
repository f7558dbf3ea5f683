"""The one way to have `ato worker` do something and to wait for it."""

import json
import logging
import math
import pkgutil
import secrets
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from redis import RedisError
from rq import Queue, get_current_job

from ato.backend.jobs.queue import live_workers, present, reaching_redis
from ato.corpus.errors import AtoError, told
from ato.runtime.json_types import Json

PREFIX = "ato-job-"
KEY_SECONDS = 30
"""The command renews its keys. If it is killed, its input leaves Redis after this, and its queued jobs do nothing."""
GRACE_SECONDS = 3
"""For a job to get from the queue to its worker."""
PATIENCE_SECONDS = 15
"""For Redis to come back, or for a worker to start."""
POLL_SECONDS = 0.5
MOST_TRIES = 4

Build = Callable[[Json], Callable[..., Any]]

log = logging.getLogger(__name__)


def run_on_workers(
    queue: Queue, build: Build, shared: Json, calls: Sequence[Sequence[Any]], wait_for_worker: bool = False
) -> Iterator[tuple[int, Any]]:
    """Have workers compute `build(shared)(*call)` for each call. Gives each call's index and result as it ends.

    `build` is a function at the top of a module, which each worker runs once. All else must be JSON. A call that is
    lost with its worker or with Redis is sent again, so it has to be safe to repeat.
    """
    waiting = _Waiting(queue, {"build": f"{build.__module__}:{build.__name__}", "shared": shared}, calls)
    redis_seen = worker_seen = time.monotonic()
    try:
        with reaching_redis():
            if wait_for_worker and not live_workers(queue):
                log.info("Waiting for `ato worker` to be started with this ATO_REDIS_URL.")
            while waiting.calls:
                try:
                    yield from waiting.step()
                    redis_seen = time.monotonic()
                    if wait_for_worker or not waiting.calls or live_workers(queue):
                        worker_seen = redis_seen
                except RedisError:
                    worker_seen = time.monotonic()
                    if worker_seen - redis_seen > PATIENCE_SECONDS:
                        raise
                    time.sleep(POLL_SECONDS)
                if redis_seen - worker_seen > PATIENCE_SECONDS:
                    raise AtoError("No ato worker is running. Start one, or unset ATO_REDIS_URL to do the work here.")
    finally:
        with suppress(RedisError):
            waiting.withdraw()


def perform(key: str, name: str, call: Sequence[Any]) -> None:
    """The job, on the worker."""
    job = get_current_job()
    assert job is not None
    redis: Any = job.connection
    with redis.pubsub() as presence:
        presence.subscribe(name)
        if not redis.exists(key):
            return
        try:
            answer = {"result": _built(redis, key)(*call)}
        except RedisError:
            raise
        except Exception as error:
            answer = {"error": told(error)}
        results = f"{key}-results"
        redis.pipeline().rpush(results, json.dumps([name, answer])).expire(results, KEY_SECONDS).execute()


@lru_cache(maxsize=1)
def _built(redis: Any, key: str) -> Callable[..., Any]:
    work = json.loads(zlib.decompress(redis.get(key)))
    return pkgutil.resolve_name(work["build"])(work["shared"])


class _Waiting:
    """The calls that have no result yet, by name."""

    def __init__(self, queue: Queue, work: Json, calls: Sequence[Sequence[Any]]) -> None:
        self._queue, self._key = queue, PREFIX + secrets.token_hex(8)
        self._redis: Any = queue.connection
        self._work = zlib.compress(json.dumps(work).encode(), 1)
        self.calls = {f"{self._key}-{index}": (index, call) for index, call in enumerate(calls)}
        self._last_seen = dict.fromkeys(self.calls, -math.inf)
        self._tries: Counter[str] = Counter()

    def step(self) -> Iterator[tuple[int, Any]]:
        """Take a result if one comes soon. Otherwise send the calls that are neither queued nor running."""
        if not self._redis.expire(self._key, KEY_SECONDS):
            self._redis.set(self._key, self._work, ex=KEY_SECONDS)
        queued = [job_id.rpartition("-")[0] for job_id in self._queue.get_job_ids()]
        looked = time.monotonic()
        self._last_seen |= dict.fromkeys([*queued, *present(self._redis, self._key)], looked)
        if self._tries and (found := self._redis.blpop([f"{self._key}-results"], timeout=POLL_SECONDS)):
            name, answer = json.loads(found[1])
            if "error" in answer:
                raise AtoError(answer["error"])
            if name in self.calls:
                yield self.calls.pop(name)[0], answer["result"]
        elif lost := [name for name in self.calls if looked - self._last_seen[name] > GRACE_SECONDS]:
            self._send(lost)

    def withdraw(self) -> None:
        """No worker may do the work later, when nobody expects it."""
        self._redis.delete(self._key, f"{self._key}-results")
        for job_id in self._queue.get_job_ids():
            # A worker may have taken it since it was listed. It belongs to whoever gets it off the queue.
            if job_id.startswith(self._key) and self._queue.remove(job_id) and (job := self._queue.fetch_job(job_id)):
                job.delete()

    def _send(self, names: list[str]) -> None:
        if any(self._tries[name] == MOST_TRIES for name in names):
            raise AtoError(f"The work was lost {MOST_TRIES} times. Read the log of ato worker, which may lack memory.")
        if self._tries:
            log.warning("A job was lost with its worker or with Redis. Sending it again.")
        self._queue.enqueue_many(
            Queue.prepare_data(
                perform,
                (self._key, name, self.calls[name][1]),
                job_id=f"{name}-{self._tries[name]}",
                result_ttl=0,
                failure_ttl=KEY_SECONDS,
            )
            for name in names
        )
        self._tries.update(names)
        self._last_seen |= dict.fromkeys(names, time.monotonic())
