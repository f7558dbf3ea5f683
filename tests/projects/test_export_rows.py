import re
import tracemalloc
from pathlib import Path

import openpyxl
import pytest

from ato.analysis.annotations import COLUMNS
from ato.corpus.errors import AtoError
from ato.corpus.tables.reading import read_table
from ato.projects.annotations import history
from ato.projects.annotations.history import read_annotations
from ato.projects.annotations.sources import file_source
from ato.projects.export import export
from ato.studio.page.marker import marker_for
from ato.studio.queue.ranks import Rank
from tests.exports import annotation, item, stamp, task, write_export
from tests.reviews import SUBJECTS, rating, reviews, subject_of


@pytest.fixture
def rows_of(tmp_path):
    return lambda *tasks: read_annotations(write_export(tmp_path / "export.json", tasks))


def test_places_follow_each_annotators_own_time_stamps(rows_of):
    rows = rows_of(
        task("d", annotation(rating(1), at=40), topic=0),
        task("c", annotation(rating(2), at=20, id=9), annotation(rating(3), at=5, by=2), topic=7),
        task("b", annotation(rating(4), at=20, id=8), topic=0),
        task("a b c", annotation(rating(5), at=10), topic=0),
    )
    assert [(row.annotator, row.text, row.sequence, row.run_position, row.topic_switch) for row in rows] == [
        (1, "a b c", 1, 1, False),
        (1, "b", 2, 2, False),
        (1, "c", 3, 1, True),
        (1, "d", 4, 1, True),
        (2, "c", 1, 1, False),
    ]
    assert [(row.label, row.length) for row in rows[:2]] == [(5, 3), (4, 1)]


def test_odd_lead_times_are_flagged_and_stay_raw(rows_of):
    usual = [task("text", annotation(rating(3), at=10 * n, lead_time=5 + n % 4)) for n in range(20)]
    *rows, skip, edit, idle, rested, untimed = rows_of(
        *usual,
        task("text", annotation([], at=200, was_cancelled=True)),
        task("text", annotation(rating(3), at=210, updated_at=stamp(212))),
        task("text", annotation(rating(3), at=35_400, lead_time=35_150.123456789)),
        task("text", annotation(rating(3), at=36_000)),
        task("text", annotation(rating(3), at=36_005, lead_time=None)),
    )

    def flags(row):
        return {name for name in ("skipped", "edited", "idle", "after_break") if getattr(row, name)}

    assert [flags(row) for row in rows] == [{"after_break"}] + [set()] * 19
    assert list(map(flags, (skip, edit, idle, rested))) == [{"skipped"}, {"edited"}, {"idle"}, {"after_break"}]
    assert (idle.lead_time, untimed.lead_time, untimed.is_timed) == (35_150.123456789, None, False)


def test_a_slow_annotator_is_not_idle(rows_of):
    quick = [task("text", annotation(rating(3), at=n, lead_time=3)) for n in range(50)]
    slow = [task("text", annotation(rating(3), at=n, by=2, lead_time=90 + n)) for n in range(12)]
    assert not any(row.idle for row in rows_of(*quick, *slow))


def test_suggestions_are_kept_or_changed_and_rank_carriers_are_none(rows_of):
    predictions = [{"id": 1, "result": []}, {"id": 2, "result": rating(4)}]
    rows = rows_of(
        task("carrier", annotation(rating(4), parent_prediction=1), predictions=predictions),
        task("made later", annotation(rating(4), prediction=predictions[1]), predictions=predictions),
        task("kept", annotation(rating(4), parent_prediction=2), predictions=predictions),
        task("changed", annotation(rating(1), parent_prediction=2), predictions=predictions),
        task("ids only", annotation([item("rating", "rating", 2, origin="prediction")]), predictions=[2]),
        task("ids only", annotation([item("rating", "rating", 2, origin="prediction-changed")]), predictions=[2]),
    )
    assert [(row.suggestion, row.suggested_label) for row in rows] == [
        ("none", None), ("none", None), ("kept", 4), ("changed", 4), ("kept", 2), ("changed", None),
    ]  # fmt: skip


@pytest.mark.parametrize(("is_marked", "expected"), [(True, ("none", "unassisted")), (False, ("unknown", None))])
def test_a_prediction_that_the_export_lacks_was_no_suggestion_only_if_the_page_marks_them(rows_of, is_marked, expected):
    shown = [item("rating", "rating", 2, origin="prediction")]
    _, row = rows_of(
        task("kept", annotation(shown + marker_for(shown, "text") * is_marked, parent_prediction=1), predictions=[1]),
        task("reloaded", annotation(rating(4), at=9, draft_created_at=stamp(5), prediction={}), predictions=[2]),
    )
    assert (row.suggestion, row.origin) == expected


