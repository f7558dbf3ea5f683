import csv
import tracemalloc
from datetime import datetime

import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ato.corpus.errors import AtoError
from ato.corpus.formats import parquet, workbook
from ato.corpus.tables.reading import read_table
from ato.corpus.writing import check_output, write_table

ENDINGS = ["csv", "tsv", "csv.gz", "json", "jsonl", "jsonl.gz", "parquet", "xlsx"]
FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "{=1}"]

letters = st.characters(codec="utf-8", exclude_characters="\0")
texts = st.text(letters) | st.text(" \t\r\n\"',;|=+-@15") | st.sampled_from(["007", "_x000D_", "<r>&</r>", "'=1"])
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3))


def round_trip(path, rows):
    assert write_table(path, list(rows[0]), iter(rows)) == len(rows)
    return read_table(path).rows


@pytest.mark.parametrize("ending", ENDINGS)
@given(pairs=st.lists(st.tuples(texts, texts), min_size=1, max_size=6))
@example(pairs=[(text, f"'{text}") for text in [*FORMULAS, "-5", "_x000D_", "<r>&</r>", "a\r\nb\x1b"]])
def test_any_text_comes_back_unchanged(tmp_path, ending, pairs):
    rows = [{"id": f"{index:03}", "text": text, "note": note} for index, (text, note) in enumerate(pairs)]
    found = round_trip(tmp_path / f"out.{ending}", rows)
    assert [{key: value or "" for key, value in row.items()} for row in found] == rows


@pytest.mark.parametrize("ending", ["json", "jsonl", "parquet"])
@given(cells=st.lists(values, max_size=4))
def test_json_values_keep_their_types(tmp_path, ending, cells):
    rows = [{"text": "x", "value": cell} for cell in [*cells, {"nested": 1}]]
    assert repr(round_trip(tmp_path / f"out.{ending}", rows)) == repr(rows)


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx"])
@given(column=st.lists(st.text('ab ,;|\t"\n', min_size=1).filter(str.strip), min_size=1, max_size=6))
def test_a_single_column_comes_back_unchanged(tmp_path, ending, column):
    rows = [{"text": text} for text in column]
    assert round_trip(tmp_path / f"out.{ending}", rows) == rows


def test_a_parquet_column_takes_a_type_that_fits_its_last_row_too(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 1)
    first = {"late": None, "wider": 1, "mixed": 1, "long": 2**62 + 1, "names": [], "flag": True}
    last = {"late": 3, "wider": 2.5, "mixed": "x", "long": 0.5, "names": ["a"], "flag": None}
    found = round_trip(tmp_path / "out.parquet", [first, last])
    assert found == [first | {"mixed": "1", "long": str(2**62 + 1)}, last | {"long": "0.5"}]
    types = [str(kind) for kind in pq.read_schema(tmp_path / "out.parquet").types]
    assert types == ["int64", "double", "string", "string", "list<element: string>", "bool"]


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "xlsx"])
def test_numpy_values_times_and_missing_keys_are_written(tmp_path, ending):
    row = {"text": "cut \ud83d", "n": np.int64(3), "x": np.float32(0.5), "nan": np.nan, "at": datetime(2024, 1, 31, 9)}
    write_table(tmp_path / f"out.{ending}", [*row, "absent"], [row | {"unlisted": 1}])
    found = {key: value for key, value in read_table(tmp_path / f"out.{ending}").rows[0].items() if value is not None}
    assert found == {"text": "cut \ufffd", "n": 3, "x": 0.5, "at": "2024-01-31T09:00:00"}


def test_csv_defuses_formulas_and_leaves_numbers_alone(tmp_path):
    harmless = [-5, -0.25, -1e-07, "-5", "-1,5", "+1", "-", "a=b", "'quoted'"]
    write_table(tmp_path / "out.csv", ["=name"], [{"=name": value} for value in FORMULAS[:-1] + harmless])
    with (tmp_path / "out.csv").open(newline="") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells == [f"'{text}" for text in ["=name", *FORMULAS[:-1]]] + list(map(str, harmless))


def test_xlsx_holds_formulas_links_and_long_ids_as_text(tmp_path):
    cells = [*FORMULAS, "https://example.org", 2**62 + 1]
    write_table(tmp_path / "out.xlsx", ["=name"], [{"=name": cell} for cell in cells])
    column = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert {(cell.data_type, cell.hyperlink) for cell in column} == {("s", None)}
    assert column[-1].value == str(2**62 + 1)


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["x", "x" * 32_768], '"text" in row 3'), (["😀" * 16_384], "32,767 characters"), (["x"] * 5, "at most 4 rows")],
)
def test_xlsx_refuses_what_it_would_cut_short(tmp_path, monkeypatch, cells, message):
    monkeypatch.setattr(workbook, "MOST_ROWS", 5)
    with pytest.raises(AtoError, match=message):
        write_table(tmp_path / "out.xlsx", ["text"], [{"text": cell} for cell in cells])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_failure_leaves_the_old_file_and_a_repeat_gives_the_same_bytes(tmp_path, ending):
    def failing():
        yield {"text": "new"}
        raise KeyboardInterrupt

    path = tmp_path / f"out.{ending}"
    write_table(path, ["text"], [{"text": "old"}])
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        write_table(path, ["text"], failing())
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)
    write_table(path, ["text"], [{"text": "old"}])
    assert path.read_bytes() == before
    assert write_table(path, ["text"], []) == 0


@pytest.mark.parametrize("ending", ["csv", "json", "parquet", "xlsx"])
def test_rows_are_not_held_in_memory(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 20)
    path = tmp_path / f"out.{ending}"
    write_table(path, ["text"], [{"text": "loads the libraries"}])
    tracemalloc.start()
    write_table(path, ["text"], ({"text": f"{index:x>10000}"} for index in range(600)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


@pytest.mark.parametrize(
    ("name", "message"), [("out.pdf", "no ending"), ("absent/out.csv", "does not exist"), ("", "is a folder")]
)
def test_a_bad_output_path_is_refused_before_any_work(tmp_path, name, message):
    with pytest.raises(AtoError, match=message):
        check_output(tmp_path / name)
