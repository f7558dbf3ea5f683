import json

import pytest

from ato.backend.store import Store
from ato.projects.connecting import connect
from ato.projects.status import doubts
from ato.projects.status.findings import project_status
from ato.studio.api.client import Project
from ato.studio.queue import carriers
from tests.exports import item
from tests.loop import Caller, labelled_tasks
from tests.queues import checks, command, faults, lanes, queue, run, work
from tests.reviews import rating, reviews


def found(studio, project, state="fault", **options):
    """The fix of each check in that state."""
    status = project_status(studio, studio.project(project.id), **options)
    return {check["name"]: check["fix"] for check in status["checks"] if check["state"] == state}


def test_each_fault_of_the_order_is_named_with_a_fix_that_works(studio, new_project, team):
    project = new_project(reviews(12))
    fix = f"Run: ato reorder --project {project.id}"

    def is_mended(*names):
        assert found(studio, project) == dict.fromkeys(names, fix)
        run(project)
        return not found(studio, project)

    assert is_mended("rank coverage")
    studio.update_project(project.id, sampling="Uniform sampling")
    assert is_mended("sampling")
    studio.update_project(project.id, show_collab_predictions=False)
    assert is_mended("model version", "rank coverage")
    ranked = queue(studio, project)[0]
    (added,) = studio.post(f"/api/projects/{project.id}/import", reviews(1), return_task_ids=True)["task_ids"]
    carriers.upload(studio, project, [carriers.pre_label(task, rating(1), 0.5, "ato") for task in (ranked, added)], int)
    assert is_mended("rank coverage")

    run(project, team=(team[0].email, team[1].email))
    studio.delete(f"/api/dm/views/{lanes(studio, project)[team[0].email]['id']}/")
    assert is_mended("lanes")
    studio.post(f"/api/projects/{project.id}/import", reviews(1))
    assert is_mended("lanes", "rank coverage")


def test_an_imported_order_needs_sequential_sampling(studio, new_project):
    project = new_project([{"data": row, "meta": {"ato": {"topic": 0, "batch": 0}}} for row in reviews(4)])
    assert not found(studio, project)
    studio.post(f"/api/projects/{project.id}/import", reviews(1))
    studio.update_project(project.id, sampling="Uniform sampling", maximum_annotations=2)
    assert set(found(studio, project)) == {"sampling", "rank coverage"}
    assert found(studio, project, "note")["lanes"].endswith("--lanes")


@pytest.fixture(params=["reading all", "by filters"])
def either_way(request, monkeypatch):
    """A large project is not read whole."""
    if request.param == "by filters":
        monkeypatch.setattr(doubts, "FEW_ANNOTATIONS", 0)


@pytest.mark.regression
def test_a_project_is_judged_by_what_happens_to_its_tasks(studio, new_project, team, subtests):
    project = new_project(reviews(3), skip_queue="REQUEUE_FOR_ME")
    command("reorder", project)
    doubled, skipped, _ = ({"id": task} for task in queue(studio, project))
    assert not faults(project)
    extra = [person.submit(doubled, rating(3)) for person in team[:2]][-1]
    with subtests.test("a label too many"):
        assert list(faults(project)) == ["extra labels"]
    studio.delete(f"/api/annotations/{extra['id']}/")
    skips = [person.skip(skipped) for person in team[:2]]
    with subtests.test("skips that lock everyone out"):
        assert list(faults(project)) == ["stranded tasks"]
    for skip in skips:
        studio.delete(f"/api/annotations/{skip['id']}/")
    command("reorder", project, "--undo")
    assert not faults(project)


def test_tasks_with_too_many_labels_or_nobody_to_label_them_are_named(studio, new_project, team, either_way):
    project = new_project(reviews(4), maximum_annotations=2)
    command("reorder", project)
    thrice, twice, skipped, _ = ({"id": task} for task in queue(studio, project))
    extra = [person.submit(thrice, rating(3)) for person in team[:3]][-1:]
    extra += [team[0].submit(twice, rating(3)) for _ in range(2)][-1:]
    # Label Studio 1.20 takes two labels from one person as enough.
    is_stranded = not studio.get(f"/api/tasks/{twice['id']}/")["is_labeled"]
    assert set(faults(project)) == {"extra labels", *["stranded tasks"] * is_stranded}
    status = checks(project)
    assert status["extra labels"]["detail"].startswith("2 tasks")
    assert status["stranded tasks"]["detail"].startswith(f"1 task ({twice['id']})") == is_stranded
    assert twice["id"] not in work(team[3], project, 4)
    for annotation in extra:
        studio.delete(f"/api/annotations/{annotation['id']}/")
    assert not faults(project)
    for person in team[:3]:
        person.skip(skipped)
    assert checks(project)["stranded tasks"]["detail"].startswith(f"1 task ({skipped['id']})")


