"""`ato up`, from the first start to the export, with Chromium as the annotator."""

import csv
import os
import re
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from ato.backend.store import Store
from ato.studio.api.client import UNFINISHED, Studio
from ato.studio.config import LabelConfig, default_config
from ato.studio.page.topic_line import without_topic_line
from tests.browser import log_in, served_task
from tests.imports import run
from tests.listener import Listener
from tests.loop import labelled_tasks
from tests.people import Annotator
from tests.ports import free_port
from tests.reviews import reviews, stars_of, write_csv
from tests.servers import answers, migrated_studio, until
from tests.up import files_holding, interrupt, prepare_home, started

ROUNDS = int(os.environ.get("ATO_TEST_ROUNDS", 2))
NAME = "quillfeather"


def source(printed, monkeypatch):
    """Do as another terminal does with the printed line, and keep the variables that it sets. Gives where `ato` is."""
    script = f"PATH=/usr/bin:/bin; source {printed['Commands']}; FOUND=$(command -v ato) env"
    lines = subprocess.check_output(["bash", "-c", script], env={}, text=True).splitlines()
    variables = dict(line.split("=", 1) for line in lines)
    for name in variables:
        if name.startswith(("ATO_", "LABEL_STUDIO_")):
            monkeypatch.setenv(name, variables[name])
    return variables["FOUND"]


