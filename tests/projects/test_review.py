"""Double coding and the review queue, on a real Label Studio."""

import csv
import json
import secrets
from itertools import pairwise

import pytest
from typer.testing import CliRunner

from ato.backend.training.label_cache import LabelCache
from ato.cli.main import app
from ato.corpus.errors import AtoError
from ato.projects.finish.notice import announce
from ato.projects.review.double_coding import double_code
from ato.studio.meta import TaskMeta, is_held_out, takes_a_suggestion
from tests import browser
from tests.reviews import SUBJECTS, rating, reviews, subject_of, write_csv

CLASSES = list(SUBJECTS)


def run(*words):
    done = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def choice(name, control="label"):
    return [{"from_name": control, "to_name": "text", "type": "choices", "value": {"choices": [name]}}]


def other_than(name, which=0):
    return CLASSES[CLASSES.index(name) - 1 - which % 3]


def imported(folder, count, *flags):
    file = write_csv(folder / "texts.csv", [{"text": row["text"]} for row in reviews(count)])
    return run("import", file, "--title", secrets.token_hex(6), "--classes", ",".join(CLASSES), *flags)["project"]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_share_gets_two_people_in_topic_order_whoever_lags_or_skips(studio, team, tmp_path):
    project = imported(tmp_path, 24)
    quick, late, spare = team[:3]
    for _ in range(8):
        quick.submit(quick.next_task(project), choice(CLASSES[0]))
    assert run("reorder", "--project", project, "--double-code", "50%", "--dry-run")["double_coded"]
    assert {task["overlap"] for task in studio.tasks(project, ["overlap"])} == {1}
    count = run("import", tmp_path / "texts.csv", "--project", project, "--double-code", "0.5")["double_coded"]
    doubled = [task["id"] for task in studio.tasks(project, ["overlap"]) if task["overlap"] == 2]
    assert 8 <= len(doubled) == count <= 16

    while task := quick.next_task(project):
        quick.submit(task, choice(CLASSES[0]))
    late.skip(late.next_task(project))
    served = []
    while task := late.next_task(project):
        assert not task["annotations"]
        served.append(late.submit(task, choice(CLASSES[0]))["task"])
    assert served == doubled[1:]
    assert spare.submit(spare.next_task(project), choice(CLASSES[0]))["task"] == doubled[0]
    for task in studio.tasks(project, ["annotations", "is_labeled"]):
        people = {each["completed_by"] for each in task["annotations"] if not each["was_cancelled"]}
        assert task["is_labeled"] and len(people) == 1 + (task["id"] in doubled)


def test_a_reviewer_is_not_told_that_the_work_is_done_nor_counted_as_an_annotator(studio, team, tmp_path):
    project = imported(tmp_path, 2, "--double-code", "1")
    task = team[0].next_task(project)
    for person, name in zip(team[:2], CLASSES, strict=False):
        person.submit(task, choice(name))
    announce(studio, studio.update_project(project, expert_instruction="<p>Read it all.</p>"))
    fields = studio.project(review := run("review", "--project", project)["review_project"]).fields
    assert (fields["expert_instruction"], fields["show_instruction"]) == ("<p>Read it all.</p>", False)
    team[2].submit(team[2].next_task(review), choice(CLASSES[0]))
    method = run("finish", "--project", project)["method"]
    assert (method["annotators"], method["overlapped"], method["reviewed"], method["imported"]) == (2, 1, 1, 0)


def test_a_review_queue_is_no_data_set_wants_no_suggestions_and_counts_its_skips(studio, team, tmp_path):
    project = imported(tmp_path, 1, "--double-code", "1")
    for person, name in zip(team[:2], CLASSES, strict=False):
        person.submit(person.next_task(project), choice(name))
    review = run("review", "--project", project)["review_project"]
    team[2].skip(team[2].next_task(review))
    assert run("review", "--project", project)["skipped"] == 1
    assert "ato connect" not in str(run("status", "--project", review))
    with pytest.raises(AtoError, match="is a review queue"):
        run("finish", "--project", review, "-o", tmp_path / "data.csv")