def test_any_control_gets_a_column(tmp_path):
    span = {"from_name": "names", "type": "labels", "value": {"start": 0, "end": 2, "labels": ["PER"]}}
    first = [span, item("why", "text", ["one", "two"]), item("tags", "choices", ["b", "a"])]
    second = [span, item("tags", "choices", ["a"]), item("tree", "taxonomy", [["x", "y"]])]
    who = {"id": 3, "email": "al@example.org"}
    path = write_export(tmp_path / "e.json", [task("Al", annotation(first, by=who), annotation(second, at=9, by=3))])
    export(file_source(path), tmp_path / "out.jsonl")
    one, two = read_table(tmp_path / "out.jsonl").rows
    assert (one["label"], two["label"], one["label_why"], two["label_tree"]) == (["a", "b"], ["a"], "one\ntwo", "x > y")
    assert one["label_names"] == [span["value"]]
    assert (one["annotator"], one["annotator_name"], two["sequence"]) == (3, "al@example.org", 2)
    export(file_source(path, labels=["tree"]), tmp_path / "out.jsonl")
    assert read_table(tmp_path / "out.jsonl").values("label") == [None, "x > y"]
    with pytest.raises(AtoError, match=r'--label one of: .*"tags"'):
        export(file_source(path, labels=["tag"]), tmp_path / "out.jsonl")


def test_topics_are_inferred_where_there_are_none(rows_of):
    documents = sorted(reviews(200), key=lambda row: row["subject"])
    rows = rows_of(*(task(row["text"], annotation(rating(1), at=at)) for at, row in enumerate(documents)))
    assert sum(row.topic_switch for row in rows) < 0.7 * len(rows)
    assert len({row.topic for row in rows}) >= 4


def test_imported_topics_are_named_by_their_words(rows_of):
    rows = rows_of(
        *(task(row["text"], annotation(rating(1)), topic=int(row["subject"] == "music")) for row in reviews(80))
    )
    words = next(row.topic_words for row in rows if row.topic == 1).split(", ")
    assert {subject_of(f"I bought the {word}") for word in words} == {"music"}


def test_a_project_of_pictures_has_times_but_no_topics(rows_of):
    (row,) = rows_of({"data": {"image": "https://example.org/1.png"}, "annotations": [annotation(rating(2))]})
    assert (row.lead_time, row.label, row.topic, row.length, row.run_position) == (5, 2, None, None, None)


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet", "xlsx"])
def test_each_format_keeps_lead_times_and_formulas_as_they_were(tmp_path, ending):
    answer = [item("kind", "choices", ["+cmd|' /C calc'!A0"])]
    path = write_export(tmp_path / "e.json", [task("=1+1", annotation(answer, by="@me", lead_time=0.123456789))])
    output = tmp_path / f"out.{ending}"
    assert export(file_source(path), output) == 1
    (row,) = read_table(output).rows
    assert (row["text"], row["annotator"], float(row["lead_time"])) == ("=1+1", "@me", 0.123456789)
    if ending == "csv":
        assert not re.search(r"(^|,)[=+@]", output.read_text(), re.MULTILINE)
    if ending == "xlsx":
        assert all(cell.data_type != "f" for cell in openpyxl.load_workbook(output).active[2])


def test_memory_does_not_grow_with_the_texts(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "CHUNK", 50)
    monkeypatch.setattr(history, "SAMPLE_CHARACTERS", 100_000)
    peaks = []
    for count in (200, 400):
        tasks = [task(f"{n} " + "x" * 20_000, annotation(rating(1), at=-n), topic=0) for n in range(count)]
        source = file_source(write_export(tmp_path / "e.json", tasks))
        tracemalloc.start()
        assert export(source, tmp_path / "out.jsonl") == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 200 * 20_000 / 10


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("[]", "not a Label Studio export"),
        ('[{"text": "a corpus"}]', "not a Label Studio export"),
        ('[{"task_id": 1, "lead_time": 2, "sequence": 1, "run_position": 1, "after_break": true}]', "written by `ato"),
        ("[1]", "not a Label Studio export"),
        ('[{"data": {}, "annotations": [7]}]', "task number 1"),
        ('[{"data": {}, "annotations": [{"result": 7}]}]', "task number 1"),
        ('[{"data": {}, "annotations": [{"created_at": "yesterday"}]}]', 'number 1 has the time stamp "yesterday"'),
        ('[{"data": {}, "annotations": [{"lead_time": "long"}]}]', 'number 1 has the lead_time "long"'),
        ('[{"data": {}, "annotations": []}, {"data"', "not valid JSON"),
    ],
)
def test_a_bad_export_is_refused_and_nothing_is_written(tmp_path, content, reason):
    (tmp_path / "e.json").write_text(content)
    with pytest.raises(AtoError, match=reason):
        export(file_source(tmp_path / "e.json"), tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_every_column_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "export.md").read_text().partition("## Topics")[0]
    documented = re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)
    assert sorted(documented) == sorted([*COLUMNS, "label_NAME"])


