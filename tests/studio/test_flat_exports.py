import pytest

from ato.studio.exports.flat import Answers, as_task, find_answers


def find_controls(rows):
    return find_answers(rows).names


def table(order, count=8, **cells):
    usual = {
        "id": range(count),
        "text": [f"document {n}" for n in range(count)],
        "app": ["one", "two"] * (count // 2),
        "mood": ["good", "good", "bad", "bad"] * (count // 4),
        "annotator": ["1"] * count,
        "lead_time": ["2.5"] * count,
    }
    return [{name: (usual | cells)[name][n] for name in order.split()} for n in range(count)]


def test_answers_stand_between_id_and_annotator():
    assert find_controls(table("text app id mood annotator lead_time")) == ["mood"]


def test_a_column_added_at_the_end_is_no_answer():
    assert find_controls(table("text id mood annotator lead_time app")) == ["mood"]


def test_in_sorted_columns_a_lone_column_of_choices_is_the_answer():
    assert find_controls(table("annotator id lead_time mood text")) == ["mood"]


def test_a_category_in_the_data_is_never_guessed_to_be_the_answer():
    found = find_answers(table("annotator app id lead_time mood text"))
    assert (found.names, found.doubtful) == ([], ["app", "mood", "text"])


def test_a_task_without_annotation_shows_which_columns_are_data():
    rows = table("annotator app id lead_time mood text")
    rows[0] |= {"annotator": "", "lead_time": "", "mood": ""}
    assert find_controls(rows) == ["mood"]
    assert as_task(rows[0], Answers(["mood"], set(), []))["annotations"] == []


def test_a_column_that_differs_within_a_task_is_an_answer():
    rows = table("annotator app id lead_time mood text", id=[1] * 8, app=["one"] * 8, text=["same"] * 8)
    assert find_controls(rows) == ["mood"]


@pytest.mark.parametrize("cell", ['[{"rating": 4}]', [{"rating": 4}]])
def test_a_structured_answer_is_read_from_json_text_or_as_it_is(cell):
    rows = table("annotator app id lead_time stars text", stars=[cell] * 8, id=["007"] * 8, app=["a"] * 8, text="t" * 8)
    assert find_controls(rows) == ["stars"]
    task = as_task(rows[0], find_answers(rows))
    assert task["annotations"][0]["result"] == [{"from_name": "stars", "value": {"rating": 4}}]
    assert (task["id"], task["annotations"][0]["completed_by"]) == ("007", 1)
