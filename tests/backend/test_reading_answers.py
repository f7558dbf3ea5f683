"""A project's answers reach the model, the export and the predictions as the annotators meant them."""

import json

import pytest

from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.trainer import Trainer
from ato.projects.connecting import connect
from ato.studio.answers.submissions import FIELDS, read_submissions
from tests.browser import log_in, served_task
from tests.exports import item
from tests.imports import run
from tests.loop import Caller, labelled_tasks, true_rating
from tests.queues import command
from tests.reviews import SUBJECTS, rating, reviews, stars_of, subject_of
from tests.servers import until

TEXTS = [row["text"] for row in reviews(40, seed=1)]


def config(*controls):
    return f'<View><Text name="text" value="$text"/>{"".join(controls)}</View>'


def choices(name, values, attributes=""):
    inner = "".join(f'<Choice value="{value}"/>' for value in values)
    return f'<Choices name="{name}" toName="text" {attributes}>{inner}</Choices>'


def suggested(caller):
    """For each of TEXTS, the suggested values by control."""
    results = (found[0]["result"] if found else [] for found in caller.suggestions(TEXTS))
    return [{each["from_name"]: each["value"][each["type"]] for each in result} for result in results]


def rows(command, project, folder):
    """The rows that the command writes, and all that it says."""
    is_ok, printed, said = run(command, "--project", project.id, "-o", folder / "out.jsonl")
    assert is_ok, said
    return [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()], printed + said


@pytest.mark.regression
def test_an_optional_control_left_empty_means_none(studio, backend, new_project, tmp_path, subtests):
    def meant(text):
        own = {"music": {"tags": ["loud"]}, "garden": {"place": ["outside"]}, "camera": {"grade": stars_of(text)}}
        own["kitchen"] = {"tags": ["heavy"], "place": ["inside"]}
        return {"year": str(1850 + stars_of(text))} | own.get(subject_of(text), {})

    def result(text):
        tags = {"year": "datetime", "tags": "choices", "place": "choices", "grade": "rating"}
        return [item(name, tags[name], value) for name, value in meant(text).items()]

    xml = config(
        '<DateTime name="year" toName="text" only="year" format="%Y" min="1800" max="1900"/>',
        choices("tags", ["loud", "heavy"], 'choice="multiple"'),
        choices("place", ["outside", "inside"]),
        '<Rating name="grade" toName="text"/>',
    )
    project = new_project(labelled_tasks(340, 300, result), xml)
    connect(studio, project.id, backend.url, {})
    caller = Caller(backend, project)
    fit, found = caller.fitted_on(300), suggested(caller)
    with subtests.test("a date format that cannot be read"):
        assert caller.post("/predict", tasks=[], label_config=xml.replace("%Y", "%Y%Y")).status_code == 200
    with subtests.test("a year is rounded"):
        assert sum(each["year"] == meant(text)["year"] for each, text in zip(found, TEXTS, strict=True)) >= 34
    with subtests.test("a task id that is half a character"):
        body = {"project": project.uid, "tasks": [{"id": "\ud83d", "data": {"text": TEXTS[0]}}]}
        assert caller.http.post("/predict", content=json.dumps(body)).status_code == 400
    for name in ("tags", "place", "grade"):
        with subtests.test(name):
            assert sum(name in each for each in found) == sum(name in meant(text) for text in TEXTS)
    with subtests.test("all of a text's suggestions"):
        assert [set(each) for each in found] == [set(meant(text)) for text in TEXTS]
    assert fit["quality"]["tags"]["n_labels"] == 300

    predicted, said = rows("predict", project, tmp_path)
    assert "Predicted 40 rows" in said
    for name in ("tags", "place", "grade"):
        given = [bool(row.get(f"{name}_label") or row.get(f"{name}_prediction")) for row in predicted]
        assert given == [name in meant(row["text"]) for row in predicted]


@pytest.mark.regression
def test_labels_of_a_renamed_choice_stop_its_suggestions_until_mapped(studio, backend, new_project, tmp_path):
    def result(text):
        return [item("subject", "choices", [subject_of(text)]), *true_rating(text)]

    stars, renamed = '<Rating name="rating" toName="text"/>', ["cooking", "garden", "music"]
    project = new_project(labelled_tasks(120, 100, result), config(stars, choices("subject", SUBJECTS)))
    before = list(studio.tasks(project.id, ["data", "annotations"]))
    subjects = [subject_of(task["data"]["text"]) for task in before[:100]]
    project = studio.update_project(project.id, label_config=config(stars, choices("subject", renamed)))
    connect(studio, project.id, backend.url, {})
    caller = Caller(backend, project)
    caller.fitted_on(100)
    assert {name for each in suggested(caller) for name in each} == {"rating"}

    count = f'"kitchen" ({subjects.count("kitchen")})'
    assert count in backend.output()
    assert count in command("status", project)
    assert count in rows("export", project, tmp_path)[1]
    is_ok, _, said = run("predict", "--project", project.id, "--label", "subject", "-o", tmp_path / "p.csv")
    assert not is_ok and count in said
    assert f"ato labels --project {project.id}" in said

    labels = ("labels", "--project", project.id)
    is_ok, _, said = run(*labels, "--dismiss", "camera", "--map", "kitchen=baking")
    assert not is_ok and '"cooking"' in said
    left = json.loads(run(*labels, "--map", "kitchen=Cooking", "--json")[1])["outdated"]
    assert [each["counts"] for each in left] == [{"camera": subjects.count("camera")}]
    assert "mapped or dismissed" in run(*labels, "--dismiss-rest")[1]
    caller.post("/train")
    until(lambda: "subject" in suggested(caller)[0])
    assert {
        each["subject"][0] for each, text in zip(suggested(caller), TEXTS, strict=True) if "kitchen" in subject_of(text)
    } == {"cooking"}
    exported, said = rows("export", project, tmp_path)
    assert [row["label_subject"] for row in exported] == [
        {"kitchen": "cooking", "camera": None}.get(s, s) for s in subjects
    ]
    assert "no longer" not in said
    assert list(studio.tasks(project.id, ["data", "annotations"])) == before


