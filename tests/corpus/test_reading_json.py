import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ato.corpus.errors import AtoError
from ato.corpus.formats import records
from ato.corpus.tables.reading import read_table
from ato.runtime import limits

ROWS = [{"id": "007", "text": "Café 😀", "stars": 5}, {"id": "008", "text": "Two\nlines\u2028", "stars": None}]
LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)
SAVED = {
    "lines": LINES,
    "list": json.dumps(ROWS),
    "indented": json.dumps(ROWS, indent=2),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "empty lines and CRLF": "\r\n" + LINES.replace("\n", "\r\n\r\n"),
    "byte-order mark": "\ufeff" + LINES,
    "UTF-16": LINES.encode("utf-16"),
    "NaN": LINES.replace("null", "NaN"),
    "too large for a float": LINES.replace("null", "1e999"),
    "wrapped": json.dumps({"total": 2, "tasks": ROWS}),
    "columns": json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]}),
    "pandas": json.dumps({key: {index: row[key] for index, row in enumerate(ROWS)} for key in ROWS[0]}),
    "keyed by id": json.dumps({row["id"]: {"text": row["text"], "stars": row["stars"]} for row in ROWS}),
}


def read(folder, content, name="in.json"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(folder / name)


@pytest.mark.parametrize("name", ["in.json", "in.jsonl"])
@pytest.mark.parametrize("way", SAVED)
def test_each_layout_gives_the_same_rows_under_either_ending(tmp_path, way, name):
    table = read(tmp_path, SAVED[way], name)
    assert (table.columns, table.rows) == (["id", "text", "stars"], ROWS)


@given(block=st.integers(1, 80), way=st.sampled_from(["lines", "list", "indented", "NaN"]))
def test_a_block_may_end_anywhere(tmp_path, monkeypatch, block, way):
    monkeypatch.setattr(records, "_BLOCK", block)
    table = read(tmp_path, SAVED[way])
    assert table.rows == ROWS
    assert table.where(1).endswith({"list": "row 2", "indented": "line 7"}.get(way, "line 2"))


def test_strings_are_texts_and_late_keys_are_columns(tmp_path):
    table = read(tmp_path, '["one", {"text": "two", "n": 12345678901234567890123}]')
    assert table.values("text") == ["one", "two"]
    assert table.values("n") == [None, 12345678901234567890123]


@pytest.mark.parametrize(
    "row", [{"body": "one", "spans": [{"start": 1}]}, {"data": {"text": "one"}, "annotations": [{"id": 1}]}]
)
def test_a_single_document_is_not_unwrapped(tmp_path, row):
    assert read(tmp_path, json.dumps(row)).rows == [row]


def test_lone_surrogates_and_nuls_are_replaced_at_any_depth_and_reported(tmp_path, caplog):
    rows = [{"text": "fine"}, {"text": "cut \ud83d"}, {"text": "fine", "m\0": {"k\udc00": ["\0"]}}]
    table = read(tmp_path, "\n".join(map(json.dumps, rows)))
    assert table.rows[1:] == [{"text": "cut \ufffd"}, {"text": "fine", "m\ufffd": {"k\ufffd": ["\ufffd"]}}]
    assert table.columns == ["text", "m\ufffd"]
    assert "lines 2, 3" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[]", "is empty"),
        (LINES[:-5], "line 2 is not valid JSON"),
        (json.dumps(ROWS)[:-1], "lacks a"),
        (json.dumps(ROWS) * 2, "goes on after"),
        ('{"text": "a"}\n{"text": "a", "text": "b"}', 'line 2 has the key "text" twice'),
        ('{"text": "a"}\n5', "line 2 is not an object"),
        ('{"text": "a", "x": ' + "[" * 60 + "]" * 60 + "}", "line 1 is nested more than 50"),
        ("[" * 4000, "nested more than 50"),
        (json.dumps({"text": "x" * 2000}), "line 1 has a cell of more"),
        (json.dumps({"text": "x" * 20_000}), "line 1 starts a row of over"),
        ('{"n": ' + "9" * 5000 + "}", "thousands of digits"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_is_refused_with_its_line(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(limits, "CELL_CHARACTERS", 1000)
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 10_000)
    with pytest.raises(AtoError, match=message):
        read(tmp_path, content)


def test_an_object_with_a_list_for_each_of_many_authors_is_read_in_linear_time(tmp_path):
    path = tmp_path / "authors.json"
    path.write_text(json.dumps({f"author {number}": [{"text": "Fine"}] for number in range(40_000)}))
    began = time.process_time()
    assert read_table(path).rows[-1] == {"text": "Fine", "split": "author 39999"}
    assert time.process_time() - began < 5
