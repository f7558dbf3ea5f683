"""All that `ato status` finds, as plain data."""

from dataclasses import asdict

from ato.backend.store import Store
from ato.projects.connecting import TITLE
from ato.projects.finish.notice import is_closed
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.status import backend_checks, order_checks, outcome_checks
from ato.projects.status.checks import Check
from ato.projects.status.goal_checks import check_goal
from ato.runtime import progress, settings
from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio
from ato.studio.page.review_panel import is_review_queue


def project_status(studio: Studio, project: Project, backend_url: str | None = None) -> Json:
    """`backend_url` is the backend's address from here, if Label Studio knows it by another."""
    with progress.step("Checking the project"):
        snapshot = Snapshot(studio, project)
        backend, state = snapshot.backends.get(TITLE), None
        goal, checks = check_goal(snapshot, has_backend=backend is not None)
        if not is_closed(project):
            checks += [*order_checks.check_order(snapshot), order_checks.check_model_version(snapshot, backend)]
        checks += outcome_checks.check_outcomes(snapshot)
        if backend is None:
            checks += [] if is_review_queue(project) else [_without_backend(snapshot)]
        else:
            access, state = backend_checks.ask_backend(project, backend_url or backend["url"])
            checks += [
                backend_checks.check_backend(project, backend),
                backend_checks.check_webhook(studio, project, backend),
                access,
                *backend_checks.check_worker(),
            ]
    state = Store(studio.url, project.uid).read("state") if state is None else state
    if error := state.get("last_error"):
        fix = "Remove the cause, then press Start Training under Settings > Model, or wait for the next label."
        checks.append(Check("last error", "fault", error["message"], fix))
    fields = project.fields
    return {
        "project": project.id,
        "title": fields["title"],
        "url": studio.page_url(project.id),
        "tasks": fields["task_number"],
        "finished": fields["finished_task_number"],
        "annotations": fields["total_annotations_number"],
        "skips": fields["skipped_annotations_number"],
        "goal": goal,
        "ok": all(check.state != "fault" for check in checks),
        "checks": [asdict(check) for check in checks],
        "last_fit": state.get("last_fit"),
        "last_error": error,
    }


def _without_backend(snapshot: Snapshot) -> Check:
    if snapshot.backends:
        detail = f"The project's backend is {next(iter(snapshot.backends))!r}, not ato."
        return Check(backend_checks.CALLED, "note", detail)
    url = settings.backend_url()
    command = backend_checks.reconnecting(snapshot.project, url or "http://localhost:9090")
    fix = f"Run: {command}" if url else f"Start `ato serve`, then run: {command}"
    detail = "None is connected, nor its webhook: there are no suggestions, and added tasks wait for the next reorder."
    return Check(backend_checks.CALLED, "note", detail, fix)