@pytest.mark.regression
def test_labels_that_the_config_no_longer_allows_are_counted(studio, new_project, either_way, subtests):
    choice, stars = '<Choice value="Café"/>', 'maxRating="9"'
    config = f"""<View><Text name="text" value="$text"/><Rating name="rating" toName="text" {stars}/>
    <Choices name="kind" toName="text">{choice}<Choice value="Bar"/><Choice value="Inn"/></Choices></View>"""
    answers = iter([(2, "Bar"), (9, "Café"), (9, "Café")])

    def answer(_):
        stars, kind = next(answers)
        return [*rating(stars), item("kind", "choices", [kind])]

    project = new_project(labelled_tasks(3, 3, answer), config)
    assert not faults(project)
    changes = {
        "renamed": (choice, '<Choice value="Tea room"/>'),
        "removed": (choice, ""),
        "fewer stars": (stars, 'maxRating="5"'),
    }
    for name, change in changes.items():
        studio.update_project(project.id, label_config=config.replace(*change))
        with subtests.test(name):
            found = {name: check["detail"] for name, check in checks(project).items() if check["state"] == "fault"}
            assert list(found) == ["outdated labels"]
            assert "2 of the 3" in found["outdated labels"]


def test_a_large_project_is_read_only_where_something_is_wrong(studio, new_project, monkeypatch):
    def config(kinds=("Café", "Tax (2)"), choice="multiple", stars=10, span="ORG"):
        return f"""<View><Text name="text" value="$text"/><Rating name="stars" toName="text" maxRating="{stars}"/>
        <Choices name="tags" toName="text" choice="{choice}">{"".join(f'<Choice value="{kind}"/>' for kind in kinds)}
        </Choices><Labels name="names" toName="text"><Label value="{span}"/></Labels>
        <Choices name="spam?" toName="text"><Choice value="Fine" selected="true"/><Choice value="Spam"/></Choices>
        </View>"""

    def read(renames=None, **changes):
        changed = Project(studio.project(project.id).fields | {"label_config": config(**changes)})
        return [task["id"] for task in doubts.doubtful_tasks(studio, changed, renames or {})]

    span = item("names", "labels", ["ORG"])
    result = [
        item("tags", "choices", ["Café", "Tax (2)"]),
        item("stars", "rating", 10),
        item("spam?", "choices", ["Spam"]),
    ]
    result.append(span | {"value": {"start": 0, "end": 1, "text": "I", "labels": ["ORG"]}})
    # Other programs write an item's keys in another order.
    results = iter([result, [dict(reversed(each.items())) for each in result]])
    project = new_project(labelled_tasks(4, 2, lambda _: next(results, [])), config())
    ids = [task["id"] for task in studio.tasks(project.id, [])]
    monkeypatch.setattr(doubts, "FEW_ANNOTATIONS", 0)
    assert read() == read({"tags": {"Café": ["Tax (2)"]}}, kinds=["Tax (2)"]) == []
    for change in ({"kinds": ["Tax (2)", "Spam"]}, {"choice": "single"}, {"stars": 5}, {"span": "Firm"}):
        assert read(**change) == ids[:2]

    command("reorder", project)
    everything = {"selectedItems": {"all": True, "excluded": []}, "model_version": "ato"}
    studio.post("/api/dm/actions", everything, id="predictions_to_annotations", project=project.id)
    assert read() == ids[2:]
    assert set(faults(project)) == {"empty annotations"}


def test_the_backend_its_webhook_and_its_model(studio, new_project, serve, monkeypatch, tmp_path):
    monkeypatch.setenv("ATO_SECRET", "a-long-shared-secret")
    project, backend = new_project(labelled_tasks(90, 80)), serve()
    webhook = f"/api/webhooks/{connect(studio, project.id, backend.url, {}).webhook}/"
    run(project)
    fit = Caller(backend, project, auth=("ato", "a-long-shared-secret")).fitted_on(80)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("ATO_HOME", str(tmp_path))
        printed = command("status", project)
        status = json.loads(command("status", project, "--json"))
    assert (status["ok"], status["finished"], status["tasks"], status["last_fit"]) == (True, 80, 90, fit)
    assert {check["state"] for check in status["checks"]} == {"ok"}
    assert "80 of 90 tasks finished" in printed
    assert "On 80 held-out labels the model beats a constant guess" in printed
    assert "a-long-shared-secret" not in printed

    for change in ({"headers": {"X-Ato-Project": project.uid}}, {"is_active": False}):
        studio.patch(webhook, change)
        assert f"ato connect --project {project.id} --backend-url {backend.url}" in found(studio, project)["webhook"]
        connect(studio, project.id, backend.url, {})
    studio.update_project(project.id, show_collab_predictions=False)
    assert "ato connect" in found(studio, project)["model version"]
    connect(studio, project.id, backend.url, {})
    monkeypatch.delenv("ATO_SECRET")
    assert found(studio, project, "note") == {"backend's access": "Set ATO_SECRET here."}

    backend.stop()
    store = Store(studio.url, project.uid)
    store.write("state", store.read("state") | {"last_error": {"time": 1e9, "message": "The disk is full."}})
    assert set(found(studio, project)) == {"backend", "last error"}
    assert project_status(studio, studio.project(project.id))["last_fit"] == fit


def test_a_backend_that_has_lost_label_studio_and_a_missing_worker(studio, new_project, proxy, serve, redis):
    project, backend = new_project(), serve()
    connect(studio, project.id, backend.url, {})
    assert found(studio, project) == {"worker": "Run: ato worker"}
    proxy.stop()
    assert "LABEL_STUDIO_URL" in found(studio, project)["backend's access"]
