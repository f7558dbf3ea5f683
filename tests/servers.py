"""Real servers for the tests, all on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import httpx
from filelock import FileLock
from redis import Redis, RedisError

from ato.studio.local.server import LocalStudio, Login
from tests.ports import free_port
from tests.postgres import PostgresStudio

CACHE = Path(__file__).parents[1] / "build" / "test-cache"
# Read now: each test runs with the ATO_ variables cleared.
ATO = Path(os.environ.get("ATO_TEST_PROGRAM") or Path(sys.executable).with_name("ato"))
STUDIO_PYTHON = os.environ.get("ATO_TEST_STUDIO_PYTHON")
POSTGRES = os.environ.get("ATO_TEST_POSTGRES")
RUNNING_STUDIO = os.environ.get("ATO_TEST_STUDIO")


def until(condition, seconds=120, pause=None):
    """The condition's first true value. The pauses grow, since asking a server often slows what it is waited for."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, f"still false after {seconds} s"
        time.sleep(pause or min(0.05 + waited / 4, 0.5))
    return value


def migrated_studio(folder):
    """Copy a Label Studio folder whose slow first start is behind it; gives its login."""
    name = (
        f"studio-{version('label-studio')}"
        if STUDIO_PYTHON is None
        else f"studio-{Path(STUDIO_PYTHON).parents[1].name}"
    )
    template = CACHE / name
    with FileLock(CACHE / f"{name}.lock"):
        if not (template / "login.json").exists():
            shutil.rmtree(template, ignore_errors=True)
            server = LocalStudio(template, free_port(), Login(), python=STUDIO_PYTHON or sys.executable)
            server.start()
            try:
                server.wait()
            finally:
                server.stop()
            (template / "login.json").write_text(json.dumps(asdict(server.login)))
    shutil.copytree(template, folder, dirs_exist_ok=True)
    return Login(**json.loads((template / "login.json").read_text()))


def start_studio(folder, settings=None, is_mended=False):
    python = STUDIO_PYTHON or sys.executable
    if POSTGRES:
        server = PostgresStudio(POSTGRES, folder, free_port(), Login(), settings, python)
    else:
        server = LocalStudio(folder, free_port(), migrated_studio(folder), settings, python)
    server.start(is_mended=is_mended)
    server.wait()
    return server


def running_studio(folder):
    """The server that `python -m tests.servers FOLDER` keeps up."""
    facts = json.loads(Path(folder, "running.json").read_text())
    return LocalStudio(Path(folder), facts["port"], Login(**facts["login"]))


class Process:
    """A command in the background, with its output in a file."""

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(word) for word in command], log, options
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, start_new_session=True, **self.options
            )

    def output(self):
        return self.log.read_text()

    def kill(self):
        """SIGKILL for this process alone: whatever it started has to end by itself."""
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def answers(url):
    try:
        return httpx.get(url).is_success
    except httpx.TransportError:
        return False


class Backend(Process):
    """`ato serve`, with the environment of the moment."""

    def __init__(self, log, *flags, program=ATO):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        super().__init__([program, "serve", "--port", port, *flags], log)

    def start(self):
        super().start()
        until(lambda: self.process.poll() is not None or answers(f"{self.url}/health"))
        assert self.process.poll() is None, self.output()


class RedisServer(Process):
    def __init__(self, folder):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        super().__init__(
            ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""], folder / "redis.log", cwd=folder
        )

    def start(self):
        super().start()
        until(self._is_up)

    def _is_up(self):
        try:
            return Redis.from_url(self.url).ping()
        except RedisError:
            return False


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    studio = start_studio(Path(sys.argv[1]))
    (studio.folder / "running.json").write_text(json.dumps({"port": studio.port, "login": asdict(studio.login)}))
    print(f"export ATO_TEST_STUDIO={studio.folder}")
    print(f"export LABEL_STUDIO_URL={studio.url} LABEL_STUDIO_API_KEY={studio.login.api_key}", flush=True)
    signal.pause()
