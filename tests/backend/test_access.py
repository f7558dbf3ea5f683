"""Who may call the backend, and what `ato connect` sets up."""

import json

import httpx
import pytest

from ato.corpus.errors import AtoError
from ato.projects.connecting import connect
from ato.studio.api.client import Studio
from tests.faults import Fault, Proxy
from tests.imports import run
from tests.loop import Caller, label, labelled_tasks
from tests.people import Annotator
from tests.ports import free_port
from tests.queues import command

SECRET = "an-example-secret"


def setup_of(studio, project):
    return studio.get("/api/ml/", project=project.id), studio.get("/api/webhooks/", project=project.id)


def test_the_backend_will_not_listen_beyond_loopback_without_a_secret(ato):
    (line,) = ato("serve", "--host", "0.0.0.0", ok=False).stderr.splitlines()
    assert "ATO_SECRET" in line


def test_a_wrong_key_stops_the_backend_at_once(ato, studio, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "wrong")
    assert "LABEL_STUDIO_API_KEY" in ato("serve", "--port", free_port(), ok=False).stderr


def test_the_secret_guards_predictions_and_fits(studio, serve, new_project, team, ato_home, monkeypatch):
    monkeypatch.setenv("ATO_SECRET", SECRET)
    backend, project = serve(), new_project(labelled_tasks(120, 80), task_data_login="a", task_data_password="pw-pw-pw")
    for stranger in (Caller(backend, project), Caller(backend, project, auth=("ato", "guess"))):
        refusals = [stranger.post(path, tasks=[]) for path in ("/setup", "/predict", "/webhook", "/train")]
        refusals += [stranger.http.get(path) for path in ("/metrics", f"/status/{project.uid}")]
        assert {refusal.status_code for refusal in refusals} == {401}
    assert httpx.get(f"{backend.url}/health").json() == {"status": "UP"}
    assert not list(ato_home.rglob(f"{project.uid}*"))

    monkeypatch.delenv("ATO_SECRET")
    with pytest.raises(AtoError, match="ATO_SECRET"):
        connect(studio, project.id, backend.url, {})
    monkeypatch.setenv("ATO_SECRET", SECRET)
    assert json.loads(run("connect", "--project", project.id, "--backend-url", backend.url, "--json")[1])["has_secret"]
    caller = Caller(backend, project, auth=("ato", SECRET))
    caller.fitted_on(80)
    assert any(task["predictions"] for task in label(team[0], project.id, 4))
    caller.fitted_on(84)

    metrics = caller.http.get("/metrics").text
    assert 'ato_request_seconds_count{route="/webhook"} 5.0' in metrics
    assert f'ato_labelled_tasks{{project="{project.uid}"}} 84.0' in metrics
    private = [SECRET, Studio.settings()[1], "pw-pw-pw", "I bought the"]
    assert "learned from 84" in backend.output()
    assert not any(word in backend.output() + metrics for word in private)
    assert {path.stat().st_mode & 0o077 for path in ato_home.rglob("*.npz")} == {0}


@pytest.mark.regression
def test_bad_requests_get_a_reason_and_no_traceback(backend, new_project, subtests):
    caller = Caller(backend, new_project())
    uid = caller.project.uid
    requests = [
        ("/predict", "{"),
        ("/predict", []),
        ("/setup", {"project": "../../1.2"}),
        ("/webhook", {"project": {"id": 1}}),
        ("/predict", {"project": uid, "tasks": "none"}),
        ("/setup", {"project": uid, "extra_params": {"model": "unknown"}}),
        ("/setup", {"project": uid, "extra_params": "{"}),
        ("/setup", {"project": uid, "extra_params": "[" * 100_000}),
        ("/setup", {"project": uid, "extra_params": {"model": "\ud83d"}}),
        ("/predict", {"project": uid, "tasks": [{"id": "\ud83d"}]}),
    ]
    for number, (path, body) in enumerate(requests):
        with subtests.test(path, number=number):
            answer = httpx.post(backend.url + path, content=body if body == "{" else json.dumps(body), timeout=60)
            assert answer.status_code == 400 and list(answer.json()) == ["error"]
    assert caller.http.post("/webhook", headers={"Origin": "http://example.org"}, json={}).status_code == 403
    for host, status in [("rebound.example.org", 403), ("[", 403), ("localhost:9090", 200), ("[::1]:9090", 200)]:
        with subtests.test(host):
            assert caller.http.get("/metrics", headers={"Host": host}).status_code == status
    assert "Traceback" not in backend.output()


