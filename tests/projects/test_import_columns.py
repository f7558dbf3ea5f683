"""Where an import puts each column, and how it knows a row again."""

import json
import re
import secrets
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from ato.corpus.errors import AtoError
from ato.corpus.tables.table import Table
from ato.projects.importing.matching import match_rows
from ato.projects.importing.rows import Layout
from ato.studio.answers.submissions import read_answers
from ato.studio.api.client import where
from ato.studio.api.views import read_views, save_view
from ato.studio.config import LabelConfig
from ato.studio.meta import TaskMeta
from ato.studio.queue.ranks import Rank
from tests.browser import log_in, served_task
from tests.imports import data_of, imported, run, tasks_of, write_lines
from tests.reviews import rating, reviews, write_csv

TEXT = '<Text name="text" value="$text"/>'
STARS = '<Rating name="c" toName="text"/>'
MOODS = '<Choice value="Glad" alias="+"/><Choice value="Very cross"/><Choice value="Calm"/>'
MOOD = f'<Choices name="c" toName="text">{MOODS}</Choices>'
TWO_TEXTS = '<View><Text name="d" value="$document"/><Text name="text" value="$summary"/>' + STARS + "</View>"
SUMMARIES = [{"id": row["id"], "document": row["text"], "summary": f"On {row['subject']}."} for row in reviews(8)]
DIALOGUE = '<View><Paragraphs name="text" value="$turns" layout="dialogue"/>' + STARS + "</View>"


def laid_out(rows, inner, **options):
    config = LabelConfig.parse(inner if inner.startswith("<View>") else f"<View>{inner}</View>")
    table = Table(Path("in.jsonl"), list({name: None for row in rows for name in row}), rows)
    return Layout(table, config, **options).tasks()


def answers_among(control, **columns):
    """The hidden columns, and the gold label of the first of 60 rows."""
    rows = [
        {"id": number + 1, "text": row["text"]} | {name: cells[number % len(cells)] for name, cells in columns.items()}
        for number, row in enumerate(reviews(60))
    ]
    first = laid_out(rows, TEXT + control)[0]
    meta = TaskMeta.of(first)
    assert not meta.hidden.keys() & first["data"].keys()
    return list(meta.hidden), meta.gold


@pytest.mark.parametrize(
    ("control", "cells"),
    [
        (STARS, ["4", "1", "", "5"]),
        (STARS, ["4 stars", "2/5", "3.0", "4,5", "★★☆☆☆", "3 out of 5"]),
        (STARS, [4, "n/a", "n/a", "n/a", 2]),
        (MOOD, ["glad", "VERY_CROSS", " Calm.", "+"]),
        (MOOD, ["Glad", "Calm", "Bored"]),
        (MOOD, ["Glad; Calm", '["Calm"]', ["Glad", "Very cross"]]),
        (f'<View visibleWhen="choice-selected">{MOOD}</View>', ["Glad", "Calm"]),
        (f'<Taxonomy name="c" toName="text"><Choice value="All">{MOODS}</Choice></Taxonomy>', ["All > Calm"]),
        ('<Choices name="c" toName="text"><Choice value="Yes"/><Choice value="No"/></Choices>', [True, False]),
        ('<Labels name="c" toName="text"><Label value="ORG"/></Labels>', [[{"start": 0, "end": 1, "label": "ORG"}]]),
        ('<Labels name="c" toName="text"><Label value="ORG"/></Labels>', [["O", "B-ORG"], ["O"], ["I-ORG"]]),
        ('<Number name="c" toName="text" min="0" max="100"/>', ["12.5", "80"]),
        ('<DateTime name="c" toName="text" only="date" min="1900-01-01"/>', ["1950-02-03", "4 May 2001", "1999"]),
    ],
)
def test_a_column_holds_answers_if_its_values_are_a_controls(control, cells):
    others = {"Target": ["taxes", "the climate"], "label": ["train", "test"], "words": [120, 340, 2, 5600]}
    assert answers_among(control, **others, q7=cells) == (["q7"], cells[0])


