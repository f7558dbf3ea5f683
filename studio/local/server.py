"""Start and stop a Label Studio that calls nothing outside and takes accounts by invitation."""

import importlib.util
import json
import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ato.corpus.errors import AtoError, import_extra

HOST = "127.0.0.1"
EVERYWHERE = "0.0.0.0"
SETTINGS = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "DJANGO_DB": "sqlite",
    "DEBUG": "false",
    # With no address of its own, its pages work under any name, such as localhost or the end of an SSH tunnel.
    "HOST": "",
    # Both are needed before the server will call a backend on its own machine.
    "ML_BLOCK_LOCAL_IP": "false",
    "SSRF_PROTECTION_ENABLED": "false",
}


@dataclass(frozen=True)
class Login:
    """The first account. Its `api_key` is the server's to choose, and is known once that has started."""

    email: str = "admin@ato.localhost"
    password: str = field(default_factory=lambda: secrets.token_urlsafe(12), repr=False)
    api_key: str = field(default="", repr=False)


@dataclass(frozen=True)
class BackendAddress:
    """Where the backends with this title are now, with their password and their webhooks' header."""

    title: str
    url: str
    secret: str = field(repr=False)
    authorisation: str = field(repr=False)


def listen(preferred: int, host: str) -> socket.socket:
    """Hold the preferred port if it is free, else any free one."""
    try:
        return socket.create_server((host, preferred))
    except OSError:
        return socket.create_server((host, 0))


class LocalStudio:
    """`own_key` works as the admin's token does, but only with this object's server, and no reset revokes it."""

    def __init__(
        self,
        folder: Path,
        port: int,
        login: Login,
        settings: Mapping[str, str] | None = None,
        python: str = sys.executable,
    ) -> None:
        """`settings` are Label Studio's own; `python` is an interpreter that has both it and ato."""
        self.folder, self.port, self.login, self.python = folder, port, login, python
        self.url = f"http://{HOST}:{port}"
        self.log = folder / "server.log"
        self.own_key = secrets.token_hex(20)
        self.password_fits, self.tokens_were_off = True, False
        self._settings = settings or {}
        self._process: subprocess.Popen[bytes] | None = None

    def start(
        self, backend: BackendAddress | None = None, shared_at: str | None = None, is_mended: bool = False
    ) -> None:
        """Launch the server; `wait` tells when it is up. A login that has never been used replaces the password.

        It listens on loopback and at `shared_at`. If that is given, the server can call nothing but the `backend`.
        Unless it `is_mended`, its tabs and its uploads of predictions behave as those of any other Label Studio.
        """
        if importlib.util.find_spec("label_studio") is None:
            import_extra("label_studio", "studio")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        paths = {"BASE_DATA_DIR": self.folder, "DATABASE_NAME": self.folder / "label_studio.sqlite3"}
        settings = SETTINGS | {name: str(path.absolute()) for name, path in paths.items()} | dict(self._settings)
        settings |= {"LOCAL_FILES_SERVING_ENABLED": "false"} if shared_at else {}
        environment = {name: value for name, value in os.environ.items() if not name.startswith("LABEL_STUDIO_")}
        environment |= {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}
        environment["no_proxy"] = f"{HOST},localhost"
        # The credentials go by a pipe, since any user of the machine can read a command line.
        orders = {
            "hosts": [EVERYWHERE] if shared_at == EVERYWHERE else [HOST, *filter(None, [shared_at])],
            "is_shared": shared_at is not None,
            "is_mended": is_mended,
            "port": self.port,
            "email": self.login.email,
            "password": self.login.password,
            "reset_password": not self.login.api_key,
            "own_key": self.own_key,
            "backend": backend and asdict(backend),
        }
        with self.log.open("wb") as output:
            self._process = subprocess.Popen(
                [self.python, "-P", "-m", "ato.studio.local"],
                bufsize=0,
                cwd=self.folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                start_new_session=True,
            )
        assert self._process.stdin
        self._process.stdin.write(f"{json.dumps(orders)}\n".encode())

    def wait(self) -> None:
        """Only the server's own word counts: whatever answers on the port before that may be another program."""
        assert self._process and self._process.stdout
        report = json.loads(self._process.stdout.readline() or "{}")
        if "port_fault" in report:
            raise AtoError(f"Label Studio cannot listen on port {self.port} ({report['port_fault']}). Run this again.")
        if not report:
            raise AtoError(f"Label Studio did not start. Read {self.log}.")
        self.login = replace(self.login, api_key=report["api_key"])
        self.password_fits, self.tokens_were_off = report["password_fits"], report["tokens_were_off"]

    def check_running(self) -> None:
        if self._process is None or self._process.poll() is not None:
            raise AtoError(f"Label Studio stopped. Read {self.log}.")

    def stop(self) -> None:
        if self._process is not None:
            self._process.terminate()
            self._process.communicate()
            self._process = None
