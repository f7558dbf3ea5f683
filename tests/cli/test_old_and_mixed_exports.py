"""Label Studio's answers in every shape, through the commands: flat, old, and of mixed kinds."""

import json
import re
import secrets

import pytest

from ato.corpus.errors import AtoError
from ato.corpus.tables.reading import read_table
from ato.projects.status import doubts
from tests.exports import annotation, item, stamp, task, write_export
from tests.marks import regression
from tests.reviews import SUBJECTS, reviews

ROWS = reviews(24)
TEXTS = [row["text"] for row in ROWS]


def minimal(data, answers):
    """A JSON-MIN export: each task's data, then its id, its answers and its annotation's own fields."""
    times = [{"created_at": stamp(60 * n), "updated_at": stamp(60 * n), "lead_time": 4.5} for n in range(len(ROWS))]
    return json.dumps(
        [
            data(row) | {"id": n} | answers(row) | {"annotator": 1, "annotation_id": n} | times[n]
            for n, row in enumerate(ROWS)
        ]
    )


@pytest.fixture
def exported(run, tmp_path):
    def exported(content, flags=""):
        (tmp_path / "export.json").write_text(content)
        said = run(f"export export.json -o out.jsonl {flags}").said
        return read_table(tmp_path / "out.jsonl"), said

    return exported


@pytest.mark.regression
def test_a_pairwise_choice_is_found_in_a_flat_export(exported):
    table, _ = exported(
        minimal(lambda row: {"a": row["text"], "b": TEXTS[0]}, lambda _: {"pw": [{"selected": "left"}]})
    )
    assert all("left" in str(label) for label in table.values("label"))


@pytest.mark.parametrize("flags", [regression(""), regression("--text english"), "--label french"])
def test_a_translation_is_the_answer_and_not_the_document(exported, flags):
    content = minimal(lambda row: {"english": row["text"]}, lambda row: {"french": f"En un mot : {row['text']}"})
    table, _ = exported(content, flags)
    assert (table.values("text"), table.values("label")) == (TEXTS, [f"En un mot : {text}" for text in TEXTS])


@pytest.mark.regression
def test_a_comment_beside_a_choice_is_kept(exported):
    def answers(row):
        return {"why": f"It is number {row['id']}", "team": row["subject"]}

    table, _ = exported(minimal(lambda row: {"text": row["text"]}, answers))
    assert table.values("label") == [row["subject"] for row in ROWS]
    assert table.values("label_why") == [answers(row)["why"] for row in ROWS]


@pytest.mark.regression
def test_a_column_that_may_be_an_answer_is_named(exported):
    content = minimal(lambda _: {}, lambda row: {"text": row["text"], "why": f"It is {row['id']}", "team": "a"})
    assert re.search('"why".*--label', exported(content)[1])
    assert exported(content, "--label team --label why")[0].values("label_why")[0] == f"It is {ROWS[0]['id']}"


@pytest.mark.regression
def test_an_export_from_before_label_studio_1_is_read(exported):
    result = [{"from_name": "team", "to_name": "text", "type": "choices", "value": {"choices": ["a"]}}]
    done = [{"id": n, "created_at": 1_600_000_000 + 9 * n, "lead_time": 7.5, "result": result} for n in range(3)]
    table, _ = exported(
        json.dumps([{"id": n / 1, "data": {"text": TEXTS[n]}, "completions": [done[n]]} for n in range(3)])
    )
    assert (table.values("label"), table.values("lead_time")) == (["a"] * 3, [7.5] * 3)
    assert repr(table.values("task_id")) == "[0, 1, 2]"
    assert table.rows[0]["created_at"].startswith("2020-09-13T12:26:40")


@pytest.mark.regression
def test_evaluate_reads_a_flat_exports_taxonomy_cells(run, tmp_path):
    content = minimal(
        lambda row: {"text": row["text"]}, lambda row: {"tree": [{"taxonomy": [["all", row["subject"]]]}]}
    )
    (tmp_path / "export.json").write_text(content)
    assert json.loads(run("evaluate export.json --label tree --model ridge --folds 2 --json").out)["n_labels"] == 24


