"""Import, connect, label, learn, suggest and export, through Label Studio's API."""

import csv
import os

import httpx
import pytest

from ato.backend.store import Store
from ato.corpus.holdout import held_out
from tests.exports import item
from tests.imports import imported, run
from tests.loop import Caller, label, labelled_tasks
from tests.ports import free_port
from tests.reviews import SUBJECTS, reviews, stars_of, subject_of, write_csv
from tests.servers import ATO, Process, answers, until

TEXT = '<Text name="text" value="$text"/>'
CHOICES = "".join(f'<Choice value="{subject}"/>' for subject in [*SUBJECTS, "never used"])
CONTROLS = {
    "rating": ('<Rating name="rating" toName="text"/>', stars_of),
    "number": ('<Number name="number" toName="text" min="0" max="50" step="10"/>', lambda text: 10 * stars_of(text)),
    "datetime": (
        '<DateTime name="datetime" toName="text" only="date" format="%d.%m.%Y"/>',
        lambda text: f"0{stars_of(text)}.03.2020",
    ),
    "choices": (f'<Choices name="choices" toName="text">{CHOICES}</Choices>', lambda text: [subject_of(text)]),
}


def config(tags):
    return f"<View>{TEXT}{''.join(CONTROLS[tag][0] for tag in tags)}</View>"


def result(text, tags=CONTROLS):
    return [item(tag, tag, CONTROLS[tag][1](text)) for tag in tags]


def check_suggestions(served, tags):
    """None on held-out tasks, one on each of the others, and most of them right for each control."""
    assert [len(task["predictions"]) for task in served] == [int(not held_out(task["id"])) for task in served]
    suggested = [(task["data"]["text"], each["result"]) for task in served for each in task["predictions"]]
    for tag in tags:
        right = [result(text, [tag])[0] in found for text, found in suggested]
        assert sum(right) >= 0.6 * len(right) > 0, tag


def test_each_control_is_learned_and_suggested_by_one_backend(studio, serve, team, tmp_path):
    backend = serve("--min-confidence", 0)
    project_id = imported(write_csv(tmp_path / "a.csv", reviews(200)), "--label-config", config(CONTROLS))["project"]
    # Before there is a webhook, which would start a fit for each.
    for task in list(studio.tasks(project_id, ["data"]))[1:60]:
        studio.post(f"/api/tasks/{task['id']}/annotations/", {"result": result(task["data"]["text"])})
    first = team[0].next_task(project_id)
    assert run("connect", "--project", project_id, "--backend-url", backend.url)[0]
    team[0].submit(first, result(first["data"]["text"]))
    Caller(backend, studio.project(project_id)).fitted_on(60)

    served = label(team[0], project_id, 8, result)
    assert [task["id"] - first["id"] for task in served] == list(range(60, 68))
    check_suggestions(served, CONTROLS)

    assert run("export", "--project", project_id, "-o", tmp_path / "times.csv")[0]
    with (tmp_path / "times.csv").open(encoding="utf-8-sig") as file:
        times = {int(row["task_id"]): row["lead_time"] for row in csv.DictReader(file)}
    assert len(times) == 68
    assert [float(times[task["id"]]) for task in served] == [1 + place / 8 for place in range(1, 9)]


def start_plugin(processes, tmp_path):
    """The plugin class under `label-studio-ml start`, set up as the manual says. Gives its address."""
    folder = ATO.parent
    environment = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    (tmp_path / "model.py").write_text("from ato.backend.plugin import AtoBackend\n")
    options = {"cwd": tmp_path, "env": environment}
    init = Process(
        ["label-studio-ml", "init", "ato-ml", "--script", "model.py:AtoBackend"], tmp_path / "log", **options
    )
    assert init.process.wait() == 0, init.output()
    port = free_port()
    start = ["label-studio-ml", "start", "ato-ml", "--host", "127.0.0.1", "--port", port]
    processes.append(Process(start, tmp_path / "log", **options))
    until(lambda: answers(f"http://127.0.0.1:{port}/health"))
    return f"http://127.0.0.1:{port}"


@pytest.mark.regression
def test_the_loop_runs_under_label_studio_ml(
    studio, new_project, serve, team, processes, tmp_path, monkeypatch, subtests
):
    def answer(text):
        return result(text, ["choices"])

    project = new_project(labelled_tasks(200, 59, answer), config(["choices"]))
    project_id, store = project.id, Store(studio.url, project.uid)
    Caller(earlier := serve("--seed", 7), project).version()
    earlier.stop()
    assert store.read("options")["seed"] == 7
    monkeypatch.setenv("ATO_SECRET", "an-example-secret")
    plugin_url = start_plugin(processes, tmp_path)
    with subtests.test("the secret"):
        for path in ("/setup", "/predict", "/webhook", "/train"):
            assert httpx.post(plugin_url + path, json={"project": store.uid, "tasks": []}).status_code == 401
        wrong = httpx.post(f"{plugin_url}/setup", json={"project": "x"}, auth=("ato", os.environ["ATO_SECRET"]))
        assert (wrong.status_code, list(wrong.json())) == (400, ["error"])
    assert run("connect", "--project", project_id, "--backend-url", plugin_url, "--min-confidence", 0)[0]
    assert (store.read("options")["seed"], store.read("options")["min_confidence"]) == (7, 0)
    label(team[0], project_id, 1, answer)

    def next_is_suggested():
        task = team[0].next_task(project_id)
        if held_out(task["id"]):
            team[0].submit(task, answer(task["data"]["text"]))
        return task["predictions"]

    until(next_is_suggested, pause=0.5)
    check_suggestions(label(team[0], project_id, 5, answer), ["choices"])
    until(lambda: not list(tmp_path.rglob("event.json")))
