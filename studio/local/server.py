"""Start and stop a Label Studio that listens on loopback, calls nothing outside and takes accounts by invitation."""

import importlib.util
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from ato.corpus.errors import AtoError, import_extra

HOST = "127.0.0.1"
START_SECONDS = 600
SETTINGS = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "DJANGO_DB": "sqlite",
    "DEBUG": "false",
    # Both are needed before the server will call a backend on its own machine.
    "ML_BLOCK_LOCAL_IP": "false",
    "SSRF_PROTECTION_ENABLED": "false",
}


@dataclass(frozen=True)
class Login:
    """The first account. The server takes it at its first start only."""

    email: str = "admin@ato.localhost"
    password: str = field(default_factory=lambda: secrets.token_urlsafe(12), repr=False)
    api_key: str = field(default_factory=lambda: secrets.token_hex(20), repr=False)


def free_port(preferred: int = 0) -> int:
    """The preferred port if it is free, else any free one."""
    try:
        listener = socket.create_server((HOST, preferred))
    except OSError:
        listener = socket.create_server((HOST, 0))
    with listener:
        return listener.getsockname()[1]


class LocalStudio:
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
        self._settings = settings or {}
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Launch the server; `wait` tells when it is up."""
        if importlib.util.find_spec("label_studio") is None:
            import_extra("label_studio", "studio")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Credentials go by the environment, since any user of the machine can read a command line.
        settings = {
            **SETTINGS,
            "BASE_DATA_DIR": str(self.folder),
            "USERNAME": self.login.email,
            "PASSWORD": self.login.password,
            "USER_TOKEN": self.login.api_key,
            "HOST": self.url,
            **self._settings,
        }
        environment = {name: value for name, value in os.environ.items() if not name.startswith("LABEL_STUDIO_")}
        environment |= {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}
        environment["no_proxy"] = f"{HOST},localhost"
        flags = ["--no-browser", "--enable-legacy-api-token", "--internal-host", HOST, "--port", str(self.port)]
        with self.log.open("wb") as log:
            self._process = subprocess.Popen(
                [self.python, "-P", "-m", "ato.studio.local", "start", *flags],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        with httpx.Client(trust_env=False, timeout=60) as http:
            while time.monotonic() < deadline:
                self.check_running()
                try:
                    http.get(f"{self.url}/health")
                    return
                except httpx.TransportError:
                    time.sleep(0.1)
        raise AtoError(f"Label Studio did not start within {START_SECONDS} seconds. Read {self.log}.")

    def check_running(self) -> None:
        if self._process is None or self._process.poll() is not None:
            raise AtoError(f"Label Studio stopped. Read {self.log}.")

    def stop(self) -> None:
        if self._process is not None:
            self._process.terminate()
            self._process.communicate()
            self._process = None