@pytest.mark.regression
def test_predict_and_evaluate_take_a_full_exports_labels_from_its_annotations(run, tmp_path):
    rows = reviews(90)

    def answer(name, by):
        return annotation(
            [item("verdict", "choices", [name.replace("music", "N/A")]), item("topic", "choices", [name])], by=by
        )

    # The last of three annotators is wrong, and outvoted. A skip is no label.
    done = [
        task(r["text"], answer(r["subject"], 1), answer(r["subject"], 2), answer("x", 3), topic=0) for r in rows[:70]
    ]
    skipped = [task(row["text"], annotation([], was_cancelled=True), topic=0) for row in rows[70:]]
    write_export(tmp_path / "export.json", done + skipped)
    run("predict export.json --label verdict -o out.jsonl --model ridge")
    assert 'one of: "verdict"' in run("predict export.json --label team -o out.jsonl", ok=False).said
    table, truth = read_table("out.jsonl"), [row["subject"].replace("music", "N/A") for row in rows]
    assert (table.values("verdict"), table.values("prediction")) == (truth[:70] + [None] * 20, [None] * 70 + truth[70:])
    scores = json.loads(run("evaluate export.json --label verdict --model ridge --folds 2 --json").out)
    assert (scores["n_labels"], scores["kind"]) == (70, "class")
    # The note of its group that ato leaves on a task has this name too.
    assert json.loads(run("evaluate export.json --label topic --model ridge --folds 2 --json").out)["n_labels"] == 70


def marked(row):
    start = row["text"].index(" for my")
    return {
        "from_name": "c",
        "to_name": "text",
        "type": "labels",
        "value": {"start": 13, "end": start, "labels": ["X"]},
    }


@pytest.mark.parametrize(
    ("kind", "old"), [("spans", marked), ("rating", lambda row: item("c", "rating", row["stars"]))]
)
def test_answers_of_two_kinds_under_one_name_are_both_kept(run, tmp_path, kind, old):
    rows = reviews(60)
    results = [[old(row) if n < 20 else item("c", "choices", [row["subject"]])] for n, row in enumerate(rows)]
    tasks = [task(row["text"], annotation(results[n], at=9 * n), topic=0) for n, row in enumerate(rows)]
    tasks[-1]["annotations"].append(annotation([item("c", "choices", ["other"])], at=900, by=2))
    write_export(tmp_path / "e.json", tasks)
    subjects = [None] * 20 + [row["subject"] for row in rows[20:]]

    assert f'"c_{kind}" (20), "c_choices" (41)' in run("export e.json -o out.jsonl").said
    table = read_table("out.jsonl")
    assert table.values("label")[:60] == table.values("label_c_choices")[:60] == subjects
    assert [cell is not None for cell in table.values(f"label_c_{kind}")] == [True] * 20 + [False] * 41
    report = json.loads(run("report e.json -o out.html --json").out)
    assert "left_out" not in report and [one["control"] for one in report["disagreements"]] == ["c_choices"]
    assert "c_choices" in run("review e.json -o out.jsonl").said and len(read_table("out.jsonl").rows) == 1
    for line in ("export e.json -o out.jsonl", "predict e.json -o out.jsonl", "evaluate e.json"):
        assert f'one of: "c_{kind}", "c_choices"' in run(f"{line} --label c", ok=False).said
    for name, count in ((f"c_{kind}", 20), ("c_choices", 40)):
        assert json.loads(run(f"predict e.json -o out.jsonl --label {name} --json").out)["labelled"] == count
    assert json.loads(run("evaluate e.json --label c_choices --model ridge --folds 2 --json").out)["n_labels"] == 40


