"""`ato up --host`, as a colleague on another computer meets it."""

import io
import os
import re
import zipfile

import httpx
import pytest

from ato.studio.api.client import Studio
from tests.imports import run
from tests.listener import Listener
from tests.networks import two_computers
from tests.people import Annotator
from tests.projects.test_up import source
from tests.reviews import reviews, write_csv
from tests.servers import migrated_studio, until
from tests.up import started

PRIVATE = "the salaries of the department"
PICTURES = """<View><Image name="image" value="$image"/>
<RectangleLabels name="box" toName="image"><Label value="a"/></RectangleLabels></View>"""
BOX = {"x": 1, "y": 1, "width": 9, "height": 9, "rotation": 0, "rectanglelabels": ["a"]}


def ask_the_server_to_fetch(http, listener_url, private_file):
    """Use each feature that takes an address or a path. Gives all that the server sent back."""
    host, port = listener_url.removeprefix("http://").split(":")
    project = {
        "project": http.post("/api/projects/", json={"title": "Pictures", "label_config": PICTURES}).json()["id"]
    }
    base = f"/api/projects/{project['project']}"
    entity = f'<!DOCTYPE View [<!ENTITY e SYSTEM "file://{private_file}">]>{PICTURES.replace("<View>", "<View>&e;")}'
    answers = [
        http.post("/api/ml/", json=project | {"url": listener_url}),
        http.post("/api/webhooks/", json=project | {"url": listener_url, "send_for_all_actions": True}),
        http.post(f"{base}/import", data={"url": f"{listener_url}/tasks.json"}),
        http.post(
            "/api/storages/s3/validate",
            json=project
            | {"bucket": "b", "s3_endpoint": listener_url, "aws_access_key_id": "a", "aws_secret_access_key": "b"},
        ),
        http.post("/api/storages/redis/validate", json=project | {"host": host, "port": port}),
        http.post("/api/storages/localfiles/", json=project | {"path": str(private_file.parent)}),
        http.get("/data/local-files/", params={"d": str(private_file)[1:]}),
        http.post(f"{base}/validate/", json={"label_config": entity}),
    ]
    box = {"from_name": "box", "to_name": "image", "type": "rectanglelabels", "value": BOX}
    labelled = [{"result": [box | {"original_width": 10, "original_height": 10}]}]
    images = f"{listener_url}/a.png", f"/data/local-files/?d={str(private_file)[1:]}", str(private_file)
    http.post(
        f"{base}/import", json=[{"data": {"image": each}, "annotations": labelled} for each in images]
    ).raise_for_status()
    exported = http.get(f"{base}/export", params={"exportType": "YOLO_WITH_IMAGES", "download_resources": True})
    with zipfile.ZipFile(io.BytesIO(exported.content)) as archive:
        return b"".join([*(answer.content for answer in answers), *map(archive.read, archive.namelist())])


@pytest.fixture
def computers(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with two_computers() as both:
        yield both


@pytest.mark.timeout(600)
def test_an_invited_colleague_labels_but_reaches_nothing_through_the_server(
    computers, ato_home, background, processes, tmp_path, monkeypatch
):
    server, desk = computers
    migrated_studio(ato_home / "up" / "label-studio")
    rows = [row | {"stars": row["stars"] if number < 60 else ""} for number, row in enumerate(reviews(90))]
    (private_file := tmp_path / "private.png").write_text(PRIVATE)
    # Whoever once served files from a Label Studio of their own may still have this set.
    monkeypatch.setenv("LOCAL_FILES_SERVING_ENABLED", "true")
    with desk.here():
        processes.append(on_network := Listener(host=desk.address))
    with server.here():
        processes.append(on_loopback := Listener())
        up = background("up", write_csv(tmp_path / "reviews.csv", rows), "--label", "stars", "--host", "0.0.0.0")
        urls = [f"http://{desk.address}:{on_network.port}", f"http://127.0.0.1:{on_loopback.port}"]
        assert all(httpx.get(f"{url}/reachable").is_success for url in urls)
    printed = started(up, 1)
    source(printed, monkeypatch)
    url, admins_key = printed["Invite"].partition("/user/")[0], os.environ["LABEL_STUDIO_API_KEY"]
    assert url == f"http://{server.address}:8080" and "There is no TLS" in up.output()
    assert up.output().count("The labels in") == 1
    assert "no suggestions" not in up.output()
    until(lambda: "learned from 60 " in up.output())

    with desk.here():
        with pytest.raises(httpx.ConnectError):
            httpx.get(f"http://{server.address}:9090/health")
        with httpx.Client(base_url=url, timeout=60) as stranger:
            stranger.get("/user/signup/")
            form = {
                "email": "a@example.org",
                "password": "long-enough-1",
                "csrfmiddlewaretoken": stranger.cookies["csrftoken"],
            }
            assert stranger.post("/user/signup/", data=form).status_code == 403
            assert stranger.get("/api/projects/").status_code == 401
        colleague = Annotator.invite(Studio(url, admins_key))
        suggested = []
        for _ in range(4):
            suggested += (task := colleague.next_task(1))["predictions"]
            colleague.submit(
                task, [{"from_name": "rating", "to_name": "text", "type": "choices", "value": {"choices": ["3"]}}]
            )
        until(lambda: "learned from 64 " in up.output())
        assert suggested

        # The admin may name a backend or a webhook, and only the limits on the process then stop the call.
        for key, address in zip([colleague.api_key, admins_key, admins_key], [urls[0], *urls], strict=True):
            with httpx.Client(base_url=url, headers={"Authorization": f"Token {key}"}, timeout=120) as http:
                assert PRIVATE.encode() not in ask_the_server_to_fetch(http, address, private_file)
                hooks = http.get("/api/webhooks/", params={"project": 1})
                assert ("Authorization" in hooks.text) == (key == admins_key)
                assert http.get("/api/projects/1/export", params={"exportType": "CSV"}).is_success
    assert on_network.requests == on_loopback.requests == ["/reachable"]


def test_an_address_of_another_computer_is_refused_with_those_that_work(computers, ato_home):
    with computers[0].here():
        ok, _, said = run("up", "--host", computers[1].address)
    assert not ok and re.findall(r"[\d.]{7,}\d", said) == ["10.77.0.2", "10.77.0.1"] and "0.0.0.0" in said
    assert not (ato_home / "up").exists()
