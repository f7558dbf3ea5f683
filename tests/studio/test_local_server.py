"""The Label Studio that `ato up` starts, and the settings that compose.yaml gives to its own."""

import asyncio
import os
import re
import sqlite3
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from ato.studio.api.client import Studio
from ato.studio.api.task_data import set_data
from ato.studio.local.server import HOST, LocalStudio, Login
from tests.imports import OTHER_PROGRAM
from tests.listener import self_signed
from tests.ports import free_port
from tests.reviews import STARS
from tests.servers import ATO, migrated_studio, start_studio


def compose_file():
    """Another program's is that of the checkout in which it is installed."""
    files = (folder / "compose.yaml" for folder in (ATO if OTHER_PROGRAM else Path(__file__)).parents)
    return next(filter(Path.exists, files))


def compose_settings(public_url, folder):
    """The address settings that Label Studio gets, once the service's command has run."""
    service = yaml.safe_load(compose_file().read_text())["services"]["label-studio"]
    given = {name: public_url for name, value in service["environment"].items() if value.startswith("${PUBLIC_URL")}
    (folder / "label-studio").write_text("#!/bin/sh\nenv")
    (folder / "label-studio").chmod(0o700)
    command = [word.replace("$$", "$") for word in service["command"]]
    printed = subprocess.check_output(command, env=given | {"PATH": f"{folder}:{os.defpath}"}, text=True)
    return dict(re.findall(r"^(?:LABEL_STUDIO_)?(HOST|CSRF_TRUSTED_ORIGINS)=(.*)", printed, re.MULTILINE))


@pytest.fixture
def https_proxy(tmp_path):
    """Call it with its own port and the server's. It ends TLS, and passes each request on as it came."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    async def pour(reader, writer):
        with closing(writer):
            while chunk := await reader.read(65536):
                writer.write(chunk)

    def start(port, target):
        async def relay(reader, writer):
            from_server, to_server = await asyncio.open_connection(HOST, target)
            await asyncio.gather(pour(reader, to_server), pour(from_server, writer), return_exceptions=True)

        listening = asyncio.start_server(relay, HOST, port, ssl=self_signed(tmp_path / "proxy.pem"))
        asyncio.run_coroutine_threadsafe(listening, loop).result()

    yield start
    loop.call_soon_threadsafe(loop.stop)


@pytest.mark.regression
def test_a_lost_login_is_replaced_and_works_behind_an_https_proxy(https_proxy, processes, page, tmp_path):
    folder, port = tmp_path / "studio", free_port()
    lost = migrated_studio(folder)
    # As after an upgrade of Label Studio, one migration is still to come, and the accounts have to survive it.
    with closing(sqlite3.connect(folder / "label_studio.sqlite3")) as database:
        database.executescript("DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'")
    settings = compose_settings(f"https://{HOST}:{port}/", tmp_path)
    processes.append(server := LocalStudio(folder, free_port(), Login(), settings))
    server.start()
    server.wait()
    assert server.login.api_key == lost.api_key and server.login.password != lost.password

    https_proxy(port, server.port)
    outside = page.context.browser.new_page(ignore_https_errors=True)
    outside.set_default_timeout(90_000)
    outside.goto(f"https://{HOST}:{port}/user/login/")
    outside.fill("input[name=email]", server.login.email)
    outside.fill("input[name=password]", server.login.password)
    with outside.expect_response(lambda response: response.request.method == "POST") as answer:
        outside.get_by_role("button", name="Log in").click()
    assert answer.value.status == 302
    outside.get_by_text("Create Project").first.wait_for()


def test_the_backends_own_key_can_write_a_topic_line(processes, tmp_path):
    processes.append(server := start_studio(tmp_path / "studio"))
    studio = Studio(server.url, server.own_key)
    project, _ = studio.ensure_project("Lines", label_config=STARS)
    (task,) = studio.post(f"/api/projects/{project.id}/import", [{"text": "A kettle"}], return_task_ids=True)[
        "task_ids"
    ]
    set_data(studio, project, [task], "line", "Topic 1", lambda _: None)
    assert studio.get(f"/api/tasks/{task}/")["data"]["line"] == "Topic 1"
