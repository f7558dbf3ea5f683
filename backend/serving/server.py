"""The backend as a listening process."""

import logging
import socket

import uvicorn

from ato.backend.options import Options
from ato.backend.serving import access
from ato.corpus.errors import AtoError
from ato.studio.api.client import Studio

log = logging.getLogger(__name__)


class Server:
    """Making one checks the settings and takes the port; `run` serves until a signal or `stop`."""

    def __init__(self, host: str, port: int, defaults: Options) -> None:
        access.check_host(host)
        studio = Studio.from_environment()
        if fault := studio.probe(key_must_fit=True):
            log.warning("%s The backend starts anyway, and learns once it is there.", fault)
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise AtoError(
                f"Cannot listen on {host}:{port} ({error.strerror}). Give another --host or --port."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

        # These take a second to import, which a wrong setting should not wait for.
        from ato.backend.serving.engine import Engine
        from ato.backend.serving.routes import build_app

        self._engine = Engine(defaults)
        config = uvicorn.Config(
            build_app(self._engine), log_level="warning", access_log=False, lifespan="off", timeout_graceful_shutdown=3
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        log.info("The backend listens on %s.", self.url)
        try:
            self._server.run([self._socket])
        finally:
            self._engine.close()

    def stop(self) -> None:
        self._server.should_exit = True
