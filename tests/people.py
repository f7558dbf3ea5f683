"""Scripted annotators, who use the calls that the labelling page makes."""

import secrets

import httpx

from ato.studio.api.client import Studio
from ato.studio.api.connection import StudioError


class Annotator:
    def __init__(self, url, email, password, api_key):
        self.email, self.password, self.api_key = email, password, api_key
        self.studio = Studio(url, api_key)

    @classmethod
    def invite(cls, studio):
        """A new account, made through the invitation link."""
        email, password = f"{secrets.token_hex(4)}@example.org", secrets.token_urlsafe(12)
        link = f"/user/signup/?token={studio.get('/api/invite')['token']}"
        with httpx.Client(base_url=studio.url, timeout=60) as http:
            http.get(link)
            form = {"email": email, "password": password, "csrfmiddlewaretoken": http.cookies["csrftoken"]}
            assert http.post(link, data=form | {"how_find_us": "Other", "elaborate": "test"}).is_redirect
            return cls(studio.url, email, password, http.get("/api/current-user/token").json()["token"])

    def next_task(self, project_id, view=None):
        """What Label All Tasks serves or, given a view, Label Tasks As Displayed; None at the end."""
        body = {}
        if view is not None:
            data = view["data"]
            body = {
                "filters": data.get("filters"),
                "ordering": data.get("ordering", []),
                "selectedItems": {"all": True, "excluded": []},
            }
        try:
            return self.studio.post("/api/dm/actions", body, id="next_task", project=project_id)
        except StudioError as error:
            if error.status != 404:
                raise
            return None

    def submit(self, task, result, lead_time=1.0, **fields):
        return self.studio.post(
            f"/api/tasks/{task['id']}/annotations/", {"result": result, "lead_time": lead_time, **fields}
        )

    def skip(self, task, lead_time=1.0):
        return self.submit(task, [], lead_time, was_cancelled=True)
