"""The backend follows what happens in a real project."""

import random

import pytest

from ato.backend.store import Store
from ato.projects.connecting import connect
from tests.loop import Caller, labelled_tasks, true_rating
from tests.reviews import OPINIONS, rating, reviews, stars_of
from tests.servers import until

TEXTS = [row["text"] for row in reviews(30, seed=1)]


def stars(suggestions):
    return [found[0]["result"][0]["value"]["rating"] if found else None for found in suggestions]


def agreement(caller, truth=stars_of):
    return sum(a == truth(text) for a, text in zip(stars(caller.suggestions(TEXTS)), TEXTS, strict=True)) / len(TEXTS)


@pytest.fixture
def connected(studio, new_project):
    def make(backend, tasks, config=None, **options):
        project = new_project(tasks, config)
        connect(studio, project.id, backend.url, options)
        return Caller(backend, project)

    return make


def test_projects_keep_their_own_models_through_a_restart(serve, connected):
    backend = serve()
    straight = connected(backend, labelled_tasks(100, 80))
    upside_down = connected(backend, labelled_tasks(100, 70, lambda text: rating(6 - stars_of(text))))
    versions = straight.fitted_on(80)["version"], upside_down.fitted_on(70)["version"]
    backend.kill()
    backend.start()
    assert (straight.version(), upside_down.version()) == versions
    assert agreement(straight) > 0.7
    assert agreement(upside_down, lambda text: 6 - stars_of(text)) > 0.7
    assert {found[0]["model_version"] for found in straight.suggestions(TEXTS)} == {versions[0]}


def test_no_suggestion_is_made_until_it_is_earned(backend, connected):
    rng = random.Random(0)
    cases = [(0, true_rating), (1, true_rating), (60, lambda _: rating(4)), (90, lambda _: rating(rng.randint(1, 5)))]
    for labelled, answer in cases:
        caller = connected(backend, labelled_tasks(100, labelled, answer))
        caller.fitted_on(labelled)
        assert caller.suggestions(TEXTS) == [[]] * len(TEXTS)
        assert caller.state()["last_error"] is None


def test_edits_deletions_skips_and_second_opinions_reach_the_model(studio, backend, connected, team):
    caller = connected(backend, labelled_tasks(100, 80))
    first = caller.fitted_on(80)["version"]
    tasks = list(studio.tasks(caller.project.id, ["data", "annotations"]))

    wrong = rating(stars_of(tasks[0]["data"]["text"]) % 5 + 1)
    studio.patch(f"/api/annotations/{tasks[0]['annotations'][0]['id']}/", {"result": wrong})
    until(lambda: caller.version() != first)
    studio.patch(
        f"/api/annotations/{tasks[0]['annotations'][0]['id']}/", {"result": tasks[0]["annotations"][0]["result"]}
    )
    until(lambda: caller.version() == first)

    team[0].skip(tasks[90])
    team[0].submit(tasks[91], [])
    team[1].submit(tasks[1], tasks[1]["annotations"][0]["result"])
    assert caller.fitted_on(80)["version"] == first

    studio.delete(f"/api/annotations/{tasks[2]['annotations'][0]['id']}/")
    caller.fitted_on(79)
    studio.delete(f"/api/tasks/{tasks[3]['id']}/")
    team[0].submit(tasks[92], true_rating(tasks[92]["data"]["text"]))
    team[0].submit(tasks[93], true_rating(tasks[93]["data"]["text"]))
    assert caller.fitted_on(80)["version"] != first

    everything = {"selectedItems": {"all": True, "excluded": []}}
    studio.post("/api/dm/actions", everything, id="delete_tasks_annotations", project=caller.project.id)
    caller.fitted_on(0)
    assert caller.suggestions(TEXTS[:1]) == [[]]


def test_events_are_only_cues_and_a_burst_is_few_fits(studio, proxy, serve, connected):
    caller = connected(serve(), labelled_tasks(400, 80))
    before = caller.fitted_on(80)
    fits, proxy.requests[:] = caller.state()["fits"], []
    forged = {"annotation": {"result": rating(1), "task": 1}, "project": caller.project.fields}
    for action in ["ANNOTATION_UPDATED", "ANNOTATION_CREATED", "ANNOTATIONS_DELETED", "START_TRAINING"] * 15:
        assert caller.http.post("/webhook", json={"action": action, **forged}).is_success
    assert caller.post("/train").is_success
    assert caller.fitted_on(80) == before
    assert caller.state()["fits"] == fits
    assert 0 < sum("/api/projects/" in path for _, path in proxy.requests) < 30
    assert not any("data" in path.partition("include=")[2].partition("&")[0] for _, path in proxy.requests)


