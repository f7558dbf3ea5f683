"""What a real project teaches its model apart from labels, and what an admin is told of the suggestions."""

import json
import random
import shutil

from typer.testing import CliRunner

from ato.backend.options import Options
from ato.backend.store import Store
from ato.cli.predict import app
from ato.corpus.holdout import held_out
from ato.projects.connecting import connect
from ato.projects.report import project_report, write_report
from ato.projects.training import model_to_keep
from ato.studio.api.predictions import add_predictions
from tests.exports import item
from tests.loop import Caller, labelled_tasks
from tests.queues import command
from tests.reviews import SUBJECTS, reviews, subject_of
from tests.servers import until

CODES = dict(zip(SUBJECTS, ("A1", "A2", "A3", "A4"), strict=True))


def config(hints=False):
    choices = (f'<Choice value="{code}" hint="{SUBJECTS[name] * hints}"/>' for name, code in CODES.items())
    control = f'<Choices name="area" toName="text">{"".join(choices)}</Choices>'
    return f'<View><Text name="text" value="$text"/>{control}</View>'


def answer(code):
    return [item("area", "choices", [code])]


def predict(project, *flags):
    done = CliRunner().invoke(app, ["--project", str(project.id), *map(str, flags)], catch_exceptions=False)
    return done.stdout


def predicted(project, path):
    output = predict(project, "-o", path)
    return [row for line in path.read_text().splitlines() if (row := json.loads(line)).get("prediction")], output


def test_the_configs_hints_predict_before_any_label(new_project, tmp_path):
    rows, output = predicted(new_project(reviews(60), config(hints=True)), tmp_path / "out.jsonl")
    assert sum(row["prediction"] == CODES[row["subject"]] for row in rows) > 55
    assert "untested" in output


def test_another_models_answers_are_learnt_from_as_soon_as_they_are_stored(studio, serve, new_project, team, tmp_path):
    rng, backend = random.Random(0), serve()
    truth = {row["text"]: rng.choice(list(CODES.values())) for row in reviews(150)}
    project = new_project(labelled_tasks(150, 100, lambda text: answer(truth[text])), config())
    connect(studio, project.id, backend.url, {})
    caller = Caller(backend, project)
    assert not caller.fitted_on(100)["suggestions"]["area"]["on"]
    assert "Suggestions have not started: the model has not yet foreseen" in command("status", project)

    # It has A1 and A2 the wrong way round, and guesses on every tenth task.
    tasks = list(studio.tasks(project.id, ["data"]))
    theirs = ["A4" if at % 10 == 0 else truth[task["data"]["text"]] for at, task in enumerate(tasks)]
    theirs = [{"A1": "A2", "A2": "A1"}.get(code, code) for code in theirs]
    stored = [{"task": task["id"], "result": answer(code)} for task, code in zip(tasks, theirs, strict=True)]
    add_predictions(studio, project, [each | {"model_version": "llm"} for each in stored])
    caller.post("/webhook")
    until(lambda: "area: Suggestions have started, earned by label" in backend.output())
    fit = caller.fitted_on(100)
    figures = {name: fit["prelabels"]["area"]["quality"][name]["figures"]["accuracy"] for name in ("theirs", "blend")}
    assert figures["theirs"] == sum(map(str.__eq__, theirs[:100], truth.values())) / 100 < 0.6 < 0.8 < figures["blend"]
    status = command("status", project)
    assert "llm" in status and f"On 100 labels the other model has accuracy {figures['theirs']:.2f}" in status

    # The verdict needs none of the backend's files.
    backend.kill()
    shutil.rmtree(Store(studio.url, project.uid).folder)
    backend.start()
    caller.post("/webhook")
    assert caller.fitted_on(100)["suggestions"] == fit["suggestions"]
    right = []
    while len(right) < 6:
        task = team[0].next_task(project.id)
        team[0].skip(task)
        ours = [each["result"] for each in task["predictions"] if each["model_version"] != "llm"]
        right += [ours == [answer(truth[task["data"]["text"]])]] * (not held_out(task["id"]))
    assert sum(right) >= 4

    rows, output = predicted(project, tmp_path / "out.jsonl")
    assert sum(row["prediction"] == truth[row["text"]] for row in rows) >= 42 and "the blend of both" in output
    project = studio.project(project.id)
    assert model_to_keep(studio, project, None, Options()).questions[0].forecaster.advice
    report = project_report(studio, project, (), None, 0)
    assert report["other_model"]["theirs"]["figures"]["accuracy"] == figures["theirs"]
    assert report["learning"]["points"][-1]["mean"] > 0.7
    write_report(report, tmp_path / "report.html")
    assert 'id="other_model"' in (tmp_path / "report.html").read_text()


def test_only_likely_answers_are_pushed_and_a_file_gets_all(studio, new_project, tmp_path):
    tasks = labelled_tasks(100, 60, lambda text: answer(CODES[subject_of(text)]))
    project = new_project([*tasks, *({"text": f"Nothing to go by, number {number}"} for number in range(20))], config())

    def showing():
        tasks = studio.tasks(project.id, ["data", "predictions"])
        found = ((task, max(task["predictions"], key=lambda each: each["id"], default={})) for task in tasks)
        return {task["data"]["text"].startswith("Nothing") for task, newest in found if newest.get("result")}

    predict(project, "--push", "--min-confidence", 0)
    assert showing() == {True, False}
    path = tmp_path / "out.jsonl"
    facts = json.loads(predict(project, "--push", "-o", path, "--json"))
    assert showing() == {False}
    assert (facts["predicted"], facts["held_back"]) == (60, 0) and facts["withdrawn"] > 10
