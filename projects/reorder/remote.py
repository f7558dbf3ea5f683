"""With ATO_REDIS_URL a reorder runs on `ato worker`, and the command waits for it."""

import logging
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from redis import RedisError
from rq import Queue
from rq.command import PUBSUB_CHANNEL_TEMPLATE
from rq.exceptions import InvalidJobOperation
from rq.job import JobStatus

from ato.backend.jobs.queue import PROJECTS, open_queue, reaching_redis
from ato.backend.store import Store
from ato.corpus.errors import AtoError
from ato.projects.reorder.options import ReorderOptions
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio

PATIENCE_SECONDS = 15
"""For a worker to start, or for Redis to come back."""
RESUBSCRIBE_SECONDS = 4
"""After an outage, a worker can take a job two seconds before it shows among `live_workers` again."""
POLL_SECONDS = 0.2
ATTEMPTS = 3

log = logging.getLogger(__name__)


def reorder_on_worker(studio: Studio, project: Project, wishes: ReorderOptions) -> Json:
    """A reorder is safe to repeat, so one that is lost with its worker, or with Redis, is sent again."""
    queue = open_queue(PROJECTS)
    for _ in range(ATTEMPTS):
        with reaching_redis():
            job = queue.enqueue(work, project.uid, asdict(wishes), result_ttl=600, failure_ttl=600)
        try:
            with reaching_redis(), progress.step("Waiting for ato worker"):
                answer = _wait(queue, job.id)
        finally:
            # No worker may find it later, when nobody expects the order to change.
            with suppress(RedisError, InvalidJobOperation):
                job.delete()
        if answer is None:
            log.warning("The job was lost with its worker or with Redis. Sending it again.")
        elif "error" in answer:
            raise AtoError(answer["error"])
        else:
            # The worker may know Label Studio by an address that only it can reach.
            for lane in answer.get("lanes", ()):
                lane["url"] = lane["url"] and lane["url"].replace(answer["url"], studio.page_url(project.id))
            return answer | {"url": studio.page_url(project.id)}
    raise AtoError(f"The reorder was lost {ATTEMPTS} times. Read the log of ato worker, which may lack memory.")


def work(uid: str, wishes: Json) -> Json:
    from ato.projects.reorder.run import reorder

    try:
        studio = Studio.from_environment()
        project = studio.project(Store(studio.url, uid).project_id)
        if project.uid != uid:
            raise AtoError(f"ato worker has another Label Studio, {studio.url}. Correct its LABEL_STUDIO_URL.")
        return reorder(studio, project, ReorderOptions(**wishes))
    except (AtoError, OSError) as error:
        return {"error": str(error)}


def _wait(queue: Queue, job_id: str) -> Json | None:
    """The job's answer, or None if it was lost."""
    last_sign_of_life = time.monotonic()
    while True:
        silence = time.monotonic() - last_sign_of_life
        is_overdue = silence > PATIENCE_SECONDS
        try:
            workers = live_workers(queue)
            job = queue.fetch_job(job_id)
            if job is None:
                return None
            status = job.get_status(refresh=False)
            if status == JobStatus.FINISHED:
                return job.return_value()
            if status == JobStatus.FAILED:
                raise AtoError("The reorder failed on ato worker. Read its log.")
            if job.worker_name in workers or (workers and job_id in queue.get_job_ids()):
                last_sign_of_life = time.monotonic()
            elif status == JobStatus.STARTED:
                if silence > RESUBSCRIBE_SECONDS:
                    return None
            elif is_overdue and workers:
                # A worker took it from the queue and died before starting it.
                return None
            elif is_overdue:
                raise AtoError("No ato worker is running. Start one, or unset ATO_REDIS_URL to reorder here.")
        except RedisError:
            if is_overdue:
                raise
        time.sleep(POLL_SECONDS)


def live_workers(queue: Queue) -> set[str]:
    """RQ's register keeps a killed worker for minutes, but its subscription ends with its connection."""
    prefix = PUBSUB_CHANNEL_TEMPLATE % ""
    channels: Any = queue.connection.pubsub_channels(f"{prefix}*")
    return {channel.decode().removeprefix(prefix) for channel in channels}
