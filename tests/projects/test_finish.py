"""`ato finish` on a real server, with simulated annotators who press the plain button."""

import json
import random
import secrets
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest

from ato.analysis.finishing import planning
from ato.backend.options import Options
from ato.backend.store import Store
from ato.backend.training.trainer import Trainer
from ato.corpus.errors import AtoError
from ato.projects.finish import notice, run, serving
from ato.projects.finish.reading import Reader
from ato.projects.finish.record import read_goal, write_goal
from ato.projects.reorder.joining import join_added
from ato.studio.api.client import Studio
from tests import browser, queues
from tests.finishing import BOTH, CONFIG, choice, command, finish, read_csv, tasks_of, truly, work
from tests.loop import Caller
from tests.reviews import SUBJECTS, rating, reviews, stars_of, subject_of, write_csv
from tests.servers import until

pytestmark = pytest.mark.usefixtures("same_draws_and_small_batches")


def is_filled_in(task):
    return any(prediction["result"] for prediction in task["predictions"])


def test_three_people_finish_with_no_command_after_the_first(studio, team, serve, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "FEWEST_RANDOM", 36)
    rows, rng = reviews(200), random.Random(0)
    # No model can know these, so the figures have something to find.
    truth = {row["text"]: rng.choice(list(SUBJECTS)) if rng.random() < 0.05 else row["subject"] for row in rows}
    table = [{"note": f"n{row['stars']}", "review": row["text"], "id": row["id"]} for row in rows]
    file = write_csv(tmp_path / "in.csv", table)
    imported = command("import", file, "--label-config", CONFIG, "--title", secrets.token_hex(6), "--json")
    project = studio.project(json.loads(imported)["project"])
    studio.update_project(project.id, expert_instruction="<p>Read it all.</p>")
    command("connect", "--project", project.id, "--backend-url", (backend := serve()).url)
    assert finish(project, "--accuracy", 0.7)["state"] == "labelling"

    served = {}
    while batch := [task for person in team[:3] for task in work(person, project, 1, lambda text: choice(truth[text]))]:
        served |= {task["id"]: task for task in batch}
        # People are slower than a script, and a busy machine must not let these run far past a batch.
        until(partial(_is_ready, studio, project, served))
    assert len(served) < 120
    state = read_goal(studio, project).state
    sample = [*state.random, *state.audit.right, *state.audit.wrong]
    assert not any(is_filled_in(served[task]) for task in sample if task in served)
    assert any(Caller(backend, project).suggestions([row["text"] for row in rows[:5]]))
    fields = studio.project(project.id).fields
    assert fields["show_instruction"] and "This project is done" in fields["expert_instruction"]
    assert fields["total_annotations_number"] == len(served)

    found = finish(project, "-o", tmp_path / "out.csv")
    written = read_csv(tmp_path / "out.csv")
    assert list(written[0]) == ["note", "review", "id", "label", "source", "confidence"]
    assert [{name: row[name] for name in table[0]} for row in written] == table
    by_people = {row["review"]: row["label"] for row in written if row["source"] == "person"}
    assert by_people == {task["data"]["text"]: truth[task["data"]["text"]] for task in served.values()}
    assert all(0 < float(row["confidence"]) <= 1 for row in written if row["source"] == "model")
    assert found["sources"] == {"model": 200 - len(served), "person": len(served)}
    accuracy = sum(row["label"] == truth[row["review"]] for row in written) / 200
    assert (found["state"], found["labelled"], found["total"]) == ("done", len(served), 200)
    assert 0.7 <= found["accuracy_low"] <= found["accuracy"] and 0.7 <= accuracy < 1
    for name, count in Counter(truth.values()).items():
        assert found["shares"][name]["estimate"] == pytest.approx(count / 200, abs=0.1)

    assert not queues.faults(project)
    assert "The goal is met" in command("status", "--project", project.id)
    assert command("report", "--project", project.id, "-o", tmp_path / "report.html").startswith("The goal is met")
    page = (tmp_path / "report.html").read_text()
    assert f"People labelled {len(served)} of them" in page and "of labelling left" not in page

    # Settings > General sends a sampling with every change.
    studio.update_project(project.id, title=secrets.token_hex(6), sampling="Sequential sampling")
    until(lambda: notice.is_closed(studio.project(project.id)))

    assert finish(project, "--accuracy", 1)["state"] != "done"
    fields = studio.project(project.id).fields
    assert (fields["expert_instruction"], fields["show_instruction"]) == ("<p>Read it all.</p>", False)
    assert team[0].next_task(project.id)["id"] in read_goal(studio, project).state.queued


