"""`ato report` on a live project. The annotators are simulated."""

import json
import random
import re
from contextlib import suppress

import httpx
import pytest
from playwright.sync_api import TimeoutError as PageTimeout

from ato.projects.annotations.history import History
from ato.projects.annotations.sources import project_source
from tests import browser
from tests.exports import item
from tests.reviews import SUBJECTS, rating, reviews, stars_of, subject_of

CHOICES = "".join(f'<Choice value="{name}"/>' for name in SUBJECTS)
CONFIG = f'<View><Text name="text" value="$text"/><Choices name="answer" toName="text">{CHOICES}</Choices></View>'


def answer(name):
    return [item("answer", "choices", [name])]


def labelled(rows, names, person):
    """Tasks whose data has an id of its own."""
    own = {"completed_by": {"email": person.email}, "lead_time": 5, "ground_truth": False}
    return [
        {
            "data": {"id": 9000 + at, "text": row["text"]},
            "annotations": [{"result": answer(name), **own}] if name else [],
        }
        for at, (row, name) in enumerate(zip(rows, [*names, *[None] * len(rows)], strict=False))
    ]


def test_a_reordered_project_is_reported_with_the_groups_that_were_served(command, studio, new_project, team, tmp_path):
    project = new_project({"text": row["text"]} for row in reviews(100))
    for task in list(studio.tasks(project.id, []))[:2]:
        team[1].submit(task, rating(3), 18)
    command("reorder", "--project", project.id, "--topics", 4, "--batch-size", 100)
    for _ in range(4):
        task = team[0].next_task(project.id)
        team[0].submit(task, rating(stars_of(task["data"]["text"])), 18)

    rows = list(History(project_source(studio, studio.project(project.id))))
    served = [row for row in rows if row.annotator_name == team[0].email]
    assert [(row.run_position, row.suggestion) for row in served] == [(place, "none") for place in (1, 2, 3, 4)]
    assert all(subject_of(f"I bought the {row.topic_words.split(',')[0]}") == subject_of(row.text) for row in rows)

    report = json.loads(command("report", "--project", project.id, "-o", tmp_path / "report.html", "--json").out)
    assert (report["progress"]["tasks_done"], report["progress"]["hours_left"]) == (6, 94 * 18 / 3600)
    (upcoming,) = (strip for strip in report["queue"]["strips"] if strip["kind"] == "next")
    assert (upcoming["n"], len(upcoming["runs"]), upcoming["runs"][0][0]) == (94, 4, served[0].topic)


@pytest.mark.regression
def test_a_project_and_its_exports_have_the_same_likely_errors(command, studio, new_project, team, tmp_path, subtests):
    rng, rows = random.Random(0), reviews(130)
    names = [row["subject"] if rng.random() < 0.85 else rng.choice(list(SUBJECTS)) for row in rows[:90]]
    project = new_project(labelled(rows, names, team[0]), CONFIG)

    def errors(*source):
        return json.loads(command("report", *source, "-o", tmp_path / "report.html", "--json").out)["label_errors"]

    found = {"project": errors("--project", project.id)}
    address = f"{studio.url}/api/projects/{project.id}/export"
    headers = {"Authorization": f"Token {team[0].api_key}"}
    for kind in ("json", "csv"):
        sent = httpx.get(address, params={"exportType": kind.upper()}, headers=headers, timeout=60)
        (path := tmp_path / f"export.{kind}").write_bytes(sent.content)
        found[kind] = errors(path, "--label", "answer", "--project-url", studio.page_url(project.id))
    with subtests.test("the same labels are doubted"):
        live, *exported = ([one["text"] for one in each] for each in found.values())
        assert live and exported == [live, live]
    with subtests.test("the owner's id makes no link"):
        right = {one.get("url") for one in found["project"] + found["json"]}
        assert {one.get("url") for one in found["csv"]} <= right | {None}


@pytest.mark.regression
def test_a_likely_error_leads_to_the_label_that_it_names(command, studio, new_project, team, page, tmp_path):
    rows = sorted(reviews(60), key=lambda row: row["subject"] != "camera")
    project = new_project(labelled(rows, [None, None, *(row["subject"] for row in rows[2:])], team[2]), CONFIG)
    corrected, skipped = list(studio.tasks(project.id, []))[:2]
    for task in (corrected, skipped):
        team[0].submit(task, answer("music"))
    team[1].submit(corrected, answer("camera"))
    team[1].skip(skipped)
    command("report", "--project", project.id, "-o", tmp_path / "report.html")

    browser.log_in(page, studio.url, team[3].email, team[3].password, to="/api/current-user/whoami")

    def is_shown():
        page.goto((tmp_path / "report.html").as_uri())
        error = page.locator("#errors article").first
        named, advice = error.locator(".chip").first.inner_text(), re.search(r"tab of (\w+)", error.inner_text())
        error.get_by_role("link").click()
        page.locator(f"input[name={named}]").wait_for()
        with suppress(PageTimeout):
            if advice:
                page.locator(".lsf-annotation-button", has_text=advice[1]).click(timeout=10_000)
            return page.locator(f"input[name={named}]:checked").wait_for(timeout=10_000) is None

    # On a busy machine, Label Studio may choose the latest annotation once more after the click.
    assert any(is_shown() for _ in range(3)), "Label Studio shows another person's annotation"


def test_the_page_must_be_html(command, tmp_path):
    assert ".html" in command("report", "--project", 1, "-o", tmp_path / "report.csv", ok=False).said
