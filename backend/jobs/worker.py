"""`ato worker`: takes jobs from Redis, projects before simulations."""

import logging
import os
import secrets
import signal
import threading
import time
from contextlib import suppress
from typing import Any, NoReturn

from redis import Redis, RedisError
from rq import SimpleWorker
from rq.serializers import JSONSerializer

from ato.backend.jobs.queue import PROJECTS, SIMULATIONS, connect, open_queue, worker_prefix

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 0.5


class Worker(SimpleWorker):
    """Told to stop, it finishes its job and leaves. RQ's own way out talks to Redis, and can hang if that is away."""

    is_busy = must_stop = False

    def execute_job(self, *job_and_queue: Any) -> None:
        self.is_busy = True
        try:
            super().execute_job(*job_and_queue)
        finally:
            self.is_busy = False
            if self.must_stop:
                _leave()

    def request_stop(self, signum: int, frame: object) -> None:
        if self.must_stop or not self.is_busy:
            _leave()
        self.must_stop = True


def work() -> NoReturn:
    """Run until told to stop. Jobs run in this process, so corpus features and compiled code stay warm."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _leave)
    # RQ sets a time-out of its own, longer than its wait for a job, only on a connection that has none.
    connection = connect(timeout=None)
    queues = [open_queue(name, connection) for name in (PROJECTS, SIMULATIONS)]
    threading.Thread(target=_stay_present, args=[connect()], daemon=True).start()
    logging.getLogger("rq.worker").addFilter(_is_not_an_outage)
    log.info("Waiting for jobs.")
    while True:
        try:
            worker = Worker(queues, connection=connection, serializer=JSONSerializer, log_job_description=False)
            worker.work(logging_level="WARNING")
        except RedisError:
            log.warning("Redis is away.")
        time.sleep(RECONNECT_SECONDS)


def _is_not_an_outage(record: logging.LogRecord) -> bool:
    """If Redis goes between two jobs, RQ logs a traceback and says that it quits. A new worker then takes its place."""
    return not (record.exc_info and isinstance(record.exc_info[1], RedisError))


def _stay_present(connection: Redis) -> NoReturn:
    channel = worker_prefix(connection) + secrets.token_hex(8)
    while True:
        with suppress(RedisError), connection.pubsub() as presence:
            presence.subscribe(channel)
            while True:
                presence.get_message(timeout=10)
                presence.ping()
        time.sleep(RECONNECT_SECONDS)


def _leave(*_: object) -> NoReturn:
    """Not by an exception, which RQ or redis-py may catch. A job that was just taken is sent again by its owner."""
    os._exit(0)
