"""Label Studio and the backend together on loopback, with settings that last from one start to the next."""

import json
import logging
import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ato.backend.options import Options
from ato.backend.serving.server import Server
from ato.corpus.errors import AtoError
from ato.runtime import progress, settings
from ato.runtime.atomic import replacing
from ato.runtime.locks import locked
from ato.studio.local.server import HOST, LocalStudio, Login, free_port

log = logging.getLogger(__name__)

FORMAT = 1


@dataclass(frozen=True)
class Kept:
    login: Login = field(default_factory=Login)
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    port: int = 8080
    backend_port: int = 9090


@dataclass(frozen=True)
class Stack:
    """`settings_file` is a shell file of the variables that the other commands need."""

    studio: LocalStudio
    backend_url: str
    settings_file: Path


@contextmanager
def running(port: int | None, backend_port: int | None, options: Options) -> Iterator[Stack]:
    """Start both servers, and point this process's settings at them."""
    folder = settings.home() / "up"
    folder.mkdir(mode=0o700, exist_ok=True)
    with ExitStack() as ending:
        busy = f"`ato up` is already running from {folder}. Stop it, or set another ATO_HOME."
        ending.enter_context(locked(folder / "lock", busy))
        kept = _read(folder / "credentials.json")
        kept = replace(kept, port=_port(port, kept.port, "--port"))
        kept = replace(kept, backend_port=_port(backend_port, kept.backend_port, "--backend-port"))
        if kept.port == kept.backend_port:
            raise AtoError("Label Studio and the backend need a port each. Give another --port or --backend-port.")
        studio = LocalStudio(folder / "label-studio", kept.port, kept.login)
        variables = {
            "LABEL_STUDIO_URL": studio.url,
            "LABEL_STUDIO_API_KEY": kept.login.api_key,
            "ATO_SECRET": kept.secret,
        }
        _write(folder / "credentials.json", json.dumps({"format": FORMAT, **asdict(kept)}, indent=2))
        _write(folder / "settings.env", "".join(f"export {name}={value}\n" for name, value in variables.items()))
        os.environ.update(variables, no_proxy=",".join(filter(None, [HOST, os.environ.get("no_proxy")])))
        os.environ.pop("ATO_REDIS_URL", None)

        if not studio.folder.exists():
            log.info("Label Studio's first start takes about a minute.")
        studio.start()
        ending.callback(studio.stop)
        with progress.step("Starting Label Studio"):
            studio.wait()
        backend = Server(HOST, kept.backend_port, options)
        thread = threading.Thread(target=backend.run, daemon=True)
        thread.start()
        ending.callback(thread.join)
        ending.callback(backend.stop)
        yield Stack(studio, backend.url, folder / "settings.env")


def _port(asked: int | None, last: int, flag: str) -> int:
    port = free_port(asked or last)
    if asked not in (None, port):
        raise AtoError(f"Port {asked} is in use. Give another {flag}.")
    return port


def _read(path: Path) -> Kept:
    if not path.exists():
        return Kept()
    try:
        kept = json.loads(path.read_bytes())
        return Kept(Login(**kept["login"]), kept["secret"], kept["port"], kept["backend_port"])
    except (ValueError, KeyError, TypeError):
        raise AtoError(f"{path} is damaged. Restore it from a backup, or set another ATO_HOME.") from None


def _write(path: Path, text: str) -> None:
    with replacing(path, private=True) as file:
        file.write(text.encode())
