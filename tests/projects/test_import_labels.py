"""Labels and another model's answers that a file has already."""

import csv
import json

import pytest
from openpyxl import Workbook

from ato.corpus.errors import AtoError
from ato.corpus.tables.reading import read_table
from ato.projects.importing.cells import Coded
from ato.projects.importing.files import ImportedFiles
from ato.projects.importing.run import ImportOptions, layout_for, new_config
from ato.studio.answers.submissions import read_answers
from ato.studio.api.members import IMPORTED, imported_account, read_emails
from ato.studio.page.question import Question
from ato.studio.page.writing import config_for
from tests.imports import imported, refused, run, tasks_of, write_lines
from tests.reviews import reviews, write_csv
from tests.servers import until

AREAS = {"Health": "HLT", "Defence, foreign": "DEF", "Tax": "TAX"}
SPELLINGS = [str.lower, str.title, lambda code: f" {code} ", str]


def bills(count, coded):
    """The first `coded` rows have an area, as people type it. Gives the rows, and each id's true area."""
    truth = {str(number): list(AREAS)[number % 3] for number in range(count)}
    rows = [
        {
            "id": key,
            "area": SPELLINGS[int(key) % 4](AREAS[area]) * (int(key) < coded),
            "Bill text": f"{row['text']} {key}",
        }
        for (key, area), row in zip(truth.items(), reviews(count), strict=True)
    ]
    return rows, truth


@pytest.fixture
def codebook(tmp_path):
    return write_csv(tmp_path / "codes.csv", [{"code": code, "name": name} for name, code in AREAS.items()])


def labels_in(studio, done):
    tasks = tasks_of(studio, done, "annotations")
    return {
        task["data"]["id"]: [read_answers(each["result"])["label"].value[0] for each in task["annotations"]]
        for task in tasks
        if task["annotations"]
    }


def served(person, project):
    """The ids of all the rows that someone is given, who answers each."""
    seen = []
    while task := person.next_task(project):
        seen.append(task["data"]["id"])
        person.submit(
            task, [{"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": ["Tax"]}}]
        )
    return sorted(seen, key=int)


def test_a_workbook_brings_its_codes_which_teach_the_model_and_pass_for_nobodys_work(studio, team, codebook, tmp_path):
    rows, truth = bills(24, 18)
    book = Workbook()
    for cells in [
        ["Bills of the 118th Congress"],
        [],
        list(rows[0]),
        *([cell or None for cell in row.values()] for row in rows),
    ]:
        book.active.append(cells)
    book.save(file := tmp_path / "bills.xlsx")
    done = imported(file, "--codebook", codebook, "--label", "area", "--budget", 3)
    assert (done["created"], done["labelled"], done["left_out"]) == (21, 18, 3)
    assert labels_in(studio, done) == {key: [area] for key, area in truth.items() if int(key) < 18}
    assert all("area" not in task["data"] and task["meta"]["gold"] is None for task in tasks_of(studio, done))
    assert imported(file, "--project", done["project"], "--label", "area", "--budget", 3)["created"] == 0
    assert len(seen := served(team[0], done["project"])) == 3 and int(seen[0]) >= 18
    assert IMPORTED not in read_emails(studio).values()

    assert run("export", "--project", done["project"], "-o", tmp_path / "out.jsonl")[0]
    exported = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    theirs = [row for row in exported if row["annotator"] == imported_account(studio)]
    assert len(theirs) == 18 and len(exported) == 21
    assert {(row["origin"], row["lead_time"], row["ground_truth"]) for row in theirs} == {("imported", None, False)}


def test_rows_coded_since_are_brought_and_no_overlap_has_any_served(studio, team, serve, codebook, tmp_path):
    rows = bills(12, 4)[0]
    done = imported(file := write_csv(tmp_path / "bills.csv", rows), "--codebook", codebook, "--label", "area")
    project, backend = done["project"], serve()
    assert run("connect", "--project", project, "--backend-url", backend.url)[0]
    until(lambda: "learned from 4 " in backend.output())
    studio.update_project(project, maximum_annotations=2)
    until(lambda: studio.project(project).fields["finished_task_number"] == 4)
    backend.stop()

    rows, truth = bills(14, 7)
    rows[0]["area"], rows[13]["area"] = "tax", "def"
    again = imported(write_csv(file, rows), "--project", project, "--label", "area")
    assert (again["created"], again["labelled"]) == (2, 4) and "line 2: the project has another label" in again["said"]
    assert labels_in(studio, done) == {key: [truth[key]] for key in [*"0123456", "13"]}
    assert imported(file, "--project", project, "--label", "area")["labelled"] == 0
    assert served(team[0], project) == served(team[1], project) == ["7", "8", "9", "10", "11", "12"]
    assert run("export", "--project", project, "-o", tmp_path / "out.csv")[0]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as exported:
        assert [row["origin"] for row in csv.DictReader(exported)].count("imported") == 8


