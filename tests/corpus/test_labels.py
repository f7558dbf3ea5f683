import json
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ato.corpus.errors import AtoError
from ato.corpus.labels import read_labels
from ato.corpus.scale import Kind, Scale
from ato.corpus.spellings import stored
from ato.corpus.spellings.dates import format_days, parse_days
from ato.corpus.tables.table import Table

JANUARY_31 = 19_753.0


def read(cells, kind=None, column="Label", **options):
    table = Table(Path("in.csv"), [column], [{column: cell} for cell in cells])
    return read_labels(table, column.lower(), kind, **options)


@pytest.mark.parametrize(
    ("cells", "scale"),
    [
        ([1, 2, 5, None], Scale(Kind.RATING, (1, 2, 3, 4, 5))),
        ([0, 1], Scale(Kind.RATING, (0, 1))),
        ([-1, 1], Scale(Kind.RATING, (-1, 1))),
        (["3"], Scale(Kind.RATING, (3,))),
        (["3,5", "4", "5.0"], Scale(Kind.RATING, (3.5, 4, 4.5, 5))),
        ([1990, 1991, 1992], Scale(Kind.NUMBER, low=1990, high=1992, step=1)),
        (range(1900, 2020, 10), Scale(Kind.NUMBER, low=1900, high=2010, step=10)),
        ([0.25, 19.99, 3], Scale(Kind.NUMBER, low=0.25, high=19.99, step=0.01)),
        ([1 / 3, 2.5], Scale(Kind.NUMBER, low=1 / 3, high=2.5)),
        (["2024-01-31", "2024-02-01"], Scale(Kind.DATE, low=JANUARY_31, high=JANUARY_31 + 1, step=1)),
        (["2024-01-31T12:00"], Scale(Kind.DATE, low=JANUARY_31 + 0.5, high=JANUARY_31 + 0.5)),
        (["food ", "Food", "Food", "Ｆｏｏｄ.", "Fast  post"], Scale(Kind.CLASS, ("Fast post", "Food"))),
        ([True, True, False, "TRUE", "yes"], Scale(Kind.CLASS, ("false", "true"))),
        (["Cafe\u0301", "Café.", "Café"], Scale(Kind.CLASS, ("Café",))),
        (["none", "mild", "N/A"], Scale(Kind.CLASS, ("mild", "none"))),
        (["EU", "NA", "AS"], Scale(Kind.CLASS, ("AS", "EU", "NA"))),
        (["+", "-", "0"], Scale(Kind.CLASS, ("+", "-", "0"))),
        (["01", "02", "10"], Scale(Kind.CLASS, ("01", "02", "10"))),
        (["May", "March", "1st"], Scale(Kind.CLASS, ("1st", "March", "May"))),
        (["5 kg", "300 g"], Scale(Kind.CLASS, ("300 g", "5 kg"))),
        ([["b", "a"], [], '["A", "c"]', "['a' 'b']", '{"choices": ["a"]}'], Scale(Kind.MULTI, ("a", "b", "c"))),
    ],
)
def test_the_scale_follows_from_the_values(cells, scale):
    assert read(cells).scale == scale


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["4", "4.0", " 4,0 ", 4, "４"], [4] * 5),
        (["1,234", "2,5", "1.234,5", "1 234"], [1.234, 2.5, 1234.5, 1234]),
        (["1,234", "2.5", "1e3", "−2"], [1234, 2.5, 1000, -2]),
        (["1.234", "2"], [1.234, 2]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["$4.50", "$1,200.00"], [4.5, 1200]),
        (["1 star", "4 Stars"], [1, 4]),
        (["4/5", "2/5"], [4, 2]),
        (["4", "", " ", None, "N/A", "NaN", "null", "None", "-", "?", "#N/A"], [4] + [None] * 10),
        ([["b", "a", "a"], [], None, "a"], [("a", "b"), (), None, ("a",)]),
    ],
)
def test_spellings_give_their_values(cells, values):
    assert read(cells).values == values


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31", "2024/1/31", "20240131", "31/01/2024", "1/31/2024", "1/31/24", "31.01.2024", "31. 1. 2024",
        "31-Jan-24", "31 January 2024", "Jan 31st, 2024", "Wednesday, January 31, 2024", "2024年1月31日",
        "2024-01-31 00:00:00", "2024-01-31T01:00:00+01:00", "1/31/2024 12:00 AM", "45322", 45322,
    ],
)  # fmt: skip
def test_date_spellings_give_the_same_day(text):
    labels = read([text], column="date")
    assert labels.values == [JANUARY_31]
    assert read([labels.write(JANUARY_31)], column="date").values == [JANUARY_31]


