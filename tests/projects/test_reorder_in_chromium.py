"""What annotators and admins see, doing only what the page or the command says.

A full load of a page takes seconds, so these go from page to page by its links.
"""

import re
from contextlib import suppress

import pytest

from ato.corpus.errors import AtoError
from ato.studio.api.client import where
from ato.studio.api.views import BUTTON, delete_view, save_view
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
    versions,
    work,
)
from tests.reviews import rating, reviews
from tests.servers import until

pytestmark = pytest.mark.regression

WITH_DEFAULT = """<View><Text name="text" value="$text"/><Choices name="spam" toName="text">
<Choice value="Fine" selected="true"/><Choice value="Spam"/></Choices></View>"""


@pytest.fixture
def admins_page(page, studio, studio_server):
    browser.log_in(page, studio.url, studio_server.login.email, studio_server.login.password)
    return page


@pytest.fixture
def pre_labelled(studio, new_project):
    """A project that shows another model's four stars on every task."""
    theirs = {"result": rating(4), "score": 0.9, "model_version": "theirs"}
    project = new_project([{"data": row, "predictions": [theirs]} for row in reviews(6)])
    return studio.update_project(project.id, model_version="theirs")


def served(page, action):
    """The task that the page then shows; None at the end of the queue."""
    task = browser.served_task(page, action)
    if task.get("status_code") == 404:
        return None
    page.locator(".lsf-main-content").get_by_text(task["data"]["text"]).wait_for()
    return task


def as_displayed(page):
    page.get_by_label("Toggle open").click()
    return served(page, page.get_by_text(BUTTON).click)


def press(page, name):
    return served(page, page.get_by_role("button", name=name).first.click)


def follow(page, *links):
    for link in links:
        page.get_by_role("link", name=link, exact=True).first.click()


def open_by_breadcrumb(page, project):
    with page.expect_response(lambda response: "/api/tasks?" in response.url):
        follow(page, project.fields["title"])


def tab(page, title):
    return page.locator(".lsf-tabs-dm__item").filter(has=page.get_by_text(title, exact=True))


def stars_shown(page):
    page.get_by_role("radio").first.wait_for()
    return page.get_by_role("radio", checked=True).count()


def delete_predictions(page, version):
    """Under Settings > Predictions."""
    card = page.locator(".lsf-prediction-card").filter(has=page.get_by_text(version, exact=True))
    card.get_by_role("button").click()
    page.get_by_text("Delete", exact=True).filter(visible=True).click()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_role("button", name="Confirm").click()
    card.wait_for(state="detached")


def test_a_lane_its_skips_its_tab_and_the_tab_that_the_project_opens_on(studio, new_project, team, page, subtests):
    project, person = new_project(reviews(5), WITH_DEFAULT, maximum_annotations=2), team[0]
    printed = command("reorder", project, *giving_lanes_to(team[:2]))
    lane, title = listed(studio, lanes(studio, project)[person.email]), f"Lane: {person.email}"
    browser.log_in(page, studio.url, person.email, person.password)
    page.goto(re.search(rf"{person.email}.* (http\S+)", printed)[1])
    tab(page, title).get_by_role("button").click()
    with page.expect_response(lambda response: "/api/dm/views" in response.url and response.request.method == "POST"):
        page.get_by_text("Duplicate").filter(visible=True).click()
    page.wait_for_url(lambda address: address not in printed)
    tab(page, title).click()
    page.wait_for_url(lambda address: address in printed)

    tasks = [as_displayed(page), press(page, "skip"), press(page, "submit")]
    assert [task["id"] for task in tasks] == lane[:3] != sorted(lane)[:3]
    with subtests.test("the default answer"):
        (annotation,) = studio.get(f"/api/tasks/{lane[1]}/annotations/")
        assert [item["value"] for item in annotation["result"]] == [{"choices": ["Fine"]}]

    # The page stays open while its tasks go to others.
    command("reorder", project, *giving_lanes_to(team[1:3]))
    more = [task["id"] for task in iter(lambda: press(page, "submit"), None)]
    with subtests.test("the end of the lane"):
        assert more.count(lane[0]) == 0
        assert more == []
    for other in team[1:3]:
        work(other, project, 5, lanes(studio, project)[other.email])
    with subtests.test("two labels from two people"):
        assert [(len(each), len(set(each))) for each in labellers(studio, project).values()] == [(2, 2)] * 5

    (added,) = studio.post(f"/api/projects/{project.id}/import", reviews(1, seed=1), return_task_ids=True)["task_ids"]
    command("reorder", project)
    open_by_breadcrumb(page, project)
    tab(page, "Default").wait_for()
    with subtests.test("a copy of a lane's tab"):
        assert tab(page, f"{title} Copy").count() == 1
    tab(page, f"Lane: {team[1].email}").click()
    assert not faults(project)
    page.get_by_role("button", name="Filters").first.click()
    page.get_by_text("Add Another Filter").click()
    page.locator(".lsf-filters").get_by_role("button", name="Prediction model versions").last.click()
    page.get_by_role("option", name=re.compile("^ID")).click()
    page.locator(".lsf-filters").get_by_role("spinbutton").fill(str(lane[0]))
    until(lambda: page.wait_for_timeout(100) or not listed(studio, lanes(studio, project)[team[1].email]))
    with subtests.test("a lane that a filter has narrowed"):
        assert "lanes" in faults(project)

    for other in team[1:3]:
        other.skip({"id": added})
    page.keyboard.press("Escape")
    with subtests.test("a task that two have skipped"):
        assert (press(page, "Label All Tasks") or {}).get("id") == added

    open_by_breadcrumb(page, project)
    held = team[3].next_task(project.id, studio.get("/api/dm/views/", project=project.id)[0])
    shown = as_displayed(page)
    assert shown is None or shown["id"] != held["id"]