def test_values_that_the_codebook_lacks_are_all_listed_before_anything_is_made(studio, ato_home, codebook, tmp_path):
    rows = bills(9, 9)[0]
    for row, cell in zip(rows, ["Helth", "n/a", "99", "Helth"], strict=False):
        row["area"] = cell
    file, before = write_csv(tmp_path / "bills.csv", rows), studio.project_titles()
    for said in (
        refused(file, "--codebook", codebook, "--label", "area"),
        run("up", file, "--codebook", codebook, "--label", "area")[2],
    ):
        assert '"Helth" (lines 2, 5), "99" (line 4).' in said
    assert studio.project_titles() == before and not (ato_home / "up").exists()
    done = imported(file, "--codebook", codebook, "--label", "area", "--unlabelled", "helth", "--unlabelled", 99)
    assert done["labelled"] == 5 and 'no label: "n/a"' in done["said"]


def read(tmp_path, columns, config=None, **flags):
    """Each row's answer as the config stores it, with no server."""
    size = len(next(iter(columns.values())))
    rows = [
        {"text": row["text"]} | {name: cells[i] for name, cells in columns.items()}
        for i, row in enumerate(reviews(size))
    ]
    table, question = read_table(write_csv(tmp_path / "in.csv", rows)), Question.from_flags(**flags)
    xml = config or (config_for(question) if question.has_answers else None)
    options = ImportOptions(coded=Coded(list(columns)), question=question)
    labels = layout_for(table, new_config(table, xml, options), options).labels
    return [
        [part for answer in read_answers(labels[row][0]).values() for part in answer.value] if row in labels else None
        for row in range(size)
    ]


def own(tags):
    return f'<View><Text name="text" value="$text"/>{tags}</View>'


@pytest.mark.parametrize(
    ("columns", "flags", "stored"),
    [
        ({"c": ["Spam", "ham", "SPAM ", "", "Spam", "?"]}, {}, [["Spam"], ["ham"], ["Spam"], None, ["Spam"], None]),
        ({"c": ["1", "0", "1.0", "0"]}, {}, [["1"], ["0"], ["1"], ["0"]]),
        ({"c": ["101", "20", "7"] * 2}, {}, [["101"], ["20"], ["7"]] * 2),
        ({"c": ["1", "5", "3"]}, {}, [["1"], ["5"], ["3"]]),
        ({"c": ["4 stars", "2.0", "★★★", "-"]}, {"scale": "1-5"}, [["4"], ["2"], ["3"], None]),
        ({"c": ["-2", "0", "+1"]}, {"scale": "-2..2"}, [["-2"], ["0"], ["1"]]),
        ({"c": ["Agree", "2", "DISAGREE"]}, {"scale": "1-3", "classes": "Disagree,Agree"}, [["3"], ["2"], ["1"]]),
        ({"c": ["n/a", "Yes", "-"]}, {"classes": "Yes,N/A"}, [["N/A"], ["Yes"], None]),
        ({"c": ["a; B", "b", "A"]}, {"multi": True}, [["a", "B"], ["B"], ["a"]]),
        (
            {"c": ["b|A", "['a']", "[]", ""]},
            {"classes": "a,b", "multi": True},
            [["a", "b"], ["a"], ["(none of these)"], None],
        ),
        ({"a": ["1", "0", ""], "b": ["1", "1", ""]}, {}, [["a", "b"], ["b"], None]),
        ({"c": ["1,5", "2", ""]}, {"config": own('<Number name="n" toName="text"/>')}, [[1.5], [2], None]),
        (
            {"c": ["01/02/2024", "25/02/2024"]},
            {"config": own('<DateTime name="d" toName="text" only="date"/>')},
            [["2024-02-01"], ["2024-02-25"]],
        ),
        (
            {"x": ["B", ""], "y": ["4", "2"]},
            {
                "config": own(
                    '<Rating name="r" toName="text"/><Choices name="c" toName="text"><Choice value="b"/></Choices>'
                )
            },
            [["b", 4], [2]],
        ),
    ],
)
def test_cells_are_read_as_people_type_them(columns, flags, stored, tmp_path):
    def plain(rows):
        return [row and sorted(str(part).lower() for part in row) for row in rows]

    assert plain(read(tmp_path, columns, **flags)) == plain(stored)