def test_one_clear_date_or_dots_settle_day_and_month():
    assert read(["01/02/2024", "31/01/2024"]).values[0] == JANUARY_31 + 1
    assert read(["02/01/2024", "01/31/2024"]).values[0] == JANUARY_31 + 1
    assert read(["01.02.2024"]).values[0] == JANUARY_31 + 1


@given(st.datetimes().map(lambda moment: moment.replace(microsecond=0)))
def test_days_and_text_are_inverses(moment):
    assert format_days(parse_days(moment.isoformat())) == moment.isoformat().removesuffix("T00:00:00")


@given(st.lists(st.dates(date(1000, 1, 1)), min_size=1), st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %B %Y"]))
def test_dates_go_back_as_they_were_spelled(days, pattern):
    cells = [day.strftime(pattern) for day in days]
    labels = read(cells)
    assert list(map(labels.write, labels.values)) == cells


@given(st.lists(st.integers(-(10**6), 10**6), min_size=1) | st.lists(st.floats(-1e9, 1e9), min_size=1))
def test_numbers_go_back_with_their_value_and_type(cells):
    labels = read(cells)
    written = list(map(labels.write, labels.values))
    assert written == cells
    assert list(map(type, written)) == list(map(type, cells))


@pytest.mark.parametrize(
    ("cells", "kind", "label", "written"),
    [
        ([1, 2, 5], None, 3.0, 3),
        ([1.0, 2.0, 5.0], None, 3.0, 3.0),
        (["1", "2", "5"], None, 3.0, "3"),
        (["1,5", "2", "5"], None, 3.5, "3,5"),
        (["$4.50", "$19.99"], None, 7.1, "$7.10"),
        ([True, False], None, "true", True),
        ([10, 20, "20.0"], "class", "20", 20),
        ([["a"], ["b"]], None, ("a", "b"), ["a", "b"]),
        ([[1], [2]], None, ("1", "2"), [1, 2]),
        (['["a"]', '["b"]'], None, ("a", "b"), '["a", "b"]'),
        (["a; b", "c"], "multi", ("a", "c"), "a; c"),
        (["a|b", "c"], "multi", ("a", "c"), "a|c"),
        (["2024-01", "2024-05"], None, JANUARY_31, "2024-02"),
        ([1990, 2030], "date", JANUARY_31, 2024),
    ],
)
def test_a_prediction_takes_the_columns_type_and_spelling(cells, kind, label, written):
    assert repr(read(cells, kind).write(label)) == repr(written)


def test_the_last_moment_of_the_calendar_can_be_written():
    labels = read(["2024-01-31 10:00:00", "9999-12-31 23:59:59.997"])
    assert labels.write(labels.values[1]) == "9999-12-31T23:59:59"


def test_a_list_of_python_bytes_gives_names_that_a_saved_model_can_hold():
    labels = read(["[b'late']", "[b'late', b'rude']"])
    assert stored.from_json(json.loads(json.dumps(stored.to_json(labels.spelling)))).write(("rude",)) == '["rude"]'


def test_an_estimate_keeps_its_fraction():
    assert read([1, 5]).spelling.write_estimate(3.14159) == 3.1416
    assert read(["1,5", "5"]).spelling.write_estimate(3.25) == "3,25000"
    assert read(["31/01/2024"]).spelling.write_estimate(JANUARY_31 + 0.8) == "01/02/2024"


def test_the_kind_can_be_overridden():
    assert read([1, 2, 3], "number").scale == Scale(Kind.NUMBER, low=1, high=3, step=1)
    assert read([0, 1, 20], "rating").scale.choices == tuple(range(21))


@pytest.mark.parametrize(
    ("cells", "kind", "message"),
    [
        (["", "n/a"], None, "has no labels"),
        (["1", "2", "3", "four"], None, 'row 4: "four" .* is not a number.*--kind class'),
        (["1", "2", "3", "inf"], None, "row 4"),
        (["7", "1,234"], None, "row 2: .* could be 1.234 or 1234"),
        (["03/03/2024", "01/02/2024"], None, "row 2: .* day or the month.*year first"),
        (["31/01/2024", "01/31/2024"], None, "row 2: .* month first, but 31/01/2024"),
        (["2024-01-31"] * 3 + ["2024-02-30"], None, "row 4: .* not a date"),
        (["3. März 2024", "1. Mai 2024"], None, "row 1: .* not a date"),
        (["good"], "number", "not a number"),
        ([["a"], '["b"'], None, "row 2: .* not a list"),
        ([["a"]], "class", "--kind multi"),
        ([[]], None, "names no class"),
        (range(500), "rating", "--kind number"),
        ([1], "stars", "--kind one of: rating"),
    ],
)
def test_a_doubtful_label_is_refused_with_its_row_and_the_fix(cells, kind, message):
    with pytest.raises(AtoError, match=message):
        read(cells, kind)


def test_a_number_too_large_to_square_is_refused_with_its_row():
    with pytest.raises(AtoError, match=r"row 2: .* beyond"):
        read([1, -1e200, 3])


@pytest.mark.parametrize(
    ("cells", "kind", "first"),
    [
        (["2,14", "14", "2,27", "14,27", "27", "2,14", "2,27"], "multi", ("14", "2")),
        (["2,14,27", "14"], "multi", ("14", "2", "27")),
        (["2;14", "14"], "multi", ("14", "2")),
        (["2 14", "14"], "multi", ("14", "2")),
        ([[1, 0, 1], [0, 0, 0], [0, 1, 0]], "multi", ("1", "3")),
        (["[1, 0]", "[0, 1]"], "multi", ("1",)),
        ([[True, False], [False, False]], "multi", ("1",)),
        (["1,0,0", "0,1,1"], "multi", ("1",)),
        ([{"late": 1, "rude": 0}, {"late": 0, "rude": 1}], "multi", ("late",)),
        ([[0], [0, 1], [1]], "multi", ("0",)),
        (['[{"rating": 4}]', '[{"rating": 1}]'], "rating", 4),
        ([[{"number": 3}], [{"number": 4}]], "number", 3),
        ([[{"datetime": "2024-01-31"}]], "date", JANUARY_31),
        ([[{"taxonomy": [["Shop", "late"]]}], [{"taxonomy": [["Site"]]}]], "class", "Shop > late"),
        ([[{"taxonomy": [["Shop", "late"], ["Site"]]}], [{"taxonomy": [["Site"]]}]], "multi", ("Shop > late", "Site")),
        (['{"choices": ["a", "b"]}', "a"], "multi", ("a", "b")),
    ],
)
def test_each_layout_is_read_and_written_back_as_it_was_even_after_storage(cells, kind, first):
    labels = read([*cells, None])
    assert (labels.scale.kind, labels.values[0], labels.values[-1]) == (kind, first, None)
    spelling = stored.from_json(json.loads(json.dumps(stored.to_json(labels.spelling))))
    assert [spelling.write(label) for label in labels.values[:-1]] == cells


def test_vectors_are_never_read_as_the_codes_0_and_1():
    assert read([[1, 0, 0], [], [None] * 3, [0, 0, 0]]).values == [("1",), None, None, ()]
    with pytest.raises(AtoError, match=r"row 1: .* 0/1 vector"):
        read([[1, 0, 0], [0, 1]])


def test_names_between_marks_get_a_hint(caplog):
    assert read(["late; rude", "late", "rude"]).scale.kind is Kind.CLASS
    assert "--kind multi" in caplog.text


def test_a_vector_as_numpy_prints_it_is_a_vector():
    assert read(["[1 0 1]", "[0 1 0]"]).values == read(["[1. 0. 1.]", "[0. 1. 0.]"]).values == [("1", "3"), ("2",)]


@pytest.mark.parametrize(
    "cells",
    [
        ["3,5", "5", "4,5", "4", "1,5", "2,5", "3,5"],
        ["1,25", "2,5", "3,75", "1,5", "2,25", "3"],
        [f"{whole},{tenth}" for whole in range(1, 6) for tenth in range(1, 6)],
    ],
)
def test_decimal_commas_are_not_lists_of_codes(cells):
    assert read(cells).values[0] == float(cells[0].replace(",", "."))


def test_a_column_for_each_tag_is_one_answer():
    rows = [{"late": "1", "rude": "0"}, {"late": "", "rude": "1"}, {"late": "0", "rude": "0"}, {"late": "", "rude": ""}]
    table = Table(Path("in.csv"), ["late", "rude"], rows)
    labels = read_labels(table, ["late", "rude"])
    assert labels.values == [("late",), ("rude",), (), None]
    assert labels.write(("rude",)) == {"late": "0", "rude": "1"}
    assert read_labels(table, ["late", "rude"], unlabelled=["0,0"]).values[2] is None
    rows[1]["rude"] = "very"
    with pytest.raises(AtoError, match=r"row 2: .* one --label at a time"):
        read_labels(table, ["late", "rude"])


def test_the_user_says_which_cells_are_no_label():
    assert read([0, -1, -1.0, 2, "N/A"], unlabelled=["-1"]).values == [0, None, None, 2, None]
    assert read([["a"], []], unlabelled=["[]"]).values == [("a",), None]
    assert read(["NA", "APAC", "N/A"], keep=["NA"]).values == ["NA", "APAC", None]


def test_a_wild_value_does_not_stretch_the_scale():
    assert read([1, 2, 3, 4, 5] * 4 + [55]).scale == Scale(Kind.RATING, (1, 2, 3, 4, 5))
    assert read([-999, *range(10, 60), 9999]).scale == Scale(Kind.NUMBER, low=10, high=59, step=1)
    assert read([0] * 40 + [1]).scale == Scale(Kind.RATING, (0, 1))


def test_a_spans_label_is_one_class_whatever_its_case():
    rows = [{"spans": [[0, 3, name]]} for name in ("city", "City.", "city")]
    labels = read_labels(Table(Path("in.jsonl"), ["spans"], rows), "spans")
    assert (labels.scale.choices, set(labels.values)) == (("city",), {((0, 3, "city"),)})


@pytest.mark.parametrize(
    "cells",
    [
        ["('late', 'rude')", "('late',)", "()"],
        ["{'rude', 'late'}", "{'late'}", "set()"],
        ['c("late", "rude")', "late", "character(0)"],
    ],
)
def test_tuples_sets_and_the_vectors_of_r_are_lists(cells):
    assert read(cells).values == read(cells, "multi").values == [("late", "rude"), ("late",), ()]


@pytest.mark.parametrize("cell", ["late\r\nrude\n", "late, rude", "late,\nrude", "['late'\n 'rude']"])
def test_a_line_break_or_another_mark_between_known_names_splits_them(cell):
    assert read([cell, "late; lost", "rude"], "multi").values[0] == ("late", "rude")


def test_an_option_of_a_form_keeps_its_commas(caplog):
    labels = read(["Food, wine, and beer", "Food, wine, and beer, Price", "Price", "Food, wine, and beer"], "multi")
    assert labels.scale.choices == ("Food, wine, and beer", "Price")
    assert labels.write(labels.scale.choices) == "Food, wine, and beer, Price"
    assert 'never occur apart: "Food, wine, and beer".' in caplog.text


def test_pairs_of_numbers_in_parentheses_are_classes_unless_other_cells_are_tuples():
    assert read(["(1,2)", "(3, 10)", "more"]).values == ["(1,2)", "(3, 10)", "more"]
    assert read(["(1, 2)", "(3,)"]).values == [("1", "2"), ("3",)]


def test_a_box_may_be_ticked_with_its_options_name():
    rows = [{"Q1_1": "Late", "Q1_2": ""}, {"Q1_1": "Late", "Q1_2": "Rude"}, {"Q1_1": "", "Q1_2": ""}]
    labels = read_labels(Table(Path("in.csv"), list(rows[0]), rows), list(rows[0]))
    assert labels.values == [("Q1_1",), ("Q1_1", "Q1_2"), None]
    spelling = stored.from_json(stored.to_json(labels.spelling))
    assert [spelling.write(label) for label in labels.values[:2]] == rows[:2]


def test_a_spreadsheets_error_is_no_class():
    assert read(["late", "#NAME?", "#NULL!", "#NV", "rude"]).scale.choices == ("late", "rude")


@pytest.mark.parametrize("tick", ["x", "Late"])
def test_a_row_with_no_tick_is_said_to_be_unlabelled_until_it_has_a_0(tick, caplog):
    rows = [{"late": tick, "rude": ""}, {"late": "", "rude": tick}, *({"late": "", "rude": ""} for _ in "ab")]
    table = Table(Path("in.csv"), ["late", "rude"], rows)
    assert read_labels(table, ["late", "rude"]).values[2] is None
    rows[2]["late"] = "0"
    assert read_labels(table, ["late", "rude"]).values[2:] == [(), None]
    assert caplog.text.count("put 0 in one of the columns") == 1


@pytest.mark.parametrize("cells", [["[0,10]", "(10,20]"], ["[0, 10)", "[10, 20]"]])
def test_ranges_are_classes(cells):
    assert read(cells).values == cells
