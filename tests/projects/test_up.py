"""`ato up`, from the first start to the export, with Chromium as the annotator."""

import csv
import json
import os
import re
import signal
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict

import httpx
import pytest

from ato.backend.store import Store
from ato.studio.api.client import Studio
from ato.studio.config import LabelConfig, default_config
from ato.studio.local.server import free_port
from tests import browser
from tests.browser import log_in, served_task
from tests.listener import Listener
from tests.people import Annotator
from tests.reviews import reviews, stars_of, write_csv
from tests.servers import answers, migrated_studio, until

ROUNDS = int(os.environ.get("ATO_TEST_ROUNDS", 4))


def started(process, times):
    """What `ato up` printed, once it has come up this many times."""
    until(lambda: process.output().count("Ctrl-C") == times or process.process.poll() is not None, seconds=280)
    assert process.process.poll() is None, process.output()
    return dict(re.findall(r"(Open|Email|Password|Invite|Commands):? +(?:source )?(\S+)", process.output()))


def source(printed, monkeypatch):
    """Do as another terminal does with the printed line, and keep the variables that it sets."""
    script = f"PATH=/usr/bin:/bin; source {printed['Commands']} && command -v ato >/dev/null && env"
    for line in subprocess.check_output(["bash", "-c", script], env={}, text=True).splitlines():
        if line.startswith(("ATO_", "LABEL_STUDIO_")):
            monkeypatch.setenv(*line.split("=", 1))


@pytest.mark.timeout(600)
def test_an_annotator_gets_our_order_and_then_suggestions(
    ato, ato_home, background, processes, page, tmp_path, monkeypatch
):
    # A folder with the database already migrated saves the first start's minute.
    kept = {"login": asdict(migrated_studio(ato_home / "up" / "label-studio")), "secret": "a-secret"}
    kept |= {"format": 1, "port": free_port(), "backend_port": free_port()}
    (ato_home / "up" / "credentials.json").write_text(json.dumps(kept))
    config = tmp_path / "config.xml"
    config.write_text(default_config())
    up = background("up", write_csv(tmp_path / "reviews.csv", reviews(200)), "--label-config", config)
    printed = started(up, 1)
    source(printed, monkeypatch)
    studio = Studio.from_environment()
    assert os.environ["ATO_BACKEND_URL"] == f"http://127.0.0.1:{kept['backend_port']}"
    queue = list(studio.tasks(1, ["data"]))
    assert {path.stat().st_mode & 0o077 for path in (ato_home / "up").glob("*.*")} == {0}
    assert "already running" in ato("up", tmp_path / "reviews.csv", ok=False).stderr

    with httpx.Client(base_url=studio.url, timeout=60) as stranger:
        stranger.get("/user/signup/")
        form = {
            "email": "a@example.org",
            "password": "long-enough-1",
            "csrfmiddlewaretoken": stranger.cookies["csrftoken"],
        }
        assert stranger.post("/user/signup/", data=form).status_code == 403

    log_in(page, studio.url, printed["Email"], printed["Password"])
    page.goto(printed["Open"])
    page.get_by_text(queue[0]["data"]["text"][:40]).first.wait_for()
    assert "subject" not in page.inner_text("body") and "stars" not in page.inner_text("body")
    task = served_task(page, page.get_by_role("button", name="Label All Tasks").click)
    by_hand = []

    def submit(task, stars):
        page.get_by_text(task["data"]["text"]).wait_for()
        if stars and not page.locator(f"input[name='{stars}']").is_checked():
            page.keyboard.press(str(stars))
        by_hand.append(task["id"])
        return served_task(page, lambda: page.keyboard.press("Control+Enter"))

    for _ in range(3):
        assert task["predictions"] == []
        task = submit(task, stars_of(task["data"]["text"]))
    assert [*by_hand, task["id"]] == [task["id"] for task in queue[:4]]

    # Account > Legacy Token > Reset. The backend has to go on learning.
    studio = Studio(studio.url, studio.post("/api/current-user/reset-token/", {})["token"])
    for other in queue[4:64]:
        studio.post(f"/api/tasks/{other['id']}/annotations/", {"result": true_rating(other["data"]["text"])})
    until(lambda: "learned from 63 " in up.output())
    task = submit(task, stars_of(task["data"]["text"]))
    while not task["predictions"]:
        task = submit(task, stars_of(task["data"]["text"]))
    suggested = task["predictions"][0]["result"][0]["value"]["choices"][0]
    page.get_by_text(task["data"]["text"]).wait_for()
    page.get_by_text(f"Suggested by a model: {suggested}").wait_for()
    submit(task, 0)
    assert page.blocked == []

    studio.delete(f"/api/tasks/{queue[-1]['id']}/")
    added = '<Choices name="spam" toName="text"><Choice value="Spam"/></Choices></View>'
    uid = studio.update_project(1, title="Renamed", label_config=added.join(default_config().rsplit("</View>", 1))).uid
    studio.post("/api/jwt/settings", {"api_tokens_enabled": True, "legacy_api_tokens_enabled": False})
    up.process.send_signal(signal.SIGINT)
    assert up.process.wait(60) == 0
    assert not answers(f"{studio.url}/health")

    # The home is left as the first release made them, with no record of the file. Other programs take both ports.
    (ato_home / "up" / "sources.json").unlink(missing_ok=True)
    strangers = [Listener(kept["port"]), Listener(kept["backend_port"])]
    processes.extend(strangers)
    models = Store(studio.url, uid).folder
    up.start()
    again = started(up, 2)
    assert (again["Email"], again["Password"]) == (printed["Email"], printed["Password"])
    source(again, monkeypatch)
    studio = Studio.from_environment()
    assert "Resumed project 1" in up.output() and "LABEL_STUDIO_API_KEY" not in up.output()
    assert studio.project_titles() == {1: "Renamed"} and studio.count_tasks(1) == 199
    assert "LABEL_STUDIO_API_KEY" in Studio(studio.url, kept["login"]["api_key"]).probe()
    assert "fault" not in ato("status", "--project", 1).stdout
    assert [stranger.requests for stranger in strangers] == [[], []]
    assert not models.exists() and Store(studio.url, uid).stamp("topics")

    ato("export", "--project", 1, "-o", tmp_path / "times.csv")
    with (tmp_path / "times.csv").open(encoding="utf-8-sig") as file:
        rows = {int(row["task_id"]): row for row in csv.DictReader(file)}
    for task_id in by_hand:
        (annotation,) = studio.get(f"/api/tasks/{task_id}/annotations/")
        assert float(rows[task_id]["lead_time"]) == annotation["lead_time"] > 0
    assert [int(rows[task["id"]]["label"]) for task in queue[:4]] == [stars_of(t["data"]["text"]) for t in queue[:4]]
    assert rows[task["id"]]["label"] == suggested

    up.kill()
    until(lambda: not answers(f"{studio.url}/health"), seconds=10)


