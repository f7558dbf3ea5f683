"""Which project `ato up` opens, and what it imports, from one start to the next."""

import re
import shutil
from urllib.parse import urlsplit

import pytest

from ato.corpus.errors import AtoError
from ato.corpus.tables.reading import read_table
from ato.projects.importing.cells import Coded
from ato.projects.importing.run import ImportOptions, import_table
from ato.projects.up import sample
from ato.projects.up.opening import Opening, Request, prepare
from ato.studio.api.client import Studio
from ato.studio.local.server import Login
from tests.browser import log_in, served_task
from tests.imports import OTHER_PROGRAM
from tests.loop import rating
from tests.ports import free_port
from tests.reviews import reviews, write_csv
from tests.up import interrupt, prepare_home, started

ROWS = [{"id": number, "text": f"{row['text']} Order {number}."} for number, row in enumerate(reviews(90))]
CLASSES = """<View><Text name="text" value="$text"/>
<Choices name="kind" toName="text"><Choice value="Praise"/><Choice value="Blame"/></Choices></View>"""


class FreshServer(Studio):
    """Lists only the projects made since, as if no other test used the server."""

    before = frozenset()

    def project_titles(self):
        return {number: title for number, title in super().project_titles().items() if number not in self.before}


@pytest.fixture
def server(request, ato_home):
    """Its `login` is the admin's. Another program under test starts a server of its own."""
    if OTHER_PROGRAM:
        kept, server = prepare_home(ato_home)
        server.login = Login(**kept["login"])
        yield server
        return
    request.getfixturevalue("studio")
    (ato_home / "up").mkdir()
    server = FreshServer.from_environment()
    server.before, server.login = set(server.project_titles()), request.getfixturevalue("studio_server").login
    yield server
    for number in server.project_titles():
        server.delete(f"/api/projects/{number}/")


@pytest.fixture
def up(server, background, processes, tmp_path):
    """One start, which gives the project's id; `up.said` is what it printed. Ours starts no server and no backend."""

    def start(file=None, config=None, budget=None, labels=(), **options):
        request = prepare(Request(ImportOptions(budget, coded=Coded([*labels])), file, label_config=config, **options))
        opening = Opening(server, f"http://127.0.0.1:{free_port()}", request)
        project = opening.open()
        start.said = " ".join(opening.said)
        return project

    def start_other(file=None, config=None, budget=None):
        for earlier in processes[-1:]:
            interrupt(earlier)
        (xml := tmp_path / "config.xml").write_text(config or "")
        flags = [file] * bool(file) + ["--label-config", xml] * bool(config) + ["--budget", budget] * bool(budget)
        printed = started(process := background("up", *flags))
        start_other.said = process.output()
        return int(printed["Open"].split("/")[-2])

    return start_other if OTHER_PROGRAM else start


@pytest.fixture
def file(tmp_path):
    (tmp_path / "jan").mkdir()
    return write_csv(tmp_path / "jan" / "reviews.csv", ROWS[:30])


def ids_in(server, project):
    return sorted(int(task["data"]["id"]) for task in server.tasks(project, ["data"]))


def delete_first(server, project):
    task = next(server.tasks(project, ["data"]))
    server.delete(f"/api/tasks/{task['id']}/")
    return int(task["data"]["id"])


@pytest.mark.regression
@pytest.mark.timeout(900)
def test_a_start_changes_nothing_whatever_was_done_since_the_last(up, server, file, tmp_path, subtests):
    project = up(file, CLASSES, budget=13)
    with subtests.test("an import is told of"):
        assert re.search(r"\b13 (tasks|rows)", up.said)

    def start_again(after, *arguments):
        before = list(server.tasks(project, ["data"]))
        with subtests.test(after):
            assert up(*arguments) == project
            now = list(server.tasks(project, ["data"]))
            assert (len(now), now) == (len(before), before)

    start_again("no --budget", file, CLASSES)
    delete_first(server, project)
    start_again("a deleted task", file, CLASSES)
    task = next(server.tasks(project, ["data"]))
    server.patch(f"/api/tasks/{task['id']}/", {"data": task["data"] | {"text": "[redacted]"}})
    start_again("a redacted text", file, CLASSES)
    start_again("no file")
    with subtests.test("another file of the same name"):
        assert up(write_csv(tmp_path / "reviews.csv", ROWS[40:45]), CLASSES) != project
    server.update_project(project, title="Renamed")
    start_again("a new title", file, CLASSES)
    for other in server.project_titles().keys() - {project}:
        server.delete_project(other)
    more = CLASSES.replace("</Choices>", '<Choice value="?"/></Choices>')
    server.update_project(project, title="reviews.csv", label_config=more)
    start_again("a new class", file, CLASSES)


