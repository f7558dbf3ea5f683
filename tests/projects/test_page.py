"""A project's page through its life: imported, rewritten, reordered, copied into a study and pre-labelled."""

import json
import secrets

import pytest
from typer.testing import CliRunner

from ato.cli.main import app
from ato.studio.config import DEFAULT_CONFIG
from ato.studio.page import marker
from ato.studio.queue.carriers import VERSION, rank_of
from tests.imports import imported
from tests.reviews import STARS, SUBJECTS, reviews, write_csv

ROWS = reviews(80)
CLASSES = ",".join(SUBJECTS)


def run(*words, ok=True):
    done = CliRunner().invoke(app, [*map(str, words), "--json"])
    assert (done.exit_code == 0) == ok, f"{done.output} {done.exception!r}"
    return json.loads(done.stdout) if ok else f"{done.output} {done.exception}"


@pytest.fixture
def file(tmp_path):
    return write_csv(tmp_path / "reviews.csv", ROWS)


def label(studio, project, tasks):
    (control,) = studio.project(project).config.controls
    for task in tasks:
        result = [control.write(task["meta"]["hidden"]["subject"])]
        studio.post(f"/api/tasks/{task['id']}/annotations/", {"result": result, "lead_time": 2})


def test_a_page_is_written_anew_only_where_no_label_is_lost(studio, file, tmp_path):
    first = imported(file, "--budget", 8, "--gold", "subject")
    assert all(word in first["said"] for word in ("five stars", "--classes", "--codebook", "--scale"))
    project = first["project"]
    again = ("import", file, "--project", project, "--budget", 8)

    run(*again, "--classes", CLASSES, "--no-topic-line")
    assert "another label config" in run(*again, "--question", "Which?", ok=False)
    label(studio, project, list(studio.tasks(project, ["meta"]))[:1])
    (tmp_path / "codes.csv").write_text("name,description\n" + "".join(f"{n},On {n}\n" for n in [*SUBJECTS, "toys"]))
    run(*again, "--codebook", tmp_path / "codes.csv")
    assert "another label config" in run(*again, "--classes", "a,b", ok=False)
    config = studio.project(project).config
    assert config.codebook("label").find("toys").description == "On toys" and not config.has_topic_line

    edited = studio.project(project).fields["label_config"].replace("fits best", "suits it")
    studio.update_project(project, label_config=edited)
    assert "another label config" in run(*again, "--classes", f"{CLASSES},toys,books", ok=False)


def test_classes_can_be_added_until_the_page_needs_a_search_box(studio, file):
    project = imported(file, "--label", "subject")["project"]
    run("import", file, "--project", project, "--label", "subject", "--classes", f"{CLASSES},a1,a2,a3,a4,a5,a6,a7,a8")
    assert "<Filter" in studio.project(project).fields["label_config"]


def test_a_project_with_the_old_default_keeps_it_and_gets_the_line_on_request(studio, new_project, file):
    project = new_project([{"text": row["text"]} for row in ROWS[:24]]).id
    assert run("import", file, "--project", project, "--budget", 30, "--label-config", DEFAULT_CONFIG)["created"] == 6
    assert run("reorder", "--project", project)["topic_lines"] == 0
    assert run("reorder", "--project", project, "--topic-line", "--dry-run")["topic_lines"] == 30
    assert studio.project(project).fields["label_config"] == STARS
    assert not any("ato_topic" in task for task in studio.tasks(project, ["data"]))

    run("reorder", "--project", project, "--topic-line")
    assert studio.project(project).config.has_topic_line
    assert all(task["ato_topic"].startswith("Topic ") for task in studio.tasks(project, ["data"]))
    run("reorder", "--project", project, "--no-topic-line")
    assert studio.project(project).fields["label_config"].strip() == STARS


def test_the_line_follows_the_order_and_stays_out_of_studies_and_files(studio, file, tmp_path):
    project = run("import", file, "--title", secrets.token_hex(4), "--classes", CLASSES, "--budget", 74)["project"]
    before = {task["id"]: task for task in studio.tasks(project, ["data", "meta"])}
    assert all(task["ato_topic"].startswith(f"Topic {task['meta']['ato']['topic']}: ") for task in before.values())

    summary = run("reorder", "--project", project, "--topics", 2)
    run("import", file, "--project", project)
    words = {each["topic"]: each["words"][:5] for each in summary["topics"]}
    tasks = list(studio.tasks(project, ["data", "meta", "predictions", "score", "model_version"]))
    assert summary["topic_lines"] > 0 and len(tasks) == len(ROWS)
    for task in tasks:
        topic = rank_of(task["predictions"], VERSION).topic
        assert task["ato_topic"] == f"Topic {topic}: {', '.join(words[topic])}"
        assert task["data"] == before.get(task["id"], task)["data"]
    assert run("reorder", "--project", project)["topic_lines"] == 0

    study = run("study", "paired", "--project", project, "--annotators", 2, "--size", 5)["project"]
    assert "ato_topic" not in studio.project(study).fields["label_config"]
    assert {"ato_topic" in task for task in studio.tasks(study, ["data"])} == {False}

    label(studio, project, tasks[::2])
    run("predict", "--project", project, "--push", "-o", tmp_path / "out.csv")
    assert "ato_" not in (tmp_path / "out.csv").read_text()
    shown = [each["result"] for each in studio.get("/api/predictions/", task__project=project) if each["result"]]
    assert len(shown) > 25
    assert all(marker.suggested_items(result)[0]["value"] == result[0]["value"] for result in shown)
