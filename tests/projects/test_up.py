"""`ato up`, from the first start to the export, with Chromium as the annotator."""

import csv
import json
import os
import re
import signal
from dataclasses import asdict
from pathlib import Path

import httpx
import pytest

from ato.backend.training.holdout import held_out
from ato.studio.api.client import Studio
from ato.studio.local.server import free_port
from tests.browser import log_in, served_task
from tests.loop import true_rating
from tests.reviews import reviews, stars_of, write_csv
from tests.servers import answers, migrated_studio, until

SCREENSHOTS = os.environ.get("ATO_TEST_SCREENSHOTS")


def started(process, times):
    """What `ato up` printed, once it has come up this many times."""
    until(lambda: process.output().count("Ctrl-C") == times or process.process.poll() is not None, seconds=280)
    assert process.process.poll() is None, process.output()
    return dict(re.findall(r"(Open|Email|Password|Invite|Commands):? +(?:source )?(\S+)", process.output()))


@pytest.mark.timeout(600)
def test_an_annotator_gets_our_order_and_then_suggestions(ato, ato_home, background, page, tmp_path, monkeypatch):
    # A folder with the database already migrated saves the first start's minute.
    kept = {"login": asdict(migrated_studio(ato_home / "up" / "label-studio")), "secret": "a-secret"}
    (ato_home / "up" / "credentials.json").write_text(
        json.dumps(kept | {"port": free_port(), "backend_port": free_port()})
    )
    up = background("up", write_csv(tmp_path / "reviews.csv", reviews(200)))
    printed = started(up, 1)
    for name, value in re.findall(r"export ([AL]\w+)=(\S+)", Path(printed["Commands"]).read_text()):
        monkeypatch.setenv(name, value)
    studio = Studio.from_environment()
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
        for _ in range(stars):
            page.keyboard.press("r")
        by_hand.append(task["id"])
        return served_task(page, lambda: page.keyboard.press("Control+Enter"))

    for _ in range(3):
        assert task["predictions"] == []
        task = submit(task, stars_of(task["data"]["text"]))
    assert [*by_hand, task["id"]] == [task["id"] for task in queue[:4]]

    for other in queue[4:64]:
        studio.post(f"/api/tasks/{other['id']}/annotations/", {"result": true_rating(other["data"]["text"])})
    until(lambda: "learned from 63 " in up.output())
    task = submit(task, stars_of(task["data"]["text"]))
    while held_out(task["id"]):
        task = submit(task, stars_of(task["data"]["text"]))
    suggested = task["predictions"][0]["result"][0]["value"]["rating"]
    page.get_by_text(task["data"]["text"]).wait_for()
    until(lambda: page.locator(".ant-rate-star-full").count() == suggested, seconds=30)
    if SCREENSHOTS:
        page.screenshot(path=f"{SCREENSHOTS}/suggestion.png")
    submit(task, 0)
    assert page.blocked == []

    up.process.send_signal(signal.SIGINT)
    assert up.process.wait(60) == 0
    assert not answers(f"{studio.url}/health")
    up.start()
    assert started(up, 2) == printed
    assert studio.count_tasks(1) == 200

    ato("export", "--project", 1, "-o", tmp_path / "times.csv")
    with (tmp_path / "times.csv").open(encoding="utf-8-sig") as file:
        rows = {int(row["task_id"]): row for row in csv.DictReader(file)}
    for task_id in by_hand:
        (annotation,) = studio.get(f"/api/tasks/{task_id}/annotations/")
        assert float(rows[task_id]["lead_time"]) == annotation["lead_time"] > 0
    assert [int(rows[task["id"]]["label"]) for task in queue[:4]] == [stars_of(t["data"]["text"]) for t in queue[:4]]
    assert int(rows[task["id"]]["label"]) == suggested

    up.kill()
    until(lambda: not answers(f"{studio.url}/health"), seconds=10)


def test_a_bad_file_is_refused_before_any_server_starts(ato, ato_home, tmp_path):
    (tmp_path / "empty.csv").touch()
    assert len(ato("up", tmp_path / "empty.csv", ok=False).stderr.splitlines()) == 1
    assert not (ato_home / "up").exists()
