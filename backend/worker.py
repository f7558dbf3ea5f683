"""`ato worker`: takes jobs from Redis, projects before simulations."""

import logging
import time

from redis import RedisError
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer

from ato.backend.queue import PROJECTS, SIMULATIONS, open_queue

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
    while True:
        try:
            worker = SimpleWorker(queues, connection=connection, serializer=JSONSerializer, log_job_description=False)
            worker.work(logging_level="WARNING")
            if worker._shutdown_requested_date or worker._stop_requested:
                return
        except RedisError:
            log.warning("Redis is away; trying again.")
        time.sleep(1)
