"""A project's ML backends and webhooks. `Studio.backends` lists the former."""

from ato.runtime.json_types import Json
from ato.studio.api.client import Studio


def save_backend(studio: Studio, fields: Json, backend: Json | None = None) -> Json:
    """Change `backend`, or add one. Even a change needs `url` and `project` among the fields."""
    return studio.patch(f"/api/ml/{backend['id']}", fields) if backend else studio.post("/api/ml/", fields)


def delete_backend(studio: Studio, backend: Json) -> None:
    studio.delete(f"/api/ml/{backend['id']}")


def read_webhooks(studio: Studio, project_id: int) -> list[Json]:
    """The project's own, without those of the whole organisation."""
    return [webhook for webhook in studio.get("/api/webhooks/", project=project_id) if webhook["project"] == project_id]


def save_webhook(studio: Studio, project_id: int, fields: Json, webhook: Json | None = None) -> Json:
    if webhook:
        return studio.patch(f"/api/webhooks/{webhook['id']}/", fields)
    return studio.post("/api/webhooks/", fields | {"project": project_id})


def delete_webhook(studio: Studio, webhook: Json) -> None:
    studio.delete(f"/api/webhooks/{webhook['id']}/")
