import csv
import json

import pytest
from typer.testing import CliRunner

from ato.cli.main import app
from ato.corpus.errors import AtoError
from tests.reviews import OPINIONS, SUBJECTS, reviews, write_csv

ROWS = reviews(160)
KNOWN = 100


@pytest.fixture
def predict(tmp_path):
    """Label the first rows with a function, run the command in this process, and return its rows and its result."""

    def run(label, *flags, rows=ROWS):
        source, target = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
        masked = [row | {"label": label(row) if number < KNOWN else None} for number, row in enumerate(rows)]
        source.write_text("".join(json.dumps(row) + "\n" for row in masked))
        arguments = ["predict", str(source), "--label", "label", "-o", str(target), *flags]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return [json.loads(line) for line in target.read_text().splitlines()], result

    return run


def test_a_partly_labelled_csv_is_finished_the_same_way_each_time(ato, command, tmp_path):
    source = write_csv(tmp_path / "in.csv", ROWS[:KNOWN] + [row | {"stars": ""} for row in ROWS[KNOWN:]])
    facts = json.loads(command("predict", source, "--label", "Stars", "-o", tmp_path / "out.csv", "--json").out)
    assert (facts["labelled"], facts["predicted"], facts["quality"]["earned"]) == (KNOWN, 60, True)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.DictReader(file))
    assert [row["id"] for row in written] == [row["id"] for row in ROWS]
    assert {row["prediction"] for row in written[:KNOWN]} == {""}
    assert sum(row["prediction"] == str(true["stars"]) for row, true in zip(written, ROWS, strict=True)) >= 55
    ato("predict", source, "--label", "stars", "-o", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "out.csv").read_bytes()


@pytest.mark.parametrize(
    "label",
    [
        lambda row: row["stars"],
        lambda row: row["subject"],
        lambda row: row["stars"] > 3,
        lambda row: [row["subject"], "z"],
    ],
    ids=["rating", "class", "boolean", "multi"],
)
def test_predictions_have_the_type_of_the_labels(predict, label):
    written = predict(label)[0][KNOWN:]
    assert {type(row["prediction"]) for row in written} == {type(label(ROWS[0]))}
    assert sum(row["prediction"] == label(row) for row in written) >= 55


def test_dates_come_with_an_interval_in_their_own_spelling(predict):
    written = predict(lambda row: f"20{row['stars']}0-0{len(row['subject'])}-15")[0][KNOWN:]
    assert all(row["interval_low"] <= row["prediction"] <= row["interval_high"] for row in written)
    assert sum(abs(int(row["prediction"][:4]) - 2000 - 10 * row["stars"]) < 5 for row in written) >= 55


def test_a_weak_prediction_is_held_back_but_keeps_its_confidence(predict):
    rows = [*ROWS, {"text": ""}]
    written, result = predict(lambda row: row["stars"], "--min-confidence", "0.7", "--json", rows=rows)
    assert all((row["prediction"] is None) == (row["confidence"] < 0.7) for row in written[KNOWN:])
    assert written[-1]["prediction"] is written[-1]["estimate"] is None
    assert 1 <= json.loads(result.stdout)["held_back"] == sum(row["prediction"] is None for row in written[KNOWN:]) < 30


@pytest.mark.parametrize("model", ["auto", "anchor"])
def test_the_words_that_weighed_most_are_the_planted_ones(predict, model):
    for row in predict(lambda row: row["subject"], "--words", "2", "--model", model)[0][KNOWN:]:
        assert len(words := row["words"].split(", ")) == 2
        assert set(words) <= set(SUBJECTS[row["subject"]].split())
        assert all(word in row["text"].lower() for word in words)


def test_the_words_of_a_rating_pull_its_way_and_its_probabilities_sum_to_one(predict):
    for row in predict(lambda row: row["stars"], "--words", "1", "--probabilities")[0][KNOWN:]:
        assert row["stars"] not in (1, 5) or row["words"] in OPINIONS[row["stars"]].split()
        assert sum(row[f"p_{stars}"] for stars in OPINIONS) == pytest.approx(1, abs=1e-3)
        assert row[f"p_{row['prediction']}"] == row["confidence"]


def test_the_user_s_own_columns_are_never_overwritten(predict):
    own = {"prediction": "mine", "ato_prediction": "mine too", "Confidence": 7}
    written, result = predict(lambda row: row["subject"], rows=[row | own for row in ROWS])
    assert all(row.items() >= own.items() for row in written)
    assert written[-1]["ato_ato_prediction"] == ROWS[-1]["subject"] and written[-1]["ato_confidence"] <= 1
    assert "ato_ato_prediction" in result.stderr


def test_labels_that_the_texts_do_not_explain_get_a_warning_and_low_confidence(predict):
    written, result = predict(lambda row: "abcd"[int(row["id"][-3:]) % 4])
    assert "no better than a constant guess" in result.stderr
    assert max(row["confidence"] for row in written[KNOWN:]) < 0.5


@pytest.mark.parametrize(
    ("label", "flags", "advice"),
    [
        (lambda row: row["stars"], ["--model", "bert"], "--model one of: auto"),
        (lambda row: [row["subject"], "z"], ["--model", "slda"], "--model one of: auto, ridge"),
        (lambda row: row["stars"], ["--group", "author"], "--group one of"),
        (lambda row: "same", [], "nothing to learn"),
        (lambda row: None, [], "no labels"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(predict, tmp_path, label, flags, advice):
    with pytest.raises(AtoError, match=advice):
        predict(label, *flags)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_thousands_of_topics_are_refused_before_any_file_is_read(command):
    assert (
        "--topics" in command("predict", "none.csv", "--label", "a", "-o", "out.csv", "--topics", 5000, ok=False).said
    )