def _is_ready(studio, project, served):
    record = read_goal(studio, project)
    has_work = record.is_queued and set(record.state.queued) - served.keys()
    return has_work or not studio.project(project.id).fields["sampling"]


def test_the_command_alone_finishes_a_project_that_shows_another_models_answers(studio, new_project, team, tmp_path):
    guess = [{"model_version": "theirs", "score": 0.9, "result": choice("garden")}]
    project = new_project(tasks_of(100, 20, predictions=guess), CONFIG, model_version="theirs")
    queues.run(project)
    on_screen = team[1].next_task(project.id)
    assert is_filled_in(on_screen)
    found, blind = finish(project, "--accuracy", 0.75), set()
    # An answer that began from a pre-label is taken, even if the task has since been drawn.
    team[1].submit(on_screen, choice("garden"), parent_prediction=on_screen["predictions"][-1]["id"])
    while found["state"] != "done":
        state = read_goal(studio, project).state
        served = work(team[0], project, found["next_batch"])
        assert served and {task["id"] for task in served} <= set(state.queued)
        for task in served:
            is_drawn = task["id"] in state.random or found["state"] == "auditing"
            blind |= {task["id"]} if not is_filled_in(task) else set()
            assert not (task["id"] in state.random and is_filled_in(task)) and (is_drawn or is_filled_in(task))
        found = finish(project)
    audit = read_goal(studio, project).state.audit
    assert audit.right and {*audit.right, *audit.wrong} <= blind
    assert queues.versions(studio, project)["theirs"] == 100
    assert team[0].next_task(project.id) is None

    finish(project, "-o", tmp_path / "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [row["source"] for row in rows[:20]] == ["imported"] * 20
    assert sum(row["label"] == subject_of(row["text"]) for row in rows) >= 0.95 * 100

    assert finish(project, "--drop")["dropped"] and not finish(project, "--drop")["dropped"]
    assert team[0].next_task(project.id) and finish(project)["accuracy"] == found["accuracy"]
    assert read_goal(studio, project).state.tries == 1


def test_a_batch_is_in_topic_order_and_outlasts_a_kill_and_a_reorder(studio, new_project, proxy, monkeypatch):
    monkeypatch.setattr(planning, "FEWEST_RANDOM", 40)
    project = new_project(tasks_of(100), CONFIG)

    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(serving, "serve", killed)
        command("finish", "--project", project.id, "--accuracy", 0.9)
    drawn = set(read_goal(studio, project).state.queued)
    assert queues.faults(project)["goal"] == f"Run: ato finish --project {project.id}"
    finish(project)
    batch = queues.queue(studio, project)[: len(drawn)]
    assert set(batch) == drawn and queues.switches(queues.subjects(studio, project), batch) <= 8
    queues.writes(proxy)
    finish(project)
    assert not queues.writes(proxy)
    queues.run(project, seed=5)
    assert set(queues.queue(studio, project)[: len(drawn)]) == drawn
    assert "goal" not in queues.faults(project)


def test_a_backends_step_reads_only_the_batch_and_yields_to_another_machine(studio, new_project, proxy, monkeypatch):
    project = new_project(tasks_of(80), CONFIG)
    finish(project, "--accuracy", 1)
    through = Studio.from_environment()
    store = Store(through.url, project.uid)
    reader = Reader(through, store, trainer=Trainer(through, store))

    def follow():
        reader.trainer.train(studio.project(project.id), Options())
        run.follow(reader, studio.project(project.id))

    follow()
    first = read_goal(studio, project)
    for task in studio.tasks(project.id, ["data"]):
        if task["id"] in first.state.queued[2:]:
            studio.post(
                f"/api/tasks/{task['id']}/annotations/", {"result": truly(task["data"]["text"]), "lead_time": 9}
            )

    step, dropped = run.step, replace(first, goal=None)
    with monkeypatch.context() as patch:
        patch.setattr(run, "step", lambda *given: write_goal(studio, project, dropped) or step(*given))
        follow()
    assert read_goal(studio, project) == dropped

    write_goal(studio, project, first)
    monkeypatch.setattr(serving, "TASKS_A_REQUEST", 1)
    read, tasks = [], through.tasks
    queues.writes(proxy)
    monkeypatch.setattr(through, "tasks", lambda *given: (read.append(task) or task for task in tasks(*given)))
    follow()
    queued = read_goal(studio, project).state.queued
    served = queues.queue(studio, project)
    assert (
        len(queued) > 2 and set(served[:2]) == set(first.state.queued[:2]) and set(served[: len(queued)]) == set(queued)
    )
    assert {task["id"] for task in read if "data" in task} <= set(first.state.queued)
    assert not [request for request in queues.writes(proxy) if "import" in request[1]]

    # In a large project the next batch is ranked in parts, each when the one before runs out.
    monkeypatch.setattr(serving, "PREDICTIONS_A_PART", 6)
    texts = {task["id"]: task["data"]["text"] for task in studio.tasks(project.id, ["data"])}
    batch, held_back = None, []
    for _ in range(2):
        for task in [task for task in queued if task not in held_back][1:]:
            studio.post(f"/api/tasks/{task}/annotations/", {"result": truly(texts[task]), "lead_time": 9})
        follow()
        record = read_goal(studio, project)
        queued, held_back, batch = record.state.queued, record.held_back, batch or record.state.queued
        ranked = set(queued) - set(record.held_back)
        assert 1 < len(ranked) <= 7 and held_back and ranked <= set(batch) and record.is_queued
        assert set(queues.queue(studio, project)[: len(ranked)]) == ranked


def test_overlap_skips_and_disagreement(studio, new_project, team, tmp_path):
    project = new_project(tasks_of(80), CONFIG, maximum_annotations=2)
    finish(project, "--accuracy", 0.95)
    skipped = team[0].next_task(project.id)
    team[0].skip(skipped)
    team[1].skip(team[1].next_task(project.id))
    served = work(team[0], project, 13)
    assert finish(project)["labelled"] == 0
    work(team[1], project, 12, lambda text: choice("music"))
    found = finish(project, "-o", tmp_path / "out.csv")
    standing = run.look(Reader(studio, Store(studio.url, project.uid)), project, read_goal(studio, project))
    assert found["labelled"] == 12 and skipped["id"] not in standing.step.queue
    assert "less than the goal asks" in found["warnings"][-1]
    assert found["sources"] == {"model": 67, "consensus": 12, "person": 1} and len(served) == 13
    disputed = [row for row in read_csv(tmp_path / "out.csv") if row["disputed"]]
    assert disputed and all(
        "music" in row["disputed"] and subject_of(row["text"]) in row["disputed"] for row in disputed
    )
    assert "less than the goal asks" in command("status", "--project", project.id)


def test_a_second_coder_who_comes_later_holds_up_no_batch_and_gets_the_waiting_tasks(studio, new_project, team):
    project = new_project(tasks_of(160), CONFIG)
    command("reorder", "--project", project.id, "--double-code", 0.4)
    found, first = finish(project, "--accuracy", 0.8), []
    while found["state"] != "done" and len(first) < 120:
        first += work(team[0], project, 15)
        found = finish(project)
    assert found["state"] == "done" and not notice.is_closed(studio.project(project.id))
    waiting = {task["id"] for task in first if task["overlap"] == 2}
    assert f"{len(waiting)} are waiting" in found["warnings"][0]
    assert {task["id"] for task in work(team[1], project, len(waiting))} == waiting
    # Tasks that the second coder begins before the next step must not call the first one back.
    assert any(task["overlap"] == 2 for task in work(team[1], project, 8))
    assert not finish(project)["warnings"] and team[1].next_task(project.id) is None


def test_postponed_tasks_hold_up_no_batch_and_are_named_when_an_audit_waits_for_them(studio, new_project, team):
    def postpone(count):
        for _ in range(count):
            task = team[0].next_task(project.id)
            team[0].studio.post(f"/api/tasks/{task['id']}/drafts", {"result": [], "was_postponed": True})
            yield task

    project = new_project(tasks_of(200, 60), CONFIG)
    finish(project, "--accuracy", 0.8)
    first = read_goal(studio, project).state.queued
    work(team[0], project, len(first) - len(list(postpone(5))))
    assert finish(project)["state"] == "auditing"
    passed = list(postpone(3))
    work(team[0], project, 5)
    assert not finish(project)["warnings"]
    work(team[0], project, 30)
    ids = ", ".join(map(str, sorted(task["id"] for task in passed)))
    assert f"left open: {ids}." in finish(project)["warnings"][0]
    for task in passed:
        team[0].submit(task, truly(task["data"]["text"]))
    assert finish(project)["state"] == "done"


def test_no_guarantee_takes_the_models_answer_on_a_partly_labelled_task_as_right(new_project):
    whole = tasks_of(60, 60, lambda text: truly(text) + rating(stars_of(text)))
    project = new_project([*tasks_of(40, 40), *whole[40:]], BOTH)
    found = finish(project, "--accuracy", 0.9)
    assert (found["state"], found["labelled"]) == ("labelling", 20) and "count as skipped: 40." in found["warnings"][-1]
    assert finish(project, "--accuracy", 0.9, "--label", "subject")["state"] == "done"


def test_a_search_starts_from_seed_words(studio, new_project, team):
    rows = [row for row in reviews(240) if row["subject"] != "music" or row["id"][-1] in "01"]
    project = new_project([{"text": row["text"]} for row in rows], CONFIG)
    found = finish(project, "--find", "Music", "--recall", 0.8, "--seed-words", SUBJECTS["music"])
    members = sum(row["subject"] == "music" for row in rows)
    served = work(team[0], project, found["next_batch"])
    assert sum(subject_of(task["data"]["text"]) == "music" for task in served) >= 0.5 * members
    found = finish(project)
    assert found["recall_low"] < 0.8 and found["accuracy"] is None and found["found"] >= 0.5 * members
    assert f"The class is in {found['found']} of them." in command("finish", "--project", project.id)


def test_a_goal_that_cannot_be_had_is_refused_and_not_stored(studio, new_project):
    project = new_project(tasks_of(10), BOTH)
    for flags, cause in {
        "--accuracy 95": "For 95%",
        "--recall 0.9": "Give one goal",
        "--find music --recall 0.9": "--label",
        "--find jazz --recall 0.9 --label subject": "no class",
        "--accuracy 0.9 --label topic": "subject",
        "--accuracy 0.9 --delta 1 --label subject": "--delta is for ratings",
        "--drop --accuracy 0.9": "goes alone",
        "--accuracy 0.9 -o nowhere/out.csv": "does not exist",
    }.items():
        with pytest.raises(AtoError, match=cause):
            finish(project, *flags.split())
    assert read_goal(studio, project) is None
    with pytest.raises(AtoError, match="no tasks"):
        finish(new_project(config=CONFIG), "--accuracy", 0.9)


def test_the_page_fills_in_no_drawn_task_and_says_when_the_work_is_done(studio, new_project, team, page):
    guess = [{"model_version": "theirs", "score": 0.9, "result": choice("garden")}]
    project, person = new_project(tasks_of(50, 24, predictions=guess), CONFIG, model_version="theirs"), team[0]
    finish(project, "--accuracy", 0.5)
    browser.log_in(page, studio.url, person.email, person.password)
    page.goto(studio.page_url(project.id))
    task = browser.served_task(page, page.get_by_role("button", name="Label All Tasks").click)
    page.get_by_text(task["data"]["text"]).last.wait_for()
    assert not page.locator("input[name=garden]").is_checked()

    work(team[1], project, 1)
    assert finish(project)["state"] == "done"
    page.locator("input[name=music]").check()
    assert browser.served_task(page, page.get_by_role("button", name="Submit").first.click)["status_code"] == 404
    assert finish(project)["labelled"] == 26
    page.goto(studio.page_url(project.id))
    page.get_by_role("button", name="Label All Tasks").click()
    page.get_by_text("This project is done").wait_for()


def test_a_batch_is_queued_again_after_all_predictions_are_deleted(studio, new_project, team):
    project = new_project(tasks_of(60), CONFIG)
    finish(project, "--accuracy", 0.9)
    everything = {"selectedItems": {"all": True, "excluded": []}}
    studio.post("/api/dm/actions", everything, id="delete_tasks_predictions", project=project.id)
    finish(project)
    assert {task["id"] for task in work(team[0], project, 8)} <= set(read_goal(studio, project).state.random)


def closed_project(studio, new_project):
    project = new_project(tasks_of(20), CONFIG)
    command("reorder", "--project", project.id)
    notice.announce(studio, studio.project(project.id))
    return project


def test_a_closed_queue_stays_closed_through_reorders_and_opens_with_its_first_settings(studio, new_project):
    project = closed_project(studio, new_project)
    for flags in (["--undo"], [], ["--undo"]):
        command("reorder", "--project", project.id, *flags)
        assert notice.is_closed(studio.project(project.id))
    studio.update_project(project.id, title=secrets.token_hex(6), sampling="Uniform sampling")
    command("reorder", "--project", project.id, "--undo")
    assert notice.is_closed(studio.project(project.id))
    command("finish", "--project", project.id, "--drop")
    assert studio.project(project.id).fields["sampling"] == project.fields["sampling"]


def test_a_dropped_goal_opens_the_queue_though_its_notice_was_deleted(studio, new_project, team):
    project = new_project(tasks_of(3), CONFIG)
    notice.announce(studio, project)
    studio.update_project(project.id, expert_instruction="")
    finish(project, "--drop")
    assert team[0].next_task(project.id)


def test_new_tasks_that_take_the_ids_of_deleted_ones_inherit_nothing(studio, new_project, team, tmp_path):
    project = new_project(tasks_of(200, 60), CONFIG)
    while finish(project, "--accuracy", 0.8)["state"] != "done":
        work(team[0], project, 20)
    for task in list(studio.tasks(project.id, []))[-30:]:
        studio.delete(f"/api/tasks/{task['id']}/")
    studio.post(f"/api/projects/{project.id}/import", [{"text": row["text"]} for row in reviews(30, seed=1)])
    finish(project, "-o", tmp_path / "out.csv")
    assert all(row["label"] == subject_of(row["text"]) for row in read_csv(tmp_path / "out.csv"))


def test_no_goal_is_met_by_deleting_every_task(studio, new_project):
    project = new_project(tasks_of(3), CONFIG)
    finish(project, "--accuracy", 0.9)
    for task in list(studio.tasks(project.id, [])):
        studio.delete(f"/api/tasks/{task['id']}/")
    assert "is met" not in command("status", "--project", project.id)


def test_tasks_added_to_a_closed_queue_join_the_order_when_it_opens(studio, new_project, tmp_path):
    project = closed_project(studio, new_project)
    more = write_csv(tmp_path / "more.csv", [{"text": row["text"]} for row in reviews(5, seed=1)])
    assert f"Run: ato finish --project {project.id}" in command("import", more, "--project", project.id)
    join_added(studio, studio.project(project.id))
    join_added(studio, notice.withdraw(studio, studio.project(project.id)))
    assert all(task["total_predictions"] for task in studio.tasks(project.id, ["total_predictions"]))


def test_lanes_and_pushed_pre_labels_follow_a_goal_on_tags_and_dates(studio, new_project, team, tmp_path):
    def answer(text):
        day = {"datetime": f"2020-0{stars_of(text)}-01"}
        return [*truly(text), {"from_name": "day", "to_name": "text", "type": "datetime", "value": day}]

    config = CONFIG.replace('required="true"', 'choice="multiple"')
    config = config.replace("</View>", '<DateTime name="day" toName="text" only="date"/></View>')
    project = new_project(tasks_of(130, 60, answer), config)
    command("predict", "--project", project.id, "--push")
    queues.run(project, team=[team[0].email])
    found = finish(project, "--accuracy", 0.99, "--delta", 20)
    drawn = read_goal(studio, project).state.random
    command("predict", "--project", project.id, "--push")
    filled = {task["id"] for task in studio.tasks(project.id, ["predictions"]) if is_filled_in(task)}
    assert filled and filled.isdisjoint(drawn) and found["has_lanes"] and "--no-lanes" in found["warnings"][-1]
    lane = queues.listed(studio, queues.lanes(studio, project)[team[0].email])
    assert len(set(lane[: len(drawn)]) - set(drawn)) <= 2

    finish(project, "-o", tmp_path / "out.jsonl")
    last = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[-1])
    assert last["subject_label"] == [subject_of(last["text"])] and last["day_label"].startswith("20")

    whole = new_project(tasks_of(20, 20, answer), config)
    found = finish(whole, "--accuracy", 0.9)
    assert found["shares"]["music"]["low"] == sum(row["subject"] == "music" for row in reviews(20)) / 20
    assert "2020-02" < found["questions"]["day"]["mean"]["estimate"] < "2020-05"
    assert "Mean of “day”: 2020-" in command("finish", "--project", whole.id)
    assert command("report", "--project", whole.id, "-o", tmp_path / "r.html").startswith("The goal is met")
