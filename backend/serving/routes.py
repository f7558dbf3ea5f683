"""Label Studio's ML backend protocol over HTTP."""

import json
import time
from collections.abc import Callable
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from ato.backend.serving import access
from ato.backend.serving.engine import Engine
from ato.backend.serving.metrics import Metrics
from ato.corpus.errors import AtoError
from ato.runtime.json_types import Json
from ato.studio.api.client import Project

# Label Studio's own limit on an import, which is also the most that it sends on.
BODY_BYTES = 250 * 2**20


def build_app(engine: Engine) -> Starlette:
    secret, metrics = access.secret(), Metrics(engine)

    def setup(request: Request, body: Json) -> Json:
        return {"model_version": engine.setup(_uid(body), body.get("extra_params"))}

    def predict(request: Request, body: Json) -> Json:
        results = engine.predict(_uid(body), body.get("label_config"), body.get("tasks"))
        metrics.suggestions.inc(sum(map(len, results)))
        return {"results": results}

    def webhook(request: Request, body: Json) -> Json:
        engine.notify(request.headers.get(access.PROJECT_HEADER) or _uid(body))
        return {"status": "queued"}

    def status(request: Request, body: Json) -> Json:
        return engine.status(request.path_params["uid"]) | {"studio_error": engine.studio.probe()}

    def report_metrics(request: Request, body: Json) -> Response:
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    def guarded(method: str, path: str, handle: Callable[[Request, Json], Json | Response]) -> Route:
        async def endpoint(request: Request) -> Response:
            started = time.perf_counter()
            if refused := access.refusal(request.headers, request.client.host if request.client else "", secret):
                raise HTTPException(*refused)
            body = await _body(request) if method == "POST" else {}
            try:
                answer = await run_in_threadpool(handle, request, body)
            except AtoError as error:
                raise HTTPException(400, str(error)) from None
            except RecursionError:
                raise HTTPException(400, "The request is nested too deeply.") from None
            metrics.seconds.labels(path).observe(time.perf_counter() - started)
            return answer if isinstance(answer, Response) else _json(answer)

        return Route(path, endpoint, methods=[method])

    routes = [
        Route("/", _health),
        Route("/health", _health),
        guarded("POST", "/setup", setup),
        guarded("POST", "/predict", predict),
        guarded("POST", "/webhook", webhook),
        guarded("POST", "/train", webhook),
        guarded("GET", "/status/{uid}", status),
        guarded("GET", "/metrics", report_metrics),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refusal})


def _json(body: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """In ASCII, since an answer may repeat half an emoji from the request, which UTF-8 cannot hold."""
    return Response(json.dumps(body), status, headers, "application/json")


async def _health(request: Request) -> Response:
    return _json({"status": "UP"})


async def _refusal(request: Request, error: Any) -> Response:
    return _json({"error": error.detail}, error.status_code, error.headers)


async def _body(request: Request) -> Json:
    too_large = HTTPException(413, f"A request may hold at most {BODY_BYTES >> 20} MB.")
    if int(request.headers.get("content-length", 0)) > BODY_BYTES:
        raise too_large
    content = bytearray()
    try:
        async for piece in request.stream():
            content += piece
            if len(content) > BODY_BYTES:
                raise too_large
        body = json.loads(content)
    except (ValueError, RecursionError, ClientDisconnect):
        body = None
    if not isinstance(body, dict):
        raise HTTPException(400, "The request's body must be a JSON object.")
    return body


def _uid(body: Json) -> str:
    return Project.uid_of(body.get("project"))
