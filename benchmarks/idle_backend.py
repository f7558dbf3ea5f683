"""A backend that does nothing, as the floor for `benchmarks.serving`: python -m benchmarks.idle_backend PORT"""

import sys

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route


async def answer(request: Request) -> JSONResponse:
    await request.body()
    return JSONResponse({"status": "UP", "model_version": "ato-idle", "results": [[]]})


if __name__ == "__main__":
    app = Starlette(routes=[Route("/{path:path}", answer, methods=["GET", "POST"])])
    uvicorn.run(app, port=int(sys.argv[1]), log_level="warning")