@pytest.mark.parametrize(
    ("cells", "flags", "said"),
    [
        (["a", "b", "a; b"], {}, "Give --multi"),
        (["a", "b", "a; b"], {"classes": "a,b"}, "give --multi"),
        (
            ["1", "7", "2.5"],
            {"scale": "1-5"},
            '"7" .line 3., "2.5" .line 4.. They can give a whole number from 1 up to 5',
        ),
        (["0.13", "2.71", "3.14"], {}, "neither classes nor whole points"),
        (["", ""], {}, "has no labels. Say what"),
    ],
)
def test_cells_in_doubt_are_refused(cells, flags, said, tmp_path):
    with pytest.raises(AtoError, match=said):
        read(tmp_path, {"c": cells}, **flags)


def test_prelabels_are_stored_as_that_models_and_shown_to_nobody(studio, team, codebook, tmp_path):
    rows, truth = bills(8, 0)
    rows = [row | {"gpt": f"{truth[row['id']].upper()}."} for row in rows]
    rows[0]["gpt"], rows[1]["gpt"] = "I cannot tell", ""
    done = imported(file := write_csv(tmp_path / "bills.csv", rows), "--codebook", codebook, "--prelabels", "gpt")
    project = done["project"]
    assert done["predictions"] == 6 and '"I cannot tell" (line 2)' in done["said"]
    rows[0]["gpt"], rows[2]["gpt"] = "hlt", "hlt"
    write_csv(file, rows)
    assert [imported(file, "--project", project, "--prelabels", "gpt")["predictions"] for _ in range(2)] == [2, 0]
    newest = {
        task["data"]["id"]: (each["model_version"], read_answers(each["result"])["label"].value)
        for task in tasks_of(studio, done, "predictions", "model_version", "result")
        for each in sorted(task["predictions"], key=lambda each: each["id"])
    }
    assert newest == {key: ("prelabels: gpt", [area]) for key, area in (truth | {"2": "Health"}).items() if key != "1"}
    assert all("gpt" not in task["data"] and task["meta"]["gold"] is None for task in tasks_of(studio, done))
    for person in team[:2]:
        task = person.next_task(project)
        assert not any(each["result"] for each in task["predictions"])
        assert run("reorder", "--project", project)[0]


def test_a_models_empty_tags_are_explained_and_can_be_added_as_none(studio, tmp_path):
    rows = [{"text": f"Ticket {index} about my card", "llm": tags} for index, tags in enumerate(["card, fees", "", ""])]
    flags = "--classes", "card,fees", "--multi", "--prelabels", "llm"
    done = imported(file := write_csv(tmp_path / "tickets.csv", rows), *flags)
    assert done["predictions"] == 1 and '"llm" is empty in 2 of the rows' in done["said"]
    write_csv(file, [row | {"llm": row["llm"] or "[]"} for row in rows])
    again = imported(file, "--project", done["project"], *flags)
    assert (again["created"], again["predictions"]) == (0, 2) and "is empty" not in again["said"]


def test_what_a_busy_server_drops_from_new_tasks_is_added(studio, codebook, tmp_path, monkeypatch):
    def as_a_locked_database_leaves_it(self, path, body=None, **params):
        if path.endswith("/import") and isinstance(body, list):
            body = [task | {"annotations": [], "predictions": []} for task in body]
        return self.request("POST", path, body, params)

    monkeypatch.setattr(type(studio), "post", as_a_locked_database_leaves_it)
    rows = [{"text": f"Bill {index}", "area": "Health" * (index < 2), "gpt": "Health"} for index in range(5)]
    flags = "--codebook", codebook, "--label", "area", "--prelabels", "gpt"
    done = imported(write_csv(tmp_path / "bills.csv", rows), *flags)
    fields = studio.project(done["project"]).fields
    assert (done["labelled"], done["predictions"]) == (2, 5)
    assert (fields["total_annotations_number"], fields["finished_task_number"]) == (2, 2)
    assert (fields["total_predictions_number"], fields["model_version"]) == (5, "")


