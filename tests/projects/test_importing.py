import json
import random
import secrets
import time
from itertools import groupby

import pytest

from ato.corpus.errors import AtoError
from ato.corpus.tables.reading import read_table
from ato.projects.importing.run import ImportOptions, import_table
from ato.studio.api.client import Studio
from tests.faults import Fault
from tests.imports import imported, refused, run
from tests.ports import free_port
from tests.reviews import reviews, write_csv
from tests.servers import until


@pytest.fixture
def title():
    return secrets.token_hex(6)


@pytest.fixture
def load(studio, tmp_path, title):
    def load(rows, config=None, text=None, target=title, **options):
        table = read_table(write_csv(tmp_path / "in.csv", rows))
        return import_table(Studio.from_environment(), table, target, config, ImportOptions(text=text, **options))

    return load


def held(studio, project_id):
    return list(studio.tasks(project_id, ["data", "meta"]))


def ids(studio, project_id):
    return sorted(task["data"]["id"] for task in held(studio, project_id))


def test_tasks_arrive_in_topic_groups_with_their_columns_and_without_their_answers(studio, tmp_path):
    rows = reviews(200)
    done = imported(write_csv(tmp_path / "in.csv", rows))
    assert (done["created"], done["skipped"]) == (200, 0)
    tasks = held(studio, done["project"])
    assert (
        sorted((task["data"] | {"stars": int(task["meta"]["gold"])} for task in tasks), key=lambda r: r["id"]) == rows
    )
    assert not any("stars" in task["data"] for task in tasks)
    assert len(list(groupby(task["data"]["subject"] for task in tasks))) < 45
    (view,) = studio.get("/api/dm/views/", project=done["project"])
    assert "tasks:data.subject" in view["data"]["hiddenColumns"]["explore"]


def test_a_second_import_adds_only_what_is_missing(studio, load):
    rows = reviews(60)
    first = load(rows[:40])
    saved_again = [{"ID": row["id"], "Text": f"{row['text']} ", "note": "new"} for row in reversed(rows)]
    second = load(saved_again)
    assert (second.project, second.created, second.skipped) == (first.project, 20, 40)
    assert load(rows, target=first.project).created == 0


@pytest.mark.parametrize("id_column", ["id", "编号"])
def test_identical_texts_with_other_ids_are_other_documents(studio, load, id_column):
    rows = [{id_column: code, "text": "the very same words"} for code in ("007", "7", "8", "9")]
    load(rows[:2])
    done = load(rows[1:])
    assert sorted(task["data"][id_column] for task in held(studio, done.project)) == ["007", "7", "8", "9"]


def test_copies_without_ids_are_counted(load):
    load([{"text": "once more"}] * 2)
    done = load([{"text": "once more"}] * 3)
    assert (done.created, done.skipped) == (1, 2)


def test_a_budget_is_a_random_sample_that_can_be_raised(studio, load):
    rows = reviews(300)
    done = load(rows, budget=50)
    sample = ids(studio, done.project)
    assert (len(sample), done.left_out) == (50, 250)
    assert sample[0] < rows[60]["id"] and sample[-1] > rows[240]["id"]
    assert load(rows, budget=50).created == 0
    assert load(rows, budget=80).created == 30
    assert set(sample) < set(ids(studio, done.project))


@pytest.mark.parametrize(
    ("key", "data"),
    [
        ("body", {"body": "a few words here", "text": "short"}),
        ("doc.body", {"doc": {"body": "a few words here"}, "text": "short"}),
        ("text", {"text": "a few words here", "text_original": "short"}),
    ],
)
def test_the_text_goes_under_the_key_of_the_config(studio, load, key, data):
    config = f'<View><Text name="t" value="${key}"/><Rating name="r" toName="t"/></View>'
    done = load([{"review": "a few words here", "text": "short"}], config, "review")
    assert [task["data"] for task in held(studio, done.project)] == [data]


def test_odd_texts_are_all_placed_and_leave_the_export_working(studio, tmp_path):
    texts = ["", "half \ud83d a pair", "nul \0 byte", "https://example.org/a", *(row["text"] for row in reviews(8))]
    file = tmp_path / "in.jsonl"
    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    done = imported(file)
    assert "line 1" in done["said"] and "2, 3" in done["said"]
    exported = studio.get(f"/api/projects/{done['project']}/export", exportType="JSON", download_all_tasks=True)
    assert {task["data"]["text"] for task in exported} == {"half \ufffd a pair", "nul \ufffd byte", "", *texts[3:]}


