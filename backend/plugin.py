"""The same engine as a `LabelStudioMLBase`, for those who run `label-studio-ml start`."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ato.backend.jobs.pending import Pending
from ato.backend.serving import access
from ato.backend.serving.engine import Engine
from ato.corpus.errors import AtoError, import_extra
from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio

import_extra("label_studio_ml", "ml")

import flask  # noqa: E402
from label_studio_ml import api  # noqa: E402
from label_studio_ml.model import LabelStudioMLBase  # noqa: E402


@cache
def _engine() -> Engine:
    return Engine(defaults=None)


def _guard() -> Any:
    """That server checks no caller, and answers any error with a traceback. So the engine is called from here."""
    request = flask.request
    if request.path in ("/", "/health"):
        return None
    if refused := access.refusal(request.headers, request.remote_addr or "", access.secret()):
        return {"error": refused.message}, refused.status, refused.headers
    try:
        body = request.get_json() if request.path in ("/setup", "/predict") else None
        if isinstance(body, dict) and request.path == "/setup":
            _engine().setup(Project.uid_of(body.get("project")), body.get("extra_params"))
        elif isinstance(body, dict):
            uid = Project.uid_of(body.get("project"))
            flask.g.ato_results = _engine().predict(uid, body.get("label_config"), body.get("tasks"))
    except AtoError as error:
        return {"error": str(error)}, 400
    except RecursionError:
        return {"error": "The request is nested too deeply."}, 400
    return None


api._server.before_request(_guard)


class AtoBackend(LabelStudioMLBase):
    """That server makes new objects at will and shares them between projects, so these hold no state."""

    def set_extra_params(self, extra_params: Any) -> None:
        """label-studio-ml 2 would store them, and fail unless they are text. The engine has them already."""

    def predict(self, tasks: list[Json], context: Any = None, **kwargs: Any) -> list[list[Json]]:
        # That server names versions itself, and a prediction under another name would be stored at every call.
        return [[{"result": item["result"], "score": item["score"]} for item in found] for found in flask.g.ato_results]

    def fit(self, event: Any = None, data: Any = None, **kwargs: Any) -> None:
        """This may run in a forked process, so it only marks the project for the engine."""
        if isinstance(data, dict) and "project" in data:
            Pending(Studio.settings()[0]).mark(Project.uid_of(data["project"]))

    def process_event(self, event: str, data: Any, job_id: Any, additional_params: Json) -> None:
        """Every event counts: the base class passes over deletions and Start Training.

        No result is given. That server would make a model version of it that is a number, which Label Studio answers
        with an error to the annotator.
        """
        self.fit(event, data)
        # Its copy of the event holds the task's text and the project's password, and it reads each such folder at
        # every /setup.
        if folder := additional_params.get("workdir"):
            with suppress(OSError):
                Path(folder, "event.json").unlink()
                Path(folder).rmdir()
