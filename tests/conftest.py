import os
import secrets
import signal
import subprocess

import pytest
from hypothesis import HealthCheck, settings

from ato.studio.api.client import Project, Studio
from tests import browser, servers
from tests.faults import Proxy
from tests.people import Annotator
from tests.reviews import STARS
from tests.servers import ATO

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def ato_home(tmp_path_factory, monkeypatch):
    """No test sees the developer's own settings or models."""
    for name in [name for name in os.environ if name.startswith(("ATO_", "LABEL_STUDIO_"))]:
        monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ATO_HOME", str(home))
    return home


@pytest.fixture
def ato():
    """Run the installed command; a failure fails the test unless `ok=False`, which demands one clear line."""

    def run(*arguments, ok=True):
        done = subprocess.run([ATO, *map(str, arguments)], capture_output=True, text=True)
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def studio_server(tmp_path_factory):
    if servers.RUNNING_STUDIO:
        yield servers.running_studio(servers.RUNNING_STUDIO)
        return
    server = servers.start_studio(tmp_path_factory.mktemp("studio"))
    yield server
    server.stop()


@pytest.fixture
def studio(studio_server, ato_home, monkeypatch):
    """The admin's client. Commands that the test starts reach the same server."""
    monkeypatch.setenv("LABEL_STUDIO_URL", studio_server.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio_server.login.api_key)
    return Studio.from_environment()


@pytest.fixture(scope="session")
def team(studio_server):
    """Four scripted annotators."""
    admin = Studio(studio_server.url, studio_server.login.api_key)
    return [Annotator.invite(admin) for _ in range(4)]


@pytest.fixture
def new_project(studio):
    """Make a project without ato, as an admin would have: each item of `tasks` is a task or its data."""

    def make(tasks=(), config=None, **settings):
        fields = {"title": secrets.token_hex(6), "label_config": config or STARS, **settings}
        project = Project(studio.post("/api/projects/", fields))
        if tasks:
            studio.post(f"/api/projects/{project.id}/import", list(tasks))
        return project

    return make


@pytest.fixture
def processes():
    """Background processes added to this list end with the test."""
    started = []
    yield started
    for process in started:
        process.stop()


@pytest.fixture
def background(processes, tmp_path):
    """Start an `ato` command, such as `background("worker")`, without waiting for it."""

    def start(*arguments):
        processes.append(servers.Process([ATO, *arguments], tmp_path / f"process-{len(processes)}.log"))
        return processes[-1]

    return start


@pytest.fixture
def serve(studio, processes, tmp_path):
    """Start `ato serve` with the given flags, and wait until it answers."""

    def start(*flags):
        processes.append(servers.Backend(tmp_path / f"backend-{len(processes)}.log", *flags))
        return processes[-1]

    return start


@pytest.fixture
def redis(processes, tmp_path, ato_home, monkeypatch):
    """A Redis of the test's own, named in ATO_REDIS_URL."""
    processes.append(server := servers.RedisServer(tmp_path))
    monkeypatch.setenv("ATO_REDIS_URL", server.url)
    return server


@pytest.fixture
def page():
    """A Chromium page that reaches loopback alone; `page.blocked` lists what else it asked for."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=browser.system_chromium(), args=browser.FLAGS)
        page = chromium.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(90_000)
        page.blocked = []

        def note(request):
            if "NAME_NOT_RESOLVED" in request.failure:
                page.blocked.append(request.url)

        page.on("requestfailed", note)
        yield page
        chromium.close()


@pytest.fixture
def proxy(studio, processes, monkeypatch):
    """Commands that the test starts reach Label Studio through this; the `studio` client goes straight there."""
    processes.append(proxy := Proxy(studio.url))
    monkeypatch.setenv("LABEL_STUDIO_URL", proxy.url)
    return proxy