def test_only_rows_that_the_project_never_held_are_added(up, server, file):
    project = up(file)
    assert "with 30 tasks" in up.said
    deleted = delete_first(server, project)
    server.update_project(project, title="Renamed")
    assert up(file) == project
    assert "Renamed" in up.said and "29 tasks" in up.said and "Nothing was imported" in up.said

    # Saved again: sorted, with a new column, and with five more rows, one of which repeats a text.
    rows = [*ROWS[:30][::-1], *ROWS[30:34], {"id": 34, "text": ROWS[deleted - 1]["text"]}]
    write_csv(file, [row | {"note": "checked"} for row in rows])
    assert up(file) == project and "never held: 5." in up.said
    assert ids_in(server, project) == sorted(set(range(35)) - {deleted})

    write_csv(file, [row for row in rows if row["id"] != deleted] + ROWS[35:36])
    assert up(file) == project and "never held: 1." in up.said
    write_csv(file, rows)
    assert up(file, title="Renamed") == project
    assert deleted not in ids_in(server, project) and list(server.project_titles()) == [project]


def test_a_sample_grows_only_with_its_budget(up, server, file):
    project = up(file, budget=10)
    deleted = delete_first(server, project)
    for budget in (None, 10, 5):
        assert up(file, budget=budget) == project and server.count_tasks(project) == 9
        assert "outside the budget: 20." in up.said
    assert up(budget=15) == project and server.count_tasks(project) == 14
    up(file, budget=1000)
    assert ids_in(server, project) == sorted(set(range(30)) - {deleted})


@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_a_larger_budget_alone_reads_the_file_as_the_last_start_did(up, server, tmp_path, encoding):
    texts = [f"{row['text'].replace(',', '')} Café." for row in ROWS[:12]]
    file = tmp_path / "plain.csv"
    file.write_text("".join(f"{'shop' if n else 'web'},{text}\n" for n, text in enumerate(texts)), encoding or "utf-8")
    project = up(file, budget=5, encoding=encoding, header=False)
    assert up(budget=12) == project
    assert sorted(task["data"]["text"] for task in server.tasks(project, ["data"])) == sorted(texts)


def test_a_file_is_known_by_its_rows_and_not_by_its_name(up, server, file, tmp_path):
    january = up(file)
    other = write_csv(tmp_path / "reviews.csv", ROWS[25:50])
    february = up(other)
    assert server.project_titles() == {january: "reviews.csv", february: "reviews.csv (2)"}
    assert up() == february and up(title="reviews.csv") == january and up() == january

    assert up(shutil.copy(file, tmp_path / "copy.csv")) == january
    assert up(write_csv(file, ROWS[:31])) == january
    (tmp_path / "copy.csv").unlink()
    moved = other.rename(tmp_path / "moved.csv")
    assert up(other) == february and "no longer there" in up.said
    assert up(moved) == february
    assert (server.count_tasks(january), server.count_tasks(february)) == (31, 25)

    write_csv(moved, ROWS[60:70])
    assert up(moved) not in (january, february) and "other texts" in up.said
    server.delete(f"/api/projects/{january}/")
    assert server.count_tasks(up(file)) == 31


def test_a_project_keeps_its_config_and_its_text_column(up, server, tmp_path):
    file = tmp_path / "plain.csv"
    file.write_text("".join(f"{row['text'].replace(',', '')},café {row['id']}\n" for row in ROWS[:10]), "cp1252")
    options = {"config": CLASSES, "encoding": "cp1252", "header": False}
    project = up(file, text="column 2", **options)
    assert up(file, **options) == project and "another label config" not in up.said
    edited = server.update_project(project, label_config=CLASSES.replace("</Choices>", '<Choice value="?"/></Choices>'))
    assert up(file, **options) == project and "another label config" in up.said
    assert server.project(project).config == edited.config

    second = up(file, title="Second try", **options)
    assert {task["data"]["text"] for task in server.tasks(second, ["data"])} == {f"café {n}" for n in range(10)}
    assert second != project == up(file, **options)
    with pytest.raises(AtoError, match="No project has the title"):
        up(title="Secnod try")


def test_each_start_brings_the_rows_that_were_coded_since(up, server, file):
    def code(count, word="praise"):
        return write_csv(file, [row | {"kind": word * (row["id"] < count)} for row in ROWS[:12]])

    def annotations():
        return [each["id"] for task in server.tasks(project, ["annotations"]) for each in task["annotations"]]

    project = up(code(3), CLASSES, budget=4, labels=["kind"])
    assert "7 tasks, 3 of them labelled" in up.said
    assert up(file) == project and "Nothing was imported" in up.said
    server.delete(f"/api/annotations/{annotations()[0]}/")
    assert up(code(12, "prase")) == project and '"prase"' in up.said and len(annotations()) == 2
    assert up(code(12)) == project and "Labels imported: 9." in up.said and len(annotations()) == 11


def test_a_first_start_tells_of_each_finding_once(up, file, caplog):
    caplog.set_level("INFO", "ato")
    up(write_csv(file, [{"id": row["id"], "story": row["text"]} for row in ROWS[:6]]))
    assert caplog.text.count('taken from the column "story"') == 1


