from ato.studio.api import task_ids
from tests.reviews import reviews


def test_ids_are_found_across_deleted_tasks_and_those_of_another_project(studio, new_project, monkeypatch):
    monkeypatch.setattr(task_ids, "LISTED_TOGETHER", 3)
    project = new_project(reviews(12))

    def listed():
        return [task["id"] for task in studio.tasks(project.id, [])]

    assert task_ids.all_task_ids(studio, project) == listed()
    new_project(reviews(5))
    studio.post(f"/api/projects/{project.id}/import", [{"text": f"Late {number}"} for number in range(9)])
    for place in (20, 7, 6, 0):
        studio.delete(f"/api/tasks/{listed()[place]}/")
    assert task_ids.all_task_ids(studio, project) == listed()
    assert len(listed()) == 17


def test_an_empty_project_has_none(studio, new_project):
    assert task_ids.all_task_ids(studio, new_project([])) == []
