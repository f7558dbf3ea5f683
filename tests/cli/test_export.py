import json

import httpx
import pytest

from ato.corpus.tables.reading import read_table
from ato.projects.annotations.history import read_annotations
from tests.exports import item
from tests.reviews import rating, reviews

CONFIG = """<View><Text name="text" value="$body"/><Rating name="rating" toName="text"/>
<Choices name="mood" toName="text"><Choice value="good"/><Choice value="bad"/></Choices></View>"""


@pytest.fixture
def worked(studio, new_project, team):
    """A project with two people's labels, a skip, a kept suggestion and untouched tasks."""
    texts = [row["text"] for row in reviews(12)]
    project = new_project([{"data": {"body": text}, "meta": {"gold": 2}} for text in texts], CONFIG)
    tasks = list(studio.tasks(project.id, []))
    shown = studio.post("/api/predictions/", {"task": tasks[0]["id"], "result": rating(1), "model_version": "m"})
    for number, task in enumerate(tasks[:6]):
        result = [*rating(1 + number % 5), item("mood", "choices", ["good" if number < 3 else "bad"])]
        team[number // 4].submit(task, result, 2.125 + number, parent_prediction=None if number else shown["id"])
    team[1].skip(tasks[6], 0.5)
    return project


def test_a_project_and_its_three_export_files_give_the_same_rows(
    command, studio, studio_server, worked, team, tmp_path
):
    done = command("export", "--project", worked.id, "-o", tmp_path / "out.jsonl", "--json")
    live = read_table(tmp_path / "out.jsonl").rows
    assert json.loads(done.out)["annotations"] == len(live) == 7
    assert [row["lead_time"] for row in live] == [2.125, 3.125, 4.125, 5.125, 6.125, 7.125, 0.5]
    assert [row["label"] for row in live] == [1, 2, 3, 4, 5, 1, None]
    assert [row["sequence"] for row in live] == [1, 2, 3, 4, 1, 2, 3]
    assert [row["suggestion"] for row in live[:2]] == ["kept", "none"]
    assert (live[0]["annotator_name"], live[0]["gold"], live[-1]["skipped"]) == (team[0].email, 2, True)

    headers = {"Authorization": f"Token {studio_server.login.api_key}"}
    for kind, name in [("JSON", "full.json"), ("JSON_MIN", "min.json"), ("CSV", "flat.csv")]:
        query = {"exportType": kind, "download_all_tasks": "true"}
        answer = httpx.get(f"{studio.url}/api/projects/{worked.id}/export", params=query, headers=headers, timeout=60)
        (tmp_path / name).write_bytes(answer.content)
        columns = ("task_id", "annotation_id", "annotator", "created_at", "lead_time", "label", "text", "sequence")
        rows = read_annotations(tmp_path / name)
        expected = live if kind == "JSON" else live[:-1]  # Flat exports leave skips out.
        assert [[getattr(row, name) for name in columns] for row in rows] == [
            [row[name] for name in columns] for row in expected
        ]
        assert [row.answers.get("mood") for row in rows] == [row["label_mood"] for row in expected]


def test_the_source_is_one_thing_and_is_never_overwritten(command, tmp_path):
    (path := tmp_path / "export.json").write_text("[]")
    assert "either an export file or --project" in command("export", "-o", tmp_path / "out.csv", ok=False).said
    assert "another name" in command("export", path, "-o", path, ok=False).said
    assert path.read_text() == "[]"
