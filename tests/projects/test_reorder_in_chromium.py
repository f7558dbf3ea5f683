"""What annotators and admins see, doing only what the page or the command says."""

import re

from ato.studio.api.views import BUTTON
from tests import browser
from tests.queues import (
    checks,
    command,
    faults,
    follow_the_fixes,
    giving_lanes_to,
    labellers,
    lanes,
    listed,
    queue,
    settings_of,
    work,
)
from tests.reviews import rating, reviews
from tests.servers import until

WITH_DEFAULT = """<View><Text name="text" value="$text"/><Choices name="spam" toName="text">
<Choice value="Fine" selected="true"/><Choice value="Spam"/></Choices></View>"""


def as_displayed(page):
    page.get_by_label("Toggle open").click()
    return browser.served_task(page, page.get_by_text(BUTTON).click)


def press(page, name, task):
    page.get_by_text(task["data"]["text"]).last.wait_for()
    return browser.served_task(page, page.get_by_role("button", name=name).first.click)


def test_a_lane_its_skips_and_the_tab_that_the_project_opens_on(studio, new_project, team, page, subtests):
    project, (person, other) = new_project(reviews(8), WITH_DEFAULT, maximum_annotations=2), team[:2]
    printed = command("reorder", project, *giving_lanes_to([person, other]))
    browser.log_in(page, studio.url, person.email, person.password)
    page.goto(studio.page_url(project.id))
    with subtests.test("the first tab"):
        assert as_displayed(page).get("status_code") == 404

    lane = listed(studio, lanes(studio, project)[person.email])
    page.goto(re.search(rf"{person.email}.* (http\S+)", printed)[1])
    served = [as_displayed(page)]
    served.append(press(page, "skip", served[-1]))
    served.append(press(page, "submit", served[-1]))
    assert [task["id"] for task in served] == lane[:3] != sorted(lane)[:3]
    (annotation,) = studio.get(f"/api/tasks/{lane[1]}/annotations/")
    assert [item["value"] for item in annotation["result"]] == [{"choices": ["Fine"]}]

    # The page stays open while its tasks go to others.
    command("reorder", project, *giving_lanes_to(team[1:3]))
    assert press(page, "submit", served[-1])["status_code"] == 404
    for each in team[1:3]:
        work(each, project, 8, lanes(studio, project)[each.email])
    assert [(len(each), len(set(each))) for each in labellers(studio, project).values()] == [(2, 2)] * 8


def test_the_order_and_the_pre_labels_outlive_the_settings_pages(
    studio, studio_server, new_project, team, page, subtests
):
    tasks = [{"data": row, "predictions": [{"result": rating(4), "model_version": "theirs"}]} for row in reviews(5)]
    project = new_project(tasks)
    studio.update_project(project.id, model_version="theirs")
    first = settings_of(studio, project)
    command("reorder", project)
    browser.log_in(page, studio.url, studio_server.login.email, studio_server.login.password)

    def save(part, text, **wanted):
        """The form is filled in again when the project has loaded, which takes back a click that came before."""

        def is_saved():
            page.goto(f"{studio.url}/projects/{project.id}/settings{part}")
            page.get_by_text(text).first.wait_for()
            page.wait_for_load_state("networkidle")
            page.get_by_text(text).first.click()
            page.wait_for_load_state("networkidle")
            with page.expect_response(lambda response: response.request.method == "PATCH"):
                page.get_by_role("button", name="Save").click()
            return wanted.items() <= studio.project(project.id).fields.items()

        until(is_saved)

    save("", "Project Name")
    assert not faults(project)
    save("", "Random sampling", sampling="Uniform sampling")
    follow_the_fixes(project)
    save("/annotation", "Use predictions to prelabel tasks", show_collab_predictions=False)
    follow_the_fixes(project)
    save("/annotation", "Use predictions to prelabel tasks", show_collab_predictions=True)
    task = team[0].next_task(project.id)
    with subtests.test("the pre-labels"):
        assert (task["id"], task["predictions"][-1]["result"]) == (queue(studio, project)[0], rating(4))
    command("reorder", project, "--undo")
    assert settings_of(studio, project) == first


def test_annotations_made_from_carriers_are_found_and_deleted(studio, studio_server, new_project, team, page, subtests):
    project = new_project(reviews(5), WITH_DEFAULT)
    command("reorder", project)
    command("reorder", project, "--seed", 1, "--batch-size", 2)
    task = team[0].next_task(project.id)
    shown = task["predictions"][-1]
    team[0].submit(task, shown["result"], parent_prediction=shown["id"])
    browser.log_in(page, studio.url, studio_server.login.email, studio_server.login.password)
    page.goto(studio.page_url(project.id))
    page.get_by_label("Select all").first.click()
    page.get_by_role("button", name="Tasks Actions").click()
    page.get_by_text("Create Annotations From Predictions").click()
    with page.expect_response(lambda response: "id=predictions_to_annotations" in response.url):
        page.get_by_role("button", name="Confirm").click()
    assert studio.project(project.id).fields["finished_task_number"] == 5
    with subtests.test("status and its fix"):
        assert "empty annotations" in faults(project)
        assert "9 in all" in checks(project)["empty annotations"]["detail"]
        follow_the_fixes(project)
        assert [key for key, people in labellers(studio, project).items() if people] == [task["id"]]
        assert len(work(team[1], project, 5)) == 4

    page.goto(f"{studio.url}/projects/{project.id}/settings/predictions")
    page.get_by_text("Last prediction created").first.wait_for()
    assert "{" not in page.inner_text("body")
    assert not faults(project)
