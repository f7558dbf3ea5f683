"""The data set that `ato finish` writes from a real server, and its figures."""

import json
import random
import secrets

import pytest

from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.trainer import Trainer
from ato.corpus.errors import AtoError
from tests import queues
from tests.finishing import BOTH, CONFIG, SUBJECT, choice, command, finish, read_csv, tasks_of, truly
from tests.reviews import SUBJECTS, rating, reviews, stars_of, subject_of, write_csv

pytestmark = pytest.mark.usefixtures("same_draws_and_small_batches")


def test_the_model_outvotes_a_careless_annotator_only_where_no_goal_speaks_for_people(
    studio, new_project, team, tmp_path
):
    rng, rows, tasks = random.Random(0), reviews(160), []
    for number, row in enumerate(rows):
        careless = rng.choice(list(SUBJECTS)) if rng.random() < 0.5 else row["subject"]
        answers = [(team[0], careless), (team[1], row["subject"])][: 1 + (number % 4 == 0)]
        made = [{"completed_by": {"email": who.email}, "result": choice(name), "lead_time": 5} for who, name in answers]
        tasks.append({"data": {"text": row["text"]}, "annotations": made})
    project, given = new_project(tasks, CONFIG), [task["annotations"][0]["result"] for task in tasks]
    found = finish(project, "-o", tmp_path / "out.csv")
    outvoted = {at: row for at, row in enumerate(read_csv(tmp_path / "out.csv")) if row["source"] == "model"}
    assert len(outvoted) == found["method"]["outvoted"] > 25 and found["accuracy"] == 1 - len(outvoted) / 160
    for at, row in outvoted.items():
        assert row["label"] == rows[at]["subject"] and given[at][0]["value"]["choices"][0] in row["disputed"]
    cases = json.loads(command("review", "--project", project.id, "--dry-run", "--json"))["cases"]
    assert {row["text"] for row in outvoted.values()} <= {case["text"] for case in cases}

    fit = Trainer(studio, Store(studio.url, project.uid)).fit(studio.project(project.id), Options())
    assert sum(each.labels["subject"] == subject_of(each.text) for each in fit.examples.values()) > 150
    assert fit.summary()["quality"]["subject"]["figures"]["accuracy"] < 0.8

    found = finish(project, "--accuracy", 0.99, "-o", tmp_path / "out.csv")
    written = read_csv(tmp_path / "out.csv")
    assert "model" not in found["sources"] and found["accuracy"] == found["accuracy_low"] == 1
    assert all(choice(written[at]["label"]) == given[at] for at in outvoted)


def test_the_data_set_needs_no_goal_and_changes_nothing(new_project, proxy, tmp_path):
    tasks = tasks_of(90, 60, lambda text: truly(text) + rating(stars_of(text)))
    project = new_project([task | {"data": task["data"] | {"Source": "web"}} for task in tasks], BOTH)
    found = finish(project, "-o", tmp_path / "all.csv")
    assert (found["state"], found["accuracy"], found["shares"]) == ("labelling", None, {})
    assert "random sample" in found["why_no_figures"] and not queues.writes(proxy)
    rows = read_csv(tmp_path / "all.csv")
    assert sum(row["subject_label"] == subject_of(row["text"]) for row in rows[60:]) >= 28
    assert all(row["rating_label"] == str(stars_of(row["text"])) for row in rows[:60])
    assert "ato_source" in command("finish", "--project", project.id, "--label", "rating", "-o", tmp_path / "one.csv")
    assert list(read_csv(tmp_path / "one.csv")[0]) == ["id", "text", "Source", "label", "ato_source", "confidence"]


def test_an_imports_finished_batches_give_figures_without_a_goal(studio, team, tmp_path):
    file = write_csv(tmp_path / "in.csv", [{"text": row["text"]} for row in reviews(100)])
    flags = "--label-config", CONFIG, "--batch-size", 24, "--title", secrets.token_hex(6), "--json"
    project = studio.project(json.loads(command("import", file, *flags))["project"])
    for task in list(studio.tasks(project.id, ["data"]))[:26]:
        team[0].submit(task, truly(task["data"]["text"]))
    found = finish(project)
    assert found["questions"]["subject"]["sample"] == 24 and found["accuracy_low"] < found["accuracy"]


@pytest.mark.parametrize("kind", ["class", "number"])
def test_the_data_sets_confidence_is_true_though_the_imported_labels_began_a_sorted_file(new_project, tmp_path, kind):
    def year(text):
        return 1900 + 30 * list(SUBJECTS).index(subject_of(text)) + stars_of(text)

    def number(text):
        return [{"from_name": "subject", "to_name": "text", "type": "number", "value": {"number": year(text)}}]

    answer, truth = (truly, subject_of) if kind == "class" else (number, year)
    texts = sorted((row["text"] for row in reviews(240)), key=year)
    tasks = [
        {"data": {"text": text}, "annotations": [{"result": answer(text)}] * (at < 90)} for at, text in enumerate(texts)
    ]
    config = CONFIG if kind == "class" else CONFIG.replace(SUBJECT, '<Number name="subject" toName="text"/>')
    finish(new_project(tasks, config), "-o", tmp_path / "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()][90:]
    right = [
        row["label"] == truth(row["text"]) if kind == "class" else abs(row["label"] - truth(row["text"])) < 5
        for row in rows
    ]
    assert sum(row["confidence"] for row in rows) / len(rows) < sum(right) / len(rows) + 0.1 < 0.8


def test_the_data_set_never_replaces_the_file_that_was_imported(studio, tmp_path):
    file = write_csv(tmp_path / "reviews.csv", reviews(6))
    before = file.read_bytes()
    made = command("import", file, "--title", secrets.token_hex(6), "--label", "subject", "--json")
    project = studio.project(json.loads(made)["project"])
    with pytest.raises(AtoError, match="was imported from"):
        finish(project, "-o", file)
    assert file.read_bytes() == before
    (tmp_path / "out").mkdir()
    assert [finish(project, "-o", tmp_path / "out" / file.name)["rows"] for _ in range(2)] == [6, 6]


def test_the_rows_that_a_budget_left_out_are_counted_for_every_file(studio, tmp_path):
    rows, flags = reviews(60), ["--budget", 20, "--json"]
    first, second = write_csv(tmp_path / "a.csv", rows[:30]), write_csv(tmp_path / "b.csv", rows[30:])
    made = command("import", first, "--title", secrets.token_hex(6), "--label-config", CONFIG, *flags)
    project = studio.project(json.loads(made)["project"])
    command("import", second, "--project", project.id, *flags)
    found = finish(project, "-o", tmp_path / "out.csv")
    assert (found["rows"], found["rows_not_in_project"]) == (40, 20)
    command("import", write_csv(tmp_path / "both.csv", rows[::-1]), "--project", project.id)
    assert finish(project, "-o", tmp_path / "out.csv")["rows_not_in_project"] == 0
