"""What is deleted in Label Studio leaves ATO_HOME, and a deleted project leaves nothing on the server."""

import json
import sqlite3
from contextlib import closing

import pytest

from ato.backend.store import Store
from ato.backend.training.trainer import Trainer
from ato.models.encoder import RECOMMENDED, Encoder
from ato.projects.finish.reading import Reader
from ato.projects.upkeep import Upkeep
from ato.studio.api.client import Studio
from ato.studio.api.records import record_names
from tests.imports import imported, run
from tests.loop import Caller, label, labelled_tasks
from tests.queues import command, queue, work, writes
from tests.reviews import STARS, reviews, write_csv
from tests.servers import until
from tests.up import files_holding

NAMES = ["quillfeather", "marrowgate", "thistlewood", "ravensmoor", "oakhollow"]


@pytest.fixture
def file(tmp_path):
    """Two rows begin with each of the NAMES."""
    rows = reviews(60)
    for number, row in enumerate(rows[: 2 * len(NAMES)]):
        row["text"] = f"{NAMES[number // 2]} {row['text']}"
    return write_csv(tmp_path / "reviews.csv", rows)


def remove(studio, project, name, by_deleting):
    for task in studio.tasks(project.id, ["data"]):
        if name in task["data"]["text"] and by_deleting:
            studio.delete(f"/api/tasks/{task['id']}/")
        elif name in task["data"]["text"]:
            studio.patch(f"/api/tasks/{task['id']}/", {"data": {"text": "[redacted]"}})


@pytest.mark.regression
def test_the_next_command_forgets_deleted_and_redacted_texts_and_keeps_the_order(
    studio, new_project, team, file, ato_home, tmp_path, subtests
):
    project = new_project()
    imported(file, "--project", project.id)
    command("reorder", project)
    work(team[0], project, 12)
    order = queue(studio, project)
    commands = [
        ["reorder"],
        ["export", "-o", tmp_path / "out.csv"],
        ["study", "paired", "--annotators", 2, "--size", 4, "--practice", 0, "--dry-run"],
        ["import", write_csv(tmp_path / "more.csv", reviews(1, seed=1))],
        ["reorder"],
    ]
    for number, (name, words) in enumerate(zip(NAMES, commands, strict=True)):
        assert files_holding(name, ato_home) == ["topics.npz"]
        remove(studio, project, name, by_deleting=number % 2)
        if name == NAMES[-1]:
            # As in a home of version 0.1.
            (Store(studio.url, project.uid).folder / "texts.json").unlink(missing_ok=True)
        is_ok, _, said = run(*words, "--project", project.id)
        assert is_ok, said
        with subtests.test(words[0]):
            assert files_holding(name, ato_home) == []
    assert not json.loads(command("reorder", project, "--json"))["changed"]
    now = queue(studio, project)
    assert [task for task in now if task in order] == [task for task in order if task in now]
    assert files_holding("kettle", ato_home) == ["topics.npz"]


@pytest.mark.regression
def test_the_backend_forgets_by_itself_and_a_command_does_so_once_it_has_stopped(
    studio, new_project, serve, file, ato_home, subtests
):
    project, backend = new_project(config=STARS), serve()
    imported(file, "--project", project.id)
    assert run("connect", "--project", project.id, "--backend-url", backend.url)[0]
    caller = Caller(backend, project)
    caller.fitted_on(0)
    for name, by_deleting in zip(NAMES, (True, False), strict=False):
        with subtests.test(by_deleting=by_deleting):
            assert {"corpus.npz", "topics.npz"} <= set(files_holding(name, ato_home))
            remove(studio, project, name, by_deleting)
            caller.post("/webhook")
            until(lambda: not files_holding(name, ato_home), seconds=30)  # noqa: B023
    backend.stop()
    remove(studio, project, NAMES[2], by_deleting=True)
    command("reorder", project)
    assert files_holding(NAMES[2], ato_home) == []


@pytest.mark.regression
def test_vectors_and_records_go_with_their_texts_and_their_project(studio, new_project, ato_home, tmp_path, subtests):
    def vectors():
        with closing(sqlite3.connect(next(ato_home.glob("vectors-*.sqlite")))) as cache:
            return {vector for (vector,) in cache.execute("SELECT vector FROM vectors")}

    def stored(some):
        kept = next(ato_home.glob("vectors-*.sqlite")).read_bytes()
        return sum(vector[:64] in kept for vector in some)

    Encoder(RECOMMENDED).encode(["a text of a file", ""])
    others, project, rows = vectors(), new_project(), reviews(8)
    imported(write_csv(tmp_path / "a.csv", rows), "--project", project.id, "--encoder", Encoder(RECOMMENDED).name)
    own = vectors() - others
    assert stored(own) == 8
    with subtests.test("a text"):
        remove(studio, project, rows[0]["text"], by_deleting=True)
        command("reorder", project)
        assert stored(own) == 7
        assert record_names(studio, project)
    studio.delete_project(project.id)
    imported(write_csv(tmp_path / "b.csv", rows[:2]))
    assert (stored(own), stored(others)) == (0, 2)
    assert not list(ato_home.glob(f"projects/*/{project.id}.*"))
    assert record_names(studio, project) == []


def test_while_people_only_label_the_backends_upkeep_asks_for_nothing(studio, new_project, team, proxy):
    project, client = new_project(labelled_tasks(20, 0)), Studio.from_environment()
    command("reorder", project)
    store = Store(client.url, project.uid)
    upkeep = Upkeep(Reader(client, store, trainer=Trainer(client, store)))
    upkeep.run(studio.project(project.id))
    writes(proxy)
    for _ in range(2):
        label(team[0], project.id, 1)
        upkeep.run(studio.project(project.id))
    assert proxy.requests == []
    studio.post(f"/api/projects/{project.id}/import", reviews(2, seed=1))
    upkeep.run(studio.project(project.id))
    assert len(queue(studio, project)) == 20
