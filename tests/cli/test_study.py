import json
import random
import re
from itertools import product

import pytest

from ato.analysis.study.design import Paired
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
    return new_project({"data": {"text": row["text"]}, "meta": {"gold": str(row["stars"])}} for row in reviews(120))


def served(person, studio, project_id, seat):
    """A seat's tasks as its tab serves them. The rest of a later seat is taken from a listing, which is quicker."""
    views_by_id = {str(one["id"]): one for one in views.read_views(studio, studio.project(project_id))}
    view = views_by_id[seat["url"].rpartition("=")[2]]
    if seat["seat"] == 1:
        yield from iter(lambda: person.next_task(project_id, view), None)
        return
    own = [task for task in studio.tasks(project_id, ["data", "meta"]) if task["meta"]["ato"]["seat"] == seat["seat"]]
    assert person.next_task(project_id, view)["id"] == own[0]["id"]
    yield from own


def work_through(person, studio, project_id, seat, seed):
    """Label a seat. A change of subject doubles the time."""
    rng, subject = random.Random(seed), None
    for task in served(person, studio, project_id, seat):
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
    assert "--double-code" not in done.out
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


def seat_task(seat, position, person=None, **ours):
    """A study's task as version 0.1 stored it, with the design in its meta. Given a person, they have labelled it."""
    ours = {"seat": seat, "seat_position": position, "source_task_id": position, "treatment": "groups"} | ours
    done = [{"result": rating(3), "completed_by": {"email": person.email}, "lead_time": 5}] if person else []
    meta = {"gold": 3, "ato": {"topic": position % 4, "practice": False} | ours}
    return {"data": {"text": f"Kettle {seat} {position}"}, "meta": meta, "annotations": done}


@pytest.mark.regression
def test_the_check_names_who_strayed_and_shows_how_far_each_seat_is(command, new_project, team, subtests):
    def check(*tasks):
        """The tasks were labelled in the order given."""
        project = new_project(tasks)
        said = command("study", "check", "--project", project.id).out
        return said, {int(line.split()[0]): line for line in said.splitlines() if re.match(r" *\d+ ", line)}

    ann, bob, cem, dee = team
    # Bob has a seat of his own, but Label All Tasks gave him three documents of the first.
    said, seats = check(
        *(seat_task(1, at, person) for at, person in enumerate([ann, bob, bob, bob, ann, None], 1)),
        *(seat_task(2, at, bob) for at in (1, 2, 3, 4, 5, 6)),
        *(seat_task(3, at, cem) for at in (1, 3, 2, 4, 5, 6)),
        *(seat_task(4, at, dee if at == 1 else None) for at in (1, 2, 3, 4, 5, 6)),
    )
    with subtests.test("one swap costs no seat"):
        assert "yes" in seats[3]
    with subtests.test("a finished seat is told from one with a single label"):
        assert re.search(r"\b6 of 6, finished", seats[2]) and re.search(r"\b1 of 6 ", seats[4])
    with subtests.test("the seat stays with the person who was given it"):
        assert ann.email in seats[1] and f"{bob.email} did 3 documents of seat 1" in said

    said, seats = check(
        *(seat_task(1, at, bob if at in (5, 9) else ann) for at in range(1, 13)),
        # Three jumps in thirty documents, and in twenty.
        *(seat_task(2, at, cem) for at in range(1, 34) if at not in (5, 15, 25)),
        *(seat_task(3, at, dee) for at in range(1, 24) if at not in (5, 10, 15)),
        seat_task(4, 1),
    )
    with subtests.test("nobody is blamed for another's plain button"):
        assert "yes" in seats[1]
    with subtests.test("whoever pressed it is named"):
        assert bob.email in said
    with subtests.test("nine in ten pass"):
        assert "yes" in seats[2] and "NO" in seats[3] and "Seat 3 is left out" in said


@pytest.mark.regression
def test_a_second_study_can_be_planned_and_nobody_is_told_to_delete_the_first(command, source):
    again = ("study", "groups", "--project", source.id, "--annotators", 2, "--groups", 2, "--size", 2)
    first = json.loads(command(*again, "--json").out)["project"]
    planned = command(*again, "--dry-run", ok=None)
    assert "elete" not in planned.said and "80% chance" in planned.out
    refusal = command(*again, ok=False).said
    assert (f"study check --project {first}" in refusal, "elete" in refusal) == (True, False)


def test_a_study_keeps_its_order_and_gets_no_goal(command, studio, source):
    design = ("--annotators", 2, "--groups", 2, "--size", 2, "--title", f"Untouched {source.id}")
    study = json.loads(command("study", "groups", "--project", source.id, *design, "--json").out)["project"]
    for name, *flags in [("reorder", "--double-code", 0.5), ("finish", "--accuracy", 0.9)]:
        assert "is a study" in command(name, "--project", study, *flags, ok=False).said
    assert {task["overlap"] for task in studio.tasks(study, ["overlap"])} == {1}
    assert not studio.project(study).fields["total_predictions_number"]


def test_a_study_in_the_first_stored_format_opens_whole(command, studio, new_project, team, tmp_path):
    """As version 0.1 made it, with a tab for each seat."""
    rng, tasks = random.Random(0), []
    for seat, position in product(range(4), range(24)):
        is_ordered = (position // 12 + seat) % 2
        ours = {"treatment": "ordered" if is_ordered else "random", "practice": position % 12 == 0}
        tasks.append(seat_task(seat + 1, position + 1, team[seat] if seat < 3 else None, **ours))
        for each in tasks[-1]["annotations"]:
            each["lead_time"] = (5 if is_ordered else 10) * rng.lognormvariate(0, 0.05)
    project = new_project(tasks)
    tab = studio.post("/api/dm/views/", {"project": project.id, "data": {"title": "Seat 2"}})
    seats = check_study(studio, project)
    assert [(seat["labelled"], seat["size"], seat["counted"]) for seat in seats] == [(24, 24, True)] * 3 + [
        (0, 24, None)
    ]
    assert seats[1]["url"].endswith(f"tab={tab['id']}")
    report = json.loads(command("report", "--project", project.id, "-o", tmp_path / "study.html", "--json").out)
    assert (report["headline"]["percent"], report["headline"]["n_treated"]) == (pytest.approx(50, abs=3), 33)
    assert report["thesis"]["accuracy"]["ordered"] == 1


def test_a_dry_run_says_what_is_needed_and_a_refusal_makes_nothing(command, studio, source):
    said = command("study", "paired", "--project", source.id, "--annotators", 2, "--size", 25, "--dry-run").out
    assert "An 80% chance takes at least 900 labels from 15 annotators" in said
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
