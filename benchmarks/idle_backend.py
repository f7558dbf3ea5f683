"""Backends that do no work, as floors for `benchmarks.serving`: python -m benchmarks.idle_backend PORT

The one at /silent suggests nothing. The one at /constant always suggests three stars, which Label Studio has to store.
"""

import sys

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from tests.reviews import rating


async def answer(request: Request) -> JSONResponse:
    await request.body()
    version = {"model_version": "ato-idle"}
    suggestions = [version | {"result": rating(3), "score": 0.5}] * request.url.path.startswith("/constant")
    return JSONResponse(version | {"status": "UP", "results": [suggestions]})


if __name__ == "__main__":
    app = Starlette(routes=[Route("/{path:path}", answer, methods=["GET", "POST"])])
    uvicorn.run(app, port=int(sys.argv[1]), log_level="warning")
