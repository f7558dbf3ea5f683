"""Each kind of page, answered by the keyboard alone, with the keys that the page shows."""

import json
import os
import random
import re
import secrets
from itertools import product
from urllib.parse import urlsplit

import pytest

from ato.corpus.codebook import Codebook, Entry
from ato.projects.importing.rows import read_rows
from ato.projects.importing.run import ImportOptions, import_table
from ato.projects.page import PageOptions
from ato.studio.answers.questions import Questions
from ato.studio.answers.submissions import Origin, read_submissions
from ato.studio.codebooks import JOINER
from ato.studio.page.question import Question
from tests.browser import log_in, served_task
from tests.imports import run
from tests.reviews import reviews, write_csv

ANSWERS = int(os.environ.get("ATO_TEST_ANSWERS", 2))
FIVE = Codebook.from_names(["Under $5", '<b>"bold"</b> & co, too', "true", "$text", "Other"])
THINGS = ["card", "cash", "transfer", "refund", "fee", "account", "pin", "top_up", "rate", "app", "limit"]
FAULTS = ["lost", "late", "wrong", "double", "declined", "pending", "unknown"]
MANY = Codebook.from_names(map("_".join, product(THINGS, FAULTS)))
TWO_LEVELS = Codebook.of(
    Entry(name, f"{parent[0]}{number}", f"About {name}", parents=(parent,))
    for parent in ("Economy", "Health", "Defence")
    for number, name in enumerate(["Spending", "Staff", "Law", "Other"])
)
QUESTION = 'Is $price < "5" & fair?'
PAGES = {
    "77 classes": PageOptions(Question(codebook=MANY)).xml(),
    "a scale": None,
    "tags": PageOptions(Question(codebook=FIVE, multi=True)).xml(),
    "two levels": PageOptions(Question(codebook=TWO_LEVELS)).xml(),
}


class Desk:
    """A project whose every third task has a suggestion, open at its first task."""

    def __init__(self, studio, login, page, folder, xml):
        self.studio, self.page, self.rng = studio, page, random.Random(ANSWERS)
        table = read_rows(write_csv(folder / "rows.csv", reviews(ANSWERS + 22)), None, None, True)
        done = import_table(studio, table, secrets.token_hex(4), xml, ImportOptions())
        self.project = studio.project(done.project)
        (self.control,) = self.project.config.controls
        self.suggested = {task["id"]: self.draw() for task in list(studio.tasks(done.project, []))[1::3]}
        self.to_keep = list(self.suggested)[::2]
        predictions = [
            {"task": task, "model_version": "m", "result": self.project.config.marked([self.control.write(label)])}
            for task, label in self.suggested.items()
        ]
        studio.post(f"/api/projects/{done.project}/import/predictions", predictions)
        studio.update_project(done.project, model_version="m")
        if page.url.startswith(studio.url):
            page.goto(done.url)
        else:
            log_in(page, studio.url, login.email, login.password, to=urlsplit(done.url).path)
        self.serve(page.get_by_role("button", name="Label All Tasks").click)

    def serve(self, action):
        self.task = served_task(self.page, action)
        self.page.locator(".ato-text").get_by_text(self.task["data"]["text"]).wait_for()

    def draw(self):
        choices = self.control.scale.choices
        if self.control.scale.kind == "multi":
            return tuple(sorted(self.rng.sample(choices, self.rng.randrange(3))))
        return self.rng.choice(choices)

    def names(self, label):
        return set(self.control.write(label)["value"]["choices"])

    def toggle(self, name):
        if self.page.get_by_placeholder("Press F").count():
            entry = self.control.codebook.find(name)
            self.page.keyboard.press("f")
            self.page.keyboard.type(entry.name[:3] if entry.parent else entry.name[:-2])
            shown = self.page.locator(".ato-answers label:visible").all_inner_texts()
            for _ in range(1 + [" > ".join(entry.path) in text for text in shown].index(True)):
                self.page.keyboard.press("Tab")
            self.page.keyboard.press("Space")
        else:
            rows = self.page.locator(".ato-answers label")
            shown = rows.locator("b").all_inner_texts()
            place = shown.index("★" * int(name) if self.control.scale.is_numeric else name)
            self.page.keyboard.press(rows.nth(place).locator("kbd").inner_text())

    def answer(self, label):
        """What is marked already is left alone, as the page says."""
        marked = self.names(self.suggested[self.task["id"]]) if self.task["id"] in self.suggested else set()
        for name in self.names(label) ^ marked if isinstance(label, tuple) else self.names(label) - marked:
            self.toggle(name)

    def submit(self):
        self.serve(lambda: self.page.keyboard.press("Control+Enter"))

    def answer_some(self):
        """Gives what was typed for each task."""
        typed = {}
        for _ in range(ANSWERS):
            task, shown = self.task, self.page.inner_text(".ato-topics")
            assert re.match(r"Topic \d+: \w+, \w+", shown) and shown.startswith(task["data"]["ato_topic"])
            assert ("Suggested by a model" in shown) == (task["id"] in self.suggested)
            assert "from_name" not in shown and "Ctrl+Enter" in shown
            typed[task["id"]] = self.suggested[task["id"]] if task["id"] in self.to_keep else self.draw()
            self.answer(typed[task["id"]])
            self.submit()
        return typed

    def stored(self):
        tasks = self.studio.tasks(self.project.id, ["annotations"])
        submissions = {task["id"]: one for task in tasks for one in read_submissions(task)}
        return {
            task: Questions(self.project.config).labels(one)[self.control.name] for task, one in submissions.items()
        }