@pytest.mark.parametrize(
    ("content", "flags", "settings", "fix"),
    [
        ("id,text\n1,some words\n", ["--text", "body"], {}, "--text"),
        ("", [], {}, "empty"),
        ("text\nsome words\n", [], {"LABEL_STUDIO_API_KEY": "wrong"}, "Account & Settings"),
        ("text\nsome words\n", [], {"LABEL_STUDIO_URL": "localhost:8080"}, "http://"),
        ("text\nsome words\n", ["--label-config", '<View><Image name="i" value="$url"/></View>'], {}, "<Text"),
        (
            "text\nsome words\n",
            ["--label-config", '<View><Text name="t" value="Text: $text, by $by"/></View>'],
            {},
            "$by",
        ),
        ("text\nsome words\n", ["--method", "best"], {}, "--method"),
    ],
)
def test_bad_input_gets_one_line_and_makes_nothing(studio, tmp_path, title, monkeypatch, content, flags, settings, fix):
    (tmp_path / "in.csv").write_text(content)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    (line,) = refused(tmp_path / "in.csv", "--title", title, *flags).splitlines()
    assert fix in line
    assert studio.project_titled(title) is None


def test_a_server_that_is_down_is_named(load, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(AtoError, match="Cannot reach Label Studio"):
        load(reviews(5))


def test_another_config_is_never_written_over(load):
    load(reviews(5))
    with pytest.raises(AtoError, match="another label config"):
        load(reviews(6), '<View><Text name="t" value="$text"/></View>')


def test_tasks_imported_into_a_reordered_project_join_its_order(studio, load):
    project_id = load(reviews(20)).project
    assert run("reorder", "--project", project_id)[0]
    assert load(reviews(30)).in_order
    assert all(task["predictions"] for task in studio.tasks(project_id, ["predictions"]))


def test_tasks_that_take_the_ids_of_deleted_ones_join_the_order_too(studio, tmp_path):
    project = imported(write_csv(tmp_path / "jan.csv", reviews(6)))["project"]
    assert run("reorder", "--project", project)[0]
    for seed in (1, 2):
        for task in list(studio.tasks(project, []))[6:]:
            studio.delete(f"/api/tasks/{task['id']}/")
        imported(write_csv(tmp_path / "feb.csv", reviews(2, seed)), "--project", project)
        assert all(task["predictions"] for task in studio.tasks(project, ["predictions"]))


def test_refusals_errors_and_lost_answers_double_nothing(studio, load, proxy, monkeypatch):
    monkeypatch.setattr("ato.projects.importing.upload.REQUEST_TASKS", 50)
    monkeypatch.setattr("ato.projects.importing.upload.TICKET_TASKS", 50)
    proxy.faults += [
        Fault("GET", "/api/tasks", 500, times=2),
        Fault("POST", "/import", 429),
        Fault("POST", "/import", 504, applied=True),
        Fault("POST", "/import", 500, least_bytes=1000),
        Fault("POST", "/import", None, applied=True, least_bytes=1000),
        Fault("POST", "/import", 504, applied=True, least_bytes=1000),
        Fault("POST", "/import", 500, applied=True, least_bytes=1000),
    ]
    rows = reviews(250)
    done = load(rows)
    assert proxy.all_happened()
    assert (done.created, done.skipped) == (250, 0)
    assert ids(studio, done.project) == [row["id"] for row in rows]
    assert len(studio.get("/api/dm/views/", project=done.project)) == 1


def test_an_upload_that_lands_after_its_sender_was_killed_is_not_doubled(
    studio, load, proxy, background, tmp_path, title
):
    rows = reviews(20)
    proxy.faults.append(Fault("POST", "/import", late=True, least_bytes=1000, before=lambda: process.kill()))
    process = background("import", write_csv(tmp_path / "first.csv", rows), "--title", title)
    process.process.wait()
    done = load(rows)
    proxy.deliver_late()
    assert proxy.all_happened()
    assert ids(studio, done.project) == [row["id"] for row in rows]


def test_imports_killed_at_random_points_are_completed(studio, load, proxy, background, tmp_path, title):
    rows, rng = reviews(160), random.Random(0)
    file = write_csv(tmp_path / "first.csv", rows)
    for budget in (40, 80, 120, 160):
        seen = len(proxy.requests) + rng.randint(1, 24)
        process = background("import", file, "--title", title, "--budget", budget)
        until(
            lambda process=process, seen=seen: len(proxy.requests) >= seen or process.process.poll() is not None,
            pause=0.002,
        )
        time.sleep(rng.uniform(0, 0.05))
        process.kill()
    assert ids(studio, load(rows).project) == [row["id"] for row in rows]


def test_edits_that_the_project_does_not_follow_are_named(studio, tmp_path):
    rows, file = [row | {"stars": 3} for row in reviews(8)], tmp_path / "reviews.csv"
    done = imported(write_csv(file, rows))
    old = next(task["id"] for task in studio.tasks(done["project"], ["data"]) if task["data"]["id"] == rows[2]["id"])
    other = write_csv(tmp_path / "other.csv", [rows[0], *reviews(3, seed=1)])
    said = imported(other, "--project", done["project"])["said"]
    assert "no longer has" not in said and "other values" not in said
    rows[2]["text"] += " Corrected."
    rows[4]["subject"] = "toys"
    said = imported(write_csv(file, rows), "--project", done["project"])["said"]
    assert f"no longer has the rows of these tasks: {old}." in said
    assert 'line 6: the project has other values of "subject"' in said
