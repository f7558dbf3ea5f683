"""Each row becomes one task, whatever happens to a request and whoever else is importing."""

import re
import secrets
import threading

import pytest

from ato.projects.importing import upload
from ato.studio.api.importing import read_tickets
from tests.faults import Fault
from tests.imports import data_of, imported, refused, tasks_of
from tests.marks import regression
from tests.reviews import rating, reviews, write_csv

ROWS = [{"id": row["id"], "text": row["text"]} for row in reviews(40)]
NGINX = b"<html><head><title>413 Request Entity Too Large</title></head></html>"


@pytest.fixture
def file(tmp_path):
    return write_csv(tmp_path / "in.csv", ROWS)


@pytest.mark.parametrize(
    ("path", "least_bytes"),
    [
        regression("/import", 1000, id="tasks"),
        pytest.param("/api/projects/", 0, id="project"),
    ],
)
def test_a_request_that_arrives_after_the_import_has_ended_doubles_nothing(
    studio, proxy, team, file, path, least_bytes
):
    proxy.faults.append(Fault("POST", path, 504, late=True, least_bytes=least_bytes))
    title = secrets.token_hex(6)
    done = imported(file, "--title", title)
    team[0].submit(team[0].next_task(done["project"]), rating(3))
    proxy.deliver_late()
    assert proxy.all_happened()
    assert (studio.count_tasks(done["project"]), done["created"], data_of(studio, done)) == (40, 40, ROWS)
    assert sum(len(task["annotations"]) for task in tasks_of(studio, done, "annotations")) == 1
    again = imported(file, "--title", title)
    assert (again["project"], again["created"]) == (done["project"], 0)


@pytest.mark.regression
def test_two_machines_that_start_together_make_one_project_with_each_row_once(
    studio, proxy, team, file, background, tmp_path, monkeypatch
):
    title, together, both = secrets.token_hex(6), threading.Barrier(2, timeout=60), []
    proxy.faults += [
        Fault("POST", "/import", 429, times=2, before=together.wait),
        Fault("POST", "/api/projects/", 429, times=2, before=together.wait),
    ]
    for number, person in enumerate(team[:2]):
        monkeypatch.setenv("ATO_HOME", str(tmp_path / str(number)))
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", person.api_key)
        both.append(background("import", file, "--title", title))
    assert [each.process.wait() for each in both] == [0, 0]
    projects = [project for project, other in studio.project_titles().items() if other == title]
    assert [row for project in projects for row in data_of(studio, {"project": project})] == ROWS
    (project,) = projects
    added = (re.search(rf"Project {project}: added (\d+) tasks", each.output())[1] for each in both)
    assert sum(map(int, added)) == len(ROWS)
    assert not read_tickets(studio, studio.project(project))


@pytest.mark.regression
def test_a_stalled_importer_is_overtaken_and_then_adds_only_the_rest(
    studio, proxy, team, new_project, file, tmp_path, monkeypatch
):
    monkeypatch.setattr(upload, "PATIENCE_SECONDS", 0)
    project = new_project()

    def overtake():
        with monkeypatch.context() as other_machine:
            other_machine.setenv("ATO_HOME", str(tmp_path / "other"))
            other_machine.setenv("LABEL_STUDIO_API_KEY", team[0].api_key)
            imported(file, "--project", project.id, "--budget", 25)
        team[1].submit(team[1].next_task(project.id), rating(3))

    proxy.faults.append(Fault("POST", "/import", 502, applied=True, least_bytes=1000, before=overtake))
    done = imported(file, "--project", project.id)
    assert proxy.all_happened()
    assert (studio.count_tasks(project.id), data_of(studio, done)) == (40, ROWS)
    assert studio.project(project.id).fields["total_annotations_number"] == 1


@pytest.mark.regression
def test_a_proxy_with_a_size_limit_gets_smaller_requests(studio, proxy, file, tmp_path):
    proxy.faults.append(Fault("POST", "/import", 413, times=100, least_bytes=4000, body=NGINX))
    done = imported(file)
    assert data_of(studio, done) == ROWS
    long = write_csv(tmp_path / "long.csv", [{"id": "long", "text": "On and on " * 500}])
    said = refused(long, "--project", done["project"])
    assert "On and on" in said and "client_max_body_size" in said