def test_the_key_never_goes_to_a_host_that_a_request_names(studio, backend, new_project, processes):
    processes.append(elsewhere := Proxy(studio.url))
    caller = Caller(backend, new_project(labelled_tasks(20, 5)))
    caller.version(hostname=elsewhere.url, access_token="theirs")
    caller.fitted_on(5)
    assert elsewhere.requests == []


def test_connecting_again_moves_the_backend_and_its_one_webhook(studio, backend, new_project, processes):
    project = new_project()
    processes.append(moved := Proxy(backend.url))
    connect(studio, project.id, backend.url, {})
    connect(studio, project.id, moved.url + "/", {})
    (registered,), (webhook,) = setup_of(studio, project)
    assert (registered["url"], registered["title"], webhook["url"]) == (moved.url, "ato", f"{moved.url}/webhook")
    assert not webhook["send_payload"]
    assert studio.project(project.id).fields["model_version"] == "ato"


def test_status_and_connect_take_the_backends_address_from_the_settings(backend, new_project, monkeypatch):
    project = new_project()
    monkeypatch.setenv("ATO_BACKEND_URL", backend.url)
    assert f"Run: ato connect --project {project.id} --backend-url {backend.url}" in command("status", project)
    assert f"to {backend.url}." in run("connect", "--project", project.id)[1]


@pytest.mark.regression
def test_options_are_stored_as_text_and_laid_over_those_typed_in_the_page(studio, backend, new_project):
    project = new_project()
    fields = {"project": project.id, "url": backend.url, "title": "ato", "extra_params": '{"seed": 4}'}
    studio.post("/api/ml/", fields)
    assert run("connect", "--project", project.id, "--backend-url", backend.url, "--model", "ridge")[0]
    stored = studio.backends(project.id)[0]["extra_params"]
    assert isinstance(stored, str) and json.loads(stored) == {"seed": 4, "model": "ridge"}


def test_a_failed_connection_leaves_nothing_behind(studio, backend, proxy, new_project):
    project = new_project()
    with pytest.raises(AtoError, match="ato serve"):
        connect(studio, project.id, f"http://127.0.0.1:{free_port()}", {})
    proxy.faults.append(Fault("PATCH", "/api/webhooks/", 403))
    with pytest.raises(AtoError):
        connect(Studio.from_environment(), project.id, backend.url, {})
    assert proxy.all_happened()
    assert setup_of(studio, project) == ([], [])
    assert not studio.project(project.id).fields["model_version"]


def test_another_models_predictions_are_not_hidden_unasked(studio, new_project):
    project = new_project([{"data": {"text": "a"}, "predictions": [{"result": [], "model_version": "theirs"}]}])
    studio.update_project(project.id, model_version="theirs")
    with pytest.raises(AtoError, match="--replace"):
        connect(studio, project.id, f"http://127.0.0.1:{free_port()}", {})


def test_a_personal_access_token_outlives_its_access_tokens(studio, proxy):
    person = Annotator.invite(studio)
    client = Studio(proxy.url, person.studio.post("/api/token/", {})["token"])
    assert client.get("/api/current-user/whoami")["email"] == person.email
    proxy.faults.append(Fault("GET", "/whoami", 401))
    assert client.get("/api/current-user/whoami")["email"] == person.email
    assert [path for _, path in proxy.requests].count("/api/token/refresh/") == 2