def test_annotations_made_while_the_backend_was_down_are_caught_up(studio, serve, connected):
    backend = serve()
    caller = connected(backend, labelled_tasks(60, 3))
    caller.fitted_on(3)
    backend.kill()
    studio.post(f"/api/projects/{caller.project.id}/import", labelled_tasks(200, 200, seed=2))
    backend.start()
    caller.fitted_on(203)
    assert agreement(caller) > 0.7


def test_accepted_suggestions_do_not_count_towards_the_quality(backend, connected):
    tasks = labelled_tasks(100, 100)
    for task in tasks[60:]:
        task["annotations"][0]["result"][0]["origin"] = "prediction"
    assert connected(backend, tasks).fitted_on(100)["quality"]["rating"]["n_labels"] == 60


def test_a_changed_config_gets_no_stale_suggestion_and_a_new_model(studio, backend, connected):
    caller = connected(backend, labelled_tasks(100, 80))
    first = caller.fitted_on(80)["version"]
    config = caller.project.fields["label_config"].replace('maxRating="5"', 'maxRating="7"')
    assert caller.suggestions(TEXTS[:1], config) == [[]]
    caller.project = studio.update_project(caller.project.id, label_config=config)
    until(lambda: caller.version() != first)
    assert agreement(caller) > 0.7


def test_several_controls_and_several_labels_are_suggested_together(backend, connected):
    config = """<View><Text name="text" value="$text"/><Rating name="rating" toName="text"/>
      <Choices name="tags" toName="text" choice="multiple"><Choice value="Seen" alias="seen"/><Choice value="glad"/>
      <Choice value="sad"/></Choices><Labels name="spans" toName="text"><Label value="thing"/></Labels></View>"""

    def answer(text):
        tags = {"choices": ["glad" if stars_of(text) > 3 else "sad", "seen"]}
        return [*true_rating(text), {"from_name": "tags", "to_name": "text", "type": "choices", "value": tags}]

    caller = connected(backend, labelled_tasks(120, 100, answer), config)
    caller.fitted_on(100)
    right = [found[0]["result"] == answer(text) for found, text in zip(caller.suggestions(TEXTS), TEXTS, strict=True)]
    assert sum(right) > 20


def test_a_project_can_have_its_own_model_and_threshold(studio, serve, connected):
    backend = serve("--min-confidence", 1)
    caller = connected(backend, labelled_tasks(160, 150), model="anchor")
    assert caller.fitted_on(150)["quality"]["rating"]["earned"]
    assert caller.suggestions(TEXTS) == [[]] * len(TEXTS)
    connect(studio, caller.project.id, backend.url, {"min_confidence": 0})
    until(lambda: all(caller.suggestions(TEXTS)))
    assert Store(studio.url, caller.project.uid).read("options")["model"] == "anchor"
    assert set(stars(caller.suggestions(TEXTS))) <= set(OPINIONS)


def test_a_reused_id_gets_nothing_of_the_deleted_project(studio, backend, connected):
    caller = connected(backend, labelled_tasks(100, 80))
    caller.fitted_on(80)
    newer = Caller(backend, type(caller.project)(caller.project.fields | {"created_at": "2031-01-01T00:00:00Z"}))
    assert newer.version() == "ato-0"
    assert "not the one that called" in until(lambda: newer.state().get("last_error"))["message"]
    assert newer.suggestions(TEXTS[:1]) == [[]]

    studio.delete(f"/api/projects/{caller.project.id}/")
    caller.post("/webhook")
    assert "has no project" in until(lambda: caller.state()["last_error"])["message"]
    until(lambda: not caller.state()["pending"])


def test_tasks_that_hold_addresses_are_refused(backend, connected):
    caller = connected(backend, [{"text": f"https://example.org/{number}.txt"} for number in range(9)])
    assert "URLs" in until(lambda: caller.state().get("last_error"))["message"]