@pytest.mark.regression
def test_labels_of_a_choice_that_has_since_got_an_alias_still_count(studio, backend, new_project):
    tasks = labelled_tasks(24, 20, lambda text: [item("subject", "choices", [subject_of(text)])])
    project = new_project(tasks, xml := config(choices("subject", SUBJECTS)))
    project = studio.update_project(project.id, label_config=xml.replace('"garden"', '"garden" alias="G"'))
    connect(studio, project.id, backend.url, {})
    assert until(lambda: Caller(backend, project).state().get("last_fit"))["labelled"] == 20


@pytest.mark.regression
def test_imported_and_machine_made_annotations_overrule_nobody(studio, new_project, team, tmp_path):
    tasks = [{"data": {"text": text}} for text in TEXTS[:6]]
    tasks[0]["annotations"], tasks[1]["annotations"] = [{"result": rating(1)}], [{"result": rating(1)}]
    tasks[2]["predictions"] = [{"result": rating(3), "model_version": "theirs"}]
    tasks[3]["predictions"] = [{"result": [], "model_version": "theirs"}]
    project = new_project(tasks)
    first, second, *_ = studio.tasks(project.id, ["annotations"])
    everything = {"selectedItems": {"all": True, "excluded": []}, "model_version": "theirs"}
    studio.post("/api/dm/actions", everything, id="predictions_to_annotations", project=project.id)
    team[0].submit(first, rating(5))
    team[0].submit(second, rating(5))
    studio.patch(f"/api/annotations/{second['annotations'][0]['id']}/", {"ground_truth": True})

    predicted, _ = rows("predict", project, tmp_path)
    assert [row.get("label") for row in predicted] == [5, 1, None, None, None, None]
    assert [[each.origin for each in read_submissions(task)] for task in studio.tasks(project.id, FIELDS)][:4] == [
        ["imported", "unassisted"], ["imported", "unassisted"], ["from_prediction"], ["from_carrier"],
    ]  # fmt: skip


def test_the_words_of_deleted_and_redacted_tasks_leave_the_stored_model(studio, new_project):
    tasks = labelled_tasks(60, 40)
    for place, word in enumerate(["quillfeather", "marrowgate"]):
        for task in tasks[place::20]:
            task["data"]["text"] = f"{word} {task['data']['text']}"
    project = new_project(tasks)
    store = Store(studio.url, project.uid)
    ids = [task["id"] for task in studio.tasks(project.id, [])]

    def stored_words(trainer):
        trainer.train(studio.project(project.id), Options())
        stored = b"".join(path.read_bytes() for path in store.folder.glob("*.npz"))
        return {word for word in ("quillfeather", "marrowgate", "kettle") if word.encode() in stored}

    trainer = Trainer(studio, store)
    assert stored_words(trainer) == {"quillfeather", "marrowgate", "kettle"}
    assert trainer.train(studio.project(project.id), Options()) is None
    for task in ids[::20]:
        studio.delete(f"/api/tasks/{task}/")
    assert stored_words(trainer) == {"marrowgate", "kettle"}
    for task in ids[1::20]:
        studio.patch(f"/api/tasks/{task}/", {"data": {"text": "redacted"}})
    assert stored_words(Trainer(studio, store)) == {"kettle"}
    studio.post(
        "/api/dm/actions", {"selectedItems": {"all": True, "excluded": []}}, id="delete_tasks", project=project.id
    )
    assert stored_words(trainer) == set()


@pytest.mark.regression
def test_the_export_knows_a_suggestion_that_was_cleared_before_a_reload(studio, new_project, team, page, tmp_path):
    theirs = [{"result": [item("colour", "choices", ["red"])], "model_version": "theirs"}]
    tasks = [{"data": {"text": text}, "predictions": theirs} for text in TEXTS[:2]]
    project = new_project(tasks, config(choices("colour", ["red", "blue"])))
    studio.update_project(project.id, model_version="theirs")
    log_in(page, studio.url, team[0].email, team[0].password)
    page.goto(studio.page_url(project.id))
    served_task(page, page.get_by_role("button", name="Label All Tasks").click)
    for name in ("red", "blue"):
        with page.expect_response(lambda response: "/drafts" in response.url):
            page.locator(f"input[name={name}]").click()
    served_task(page, page.reload)
    until(page.locator("input[name=blue]").is_checked)
    served_task(page, page.get_by_role("button", name="Submit").first.click)

    (row,), _ = rows("export", project, tmp_path)
    assert (row["suggestion"], row["suggested_label"], row["label"]) == ("changed", "red", "blue")
