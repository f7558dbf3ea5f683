import json

from ato.projects.annotations.history import History
from ato.projects.annotations.sources import project_source
from tests.reviews import rating, reviews, stars_of, subject_of


def test_a_reordered_project_is_reported_with_the_groups_that_were_served(ato, studio, new_project, team, tmp_path):
    project = new_project({"text": row["text"]} for row in reviews(100))
    for task in list(studio.tasks(project.id, []))[:2]:
        team[1].submit(task, rating(3), 18)
    ato("reorder", "--project", project.id, "--topics", 4, "--batch-size", 100)
    for _ in range(4):
        task = team[0].next_task(project.id)
        team[0].submit(task, rating(stars_of(task["data"]["text"])), 18)

    rows = list(History(project_source(studio, studio.project(project.id))))
    served = [row for row in rows if row.annotator_name == team[0].email]
    assert [(row.run_position, row.suggestion) for row in served] == [(place, "none") for place in (1, 2, 3, 4)]
    assert all(subject_of(f"I bought the {row.topic_words.split(',')[0]}") == subject_of(row.text) for row in rows)

    report = json.loads(ato("report", "--project", project.id, "-o", tmp_path / "report.html", "--json").stdout)
    assert (report["progress"]["tasks_done"], report["progress"]["hours_left"]) == (6, 94 * 18 / 3600)
    (upcoming,) = (strip for strip in report["queue"]["strips"] if strip["kind"] == "next")
    assert (upcoming["n"], len(upcoming["runs"]), upcoming["runs"][0][0]) == (94, 4, served[0].topic)


def test_the_page_must_be_html(ato, tmp_path):
    assert ".html" in ato("report", "--project", 1, "-o", tmp_path / "report.csv", ok=False).stderr