def test_gold_labels_are_never_guessed():
    assert answers_among(STARS, a=[1, 2], b=[2, 5]) == (["a", "b"], None)
    assert answers_among(STARS, a=[1, 2], C=[2, 5], version=[1]) == (["C", "a", "version"], 2)
    assert answers_among(STARS, from_zero=[0, 1, 2, 3, 4], verified=[0, 1]) == (["from_zero"], None)
    assert answers_among(MOOD, glad=[1, 0], calm=[0, 1]) == (["glad", "calm"], None)
    assert answers_among('<Number name="c" toName="text"/>', line=list(range(60))) == ([], None)


def test_an_answer_beside_the_text_in_one_object_is_hidden_too():
    rows = [{"post": {"body": "some words", "mood": "Calm", "by": "me"}}]
    (task,) = laid_out(rows, '<Text name="text" value="$post.body"/>' + MOOD)
    assert (task["data"], task["meta"]["gold"]) == ({"post": {"body": "some words", "by": "me"}}, "Calm")
    assert rows[0]["post"]["mood"] == "Calm"


@pytest.mark.parametrize(
    ("config", "row", "text", "data"),
    [
        (TWO_TEXTS, {"Document": "a b c d", "SUMMARY": "e"}, None, {"document": "a b c d", "summary": "e"}),
        (TWO_TEXTS, {"document": "a b c d", "summary": "e"}, "document", {"document": "a b c d", "summary": "e"}),
        (TWO_TEXTS, {"document": "aa bb cc", "gist": "dd ee"}, None, {"document": "aa bb cc", "summary": "dd ee"}),
        ('<Text name="t" value="$body"/>', {"body": "a", "text": "b"}, None, {"body": "a", "text": "b"}),
        ('<Text name="t" value="$a.b"/>', {"a": 1, "text": "b"}, None, {"a": {"b": "b"}, "a_original": 1}),
        (TEXT + '<Header value="$n"/>', {"text": "a", "n": 7}, None, {"text": "a", "n": "7"}),
        (TEXT + STARS, {"text": "4", "text_original": "c", "b": "a"}, "b", {"text": "a", "text_original": "c"}),
        (TEXT, {"data": {"body": "a b"}, "id": 9}, "data.body", {"text": "a b"}),
        (TEXT, {"data": {"n": "x"}, "text": "a"}, None, {"data": {"n": "x"}, "text": "a"}),
        (TEXT, {"data": {"n": "x"}, "body": "aa bb"}, "body", {"data": {"n": "x"}, "text": "aa bb"}),
        (DIALOGUE, {"chat": '[{"author": "A", "text": "hi"}]'}, "chat", {"turns": [{"author": "A", "text": "hi"}]}),
        ('<Text name="t" value="$a[1].b"/>', {"a": [{}, {"b": "c"}]}, None, {"a": [{}, {"b": "c"}]}),
    ],
)
def test_each_field_gets_the_column_of_its_name_and_none_is_lost(config, row, text, data):
    assert laid_out([row], config, text=text)[0]["data"] == data


@pytest.mark.parametrize(
    ("config", "row", "text", "advice"),
    [
        (TWO_TEXTS, {"a": "some words here", "b": "and more"}, None, r"\$summary and \$document"),
        (TWO_TEXTS, {"document": "some words here"}, None, r"shows \$summary"),
        (TWO_TEXTS, {"document": "some words here"}, "document", r"shows \$summary"),
        (TWO_TEXTS, {"document": "a", "summary": "b", "c": "d"}, "c", "Leave out --text"),
        (DIALOGUE, {"turns": "A: hi"}, None, 'row 1, column "turns".*"author"'),
        (DIALOGUE, {"turns": [{"author": "A", "said": "hi"}]}, None, "textKey"),
        (DIALOGUE, {"text": "some words"}, None, "--text"),
        (TEXT + '<Header value="$类别"/>', {"text": "a", "类别": "b"}, None, "ASCII"),
    ],
)
def test_a_file_that_does_not_suit_the_config_is_refused(config, row, text, advice):
    with pytest.raises(AtoError, match=advice):
        laid_out([row], config, text=text)