def test_the_advice_for_importing_the_other_kind_of_answer_works(run, studio, tmp_path):
    results = [marked(row) if row in ROWS[:4] else item("c", "choices", [row["subject"]]) for row in ROWS]
    write_export(tmp_path / "e.json", [task(text, annotation([one])) for text, one in zip(TEXTS, results, strict=True)])
    first = run(f"import e.json --title {secrets.token_hex(4)} --label c_choices")
    second = run(f"import e.json --title {secrets.token_hex(4)} {re.search('Give (--label .*?) ', first.said)[1]}")
    assert "20 rows came with labels" in first.out and "4 rows came with labels" in second.out


def test_the_advice_for_two_kinds_in_one_column_of_a_flat_export_works(run, exported):
    content = minimal(
        lambda row: {"text": row["text"]}, lambda row: {"c": [{"rating": 3}] if row in ROWS[:4] else row["subject"]}
    )
    assert exported(content, "--label c_rating")[0].values("label") == [3] * 4 + [None] * 20
    assert 'one of: "c_rating", "c_choices"' in run("export export.json -o out.jsonl --label C", ok=False).said


def test_one_line_of_free_text_and_several_are_of_one_kind(exported):
    content = minimal(
        lambda row: {"text": row["text"]}, lambda row: {"why": {"text": ["a", "b"]} if row is ROWS[5] else "c"}
    )
    assert exported(content)[0].values("label") == ["c"] * 5 + ["a\nb"] + ["c"] * 18


def test_spans_under_the_name_of_a_projects_choices_are_counted_until_dismissed(run, new_project, monkeypatch):
    choices = "".join(f'<Choice value="{name}"/>' for name in SUBJECTS)
    config = f'<View><Text name="text" value="$text"/><Choices name="c" toName="text">{choices}</Choices></View>'
    results = [[marked(row) if n < 3 else item("c", "choices", [row["subject"]])] for n, row in enumerate(ROWS)]
    tasks = [
        {"data": {"text": text}, "annotations": [{"result": one}]} for text, one in zip(TEXTS, results, strict=True)
    ]
    project = f"--project {new_project([*tasks, {'data': {'text': 'A kettle'}}], config).id}"
    counted = '3 of the 24 answers to "c": "(spans)" (3)'
    monkeypatch.setattr(doubts, "FEW_ANNOTATIONS", 0)
    assert counted in run(f"status {project}").out
    assert counted in run(f"predict {project} -o out.jsonl", ok=False).said
    assert counted in run(f"export {project} -o out.jsonl").said
    assert read_table("out.jsonl").values("label")[2:4] == [[marked(ROWS[2])["value"]], ROWS[3]["subject"]]
    run(re.search(r"ato (labels .* --dismiss .*)", run(f"labels {project}").out)[1])
    assert json.loads(run(f"predict {project} -o out.jsonl --json").out)["quality"]["c"]["n_labels"] == 21


@pytest.mark.regression
def test_one_answer_that_the_server_cannot_send_costs_no_other(run, studio, new_project):
    config = '<View><Text name="text" value="$text"/><Labels name="l" toName="text"><Label value="X"/></Labels></View>'

    def spans(text):
        value = {"start": 0, "end": 3, "text": text, "labels": ["X"]}
        return {"result": [{"from_name": "l", "to_name": "text", "type": "labels", "value": value}]}

    project = new_project([{"data": {"text": f"ab😀 {n}"}, "annotations": [spans("ab😀")]} for n in range(5)], config)
    broken = list(studio.tasks(project.id, []))[2]["id"]
    with pytest.raises(AtoError, match="500"):
        studio.post(f"/api/tasks/{broken}/annotations/", spans("ab\ud83d"))
    said = run(f"export --project {project.id} -o out.jsonl").said
    assert (f"of task {broken} is left out" in said, len(read_table("out.jsonl").rows)) == (True, 5)
    studio.delete(re.search(r"DELETE (\S+)", said)[1])
    assert len(studio.get(f"/api/tasks/{broken}/")["annotations"]) == 1
