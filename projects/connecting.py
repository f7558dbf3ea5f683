"""Register the backend and its webhook with a project."""

import json
from dataclasses import dataclass
from urllib.parse import urlsplit

from ato.backend.options import Options, own_options
from ato.backend.serving import access
from ato.corpus.errors import AtoError
from ato.runtime.json_types import Json
from ato.studio.api.backends import delete_backend, delete_webhook, read_webhooks, save_backend, save_webhook
from ato.studio.api.client import Project, Studio
from ato.studio.api.connection import StudioError
from ato.studio.queue.carriers import UNCERTAINTY

TITLE = "ato"
LOCAL_ADDRESS_FIX = (
    "Start Label Studio with ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false; "
    "the second lets all of that server's users aim it at local addresses."
)


@dataclass(frozen=True)
class Connected:
    project: int
    backend: int
    webhook: int
    has_secret: bool
    controls: list[str]
    needs_reorder: bool


def connect(studio: Studio, project_id: int, url: str, options: Json, replace: bool = False) -> Connected:
    """Safe to run again: it updates what it made before. `options` are the project's own, laid over earlier ones."""
    url = _checked(url)
    Options().overridden(options)
    project = studio.project(project_id)
    project.config.require_text()
    backends = studio.backends(project.id)
    ours = next((backend for backend in backends if backend["title"] == TITLE or backend["url"] == url), None)
    if others := [backend for backend in backends if backend is not ours]:
        raise AtoError(
            f"Project {project.id} already has the backend {others[0]['title']!r}, and Label Studio calls only one. "
            "Delete it under Settings > Model, then run this again."
        )
    if not replace:
        check_nothing_is_hidden(project, TITLE, *(backend["title"] for backend in backends))
    webhooks_before = {webhook["id"] for webhook in read_webhooks(studio, project.id)}
    try:
        backend = _register(studio, project, url, options, ours)
        # `label-studio-ml start` reads the project from the payload; `ato serve` needs none.
        webhook = _hook(studio, project, url, ours, payload=not backend["model_version"].startswith(f"{TITLE}-"))
    except StudioError as error:
        if ours is None:
            _take_back(studio, project, {backend["id"] for backend in backends}, webhooks_before)
        raise _explained(error, url) from None
    studio.ensure_settings(project, model_version=TITLE, show_collab_predictions=True)
    controls = [control.name for control in project.config.controls]
    needs_reorder = project.fields["sampling"] == UNCERTAINTY and project.fields["model_version"] != TITLE
    return Connected(project.id, backend["id"], webhook["id"], access.secret() is not None, controls, needs_reorder)


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        is_valid = False
    if not is_valid:
        raise AtoError("--backend-url needs a scheme and a host, and no password. Give it like http://localhost:9090.")
    return url.strip().rstrip("/")


def check_nothing_is_hidden(project: Project, *ours: str) -> None:
    """A project shows one model version's predictions, so giving it one of `ours` hides any other's."""
    version = project.fields["model_version"]
    if version and version not in ours and project.fields["total_predictions_number"]:
        raise AtoError(
            f"Project {project.id} shows the predictions of {version!r}, which ato's would hide. "
            "Add --replace to show ato's in their place; none is deleted."
        )


def _register(studio: Studio, project: Project, url: str, options: Json, ours: Json | None) -> Json:
    fields: Json = {"project": project.id, "url": url, "title": TITLE, "auth_method": "NONE", "auto_update": True}
    if options:
        # As text, which is what the settings page shows and label-studio-ml 2 takes.
        fields["extra_params"] = json.dumps(own_options(ours and ours.get("extra_params")) | options)
    if secret := access.secret():
        fields |= {"auth_method": "BASIC_AUTH", "basic_auth_user": access.USER, "basic_auth_pass": secret}
    return save_backend(studio, fields, ours)


def _hook(studio: Studio, project: Project, url: str, earlier: Json | None, payload: bool) -> Json:
    """Label Studio makes a webhook with a new backend, but without the secret, and never moves it."""
    headers = {access.PROJECT_HEADER: project.uid}
    if secret := access.secret():
        headers["Authorization"] = access.authorisation(secret)
    fields = {
        "url": f"{url}/webhook",
        "headers": headers,
        "send_payload": payload,
        "send_for_all_actions": True,
        "is_active": True,
    }
    addresses = {fields["url"], earlier and f"{earlier['url'].rstrip('/')}/webhook"}
    ours = [
        webhook
        for webhook in read_webhooks(studio, project.id)
        if webhook["url"] in addresses or access.PROJECT_HEADER in webhook["headers"]
    ]
    for spare in ours[1:]:
        delete_webhook(studio, spare)
    return save_webhook(studio, project.id, fields, next(iter(ours), None))


def _take_back(studio: Studio, project: Project, backends_before: set[int], webhooks_before: set[int]) -> None:
    """A refused registration can leave a backend without a webhook."""
    for backend in studio.backends(project.id):
        if backend["id"] not in backends_before:
            delete_backend(studio, backend)
    for webhook in read_webhooks(studio, project.id):
        if webhook["id"] not in webhooks_before:
            delete_webhook(studio, webhook)
    if studio.project(project.id).fields["model_version"] != project.fields["model_version"]:
        studio.update_project(project.id, model_version=project.fields["model_version"])


def _explained(error: StudioError, url: str) -> AtoError:
    said = str(error).lower()
    if "url was not allowed" in said or "reserved network" in said:
        return AtoError(f"Label Studio will not call the local address {url}. {LOCAL_ADDRESS_FIX}")
    if "health check failed" in said:
        return AtoError(f"Label Studio cannot reach {url}. Start `ato serve`, or correct --backend-url.")
    if "401 client error" in said:
        return AtoError(f"The backend at {url} refused the secret. Set ATO_SECRET here to the backend's value.")
    if "403 client error" in said:
        return AtoError(f"Without a secret the backend answers only as localhost, not as {url}. {access.SET_A_SECRET}")
    if "enter a valid url" in said:
        return AtoError(f"Label Studio's webhooks need a host name with a dot in it, which {url} lacks. Give another.")
    return error