def test_annotations_in_a_file_of_tasks_come_along(studio, tmp_path):
    def made(name, origin="manual", **fields):
        item = {"from_name": "mood", "to_name": "t", "type": "choices", "value": {"choices": [name]}, "origin": origin}
        return {"result": [item], "completed_by": {"email": "gone@example.org"}, "lead_time": 4.5} | fields

    annotations = [
        [made("Glad"), made("Sad")],
        [made("Sad", "prediction")],
        [made("Glad", was_cancelled=True)],
        [made("Glad", lead_time=None, parent_prediction=3)],
        [],
    ]
    tasks = [
        {"data": {"id": str(number), "text": row["text"]}, "annotations": its}
        for number, (row, its) in enumerate(zip(reviews(5), annotations, strict=True))
    ]
    file = write_lines(tmp_path / "tasks.jsonl", tasks)
    done = imported(file)
    assert "Give --label mood" in done["said"] and done["labelled"] == 0
    assert '"Sad"' in refused(file, "--classes", "Glad,Cross")
    assert imported(file, "--classes", "Glad,Cross", "--no-annotations")["labelled"] == 0
    done = imported(file, "--project", done["project"], "--label", "mood")
    assert labels_in(studio, done) == {"0": ["Glad", "Sad"], "1": ["Sad"]}
    assert run("export", "--project", done["project"], "-o", tmp_path / "out.jsonl")[0]
    exported = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [(row["origin"], row["lead_time"]) for row in exported] == [("imported", None)] * 2 + [("accepted", None)]


def test_the_users_table_can_be_put_together_again(studio, codebook, tmp_path):
    rows = [row | {"text": "short", "note": {"by": "A", "llm": "tax"}} for row in bills(30, 5)[0]]
    rows[7] = rows[6]
    flags = "--text", "Bill text", "--label", "area", "--prelabels", "note.llm"
    done = imported(write_lines(tmp_path / "a.jsonl", rows[:20]), "--codebook", codebook, *flags, "--budget", 6)
    imported(write_lines(tmp_path / "a.jsonl", rows[:25]), "--project", done["project"], *flags)
    imported(write_lines(tmp_path / "b.jsonl", rows[25:]), "--project", done["project"], *flags)
    files = ImportedFiles.read(studio, studio.project(done["project"]))
    columns, found, tasks = files.table(tasks_of(studio, done))
    assert (columns, found) == (list(rows[0]), rows)
    assert [task["data"]["id"] for task in tasks] == [row["id"] for row in rows]


@pytest.mark.parametrize(
    "columns", ["label source confidence", "label ato_source confidence", "a_label a_source a_confidence"]
)
def test_a_models_labels_in_a_data_set_do_not_come_back_as_peoples(studio, codebook, tmp_path, columns):
    rows, truth = bills(4, 0)
    names, sources = columns.split(), ["person", "model", "consensus", "model"]
    rows = [
        row | dict(zip(names, (truth[row["id"]], source, ""), strict=True))
        for row, source in zip(rows, sources, strict=True)
    ]
    done = imported(write_csv(tmp_path / "coded.csv", rows), "--codebook", codebook, "--label", names[0])
    assert labels_in(studio, done).keys() == {"0", "2"} and "a model gave 2 of the labels" in done["said"]


def test_a_class_that_was_mapped_agrees_with_its_new_name_in_the_file(studio, tmp_path):
    rows = [{"text": f"Bill number {at}", "area": area} for at, area in enumerate(["health", "trade", "health"])]
    project = imported(file := write_csv(tmp_path / "bills.csv", rows), "--label", "area")["project"]
    config = studio.project(project).fields["label_config"]
    studio.update_project(project, label_config=config.replace('<Choice value="health"', '<Choice value="care"'))
    assert run("labels", "--project", project, "--map", "health=care")[0]
    rows[0]["area"], rows[2]["area"] = "care", "trade"
    said = imported(write_csv(file, rows), "--project", project, "--label", "area")["said"]
    assert ", line 4: the project has another label" in said
