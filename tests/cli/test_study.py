import json
import random

import pytest

from ato.analysis.study.design import Groups, Paired
from ato.corpus.errors import AtoError
from ato.projects.study import check_study, create_study, plan_study
from ato.studio import survey
from ato.studio.api import views
from ato.studio.api.client import ANNOTATED
from tests import browser
from tests.exports import item
from tests.reviews import rating, reviews, stars_of, subject_of


@pytest.fixture
def source(new_project):
    return new_project({"data": {"text": row["text"]}, "meta": {"gold": str(row["stars"])}} for row in reviews(300))


def work_through(person, studio, project_id, seat, seed):
    """Label a seat as its tab serves it. A change of subject doubles the time."""
    view = next(
        one for one in views.read_views(studio, studio.project(project_id)) if seat["url"].endswith(f"={one['id']}")
    )
    rng, subject = random.Random(seed), None
    while task := person.next_task(project_id, view):
        if task["data"].get(survey.CHOICES_KEY):
            person.submit(task, [item(name, "choices", ["Agree"]) for name in survey.QUESTIONS], 60)
            continue
        text, previous = task["data"]["text"], subject
        subject = subject_of(text)
        seconds = (4 + seed) * rng.lognormvariate(0, 0.1) * (1 if subject == previous else 2)
        person.submit(task, rating(stars_of(text) if rng.random() < 0.8 else 3), seconds)


def run_study(command, studio, team, tmp_path, *arguments):
    made = json.loads(command("study", *arguments, "--annotators", 4, "--topics", 4, "--json").out)
    for number, (person, seat) in enumerate(zip(team, made["seats"], strict=True)):
        work_through(person, studio, made["project"], seat, number)
    done = command("report", "--project", made["project"], "-o", tmp_path / "study.html", "--json")
    report = json.loads(done.out)
    assert [(seat["annotator"], seat["followed"]) for seat in report["seats"]] == [(one.email, 1) for one in team]
    assert (report["headline"]["verdict"], report["headline"]["evidence"]) == ("saving", "randomised")
    assert report["headline"]["answer"] in (tmp_path / "study.html").read_text()
    return report


def test_a_paired_study_from_set_up_to_report(command, studio, source, team, tmp_path):
    sizes = ("--size", 6, "--practice", 1)
    report = run_study(command, studio, team, tmp_path, "paired", "--project", source.id, *sizes, "--survey")
    assert [side["labels"] for side in report["by_treatment"]] == [24, 24, 8]
    assert report["progress"]["tasks_done"] == report["progress"]["tasks"] == report["totals"]["labels"] == 56
    assert report["thesis"]["mann_whitney"]["p"] < 0.01
    assert 0.6 < report["thesis"]["accuracy"]["ordered"] <= 1
    assert [question["answers"]["Agree"] for question in report["survey"]] == [4, 4]
    assert studio.count_tasks(source.id, [ANNOTATED]) == 0


def test_a_groups_study_from_set_up_to_report(command, studio, source, team, tmp_path):
    report = run_study(command, studio, team, tmp_path, "groups", "--project", source.id, "--groups", 4, "--size", 2)
    # Three of seven steps change topic, against three in four at random: 1.43 units of time a label for 1.75.
    assert report["headline"]["percent"] == pytest.approx(19, abs=4)
    assert report["headline"]["same_topic"]["percent"] == pytest.approx(50, abs=8)
    assert [place["n"] for place in report["by_place"]] == [16, 16]


def test_the_check_names_who_strayed_and_shows_how_far_each_seat_is(command, studio, source, team):
    project, _ = create_study(studio, plan_study(studio, source, Groups(4, 3, 2)))
    tasks = list(studio.tasks(project.id, []))
    steps = [(0, [0]), (3, [1, 2]), (0, [3, 4]), (1, [6, 8, 7, 9, 10, 11]), (2, [17, 16, 15]), (3, [18])]
    for person, places in steps:
        for place in places:
            team[person].submit(tasks[place], rating(3))
    seats = json.loads(command("study", "check", "--project", project.id, "--json").out)["seats"]
    assert [(seat["annotator"], seat["labelled"], seat["by_others"], seat["counted"]) for seat in seats] == [
        (team[0].email, 3, 2, True), (team[1].email, 6, 0, True),
        (team[2].email, 3, 0, False), (team[3].email, 1, 0, True),
    ]  # fmt: skip
    said = command("study", "check", "--project", project.id).out
    assert f"{team[3].email} did 2 documents of seat 1" in said
    assert ("6 of 6, finished" in said, "1 of 6 " in said, "Seat 3 is left out" in said) == (True, True, True)


