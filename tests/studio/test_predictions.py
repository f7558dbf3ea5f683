import pytest

from ato.studio.api import predictions
from ato.studio.api.client import ANNOTATED
from ato.studio.queue.carriers import pre_label
from tests.reviews import rating, reviews


def suggest(studio, task, stars):
    return studio.post("/api/predictions/", pre_label(task, rating(stars), 0.5, "theirs"))["id"]


def answer(studio, task, **fields):
    studio.post(f"/api/tasks/{task}/annotations/", {"result": rating(3), "lead_time": 5} | fields)


def ids_listed(studio, project):
    listed = predictions.list_with_predictions(studio, project, [], [ANNOTATED])
    return {task["id"]: sorted(each["id"] for each in task["predictions"]) for task in listed}


@pytest.mark.parametrize("most", [0, 100], ids=["inside the tasks", "on their own"])
def test_each_task_that_passes_the_filter_has_its_own_predictions(studio, new_project, monkeypatch, most):
    monkeypatch.setattr(predictions, "MOST_AT_ONCE", most)
    project = new_project(reviews(3))
    two, none, unlabelled = (task["id"] for task in studio.tasks(project.id, []))
    assert ids_listed(studio, project) == {}
    own = [suggest(studio, two, 1), suggest(studio, two, 2)]
    suggest(studio, unlabelled, 4)
    answer(studio, two)
    answer(studio, none)
    assert ids_listed(studio, project) == {two: own, none: []}


def test_an_answer_that_is_given_during_the_listing_has_the_suggestion_that_it_began_from(
    studio, new_project, monkeypatch
):
    project = new_project(reviews(2))
    early, late = (task["id"] for task in studio.tasks(project.id, []))
    answer(studio, early)
    listing, made = predictions.predictions_by_task, []

    def then_somebody_answers(*arguments):
        listed = listing(*arguments)
        made.append(suggest(studio, late, 3))
        answer(studio, late, parent_prediction=made[0])
        return listed

    monkeypatch.setattr(predictions, "predictions_by_task", then_somebody_answers)
    assert ids_listed(studio, project) == {early: [], late: made}
    assert made
