"""Import, connect, label, learn, suggest and export, through Label Studio's API."""

import csv
import os

import httpx
import pytest

from ato.backend.store import Store
from ato.corpus.holdout import held_out
from tests.loop import Caller, import_reviews, label
from tests.ports import free_port
from tests.reviews import SUBJECTS, stars_of, subject_of
from tests.servers import ATO, Process, answers, until

TEXT = '<Text name="text" value="$text"/>'
CHOICES = "".join(f'<Choice value="{subject}"/>' for subject in [*SUBJECTS, "never used"])
CONTROLS = {
    "rating": ('<Rating name="answer" toName="text"/>', stars_of),
    "number": ('<Number name="answer" toName="text" min="0" max="50" step="10"/>', lambda text: 10 * stars_of(text)),
    "datetime": (
        '<DateTime name="answer" toName="text" only="date" format="%d.%m.%Y"/>',
        lambda text: f"0{stars_of(text)}.03.2020",
    ),
    "choices": (f'<Choices name="answer" toName="text">{CHOICES}</Choices>', lambda text: [subject_of(text)]),
}


def result(tag, text):
    return [{"from_name": "answer", "to_name": "text", "type": tag, "value": {tag: CONTROLS[tag][1](text)}}]


def label_the_start(studio, project_id, count, tag):
    for task in list(studio.tasks(project_id, ["data"]))[:count]:
        studio.post(f"/api/tasks/{task['id']}/annotations/", {"result": result(tag, task["data"]["text"])})


def check_suggestions(served, tag):
    """None on held-out tasks, one on each of the others, and most of them right."""
    assert [len(task["predictions"]) for task in served] == [int(not held_out(task["id"])) for task in served]
    suggested = [task for task in served if task["predictions"]]
    right = [task["predictions"][0]["result"] == result(tag, task["data"]["text"]) for task in suggested]
    assert sum(right) >= 0.6 * len(right) > 0


def test_each_control_is_learned_and_suggested_by_one_backend(ato, studio, serve, team, tmp_path):
    backend = serve("--min-confidence", 0)
    for tag, (control, _) in CONTROLS.items():
        project_id = import_reviews(ato, tmp_path, 200, "--label-config", f"<View>{TEXT}{control}</View>")
        ato("connect", "--project", project_id, "--backend-url", backend.url)
        first = team[0].next_task(project_id)
        assert first["predictions"] == []
        label_the_start(studio, project_id, 60, tag)
        Caller(backend, studio.project(project_id)).fitted_on(60)

        served = label(team[0], project_id, 8, lambda text, tag=tag: result(tag, text))
        assert [task["id"] - first["id"] for task in served] == list(range(60, 68))
        check_suggestions(served, tag)

        ato("export", "--project", project_id, "-o", tmp_path / "times.csv")
        with (tmp_path / "times.csv").open(encoding="utf-8-sig") as file:
            times = {int(row["task_id"]): row["lead_time"] for row in csv.DictReader(file)}
        assert len(times) == 68
        assert [float(times[task["id"]]) for task in served] == [1 + place / 8 for place in range(1, 9)]


@pytest.fixture
def plugin_url(studio, processes, tmp_path, monkeypatch):
    """The plugin class under `label-studio-ml start`, set up as the manual says."""
    monkeypatch.setenv("ATO_SECRET", "an-example-secret")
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


def test_the_loop_runs_under_label_studio_ml(ato, studio, team, plugin_url, tmp_path, subtests):
    config = f"<View>{TEXT}{CONTROLS['choices'][0]}</View>"
    project_id = import_reviews(ato, tmp_path, 200, "--label-config", config)
    label_the_start(studio, project_id, 59, "choices")
    store = Store(studio.url, studio.project(project_id).uid)
    store.write("defaults", {"seed": 7})
    with subtests.test("the secret"):
        for path in ("/setup", "/predict", "/webhook", "/train"):
            assert httpx.post(plugin_url + path, json={"project": store.uid, "tasks": []}).status_code == 401
        wrong = httpx.post(f"{plugin_url}/setup", json={"project": "x"}, auth=("ato", os.environ["ATO_SECRET"]))
        assert (wrong.status_code, list(wrong.json()), store.read("options")) == (400, ["error"], {})
    ato("connect", "--project", project_id, "--backend-url", plugin_url, "--min-confidence", 0)
    assert store.read("options")["seed"] == 7
    label(team[0], project_id, 1, lambda text: result("choices", text))

    def next_is_suggested():
        task = team[0].next_task(project_id)
        if held_out(task["id"]):
            team[0].submit(task, result("choices", task["data"]["text"]))
        return task["predictions"]

    until(next_is_suggested, pause=0.5)
    check_suggestions(label(team[0], project_id, 5, lambda text: result("choices", text)), "choices")
    until(lambda: not list(tmp_path.rglob("event.json")))
