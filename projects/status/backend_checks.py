"""Whether Label Studio and the backend can each reach the other, and what the backend last did."""

from collections.abc import Iterator

import httpx

from ato.backend.serving import access
from ato.corpus.errors import AtoError
from ato.projects.connecting import LOCAL_ADDRESS_FIX
from ato.projects.status.checks import Check
from ato.runtime import settings, web
from ato.runtime.json_types import Json
from ato.studio.api.backends import read_webhooks
from ato.studio.api.client import Project, Studio

WAIT_SECONDS = 10
CALLED = "backend"
CALLING = "backend's access"


def reconnecting(project: Project, url: str) -> str:
    return f"ato connect --project {project.id} --backend-url {url}"


def check_backend(project: Project, backend: Json) -> Check:
    """Label Studio calls its backends whenever it lists them, so their state is fresh."""
    url, said = backend["url"], " ".join((backend["error_message"] or "").split())[:200]
    if backend["state"] == "DI":
        fix = f"Start `ato serve` there, or connect another address. If it is up and local: {LOCAL_ADDRESS_FIX}"
        return Check(CALLED, "fault", f"Label Studio cannot reach {url}.", fix)
    if backend["state"] == "ER" and "401" in said:
        fix = f"With ATO_SECRET set to the backend's value, run: {reconnecting(project, url)}"
        return Check(CALLED, "fault", f"{url} refuses the secret that Label Studio has.", fix)
    if backend["state"] == "ER":
        return Check(CALLED, "fault", f"{url} answers Label Studio with an error: {said}", "Read the backend's log.")
    return Check(CALLED, "ok", f"Label Studio reaches {url}.")


def check_webhook(studio: Studio, project: Project, backend: Json) -> Check:
    address = f"{backend['url'].rstrip('/')}/webhook"
    webhooks = [webhook for webhook in read_webhooks(studio, project.id) if webhook["url"] == address]
    faults = [_webhook_fault(project, backend, webhook) for webhook in webhooks] or [f"None goes to {address}"]
    if None in faults:
        return Check("webhook", "ok", f"Events go to {address}.")
    with_secret = "With ATO_SECRET set, run" if backend["auth_method"] == "BASIC_AUTH" else "Run"
    fix = f"{with_secret}: {reconnecting(project, backend['url'])}"
    return Check("webhook", "fault", f"{faults[0]}, so the backend misses new labels and tasks.", fix)


def ask_backend(project: Project, url: str) -> tuple[Check, Json | None]:
    """Whether the backend reaches Label Studio, and its state. It is sent ATO_SECRET, and never the API key."""
    secret = access.secret()
    headers = {"Authorization": access.authorisation(secret)} if secret else {}
    try:
        with web.client_for(url, WAIT_SECONDS) as http:
            response = http.get(f"/status/{project.uid}", headers=headers)
        if response.status_code == 401:
            return Check(CALLING, "note", "Unknown: the backend wants its secret.", "Set ATO_SECRET here."), None
        state = response.raise_for_status().json()
        error = state["studio_error"]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError):
        fix = "If `ato serve` has another address from this machine, give it with --backend-url."
        return Check(CALLING, "note", f"Unknown: this machine gets no status from {url}.", fix), None
    if error:
        fix = "Correct LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY where the backend runs, and restart it."
        return Check(CALLING, "fault", f"The backend says: {error}", fix), state
    return Check(CALLING, "ok", "The backend reaches Label Studio."), state


def check_worker() -> Iterator[Check]:
    if settings.redis_url() is None:
        return
    from ato.backend.jobs.queue import PROJECTS, live_workers, open_queue, reaching_redis

    try:
        with reaching_redis():
            count = len(live_workers(open_queue(PROJECTS)))
    except AtoError as error:
        yield Check("worker", "fault", "Redis cannot be used, so nothing is fitted.", str(error))
        return
    if count:
        yield Check("worker", "ok", f"{count} running.")
    else:
        yield Check("worker", "fault", "None is running, so nothing is fitted.", "Run: ato worker")


def _webhook_fault(project: Project, backend: Json, webhook: Json) -> str | None:
    headers = {name.lower(): value for name, value in webhook["headers"].items()}
    secret = access.secret()
    if not webhook["is_active"]:
        return "It is switched off"
    if not webhook["send_for_all_actions"]:
        return "It is sent for some actions only"
    if headers.get(access.PROJECT_HEADER.lower(), project.uid if webhook["send_payload"] else None) != project.uid:
        return "It does not name this project"
    if backend["auth_method"] == "BASIC_AUTH" and "authorization" not in headers:
        return "It lacks the secret's header"
    if secret and "authorization" in headers and not access.admits(headers["authorization"], secret):
        return "Its secret is not ATO_SECRET"
    return None