def test_the_order_and_the_pre_labels_outlive_the_settings_pages(studio, pre_labelled, admins_page, subtests):
    project, page = pre_labelled, admins_page
    first = settings_of(studio, project)
    command("reorder", project)

    def save(text, **wanted):
        """The form is filled in again when the project has loaded, which takes back a click that came before."""

        def is_saved():
            page.get_by_text(text).first.click()
            with page.expect_response(lambda response: response.request.method == "PATCH"):
                page.get_by_role("button", name="Save").click()
            page.get_by_text("Saved!").wait_for()
            return wanted.items() <= studio.project(project.id).fields.items()

        until(is_saved)

    page.goto(f"{studio.url}/projects/{project.id}/settings", wait_until="networkidle")
    save("Project Name")
    assert not faults(project)
    save("Random sampling", sampling="Uniform sampling")
    follow_the_fixes(project)
    follow(page, "Annotation")
    save("Use predictions to prelabel tasks", show_collab_predictions=False)
    follow_the_fixes(project)
    page.reload(wait_until="networkidle")
    save("Use predictions to prelabel tasks", show_collab_predictions=True)
    open_by_breadcrumb(page, project)
    task = press(page, "Label All Tasks")
    with subtests.test("the pre-labels"):
        assert (stars_shown(page), task["id"]) == (4, queue(studio, project)[0])
    command("reorder", project, "--undo")
    for name, value in settings_of(studio, project).items():
        with subtests.test(name):
            assert value == first[name]


def test_pre_labels_keep_their_scores_show_in_order_and_go_when_deleted(studio, pre_labelled, admins_page, subtests):
    project, page = pre_labelled, admins_page
    doubtful = save_view(studio, project, "Doubtful", [where("predictions_score", "less", 0.5)])
    with suppress(AtoError):
        command("reorder", project)
    with page.expect_response(lambda response: "/api/tasks?" in response.url):
        page.goto(f"{studio.page_url(project.id)}?tab={doubtful['id']}")
    with subtests.test("a filter on the other model's score"):
        assert page.get_by_text(re.compile(r"Tasks: \d+ / 6")).first.inner_text().split()[1] == "0"

    delete_view(studio, doubtful)
    command("reorder", project)
    order = queue(studio, project)
    # The rating is required, so a submit goes through only if the pre-label was filled in.
    tasks = [press(page, "Label All Tasks"), press(page, "submit"), press(page, "submit")]
    assert [task["id"] for task in tasks] == order[:3] != sorted(order)[:3]
    assert stars_shown(page) == 4

    follow(page, "Settings", "Predictions")
    delete_predictions(page, "theirs")
    command("reorder", project)
    open_by_breadcrumb(page, project)
    assert (press(page, "Label All Tasks")["id"], stars_shown(page)) == (order[2], 0)


def test_annotations_made_from_carriers_are_found_and_undo_needs_no_prediction(
    studio, new_project, team, admins_page, subtests
):
    project, page = new_project(reviews(5), WITH_DEFAULT), admins_page
    first = settings_of(studio, project)
    command("reorder", project)
    command("reorder", project, "--seed", 1, "--batch-size", 2)
    task = team[0].next_task(project.id)
    shown = task["predictions"][-1]
    team[0].submit(task, shown["result"], parent_prediction=shown["id"])
    page.goto(studio.page_url(project.id))
    page.get_by_label("Select all").first.click()
    page.get_by_role("button", name="Tasks Actions").click()
    page.get_by_text("Create Annotations From Predictions").click()
    with page.expect_response(lambda response: "id=predictions_to_annotations" in response.url):
        page.get_by_role("button", name="Confirm").click()
    assert studio.project(project.id).fields["finished_task_number"] == 5
    with subtests.test("status and its fix"):
        assert faults(project)
        assert "9 in all" in checks(project)["empty annotations"]["detail"]
        follow_the_fixes(project)
        assert [key for key, people in labellers(studio, project).items() if people] == [task["id"]]
        assert len(work(team[1], project, 5)) == 4
        assert not faults(project)

    follow(page, "Settings", "Predictions")
    page.get_by_text("Last prediction created").first.wait_for()
    with subtests.test("the list of predictions"):
        assert "{" not in page.inner_text("body")
    for version in versions(studio, project):
        delete_predictions(page, version)
    command("reorder", project, "--undo")
    assert settings_of(studio, project) == first