def test_a_second_study_can_be_planned_and_nobody_is_told_to_delete_the_first(command, studio, source):
    project, _ = create_study(studio, plan_study(studio, source, Groups(2, 2, 2)))
    again = ("study", "groups", "--project", source.id, "--annotators", 2, "--groups", 2, "--size", 2)
    assert "80% chance" in command(*again, "--dry-run").out
    refusal = command(*again, ok=False).said
    assert (f"study check --project {project.id}" in refusal, "elete" in refusal) == (True, False)


def test_a_study_in_the_first_stored_format_opens_whole(command, studio, new_project, team, tmp_path):
    """As version 0.1 made it: the design in each task's meta, and a tab for each seat."""
    rows, tasks = reviews(96), []
    for at, row in enumerate(rows):
        seat, position = divmod(at, 24)
        ours = {"seat": seat + 1, "seat_position": position + 1, "source_task_id": 500 + at, "topic": at % 4}
        ours |= {"treatment": "ordered" if (position // 12 + seat) % 2 else "random", "practice": position % 12 == 0}
        tasks.append({"data": {"text": row["text"]}, "meta": {"gold": row["stars"], "ato": ours}})
    project = new_project(tasks)
    tab = studio.post("/api/dm/views/", {"project": project.id, "data": {"title": "Seat 2"}})
    rng = random.Random(0)
    for at, task in enumerate(list(studio.tasks(project.id, ["meta"]))[:72]):
        seconds = (5 if task["meta"]["ato"]["treatment"] == "ordered" else 10) * rng.lognormvariate(0, 0.05)
        team[at // 24].submit(task, rating(rows[at]["stars"]), seconds)
    seats = check_study(studio, project)
    assert [(seat["labelled"], seat["size"], seat["counted"]) for seat in seats] == [(24, 24, True)] * 3 + [
        (0, 24, None)
    ]
    assert seats[1]["url"].endswith(f"tab={tab['id']}")
    report = json.loads(command("report", "--project", project.id, "-o", tmp_path / "study.html", "--json").out)
    assert (report["headline"]["percent"], report["headline"]["n_treated"]) == (pytest.approx(50, abs=3), 33)
    assert report["thesis"]["accuracy"]["ordered"] == 1


def test_a_dry_run_says_what_is_needed_and_a_refusal_makes_nothing(command, studio, source):
    said = command("study", "paired", "--project", source.id, "--annotators", 3, "--dry-run").out
    assert "An 80% chance takes at least 900 labels from 10 annotators" in said
    with pytest.raises(AtoError, match=r"needs 360 unlabelled tasks.*--size"):
        plan_study(studio, source, Paired(4, 40, 5))
    plan = plan_study(studio, source, Paired(2, 2, 0))
    plan.seats[1][0]["data"] = {"other": 1, "keys": 2}
    with pytest.raises(AtoError, match="refused"):
        create_study(studio, plan)
    assert studio.project_titled(plan.title) is None


def test_in_a_browser_the_link_gives_the_seat_and_the_survey_comes_last(studio, source, team, page):
    project, links = create_study(studio, plan_study(studio, source, Paired(2, 1, 0), with_survey=True))
    browser.log_in(page, studio.url, team[0].email, team[0].password)
    page.goto(links[1])
    page.get_by_role("button", name="Label All Tasks").locator("xpath=following::button[1]").click()
    served = [browser.served_task(page, page.get_by_text(views.BUTTON).click)]
    for _ in range(2):
        page.locator(".ato-work").get_by_text(served[-1]["data"]["text"]).wait_for()
        assert not page.get_by_text(survey.INTRODUCTION).is_visible()
        page.locator(".ato-work .ant-rate-star").nth(3).click()
        served.append(browser.served_task(page, page.get_by_role("button", name="submit").first.click))
    page.get_by_text(survey.INTRODUCTION).wait_for()
    assert not page.locator(".ato-work").is_visible()
    for choice in page.locator(".ato-survey input[name='Agree']").all():
        choice.click()
    with page.expect_response(lambda response: "/annotations" in response.url):
        page.get_by_role("button", name="submit").first.click()
    tasks = list(studio.tasks(project.id, ["annotations"]))[3:]
    assert [task["id"] for task in served] == [task["id"] for task in tasks]
    answers = [[entry["value"] for entry in task["annotations"][0]["result"]] for task in tasks]
    assert answers == [[{"rating": 4}], [{"rating": 4}], [{"choices": ["Agree"]}] * 2]
