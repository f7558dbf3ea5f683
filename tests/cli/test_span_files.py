"""Spans in files: predict, evaluate and train."""

import csv
import json
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

import ato
from ato.cli.main import app
from ato.corpus.errors import AtoError
from ato.corpus.labels import read_labels
from ato.corpus.spans import Span
from ato.corpus.spellings.span_cells import placed
from ato.corpus.tables.reading import read_table
from tests.marked import cell, result, sentences

ROWS = list(sentences(90))
TEXT, SPANS = "😀 Zoki saw New York.", (Span(2, 6, "person"), Span(11, 19, "town"))


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def read(path, column="spans", **options):
    table = read_table(path)
    labels = read_labels(table, column, **options)
    return placed(table, column, labels.values, table.values("text")), labels


@pytest.fixture
def partly(tmp_path):
    rows = ({"text": text, "spans": cell(spans) if at < 70 else None} for at, (text, spans) in enumerate(ROWS))
    return write(tmp_path / "in.jsonl", rows)


@pytest.mark.parametrize(
    "written",
    [
        cell(SPANS),
        json.dumps(cell(SPANS)),
        [list(span) for span in SPANS],
        [{"start_offset": start, "end_offset": end, "label": name} for start, end, name in SPANS],
        [{"start": start, "end": end, "labels": [name]} for start, end, name in SPANS],
    ],
)
def test_each_tools_spans_are_read_and_written_back_alike(tmp_path, written):
    found, labels = read(write(tmp_path / "in.jsonl", [{"text": TEXT, "spans": each} for each in (written, [], None)]))
    assert found == [SPANS, (), None]
    assert labels.write(SPANS) == written


def test_prodigys_verdicts_and_a_browsers_offsets_are_followed(tmp_path):
    quoted = [{"start": 3, "end": 7, "label": "person", "text": "Zoki", "token_start": 1}]
    rows = [{"spans": quoted, "answer": "accept"}, {"answer": "accept"}, {"spans": quoted, "answer": "reject"}]
    assert read(write(tmp_path / "in.jsonl", [{"text": TEXT} | row for row in rows]))[0] == [SPANS[:1], (), None]


@pytest.mark.parametrize(
    "content",
    [
        "-DOCSTART- -X- O O\n\n😀 X O O\nZoki NNP B-NP I-person\nsaw V B-VP O\n"
        "New N B-NP B-town\nYork N I-NP I-town\n. . O O\n",
        "# text = x\r\n1\t😀\tO\tO\r\n2\tZoki\tS-person\tO\r\n3\tsaw\tO\tO\r\n"
        "4\tNew\tB-town\tO\r\n5\tYork\tE-town\tB-x\r\n6\t.\tO\tO",
        "😀 O\nZoki person\nsaw O\nNew town\nYork town\n. O\n\nso O\nit O\n",
    ],
)
def test_conll_gives_running_text_and_its_spans(tmp_path, content):
    (path := tmp_path / "in.conll").write_bytes(content.encode())
    assert read_table(path).rows[0] == {"text": TEXT, "spans": cell(SPANS)}


@pytest.mark.parametrize(
    ("spans", "said"),
    [
        ([[2, 99, "town"]], "line 2: a text of 20 characters has no span from 2 to 99"),
        ([{"start": 2, "end": 6, "label": "x", "text": "York"}], 'covers "Zoki", not "York"'),
        ([{"start": 2, "label": "x"}], "line 2: .* is no list of spans"),
    ],
)
def test_a_span_that_cannot_be_right_is_named(tmp_path, spans, said):
    with pytest.raises(AtoError, match=said):
        read(
            write(tmp_path / "in.jsonl", [{"text": TEXT, "spans": each} for each in (cell(SPANS), spans, cell(SPANS))])
        )


def test_a_heading_in_conll_is_not_taken_for_a_span(tmp_path):
    (path := tmp_path / "in.conll").write_text("token tag\nZoki B-person\nsaw O\nRome B-town\n")
    with pytest.raises(AtoError, match='line 1: "tag" is no tag'):
        read_table(path)


def test_predict_fills_the_empty_rows_and_scores_each_label(partly, tmp_path):
    said = run("predict", partly, "--label", "spans", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))[70:]
    assert [json.loads(row["prediction"]) for row in rows] == [cell(spans) for _, spans in ROWS[70:]]
    assert [len(json.loads(row["span_confidence"])) for row in rows] == [len(spans) for _, spans in ROWS[70:]]
    towns = sum(span.label == "town" for _, spans in ROWS[:70] for span in spans)
    assert ["town", str(towns)] in [line.split()[:2] for line in said.splitlines()]


def test_evaluate_reads_an_export_in_which_an_empty_answer_means_no_spans(tmp_path):
    tasks = [
        {"id": at, "data": {"text": text}, "annotations": [{"id": at, "result": result(text, spans), "lead_time": 3}]}
        for at, (text, spans) in enumerate(ROWS)
    ]
    found = json.loads(run("evaluate", write(tmp_path / "export.jsonl", tasks), "--label", "names", "--json"))
    (model,) = found["models"]
    assert (found["kind"], found["n_labels"]) == ("spans", len(ROWS))
    assert sum(own["marked"] for own in model["by_label"].values()) == sum(len(spans) for _, spans in ROWS)
    assert model["f1"] > 0.95


def test_a_saved_tagger_predicts_and_holds_no_word_of_one_document(partly, tmp_path):
    run("train", partly, "--label", "spans", "-o", saved := tmp_path / "model.ato")
    assert ato.load(saved).predict([text for text, _ in ROWS[70:]]) == [cell(spans) for _, spans in ROWS[70:]]
    described = zipfile.ZipFile(saved).read("model.json").decode()
    words = [word.strip(".,").lower() for text, _ in ROWS for word in text.split()]
    assert "harbour" in described
    assert not [word for word in set(words) if words.count(word) == 1 and f'"{word}"' in described]


def test_a_tagger_saved_earlier_gives_the_same_chances():
    saved = ato.load(Path(__file__).parents[1] / "models" / "saved" / "spans-1.ato")
    (row,) = saved.predict_rows(["😀 So Zoki Palu moved to Lumerford, 北京."])
    assert row["prediction"] == cell([Span(5, 14, "person"), Span(24, 33, "town")])
    assert row["span_confidence"] == pytest.approx([0.9861, 0.8687], abs=2e-4)


def test_a_codebook_alone_marks_its_examples(tmp_path):
    (codebook := tmp_path / "codes.csv").write_text("name,examples\ntown,New York\nperson,\n")
    file = write(tmp_path / "in.jsonl", [{"text": TEXT}, {"text": "Nothing is here."}])
    run("predict", file, "--codebook", codebook, "--kind", "spans", "-o", tmp_path / "out.jsonl")
    assert read_table(tmp_path / "out.jsonl").values("prediction") == [cell(SPANS[1:]), []]