def test_an_import_that_was_cut_off_is_finished(up, server, file, monkeypatch):
    def cut_off(studio, table, title, xml, *rest):
        import_table(studio, table, title, xml, ImportOptions(budget=10))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("ato.projects.up.opening.import_table", cut_off)
        up(file)
    project = up()
    assert f"run: ato up {file}" in up.said
    assert up(file) == project and ids_in(server, project) == list(range(30))


def test_projects_from_before_there_was_a_record_are_found(up, server, file, tmp_path, ato_home):
    def imported(path, title, budget=None):
        return import_table(server, read_table(path), title, None, ImportOptions(budget)).project

    sampled = imported(file, "reviews.csv", budget=12)
    deleted = delete_first(server, sampled)
    task = next(server.tasks(sampled, ["data"]))
    server.post(f"/api/tasks/{task['id']}/annotations/", {"result": rating(3)})
    server.update_project(sampled, title="Renamed")
    imported(file, "reviews.csv")
    other = write_csv(tmp_path / "other.csv", ROWS[40:60])
    whole = imported(other, "other.csv")
    delete_first(server, whole)

    assert up() == whole
    for budget in (None, 12):
        assert up(file, budget=budget) == sampled and server.count_tasks(sampled) == 11
    up(file, budget=30)
    assert ids_in(server, sampled) == sorted(set(range(30)) - {deleted})
    assert up(other) == whole and "taken as deleted" in up.said
    write_csv(other, ROWS[40:62])
    assert up(other) == whole and server.count_tasks(whole) == 21

    (ato_home / "up" / "sources.json").write_text('{"format": 1, "sour')
    assert up(other) == whole and server.count_tasks(whole) == 21
    assert up(write_csv(tmp_path / "more.csv", ROWS[40:70])) != whole


def test_a_new_title_makes_a_project_though_another_has_the_files_texts(up, server, file):
    pilot = import_table(server, read_table(file), "Pilot", None, ImportOptions(10)).project
    assert (project := up(file, title="Main study")) != pilot and server.count_tasks(project) == 30


@pytest.mark.parametrize(("budget", "is_found"), [(None, True), (10, False)])
def test_the_old_title_of_a_renamed_project_of_the_first_release_opens_it(up, server, file, budget, is_found):
    old = import_table(server, read_table(file), "Renamed", None, ImportOptions(budget)).project
    for task in server.tasks(old, []):
        server.patch(f"/api/tasks/{task['id']}/", {"meta": {}})
    delete_first(server, old)
    assert (up(file, title="As at first") == old) is is_found


def test_a_project_that_was_emptied_says_how_to_fill_it_again(up, server, tmp_path):
    project = up(file := write_csv(tmp_path / "one.csv", ROWS[:1]))
    delete_first(server, project)
    assert up(file) == project and f"ato import {file} --project {project}" in up.said


def answer_with_year(page, year, by_mouse):
    """Do as the page says: choose the year's era or, where it offers none, type the year. Gives what that means."""
    for era in page.locator(".ato-answers label").all():
        first, last = era.locator("b").inner_text().replace("today", "9999").split("–")
        if int(first) <= year <= int(last):
            era.click() if by_mouse else page.keyboard.press(era.locator("kbd").inner_text())
            page.get_by_text("Press the key beside your answer").wait_for()
            return {"choices": [era.locator("b").inner_text()]}
    if by_mouse:
        page.get_by_role("spinbutton").click()
    page.keyboard.type(str(year))
    return {"number": year}


@pytest.mark.regression
def test_the_demo_stores_the_answer_that_is_given(up, server, page, subtests):
    project = up(budget=12)
    log_in(page, server.url, server.login.email, server.login.password, to=urlsplit(server.page_url(project)).path)
    task = served_task(page, page.get_by_role("button", name="Label All Tasks").click)
    ways = [
        ("keys, then Submit", 1850, False, page.get_by_role("button", name="submit").first.click),
        ("keys, then Ctrl+Enter", 1920, False, lambda: page.keyboard.press("Control+Enter")),
        ("a click, then Ctrl+Enter", 1999, True, lambda: page.keyboard.press("Control+Enter")),
    ]
    for way, year, by_mouse, submit in ways:
        page.locator(".lsf-htx-richtext").get_by_text(task["data"]["text"][:40]).wait_for()
        with subtests.test(way):
            meant = answer_with_year(page, year, by_mouse)
            done, task = task, served_task(page, submit)
            (annotation,) = server.get(f"/api/tasks/{done['id']}/annotations/")
            assert annotation["result"][0]["value"] == meant

    tasks = list(server.tasks(project, ["data", "meta"]))
    assert {tuple(task["data"]) for task in tasks} == {("id", "text")}
    assert server.project(project).fields["finished_task_number"] - 3 == len(tasks) - 12 == sample.LABELLED
    assert len({task["meta"]["gold"] for task in tasks} & set(sample.ERAS)) > 3
