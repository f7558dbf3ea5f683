"""With ATO_REDIS_URL a reorder runs on `ato worker`, and the command waits for it."""

from collections.abc import Callable
from dataclasses import asdict

from ato.backend.jobs.queue import PROJECTS, open_queue
from ato.backend.jobs.remote import run_on_workers
from ato.corpus.errors import AtoError
from ato.projects.reorder.options import ReorderOptions
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio


def reorder_on_worker(studio: Studio, project: Project, options: ReorderOptions) -> Json:
    with progress.step("Waiting for ato worker"):
        ((_, summary),) = run_on_workers(open_queue(PROJECTS), _reordering, asdict(options), [[project.uid]])
    # The worker may know Label Studio by an address that only it can reach.
    for lane in summary.get("lanes", ()):
        lane["url"] = lane["url"] and lane["url"].replace(summary["url"], studio.page_url(project.id))
    return summary | {"url": studio.page_url(project.id)}


def _reordering(options: Json) -> Callable[[str], Json]:
    from ato.projects.reorder.run import reorder

    def run(uid: str) -> Json:
        studio = Studio.from_environment()
        project = studio.project(int(uid.partition(".")[0]))
        if project.uid != uid:
            raise AtoError(f"ato worker has another Label Studio, {studio.url}. Correct its LABEL_STUDIO_URL.")
        return reorder(studio, project, ReorderOptions(**options))

    return run
