"""A simulation's runs on `ato worker` processes. The corpus and the results travel through Redis, as JSON."""

import json
import logging
import secrets
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from redis import RedisError
from rq import Queue, Worker, get_current_job

from ato.backend.jobs.queue import reaching_redis
from ato.corpus.errors import AtoError

if TYPE_CHECKING:
    from ato.analysis.simulation.experiment import Experiment, Result
    from ato.analysis.simulation.plan import Job

KEY_SECONDS = 30
"""The command renews its keys. If it is killed, the texts leave Redis after this, and its queued runs do nothing."""
GRACE_SECONDS = 3
"""For a run to get from the queue to its worker."""
MOST_TRIES = 4

log = logging.getLogger(__name__)


def run_on_workers(queue: Queue, experiment: "Experiment", jobs: Sequence["Job"]) -> Iterator[tuple["Job", "Result"]]:
    """Give each run's result as it ends. A run whose worker dies is queued again."""
    redis: Any = queue.connection
    key = f"ato-simulation-{secrets.token_hex(8)}"
    corpus = zlib.compress(json.dumps(experiment.to_json()).encode(), 1)
    waiting = {_name(key, *job): job for job in jobs}
    tries: Counter[str] = Counter()
    last_seen = dict.fromkeys(waiting, -float("inf"))
    try:
        with reaching_redis():
            if not Worker.count(queue=queue):
                log.info("Waiting for `ato worker` to be started with this ATO_REDIS_URL.")
            while waiting:
                if not redis.expire(key, KEY_SECONDS):
                    redis.set(key, corpus, ex=KEY_SECONDS)
                alive = _alive(queue, key)
                if answer := redis.blpop([f"{key}-results"], timeout=0.5):
                    name, result = json.loads(answer[1])
                    if "error" in result:
                        raise AtoError(result["error"])
                    if name in waiting:
                        yield waiting.pop(name), result
                last_seen |= dict.fromkeys(alive, time.monotonic())
                lost = [name for name in waiting if time.monotonic() - last_seen[name] > GRACE_SECONDS]
                if lost and not answer:
                    tries.update(lost)
                    queue.enqueue_many([_request(key, waiting[name], tries[name]) for name in lost])
                    last_seen |= dict.fromkeys(lost, time.monotonic())
    finally:
        with suppress(RedisError):
            redis.delete(key, f"{key}-results")


def work_on(key: str, treatment: str, run: int) -> None:
    """The job. Its subscription tells the command that it lives: Redis drops that as soon as the worker is gone."""
    job = get_current_job()
    assert job is not None
    redis: Any = job.connection
    name = _name(key, treatment, run)
    with redis.pubsub() as presence:
        presence.subscribe(name)
        if not redis.exists(key):
            return
        try:
            result = _experiment(redis, key).run(treatment, run)
        except RedisError:
            raise
        except Exception as error:
            # An unforeseen error's message could quote a document.
            unforeseen = f"A worker met a {type(error).__name__}. Unset ATO_REDIS_URL to see it here."
            result = {"error": str(error) if isinstance(error, AtoError) else unforeseen}
        results = f"{key}-results"
        redis.pipeline().rpush(results, json.dumps([name, result])).expire(results, KEY_SECONDS).execute()


def _name(key: str, treatment: str, run: int) -> str:
    return f"{key}-{treatment}-{run}"


def _alive(queue: Queue, key: str) -> list[str]:
    """The names of the runs that are queued or under way."""
    channels: Any = queue.connection.pubsub_channels(f"{key}-*")
    return [job_id.rpartition("-")[0] for job_id in queue.get_job_ids()] + [channel.decode() for channel in channels]


def _request(key: str, job: "Job", attempt: int) -> Any:
    if attempt > MOST_TRIES:
        raise AtoError(f"{MOST_TRIES} workers died in run {job[1]} of {job[0]}. Give the workers more memory.")
    job_id = f"{_name(key, *job)}-{attempt}"
    return Queue.prepare_data(work_on, (key, *job), job_id=job_id, result_ttl=0, failure_ttl=KEY_SECONDS)


@lru_cache(maxsize=1)
def _experiment(redis: Any, key: str) -> "Experiment":
    """Kept, so that a worker prepares the corpus once for all its runs."""
    from ato.analysis.simulation.experiment import Experiment

    return Experiment.from_json(json.loads(zlib.decompress(redis.get(key))))