@pytest.mark.parametrize("shift", [0, 1])
def test_the_last_placing_gives_the_topic_unless_topics_were_renumbered(rows_of, shift):
    tasks = []
    for at, row in enumerate(reviews(60)):
        topic = 50 + list(SUBJECTS).index(row["subject"])
        carriers = [{"id": 1, "result": [], "score": Rank(0, at, 0, 99 if at == 59 else topic + shift).score}]
        tasks.append(task(row["text"], annotation(rating(1), at=at), topic=topic, predictions=carriers * (at > 30)))
    rows = rows_of(*tasks)
    assert (rows[-1].topic == 99, min(row.topic for row in rows)) == ((False, 0) if shift else (True, 50))


def test_a_document_too_long_for_a_spreadsheet_can_be_left_out(tmp_path):
    path = write_export(tmp_path / "e.json", [task("word \ud83d " * 9000, annotation(rating(1)))])
    export(file_source(path), tmp_path / "out.xlsx", with_text=False)
    (row,) = read_table(tmp_path / "out.xlsx").rows
    assert (row["length"], "text" in row) == (18_000, False)


def test_a_csv_export_survives_being_saved_by_a_spreadsheet(tmp_path):
    lines = ["text;id;mood;annotator;lead_time", "Größe gut;1;good;2.0;5,754", "naja;2;bad;2;7"]
    (tmp_path / "e.csv").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    rows = read_annotations(tmp_path / "e.csv")
    assert [(row.label, row.annotator, row.lead_time, row.sequence) for row in rows] == [
        ("good", 2, 5.754, 1), ("bad", 2, 7, 2),
    ]  # fmt: skip


@pytest.mark.parametrize("retype", [str.upper, lambda header: header.replace("_", " ").title()])
def test_a_csv_export_with_retyped_headers_gives_the_same_times(tmp_path, retype):
    header = "text,id,mood,annotator,annotation_id,created_at,lead_time"
    (tmp_path / "export.csv").write_text(f"{retype(header)}\nA fine kettle,3,good,7,5,{stamp(0)},2.5\n")
    (row,) = read_annotations(tmp_path / "export.csv")
    assert (row.task_id, row.annotator, row.annotation_id, row.lead_time) == (3, 7, 5, 2.5)
    assert (row.text, row.label, row.created_at) == ("A fine kettle", "good", stamp(0))


def test_an_annotation_counts_once_in_exports_that_were_joined(tmp_path, caplog):
    first, second = annotation(rating(1), id=1), annotation(rating(2), at=9, by=2, id=2)
    other_server = task("Fine", annotation(rating(3), at=99, id=1), id=1)
    tasks = [task("Bad", first, id=1), task("Bad", first, second, id=1), task("Bad", first, id=1), other_server]
    assert export(file_source(write_export(tmp_path / "e.json", tasks)), tmp_path / "out.csv") == 3
    assert "repeats of an annotation are left out (2)" in caplog.text


@pytest.mark.parametrize("is_newest_first", [True, False])
def test_an_annotation_that_was_edited_between_joined_exports_counts_once(tmp_path, caplog, is_newest_first):
    versions = [annotation(rating(1), id=1), annotation(rating(2), id=1, updated_at=stamp(99))]
    tasks = [task("Bad", one, id=1) for one in (versions[::-1] if is_newest_first else versions)]
    (row,) = read_annotations(write_export(tmp_path / "e.json", tasks))
    assert (row.label, "Put the newest export first" in caplog.text) == (1 + is_newest_first, not is_newest_first)


def test_the_row_numbers_that_pandas_adds_to_a_csv_export_are_no_answers(tmp_path):
    lines = [f"{at},{at},{at % 2},{stamp(at)},{at // 2},4,{'ab'[at % 2]},Text {at // 2}" for at in range(8)]
    (tmp_path / "e.csv").write_text("\n".join([",annotation_id,annotator,created_at,id,lead_time,kind,text", *lines]))
    assert [row.answers for row in read_annotations(tmp_path / "e.csv")] == [{"kind": "a"}] * 4 + [{"kind": "b"}] * 4


def test_the_answers_of_a_studys_csv_export_are_found_beside_its_survey_key(tmp_path):
    lines = [f"{at},1,[],{stamp(at)},{at},4,{'ab'[at % 2]},Text {at}" for at in range(8)]
    header = "annotation_id,annotator,ato_survey_choices,created_at,id,lead_time,kind,text"
    (tmp_path / "e.csv").write_text("\n".join([header, *lines]))
    assert [row.label for row in read_annotations(tmp_path / "e.csv")] == ["a", "b"] * 4


@pytest.mark.parametrize("column", ["text", "reply"])
def test_texts_that_share_an_id_in_a_csv_export_are_no_answers_to_one_task(tmp_path, column):
    lines = [f"{at},{at % 2},{stamp(at)},{at // 4},4,{'ab'[at % 2]},Reply {at}" for at in range(8)]
    header = f"annotation_id,annotator,created_at,id,lead_time,kind,{column}"
    (tmp_path / "e.csv").write_text("\n".join([header, *lines]))
    rows = read_annotations(tmp_path / "e.csv")
    assert ({name for row in rows for name in row.answers}, len({row.document for row in rows})) == ({"kind"}, 8)
