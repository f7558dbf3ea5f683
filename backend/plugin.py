"""The same engine as a `LabelStudioMLBase`, for those who run `label-studio-ml start`."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ato.backend.jobs.pending import Pending
from ato.backend.options import Options
from ato.backend.serving.engine import Engine
from ato.corpus.errors import import_extra
from ato.studio.api.client import Project, Studio

import_extra("label_studio_ml", "ml")

import flask  # noqa: E402
from label_studio_ml.model import LabelStudioMLBase  # noqa: E402


@cache
def _engine() -> Engine:
    return Engine(Options())


class AtoBackend(LabelStudioMLBase):
    """That server makes new objects at will and shares them between projects, so these hold no state.

    It does not pass on which project is calling, either; that is read from the request.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if flask.has_request_context() and flask.request.path.endswith("/setup"):
            body = flask.request.get_json()
            _engine().setup(Project.uid_of(body.get("project")), body.get("extra_params"))

    def predict(self, tasks: list[dict[str, Any]], context: Any = None, **kwargs: Any) -> list[list[dict[str, Any]]]:
        body = flask.request.get_json()
        results = _engine().predict(Project.uid_of(body.get("project")), body.get("label_config"), tasks)
        # That server names versions itself, and a prediction under another name would be stored at every call.
        return [[{"result": item["result"], "score": item["score"]} for item in found] for found in results]

    def fit(self, event: Any = None, data: Any = None, **kwargs: Any) -> None:
        """This may run in a forked process, so it only leaves a cue for the engine."""
        if isinstance(data, dict) and "project" in data:
            Pending(Studio.settings()[0]).give(Project.uid_of(data["project"]))

    def process_event(self, event: str, data: Any, job_id: Any, additional_params: dict[str, Any]) -> None:
        """Every event is a cue: the base class passes over deletions and Start Training.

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
