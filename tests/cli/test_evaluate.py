import json
import random

import pytest
from typer.testing import CliRunner

from ato.cli.main import app
from ato.corpus.errors import AtoError
from tests.reviews import reviews, write_csv

ROWS = reviews(120)


@pytest.fixture
def evaluate(tmp_path):
    def run(label, *flags, rows=ROWS):
        arguments = ["evaluate", str(write_csv(tmp_path / "in.csv", rows)), "--label", label, "--json", *flags]
        return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)

    return run


def test_the_usual_models_are_compared_in_a_table(command, tmp_path):
    lines = command("evaluate", write_csv(tmp_path / "in.csv", ROWS), "--label", "stars", "--folds", 2).out.splitlines()
    assert lines[0] == "120 labels (rating) in 2 folds; zero_one counts errors under 0.5."
    table = [dict(zip(lines[1].split(), line.split(), strict=True)) for line in lines[2:]]
    assert [row["model"] for row in table] == ["auto", "ridge", "anchor", "slda"]
    assert table[0].keys() >= {"pr2", "zero_one", "mae", "accuracy", "macro_f1", "calibration_error", "seconds"}
    assert float(table[0]["pr2"]) > 0.9 and table[0]["beats_constant"] == "yes"


def test_delta_sets_the_zero_one_score(evaluate):
    tight, loose = (evaluate("stars", "--model", "ridge", "--delta", delta) for delta in ("0.001", "3"))
    assert (tight["delta"], loose["delta"]) == (0.001, 3)
    assert tight["models"][0]["zero_one"] < 0.5 < loose["models"][0]["zero_one"] == 1


def test_classes_get_no_figures_for_numbers_and_unlabelled_rows_are_left_out(evaluate):
    found = evaluate("subject", "--model", "ridge,auto", rows=ROWS + [row | {"subject": ""} for row in reviews(30, 1)])
    assert (found["n_labels"], found["delta"]) == (120, None)
    assert [(row["model"], row["accuracy"], "pr2" in row) for row in found["models"]] == [
        ("ridge", 1, False),
        ("auto", 1, False),
    ]


def test_groups_keep_an_author_s_signature_from_giving_the_label_away(evaluate):
    stars = random.Random(0).choices(range(1, 6), k=24)
    rows = [
        {"text": f"{row['text']} by{n % 24}a by{n % 24}b", "author": n % 24, "stars": stars[n % 24]}
        for n, row in enumerate(ROWS)
    ]
    assert evaluate("stars", "--model", "auto", rows=rows)["models"][0]["pr2"] > 0.5
    grouped = evaluate("stars", "--model", "auto", "--group", "author", rows=rows)["models"][0]
    assert grouped["pr2"] < 0.05 and not grouped["beats_constant"]


@pytest.mark.parametrize(
    ("label", "flags", "rows", "advice"),
    [
        ("stars", [], ROWS[:5], "at least 10"),
        ("stars", ["--delta", "0"], ROWS, "--delta"),
        ("stars", ["--delta", "nan"], ROWS, "--delta"),
        ("subject", ["--delta", "1"], ROWS, "--delta"),
        ("stars", ["--model", "auto,bert"], ROWS, "no model 'bert'"),
        ("stars", ["--group", "shop"], [row | {"shop": "one"} for row in ROWS], "in one group"),
    ],
)
def test_bad_input_is_refused(evaluate, label, flags, rows, advice):
    with pytest.raises(AtoError, match=advice):
        evaluate(label, *flags, rows=rows)