def test_the_share_holds_for_later_imports_and_can_be_turned_off(studio, team, tmp_path):
    project = imported(tmp_path, 10, "--double-code", "1")
    first = team[0].submit(team[0].next_task(project), choice(CLASSES[0]))["task"]
    more = write_csv(tmp_path / "more.csv", [{"text": "One more text"}])
    assert run("import", more, "--project", project)["double_coded"] == 11
    tasks = list(studio.tasks(project, ["meta", "annotations"]))
    assert all(TaskMeta.of(task).batch is not None for task in tasks)
    assert not takes_a_suggestion(tasks[0]) and sum(map(is_held_out, tasks)) >= 3

    run("reorder", "--project", project, "--double-code", "0")
    tasks = list(studio.tasks(project, ["overlap", "is_labeled"]))
    assert [(task["overlap"], task["is_labeled"]) for task in tasks] == [(1, task["id"] == first) for task in tasks]
    studio.update_project(project, maximum_annotations=2)
    with pytest.raises(AtoError, match="by its own settings"):
        run("reorder", "--project", project, "--double-code", "0.2")


def test_a_row_that_is_coded_later_needs_no_second_person(studio, tmp_path):
    project = imported(tmp_path, 6, "--double-code", "1")
    coded = write_csv(tmp_path / "texts.csv", [{"text": row["text"], "area": CLASSES[0]} for row in reviews(4)])
    assert run("import", coded, "--project", project, "--label", "area")["double_coded"] == 2
    assert studio.project(project).fields["finished_task_number"] == 4


def test_a_task_drawn_to_be_blind_loses_a_suggestion_that_it_already_had(studio, new_project):
    stored = [{"model_version": version, "result": rating(4)} for version in ("ato-30-ab", "theirs")]
    project = new_project([{"data": {"text": row["text"]}, "predictions": stored} for row in reviews(12)])
    double_code(studio, project, 1)
    tasks = list(studio.tasks(project.id, ["meta", "predictions", "model_version", "result"]))
    filled = [{each["model_version"] for each in task["predictions"] if each["result"]} for task in tasks]
    assert filled == [{"theirs"} if TaskMeta.of(task).blind else {"theirs", "ato-30-ab"} for task in tasks]
    assert {"theirs"} in filled


@pytest.mark.parametrize("share", ["20", "-0.1", "nan", "a fifth"])
def test_a_share_that_is_none_is_refused(share):
    done = CliRunner().invoke(app, ["reorder", "--project", "1", "--double-code", share])
    assert done.exit_code == 2 and "such as 0.2" in done.output


def test_a_reviewer_settles_ten_tasks_with_the_keys(studio, team, page, tmp_path):
    project = imported(tmp_path, 14, "--double-code", "1")
    tasks = {task["id"]: task for task in studio.tasks(project, ["data"])}
    truth = {key: subject_of(task["data"]["text"]) for key, task in tasks.items()}
    for number, (key, task) in enumerate(tasks.items()):
        team[0].submit(task, choice(truth[key]))
        if number < 13:
            team[1].submit(task, choice(other_than(truth[key]) if number < 12 else truth[key]))
    before = [each for task in studio.tasks(project, ["annotations"]) for each in task["annotations"]]
    queued = run("review", "--project", project)
    assert (queued["queued"], queued["waiting"]) == (12, 12)
    assert {one["annotator"] for one in queued["annotators"]} == {team[0].email, team[1].email}

    browser.log_in(page, studio.url, team[0].email, team[0].password)
    page.goto(queued["url"])
    served, settled = browser.served_task(page, page.get_by_role("button", name="Label All Tasks").click), []
    for _ in range(10):
        settled.append(key := TaskMeta.of(served).source_task_id)
        page.get_by_text(f"final label of task {key}.").wait_for()
        shown = page.locator(".ato-review").inner_text()
        assert f"{truth[key]} — {team[0].email}" in shown and f"{other_than(truth[key])} — {team[1].email}" in shown
        assert tasks[key]["data"]["text"] in page.locator(".ato-text").inner_text()
        page.keyboard.press(str(CLASSES.index(truth[key]) + 1))
        page.locator(".ato-answers input:checked").wait_for(state="attached")
        served = browser.served_task(page, lambda: page.keyboard.press("Control+Enter"))

    run("finish", "--project", project, "-o", tmp_path / "data.csv")
    reviewed = [row for row in rows_of(tmp_path / "data.csv") if row["source"] == "reviewed"]
    assert len(reviewed) == 10 and all(row["label"] == subject_of(row["text"]) and row["disputed"] for row in reviewed)
    report = run("report", "--project", project, "-o", tmp_path / "report.html")
    assert {case["task_id"] for case in report["disagreements"]} == set(list(tasks)[:12]) - set(settled)
    assert report["totals"]["labels"] == len(before) and report["team"][0]["reviewed"] == 10
    after = [each for task in studio.tasks(project, ["annotations"]) for each in task["annotations"]]
    assert all(each in after for each in before) and len(after) == len(before) + 10

    # The last task gets its second label, and the reviewer changes their mind on the first that they settled.
    team[1].submit(tasks[last := max(tasks)], choice(other_than(truth[last])))
    copy = next(studio.tasks(queued["review_project"], ["annotations"]))
    changed = {"result": choice(other_than(truth[settled[0]]))}
    team[0].studio.patch(f"/api/annotations/{copy['annotations'][0]['id']}/", changed)
    labels = LabelCache(studio, studio.project(project))
    labels.update()
    assert labels.examples[settled[0]].labels == {"label": other_than(truth[settled[0]])}
    again = run("review", "--project", project)
    assert [case["task_id"] for case in again["cases"]] == [last] and again["waiting"] == 3
    assert next(one for one in again["annotators"] if one["weak"])["annotator"] == team[1].email

    studio.delete_project(queued["review_project"])
    assert run("review", "--project", project)["queued"] == 3