@pytest.fixture
def desk(studio, studio_server, page, tmp_path):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.set_default_timeout(60_000)
    return lambda xml: Desk(studio, studio_server.login, page, tmp_path, xml)


@pytest.mark.timeout(200 + 60 * ANSWERS)
def test_answers_are_stored_as_typed(desk, page):
    for kind, xml in PAGES.items():
        work = desk(xml)
        typed = work.answer_some()
        if kind == "77 classes":
            page.keyboard.press("f")
            page.keyboard.type("limit_un", delay=50)
            page.keyboard.press("Enter")
            page.wait_for_function("document.activeElement === document.body")
            typed[work.task["id"]] = "limit_unknown"
            work.submit()
        assert work.stored() == typed, kind
    assert page.blocked == []


@pytest.mark.timeout(200 + 60 * ANSWERS)
def test_a_slip_stores_nothing_and_a_reload_forgets_no_suggestion(desk, page, studio, tmp_path):
    work = desk(PageOptions(Question(QUESTION, FIVE)).xml())
    assert QUESTION in page.inner_text(".ato-page").replace(JOINER, "")
    work.toggle("Other")
    work.toggle("Other")
    page.keyboard.press("Control+Enter")
    page.get_by_text("Nothing is chosen").wait_for()
    page.wait_for_function("document.activeElement.innerText === 'OK'")
    page.keyboard.press("Space")
    page.get_by_text("Nothing is chosen").wait_for(state="hidden")
    assert work.stored() == {}
    work.toggle("true")
    work.submit()

    suggested = work.suggested[work.task["id"]]
    other = next(label for label in FIVE.labels if label != suggested)
    with page.expect_response(lambda response: "/drafts" in response.url and response.request.method == "POST"):
        work.answer(other)
    work.serve(page.reload)
    assert f"Suggested by a model: {suggested}" in page.inner_text(".ato-page")
    work.submit()

    exported = studio.get(f"/api/projects/{work.project.id}/export", exportType="JSON")
    (tmp_path / "export.json").write_text(json.dumps(exported))
    for source in ([tmp_path / "export.json"], ["--project", work.project.id]):
        assert run("export", *source, "-o", tmp_path / "rows.json")[0]
        rows = json.loads((tmp_path / "rows.json").read_text())
        found = [(row["label"], row["origin"], row["suggested_label"]) for row in rows]
        assert found == [("true", Origin.UNASSISTED, None), (other, Origin.CHANGED, suggested)]
        assert "ato_" not in json.dumps(rows) and "Suggested" not in json.dumps(rows)

    assert work.answer_some().items() <= work.stored().items()