@pytest.mark.regression
def test_rows_that_share_a_text_are_told_apart(studio, tmp_path):
    config = f'<View><Header value="$aspect"/>{TEXT}{STARS}</View>'
    rows = [
        {"text": row["text"], "aspect": aspect, "by": person}
        for row in reviews(5)
        for aspect in ("price", "size", "looks")
        for person in ("Al", "Bo")
    ]
    file = write_csv(tmp_path / "in.csv", rows)
    done = imported(file, "--label-config", config, "--budget", 12)
    again = imported(file, "--project", done["project"], "--budget", 30)
    held = [task["data"] for task in tasks_of(studio, done)]
    assert [held.count(row) for row in rows] == [1] * 30 and (len(held), again["created"]) == (30, 18)


def test_a_field_that_was_added_to_the_config_later_doubles_nothing():
    inner = TEXT + '<Header value="$subject"/>'
    existing = [{"data": {"text": row["text"]}} for row in reviews(3)]
    held = match_rows(LabelConfig.parse(f"<View>{inner}</View>"), laid_out(reviews(4), inner), existing)
    assert held == dict(enumerate(existing))


def test_tasks_whose_text_was_overwritten_by_version_0_1_are_known_again(studio, new_project, tmp_path):
    spoilt = [row | {"summary": row["document"], "summary_original": row["summary"]} for row in SUMMARIES[:3]]
    doubled = [row | {"summary": row["document"]} for row in SUMMARIES[3:5]]
    project = new_project(spoilt + doubled, TWO_TEXTS)
    done = imported(write_csv(tmp_path / "in.csv", SUMMARIES), "--project", project.id)
    assert data_of(studio, done) == spoilt + doubled + SUMMARIES[5:]
    assert "5 rows" in done["said"] and "new --title" in done["said"]


def test_answers_that_earlier_tasks_show_are_named(studio, new_project, tmp_path):
    project = new_project(reviews(3))
    done = imported(write_csv(tmp_path / "in.csv", reviews(5)), "--project", project.id)
    assert ["stars" in data for data in data_of(studio, done)] == [True] * 3 + [False] * 2
    assert 'earlier tasks have "stars"' in done["said"]


@pytest.mark.regression
def test_status_finds_a_key_that_the_page_cannot_read(new_project):
    project = new_project([{"größe": "ein paar Worte"}], f'<View><Text name="text" value="$größe"/>{STARS}</View>')
    status = json.loads(run("status", "--project", project.id, "--json")[1])
    faults = {check["name"]: check["detail"] for check in status["checks"] if check["state"] == "fault"}
    assert [name for name, detail in faults.items() if "$größe" in detail] == ["text"] and not status["ok"]


def test_what_one_import_kept_from_annotators_the_next_keeps_too(studio, tmp_path):
    file = write_csv(tmp_path / "in.csv", reviews(12))
    done = imported(file, "--gold", "subject", "--budget", 5)
    imported(file, "--project", done["project"])
    gold = {task["data"]["id"]: task["meta"]["gold"] for task in tasks_of(studio, done) if len(task["data"]) == 2}
    assert gold == {row["id"]: row["subject"] for row in reviews(12)}


def test_a_file_without_a_header_in_another_encoding_is_imported(studio, tmp_path):
    (tmp_path / "in.csv").write_text("Très bon café au lait,5\nThé trop tiède et amer,2\n", encoding="cp1252")
    done = imported(tmp_path / "in.csv", "--encoding", "cp1252", "--no-header")
    found = {task["data"]["text"]: task["meta"]["gold"] for task in tasks_of(studio, done)}
    assert found == {"Très bon café au lait": "5", "Thé trop tiède et amer": "2"}