@pytest.mark.regression
@pytest.mark.timeout(600 + 10 * ROUNDS)
def test_people_label_alone_and_together_and_the_next_start_resumes(
    ato_home, background, processes, page, tmp_path, monkeypatch, subtests
):
    kept, studio = prepare_home(ato_home)
    (config := tmp_path / "config.xml").write_text(without_topic_line(default_config()))
    rows = reviews(80 + 2 * ROUNDS)
    rows[:3] = (row | {"text": row["text"].replace("for my", f"for {NAME}'s")} for row in rows[:3])
    up = background("up", file := write_csv(tmp_path / "reviews.csv", rows), "--label-config", config)
    printed = started(up)
    with subtests.test("the source line"):
        assert source(printed, monkeypatch).endswith("/ato")
        assert os.environ["ATO_BACKEND_URL"] == f"http://127.0.0.1:{kept['backend_port']}"
    assert {path.stat().st_mode & 0o077 for path in (ato_home / "up").glob("*.*")} == {0}
    assert "already running" in run("up", file)[2]
    assert _signing_up_uninvited(studio.url).status_code == 403

    holding = set(files_holding(NAME, ato_home))
    for task in studio.tasks(1, ["data"]):
        if NAME in task["data"]["text"]:
            studio.delete(f"/api/tasks/{task['id']}/")
    queue = list(studio.tasks(1, ["data"]))
    people = [Annotator.invite(studio) for _ in range(3)]

    def open_project(window, host, email, password):
        window.set_default_timeout(90_000)
        log_in(window, studio.url.replace("127.0.0.1", host), email, password, to=urlsplit(printed["Open"]).path)

    second = page.context.browser.new_page()
    with subtests.test("localhost"):
        open_project(second, "localhost", people[0].email, people[0].password)
        expect(second.get_by_text(queue[0]["data"]["text"][:40]).first).to_be_visible(timeout=60_000)
        assert "subject" not in second.inner_text("body") and "stars" not in second.inner_text("body")
    with subtests.test("deleted tasks"):
        until(lambda: not files_holding(NAME, ato_home), seconds=60, pause=0.5)
        assert {"label_studio.sqlite3", "topics.npz"} <= holding

    open_project(page, "127.0.0.1", printed["Email"], printed["Password"])
    by_hand = [served_task(page, page.get_by_role("button", name="Label All Tasks").click)]
    for _ in range(2):
        assert by_hand[-1]["predictions"] == []
        by_hand += _submit_together([page], by_hand[-1:])
    assert [task["id"] for task in by_hand] == [task["id"] for task in queue[:3]]

    # Account > Legacy Token > Reset. The backend has to go on learning.
    studio = Studio(studio.url, studio.post("/api/current-user/reset-token/", {})["token"])
    with subtests.test("suggestions"):
        studio.post("/api/projects/1/import", labelled_tasks(40, 40, true_rating, seed=1))
        by_hand += _submit_together([page], by_hand[-1:])
        until(lambda: "learned from 43 " in up.output(), seconds=60)
        while not by_hand[-1]["predictions"]:
            by_hand += _submit_together([page], by_hand[-1:])
        suggested = by_hand[-1]["predictions"][0]["result"][0]["value"]["choices"][0]
        page.get_by_text(f"Suggested by a model: {suggested}").wait_for()
        by_hand += _submit_together([page], by_hand[-1:])
        assert page.blocked == []

    with subtests.test("two browsers submit together"):
        pages, before = [page, second], studio.project(1).fields["total_annotations_number"]
        if not (button := second.get_by_role("button", name="Label All Tasks")).count():
            open_project(second, "127.0.0.1", people[0].email, people[0].password)
        served = [by_hand[-1], served_task(second, button.click)]
        for _ in range(ROUNDS):
            served += _submit_together(pages, served[-2:])
            assert len({task["id"] for task in served}) == len(served)
        labels = [task["total_annotations"] for task in studio.tasks(1, ["total_annotations"])]
        assert (sum(labels) - before, max(labels)) == (2 * ROUNDS, 1)
    second.close()
    page.close()
    with subtests.test("scripts ask far closer together than hands do"):
        assert len(set(_ask_together(people, 3))) == 3 * len(people)

    with subtests.test("a tab serves no task that someone has open"):
        (tab,) = studio.get("/api/dm/views/", project=1)
        tabs = zip(people, [None, tab, tab], strict=True)
        assert len({person.next_task(1, each)["id"] for person, each in tabs}) == 3

    studio.delete(f"/api/tasks/{list(studio.tasks(1, [], [UNFINISHED]))[-1]['id']}/")
    added = '<Choices name="spam" toName="text"><Choice value="Spam"/></Choices></View>'
    uid = studio.update_project(1, title="Renamed", label_config=added.join(default_config().rsplit("</View>", 1))).uid
    left = studio.count_tasks(1)
    studio.post("/api/jwt/settings", {"api_tokens_enabled": True, "legacy_api_tokens_enabled": False})
    assert interrupt(up) == 0
    assert not answers(f"{studio.url}/health")

    # The home is left as the first release made them, with no record of the file. Other programs take both ports.
    (ato_home / "up" / "sources.json").unlink(missing_ok=True)
    processes += (strangers := [Listener(kept["port"]), Listener(kept["backend_port"])])
    models = Store(studio.url, uid).folder
    up.start()
    again = started(up, 2)
    assert (again["Email"], again["Password"]) == (printed["Email"], printed["Password"])
    source(again, monkeypatch)
    studio = Studio.from_environment()
    assert "Resumed project 1" in up.output() and "LABEL_STUDIO_API_KEY" not in up.output()
    assert studio.project_titles() == {1: "Renamed"} and studio.count_tasks(1) == left
    assert "LABEL_STUDIO_API_KEY" in Studio(studio.url, kept["login"]["api_key"]).probe()
    is_ok, status, _ = run("status", "--project", 1)
    assert is_ok and "FAULT" not in status
    assert [stranger.requests for stranger in strangers] == [[], []]
    assert not models.exists() and Store(studio.url, uid).stamp("topics")

    assert run("export", "--project", 1, "-o", tmp_path / "times.csv")[0]
    with (tmp_path / "times.csv").open(encoding="utf-8-sig") as exported:
        rows = {int(row["task_id"]): row for row in csv.DictReader(exported)}
    for task in by_hand:
        (annotation,) = studio.get(f"/api/tasks/{task['id']}/annotations/")
        assert float(rows[task["id"]]["lead_time"]) == annotation["lead_time"] > 0
    assert [int(rows[task["id"]]["label"]) for task in queue[:3]] == [stars_of(t["data"]["text"]) for t in queue[:3]]
    assert rows[by_hand[-2]["id"]]["label"] == suggested

    up.kill()
    until(lambda: not answers(f"{studio.url}/health"), seconds=10)


