"""`ato worker`: takes jobs from Redis, projects before simulations."""

import logging
import time
from contextlib import suppress

from redis import RedisError
from rq import Queue, SimpleWorker
from rq.exceptions import StopRequested
from rq.serializers import JSONSerializer

from ato.backend.jobs.queue import PROJECTS, SIMULATIONS, open_queue

log = logging.getLogger(__name__)


def work() -> None:
    """Run until told to stop. Jobs run in this process, so corpus features and compiled code stay warm."""
    connection = open_queue(PROJECTS).connection
    # RQ sets a time-out of its own, longer than its wait for a job, only on a connection that has none.
    connection.connection_pool.connection_kwargs["socket_timeout"] = None
    connection.connection_pool.disconnect()
    connection.connection_pool.reset()
    queues = [Queue(name, connection=connection, serializer=JSONSerializer) for name in (PROJECTS, SIMULATIONS)]
    log.info("Waiting for jobs.")
    worker = None
    # The last worker's signal handlers stay in place between two workers, and raise StopRequested.
    with suppress(StopRequested):
        while not (worker and (worker._shutdown_requested_date or worker._stop_requested)):
            try:
                worker = SimpleWorker(
                    queues, connection=connection, serializer=JSONSerializer, log_job_description=False
                )
                worker.work(logging_level="WARNING")
            except RedisError:
                log.warning("Redis is away.")
            time.sleep(1)