@pytest.mark.regression
def test_predictions_come_along_but_not_those_that_no_page_could_show(studio, tmp_path):
    rows = reviews(6)
    tasks = [
        {"data": row, "predictions": [{"id": 3, "result": rating(row["stars"]), "score": 0.5, "model_version": "gpt"}]}
        for row in rows
    ]
    tasks[0]["predictions"] += [{"result": [], "score": Rank(0, 1, 0, 0).score, "model_version": "gpt"}, 17]
    tasks[1]["predictions"] += [{"result": [{"from_name": "tone"}]}, {"result": rating(1), "model_version": "ato-9-f"}]
    file = write_lines(tmp_path / "in.jsonl", tasks)
    done = imported(file, "--budget", 4)
    again = imported(file, "--project", done["project"])
    stored = {
        task["data"]["id"]: [
            (each["model_version"], each["score"], read_answers(each["result"])) for each in task["predictions"]
        ]
        for task in tasks_of(studio, done, "predictions")
    }
    assert stored == {row["id"]: [("gpt", 0.5, {"rating": ("choices", [str(row["stars"])])})] for row in rows}
    assert (done["predictions"], again["predictions"]) == (4, 2)
    assert studio.project(done["project"]).fields["model_version"] == "gpt"
    assert all(words in done["said"] for words in ("'tone'", "only their ids", "another project"))


@pytest.mark.regression
def test_an_annotator_sees_each_field_and_no_answer(studio, team, page, tmp_path, subtests):
    def label_all_tasks():
        return served_task(page, page.get_by_role("button", name="Label All Tasks").click)["data"]

    config = TWO_TEXTS.replace(STARS, MOOD)
    rows = [row | {"sentiment": "very cross", "Target": "taxes", "by": "the desk"} for row in SUMMARIES]
    done = imported(write_csv(tmp_path / "a.csv", rows[:4]), "--label-config", config)
    with subtests.test("gold labels"):
        assert {task["meta"]["gold"] for task in tasks_of(studio, done)} == {"very cross"}
    own = save_view(studio, studio.project(done["project"]), "Mine", [where("id", "greater", 0)], "-id")
    later = [row | {"hint": "a giveaway"} for row in rows]
    imported(write_csv(tmp_path / "b.csv", later), "--project", done["project"])
    _, view = read_views(studio, studio.project(done["project"]))
    assert (view["data"]["filters"], view["data"]["ordering"]) == (own["data"]["filters"], ["tasks:-id"])

    log_in(page, studio.url, team[0].email, team[0].password, to=urlsplit(done["url"]).path)
    cell = page.get_by_text(SUMMARIES[5]["document"][:40]).first
    cell.wait_for()
    for tab in ("Mine", "Default"):
        with page.expect_response(re.compile(r"/api/tasks\?")):
            page.get_by_text(tab, exact=True).click()
        cell.wait_for()
        with subtests.test("a later column", tab=tab):
            assert "giveaway" not in page.inner_text("body") and "taxes" not in page.inner_text("body")
    cell.click(button="right")
    page.get_by_text("View Task Source").click()
    page.get_by_text("the desk").wait_for()
    with subtests.test("the task's source"):
        assert "very cross" not in page.inner_text("body")
    page.keyboard.press("Escape")
    with subtests.test("two texts"):
        page.locator(".lsf-htx-richtext", has_text=label_all_tasks()["summary"]).last.wait_for()
        shown = page.locator(".lsf-htx-richtext").all_inner_texts()
        assert shown in [[row["document"], row["summary"]] for row in rows]

    row = {"编号": 1, "客户留言": "我的快递还没有送到，请尽快处理。"}
    file = write_csv(tmp_path / "c.csv", [row])
    config = f'<View><Text name="text" value="$客户留言"/>{STARS}</View>'
    is_ok, printed, said = run("import", file, "--title", secrets.token_hex(6), "--label-config", config, "--json")
    if is_ok:
        done = json.loads(printed)
    else:
        assert "a key such as $text" in said
        turns = json.dumps([{"author": "Al", "text": "Where is my parcel?"}, {"author": "Bo", "text": "On the van."}])
        write_csv(file, [row | {"turns": turns}])
        dialogue = '<Paragraphs name="turns" value="$turns" layout="dialogue"/></View>'
        done = imported(file, "--label-config", config.replace("客户留言", "text").replace("</View>", dialogue))
    page.goto(done["url"])
    label_all_tasks()
    expect(page.locator(".lsf-htx-richtext")).to_contain_text("我的快递还没有送到", timeout=30_000)
    page.get_by_text("On the van.", exact=True).wait_for()
