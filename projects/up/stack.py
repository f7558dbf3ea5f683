"""Label Studio and the backend together, with settings that last from one start to the next."""

import json
import logging
import os
import secrets
import shlex
import shutil
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ato.backend.options import Options
from ato.backend.serving import access
from ato.backend.serving.server import Server
from ato.backend.store import Store
from ato.corpus.errors import AtoError
from ato.projects import connecting
from ato.runtime import progress, settings
from ato.runtime.atomic import replacing
from ato.runtime.locks import locked
from ato.studio.api.client import Studio
from ato.studio.local.server import EVERYWHERE, HOST, BackendAddress, LocalStudio, Login, listen

log = logging.getLogger(__name__)

FORMAT = 1


@dataclass(frozen=True)
class Credentials:
    login: Login = field(default_factory=Login)
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    port: int = 8080
    backend_port: int = 9090


@dataclass(frozen=True)
class Stack:
    """`settings_file` is a shell file of the variables that the other commands need."""

    server: LocalStudio
    studio: Studio
    backend_url: str
    settings_file: Path
    credentials_file: Path


@contextmanager
def running(port: int | None, backend_port: int | None, options: Options, host: str | None = None) -> Iterator[Stack]:
    """Start both servers on loopback, and point this process's settings at them. Label Studio is also at `host`."""
    if port is not None and port == backend_port:
        raise AtoError("Label Studio and the backend need a port each. Give another --port or --backend-port.")
    folder = settings.home() / "up"
    folder.mkdir(mode=0o700, exist_ok=True)
    credentials_file, settings_file = folder / "credentials.json", folder / "settings.env"
    with ExitStack() as ending:
        busy = f"`ato up` is already running from {folder}. Stop it, or set another ATO_HOME."
        ending.enter_context(locked(folder / "lock", busy))
        last = _read(credentials_file)
        with _hold(port, 0 if last.port == backend_port else last.port, "--port", bool(host)) as held:
            port = held.getsockname()[1]
            # Held while Label Studio starts, since that will send the secret to it.
            for_backend = ending.enter_context(_hold(backend_port, last.backend_port, "--backend-port"))
        backend_port = for_backend.getsockname()[1]
        backend_url = f"http://{HOST}:{backend_port}"

        server = LocalStudio(folder / "label-studio", port, last.login)
        if not last.login.api_key:
            log.info("Label Studio's first start takes about a minute.")
        address = BackendAddress(connecting.TITLE, backend_url, last.secret, access.authorisation(last.secret))
        server.start(address, shared_at=host, is_mended=True)
        ending.callback(server.stop)
        with progress.step("Starting Label Studio"):
            server.wait()
        if server.tokens_were_off:
            log.warning("Legacy tokens were off in Label Studio. They are on again, since ato's commands use one.")
        studio = Studio(server.url, server.own_key)
        if port != last.port:
            _move_models(studio, f"http://{HOST}:{last.port}")
        credentials = Credentials(server.login, last.secret, port, backend_port)
        _write(credentials_file, json.dumps({"format": FORMAT, **asdict(credentials)}, indent=2))
        variables = {"LABEL_STUDIO_URL": server.url, "ATO_SECRET": last.secret, "ATO_HOME": str(settings.home())}
        variables["ATO_BACKEND_URL"] = backend_url
        _write(settings_file, _shell_settings(variables | {"LABEL_STUDIO_API_KEY": server.login.api_key}))
        os.environ.update(variables, LABEL_STUDIO_API_KEY=server.own_key)
        os.environ.pop("ATO_REDIS_URL", None)

        for_backend.close()
        backend = Server(HOST, backend_port, options)
        thread = threading.Thread(target=backend.run, daemon=True)
        thread.start()
        ending.callback(thread.join)
        ending.callback(backend.stop)
        yield Stack(server, studio, backend_url, settings_file, credentials_file)


def _hold(asked: int | None, last: int, flag: str, is_shared: bool = False) -> socket.socket:
    held = listen(asked or last, EVERYWHERE if is_shared else HOST)
    if asked not in (None, held.getsockname()[1]):
        held.close()
        raise AtoError(f"Port {asked} is in use. Give another {flag}.")
    return held


def _move_models(studio: Studio, old_url: str) -> None:
    """Models are filed under the server's address. Another Label Studio may have the old one, so only ours move."""
    for project_id in studio.project_titles():
        uid = studio.project(project_id).uid
        old, new = Store(old_url, uid).folder, Store(studio.url, uid).folder
        if old.exists():
            shutil.rmtree(new, ignore_errors=True)
            os.renames(old, new)


def _shell_settings(variables: dict[str, str]) -> str:
    """The program's folder goes last in PATH, so that the `python` beside it displaces no other."""
    lines = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    programs = shlex.quote(str(Path(sys.argv[0]).absolute().parent))
    return "\n".join([*lines, f'export PATH="$PATH":{programs}', "unset ATO_REDIS_URL", ""])


def _read(path: Path) -> Credentials:
    try:
        kept = json.loads(path.read_bytes())
        return Credentials(Login(**kept["login"]), kept["secret"], int(kept["port"]), int(kept["backend_port"]))
    except FileNotFoundError:
        return Credentials()
    except (ValueError, KeyError, TypeError):
        log.warning("%s is damaged, so the admin gets a new password. Projects and labels are not affected.", path)
        return Credentials()


def _write(path: Path, text: str) -> None:
    with replacing(path, private=True) as file:
        file.write(text.encode())