@pytest.mark.timeout(600 + 10 * ROUNDS)
def test_after_a_cut_off_first_start_people_who_submit_together_get_a_task_each(
    ato_home, background, page, tmp_path, monkeypatch
):
    file = write_csv(tmp_path / "reviews.csv", reviews(2 * ROUNDS + 50))
    folder = ato_home / "up" / "label-studio"
    database, draft = folder / "label_studio.sqlite3", folder / "label_studio.sqlite3.draft"
    # At worst, a first start has left tables whose migration is not recorded, and half a draft.
    migrated_studio(folder)
    with closing(sqlite3.connect(database)) as cut_off:
        cut_off.executescript("DELETE FROM django_migrations; DELETE FROM htx_user")
    draft.write_bytes(before := database.read_bytes())
    up = background("up", file, "--port", free_port(), "--backend-port", free_port())
    until(lambda: _migrations_in(draft) > 5 or up.process.poll() is not None)
    up.process.send_signal(signal.SIGINT)
    assert up.process.wait(60) == 0 and database.read_bytes() == before
    # The migration began afresh. Its remaining minute is what made the folder that the tests copy.
    migrated_studio(folder)
    up.start()
    printed = started(up, 1)
    source(printed, monkeypatch)
    studio = Studio.from_environment()
    people = [Annotator.invite(studio) for _ in range(4)]

    second = page.context.browser.browser_type.launch(executable_path=browser.system_chromium(), args=browser.FLAGS)
    pages, tasks, served = [page, second.new_page()], [], []
    for each, person in zip(pages, people, strict=False):
        each.set_default_timeout(90_000)
        log_in(each, studio.url, person.email, person.password)
        each.goto(printed["Open"])
        tasks.append(served_task(each, each.get_by_role("button", name="Label All Tasks").click))
    for _ in range(ROUNDS):
        served += tasks
        tasks = _submit_together(pages, tasks)
    second.close()
    served += tasks
    assert len({task["id"] for task in served}) == 2 * ROUNDS + 2
    labels = [task["total_annotations"] for task in studio.tasks(1, ["total_annotations"])]
    assert (sum(labels), max(labels)) == (2 * ROUNDS, 1)

    # Scripts ask far closer together than hands do.
    def work(person):
        for _ in range(5):
            together.wait()
            task = person.next_task(1)
            together.wait()
            person.submit(task, true_rating(task["data"]["text"]))
            yield task["id"]

    together = threading.Barrier(len(people), timeout=120)
    with ThreadPoolExecutor(len(people)) as pool:
        assert len(set().union(*pool.map(list, map(work, people)))) == 5 * len(people)


def true_rating(text):
    return [LabelConfig.parse(default_config()).controls[0].write(stars_of(text))]


def _migrations_in(database):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as reading:
        return reading.execute("SELECT COUNT(*) FROM django_migrations").fetchone()[0]
    return 0


def _submit_together(pages, tasks):
    """Both answer and press Ctrl+Enter. Gives the tasks that they are served next."""
    for page, task in zip(pages, tasks, strict=True):
        page.locator(".lsf-htx-richtext").get_by_text(task["data"]["text"]).wait_for()
        if not any(prediction["result"] for prediction in task["predictions"]):
            page.keyboard.press(str(stars_of(task["data"]["text"])))
    with ExitStack() as waiting:
        next_ones = [waiting.enter_context(page.expect_response(re.compile("id=next_task"))) for page in pages]
        for page in pages:
            page.keyboard.press("Control+Enter")
    return [answer.value.json() for answer in next_ones]


def test_a_bad_file_is_refused_before_any_server_starts(ato, ato_home, tmp_path):
    (tmp_path / "empty.csv").touch()
    assert len(ato("up", tmp_path / "empty.csv", ok=False).stderr.splitlines()) == 1
    assert not (ato_home / "up").exists()
