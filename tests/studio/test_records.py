import pytest

from ato.corpus.errors import AtoError
from ato.studio.api.client import Studio
from ato.studio.api.records import delete_record, read_record, restore_webhooks, write_record
from tests.faults import Fault


def test_a_record_belongs_to_its_project_and_outlives_a_rename_and_the_predictions(studio, new_project):
    project, other = new_project([{"text": "a"}]), new_project()
    large = {"tasks": list(range(100_000, 120_000)), "title": "Ünï"}
    assert read_record(studio, project, "goal") == {}
    write_record(studio, project, "goal", {"old": True})
    write_record(studio, project, "goal", large)
    studio.post("/api/dm/actions", {}, id="delete_tasks_predictions", project=project.id)
    project = studio.update_project(project.id, title="Renamed")
    assert read_record(studio, project, "goal") == large
    assert read_record(studio, other, "goal") == read_record(studio, project, "audit") == {}
    assert studio.get("/api/label_links/", project=project.id, expand="label")["results"] == []
    delete_record(studio, project, "goal")
    assert read_record(studio, project, "goal") == {}


def test_a_record_is_found_past_the_first_page_after_an_unclear_answer(studio, new_project, proxy):
    project = new_project()
    theirs = {"value": ["x"], "project": new_project().id, "from_name": "taxonomy"}
    made = studio.post("/api/labels/", [theirs | {"title": f"{project.uid} {number}"} for number in range(101)])
    proxy.faults.append(Fault("POST", "/api/labels/", 504, applied=True))
    write_record(Studio.from_environment(), project, "goal", {"accuracy": 0.9})
    assert read_record(studio, project, "goal") == {"accuracy": 0.9}
    for label in made:
        studio.delete(f"/api/labels/{label['id']}/")


def test_a_record_is_made_in_a_project_with_webhooks_which_stay_as_they_were(studio, new_project, proxy):
    project = new_project()
    for events in ({"send_for_all_actions": True}, {"send_for_all_actions": False, "actions": ["LABEL_LINK_CREATED"]}):
        studio.post("/api/webhooks/", {"project": project.id, "url": f"{studio.url}/health/", **events})

    def webhooks():
        listed = studio.get("/api/webhooks/", project=project.id)
        return {each["id"]: each | {"updated_at": None, "actions": set(each["actions"])} for each in listed}

    before = webhooks()
    write_record(studio, project, "goal", {"accuracy": 0.9})
    assert (read_record(studio, project, "goal"), webhooks()) == ({"accuracy": 0.9}, before)

    # Nothing more reaches the server from the moment that both are narrowed, as if the command were killed.
    for heal in (restore_webhooks, lambda studio: write_record(studio, project, "audit", {})):
        proxy.faults += [Fault("POST", "/api/labels/", 403), Fault("PATCH", "/api/webhooks/", 403, after=2, times=2)]
        with pytest.raises(AtoError):
            write_record(Studio.from_environment(), project, "audit", {})
        assert proxy.all_happened() and webhooks() != before
        heal(studio)
        assert webhooks() == before
