import json

import pytest

from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.trainer import Trainer
from ato.corpus.errors import AtoError
from ato.corpus.holdout import held_out
from ato.projects.predicting import ProjectPredictions, version_to_push
from ato.projects.status.model_lines import model_lines
from ato.projects.training import model_to_keep
from ato.studio.api.client import Studio
from tests.browser import log_in, served_task
from tests.exports import item
from tests.faults import Fault
from tests.loop import labelled_tasks, true_rating
from tests.reviews import STARS, stars_of, subject_of
from tests.servers import until


@pytest.fixture
def new_project(new_project, studio):
    """With its counts, which the answer to its creation lacks."""
    return lambda *given: studio.project(new_project(*given).id)


def pre_labels(studio, project):
    tasks = studio.tasks(project.id, ["data", "predictions"])
    return {task["id"]: [each["result"] for each in task["predictions"] if each["result"]] for task in tasks}


def test_every_task_gets_a_row_with_its_label_or_a_prediction(ato, new_project, tmp_path):
    project = new_project(labelled_tasks(120, 80))
    done = ato("predict", "--project", project.id, "-o", tmp_path / "out.jsonl", "--words", 2, "--json")
    assert json.loads(done.stdout)["predicted"] == 40
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [row["label"] for row in rows[:80]] == [stars_of(row["text"]) for row in rows[:80]]
    assert sum(row["prediction"] == stars_of(row["text"]) for row in rows[80:]) > 30
    assert all(row["words"] and 0 < row["confidence"] <= 1 and row["task_id"] for row in rows[80:])


@pytest.mark.regression
def test_a_task_counts_once_however_many_controls_are_predicted(ato, new_project, tmp_path):
    config = STARS.replace("</View>", '<Number name="size" toName="text"/></View>')
    tasks = labelled_tasks(40, 30, lambda text: [*true_rating(text), item("size", "number", len(text))])
    done = ato("predict", "--project", new_project(tasks, config).id, "-o", tmp_path / "out.csv")
    assert "Predicted 10 rows" in done.stdout


def test_labels_from_one_end_of_the_scale_give_no_score_for_the_other_tasks(studio, new_project):
    tasks = [
        task if stars_of(task["data"]["text"]) < 3 else {"data": task["data"]} for task in labelled_tasks(200, 200)
    ]
    project = new_project(tasks)
    (learner,) = ProjectPredictions(studio, project, None, Options()).learners.values()
    (kept,) = model_to_keep(studio, project, None, Options()).questions
    status = model_lines(Trainer(studio, Store(studio.url, project.uid)).fit(project, Options(), {}).summary())
    for said in (learner.quality.summary(), kept.summary, " ".join(status)):
        assert "not like the other documents" in said and "accuracy" not in said
    assert kept.forecaster.discount


def test_a_rating_that_only_some_texts_call_for_has_a_score_in_the_status(studio, new_project):
    tasks = labelled_tasks(400, 300, lambda text: true_rating(text) * (subject_of(text) == "kitchen"))
    project = new_project(tasks, STARS.replace(' required="true"', ""))
    fit = Trainer(studio, Store(studio.url, project.uid)).fit(project, Options(), {})
    assert "which resemble the labelled ones" in " ".join(model_lines(fit.summary()))


def test_pushed_pre_labels_show_and_leave_the_order_alone(ato, studio, new_project, team, page):
    project = new_project(labelled_tasks(140, 80))
    ato("reorder", "--project", project.id)

    def queue():
        tasks = studio.tasks(project.id, ["predictions"])
        return sorted((min(each["score"] for each in t["predictions"]), t["id"]) for t in tasks if t["predictions"])

    before = queue()
    pushed = json.loads(ato("predict", "--project", project.id, "--push", "--min-confidence", 0, "--json").stdout)[
        "pushed"
    ]
    assert queue() == before
    assert {key for key, found in pre_labels(studio, project).items() if found} == {
        key for _, key in before if not held_out(key)
    }
    assert pushed > 45

    log_in(page, studio.url, team[0].email, team[0].password)
    page.goto(studio.page_url(project.id))
    task = served_task(page, page.get_by_role("button", name="Label All Tasks").click)
    assert task["id"] == before[0][1]
    page.get_by_text(task["data"]["text"]).wait_for()
    expected = sum(result[0]["value"]["rating"] for result in pre_labels(studio, project)[task["id"]])
    until(lambda: page.locator(".ant-rate-star-full").count() == expected, seconds=30)


def test_an_interrupted_push_is_resumed(studio, proxy, new_project, monkeypatch):
    monkeypatch.setattr("ato.studio.queue.carriers.MOST_PREDICTIONS", 20)
    project, client = new_project(labelled_tasks(140, 80)), Studio.from_environment()
    proxy.faults.append(Fault("POST", "/import/predictions", 403, after=2))
    with pytest.raises(AtoError):
        ProjectPredictions(client, project, None, Options(), to_suggest=True).push("ato")
    assert ProjectPredictions(client, project, None, Options(), to_suggest=True).push("ato")["unchanged"] == 40
    assert {len(found) for found in pre_labels(studio, project).values()} == {0, 1}
    assert studio.project(project.id).fields["model_version"] == "ato"


def test_nothing_is_pushed_unearned_or_over_another_models_work(studio, new_project):
    tasks = labelled_tasks(20, 4)
    tasks[-1]["predictions"] = [{"result": true_rating(tasks[-1]["data"]["text"]), "model_version": "theirs"}]
    project = studio.update_project(new_project(tasks).id, model_version="theirs")
    with pytest.raises(AtoError, match="--replace"):
        version_to_push(studio, project, replace_others=False)
    with pytest.raises(AtoError, match="constant guess"):
        ProjectPredictions(studio, project, None, Options(), to_suggest=True).push("ato")
    with pytest.raises(AtoError, match="--label"):
        ProjectPredictions(studio, project, "stars", Options())