def test_likely_errors_come_in_topic_order_with_the_other_answers_filled_in(studio, new_project, team, monkeypatch):
    monkeypatch.setattr("ato.projects.review.queue.BATCH", 12)
    options = "".join(f'<Choice value="{name}"/>' for name in CLASSES)
    config = f"""<View><Text name="text" value="$text"/><Choices name="label" toName="text">{options}</Choices>
        <Choices name="clear" toName="text"><Choice value="yes"/><Choice value="no"/></Choices></View>"""
    texts = [row["text"] for row in reviews(200)]
    # Mistakes that all went one way would teach the model to expect them.
    labels = [
        other_than(subject_of(text), number) if number % 10 == 0 else subject_of(text)
        for number, text in enumerate(texts)
    ]
    results = [choice(label) + choice("yes", "clear") for label in labels]
    tasks = [
        {"data": {"text": text}, "annotations": [{"result": result}]}
        for text, result in zip(texts, results, strict=True)
    ]
    project = new_project(tasks, config).id
    assert run("review", "--project", project, "--dry-run")["review_project"] is None
    found = run("review", "--project", project)
    assert {case["text"] for case in found["cases"]} == set(texts[::10])
    copies = [TaskMeta.of(task) for task in studio.tasks(found["review_project"], ["meta"])]
    assert {meta.source_task_id for meta in copies[:12]} == {case["task_id"] for case in found["cases"][:12]}
    topics = [meta.topic for meta in copies[:12]]
    assert sum(one != other for one, other in pairwise(topics)) == len(set(topics)) - 1

    served = team[0].next_task(found["review_project"])
    assert [item["value"] for item in served["predictions"][0]["result"]] == [{"choices": ["yes"]}]
    team[0].submit(served, choice(subject_of(served["data"]["text"])) + served["predictions"][0]["result"])
    assert run("review", "--project", project)["queued"] == 0
    first = studio.get(f"/api/tasks/{copies[0].source_task_id}/annotations/")
    assert [each["ground_truth"] for each in sorted(first, key=lambda each: each["id"])] == [True, False]
    with pytest.raises(AtoError, match="is a review queue"):
        run("review", "--project", found["review_project"])


def test_disputed_spans_are_shown_in_words_and_filled_in_to_be_corrected(studio, new_project, team):
    def marked(*ends):
        values = ({"start": start, "end": end, "labels": ["name"]} for start, end in ends)
        return [{"from_name": "names", "to_name": "text", "type": "labels", "value": value} for value in values]

    config = """<View><Text name="text" value="$text"/>
        <Labels name="names" toName="text"><Label value="name"/></Labels></View>"""
    project = new_project([{"text": "Ada met Bo Li at noon"}], config, maximum_annotations=2)
    (task,) = studio.tasks(project.id, [])
    team[0].submit(task, marked((0, 3), (8, 10)))
    team[1].submit(task, marked((0, 3), (8, 13)))
    served = team[0].next_task(run("review", "--project", project.id)["review_project"])
    assert f"“Ada” name; “Bo Li” name — {team[1].email}" in served["data"]["ato_review"]
    assert served["predictions"][0]["result"][0]["value"]["end"] == 3
    team[0].submit(served, marked((8, 13)))
    labels = LabelCache(studio, project)
    labels.update()
    assert labels.examples[task["id"]].verdicts["names"][:2] == (((8, 13, "name"),), "reviewed")