@pytest.mark.regression
def test_a_first_start_that_was_cut_off_begins_afresh_and_can_be_cut_off_again(ato_home, background, tmp_path):
    folder = ato_home / "up" / "label-studio"
    database, draft = folder / "label_studio.sqlite3", folder / "label_studio.sqlite3.draft"
    # At worst, a first start has left tables whose migration is not recorded, and half a draft.
    migrated_studio(folder)
    with closing(sqlite3.connect(database)) as cut_off:
        tables = cut_off.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        cut_off.executescript("".join(f'DELETE FROM "{name}";' for (name,) in tables))
    draft.write_bytes(before := database.read_bytes())
    file = write_csv(tmp_path / "reviews.csv", reviews(5))
    up = background("up", file, "--port", free_port(), "--backend-port", free_port())
    # The remaining minute of the migration is what made the folder that the tests copy.
    until(lambda: _migrations_in(draft) > 5 or up.process.poll() is not None)
    assert up.process.poll() is None, up.output()
    assert interrupt(up) == 0 and database.read_bytes() == before


@pytest.mark.regression
def test_a_program_that_takes_the_port_during_the_start_is_sent_nothing(ato_home, background, processes, tmp_path):
    kept, _ = prepare_home(ato_home)
    (log := ato_home / "up" / "label-studio" / "server.log").unlink()
    up = background("up", write_csv(tmp_path / "reviews.csv", reviews(5)))
    until(log.exists, pause=0.001)
    processes.append(stranger := Listener(kept["port"]))
    until(lambda: set(stranger.requests) - {"/health"} or up.process.poll() is not None)
    assert stranger.requests == []
    assert f"cannot listen on port {kept['port']}" in up.output()


def test_a_bad_file_is_refused_before_any_server_starts(ato_home, tmp_path):
    (tmp_path / "empty.csv").touch()
    is_ok, _, said = run("up", tmp_path / "empty.csv")
    assert not is_ok and len(said.splitlines()) == 1
    assert not (ato_home / "up").exists()


def true_rating(text):
    return [LabelConfig.parse(default_config()).controls[0].write(stars_of(text))]


def _migrations_in(database):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as reading:
        return reading.execute("SELECT COUNT(*) FROM django_migrations").fetchone()[0]
    return 0


def _signing_up_uninvited(url):
    with httpx.Client(base_url=url, timeout=60) as stranger:
        stranger.get("/user/signup/")
        form = {"email": "a@example.org", "password": "long-enough-1"}
        return stranger.post("/user/signup/", data=form | {"csrfmiddlewaretoken": stranger.cookies["csrftoken"]})


def _submit_together(pages, tasks):
    """Each answers, unless an answer is suggested, and presses Ctrl+Enter. Gives the tasks that they get next."""
    for page, task in zip(pages, tasks, strict=True):
        page.locator(".lsf-htx-richtext").get_by_text(task["data"]["text"]).wait_for()
        if not any(prediction["result"] for prediction in task["predictions"]):
            page.keyboard.press(str(stars_of(task["data"]["text"])))
    held, asking = [], re.compile("id=next_task")
    with ExitStack() as waiting:
        next_ones = [waiting.enter_context(page.expect_response(asking)) for page in pages]
        # Left to themselves, the two requests for a task meet at the server only once in 30 rounds.
        for page in pages:
            page.route(asking, lambda route: held.append(route), times=1)
            page.keyboard.press("Control+Enter")
        until(lambda: pages[0].wait_for_timeout(20) or len(held) == len(pages), pause=0.001)
        for route in held:
            route.continue_()
    return [answer.value.json() for answer in next_ones]


def _ask_together(people, rounds):
    together = threading.Barrier(len(people), timeout=120)

    def work(person):
        for _ in range(rounds):
            together.wait()
            task = person.next_task(1)
            together.wait()
            person.submit(task, true_rating(task["data"]["text"]))
            yield task["id"]

    with ThreadPoolExecutor(len(people)) as pool:
        return [task for own in pool.map(list, map(work, people)) for task in own]
