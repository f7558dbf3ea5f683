"""`--codebook` and `--prelabels` on files."""

import json
import random

import pytest
from typer.testing import CliRunner

import ato
from ato.analysis.simulation.experiment import Experiment
from ato.analysis.simulation.plan import Protocol
from ato.cli.main import app
from ato.corpus.codebook import Codebook, Entry
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale
from ato.corpus.spellings.prelabels import read_prelabels
from ato.corpus.tables.reading import read_table
from ato.models.inputs import as_column
from ato.studio.exports.labelled import find_labels
from tests.reviews import reviews

ROWS = reviews(160)
CODES = {"kitchen": 7, "garden": 30, "camera": 15, "music": 4}
BOOK = "code;name;description\n7;Kitchen;kettle, oven\n30;Garden;tulips, rake\n15;Camera;lens, zoom\n4;Music;guitar\n"
RNG = random.Random(0)
SECRETS = [RNG.choice(list(CODES)) for _ in ROWS]
"""Classes that the texts say nothing about."""


@pytest.fixture
def book(tmp_path):
    (path := tmp_path / "book.csv").write_text(BOOK)
    return path


@pytest.fixture
def write(tmp_path):
    def write(**columns):
        rows = [
            {"text": row["text"]} | {name: cells[at] for name, cells in columns.items()} for at, row in enumerate(ROWS)
        ]
        (path := tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


def run(*words):
    done = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout), done.stderr


def predicted(path):
    return [json.loads(line)["prediction"] for line in path.read_text().splitlines()]


def share_equal(found, wanted):
    return sum(one == other for one, other in zip(found, wanted, strict=True)) / len(wanted)


@pytest.mark.parametrize("flags", [(), ("--label", "area")], ids=["no column", "an empty one"])
def test_a_codebook_alone_answers_and_is_called_untested(write, book, tmp_path, flags):
    file, out, model = write(area=[None] * len(ROWS)), tmp_path / "out.jsonl", tmp_path / "model.ato"
    facts, said = run("predict", file, "--codebook", book, "-o", out, *flags)
    assert share_equal(found := predicted(out), [row["subject"].title() for row in ROWS]) > 0.95
    assert "untested" in said and facts["quality"]["n_labels"] == 0 and not facts["quality"]["figures"]
    run("train", file, "--codebook", book, "-o", model, *flags)
    assert share_equal(ato.load(model).predict([row["text"] for row in ROWS]), found) > 0.95


def test_predictions_are_codes_if_the_labels_are(write, book, tmp_path):
    file, out = write(area=[CODES[ROWS[0]["subject"]]] + [None] * (len(ROWS) - 1)), tmp_path / "out.jsonl"
    run("predict", file, "--label", "area", "--codebook", book, "-o", out)
    assert share_equal(predicted(out)[1:], [CODES[row["subject"]] for row in ROWS[1:]]) > 0.95


def test_a_blend_is_made_stated_saved_and_compared(write, book, tmp_path):
    theirs = [None if at % 10 == 0 else CODES[name] for at, name in enumerate(SECRETS)]
    file, out, model = write(area=SECRETS[:80] + [None] * 80, llm=theirs), tmp_path / "out.jsonl", tmp_path / "m.ato"
    flags = file, "--label", "area", "--codebook", book, "--prelabels", "LLM"
    found = run("predict", *flags, "-o", out)[0]["quality"]["prelabels"]
    assert share_equal(predicted(out)[80:], SECRETS[80:]) >= 0.9
    assert (found["n_labels"], found["n_missing"], found["theirs"]["figures"]) == (72, 8, {"accuracy": 1.0})
    assert found["ours"]["intervals"]["accuracy"][1] < 0.6 < found["blend"]["intervals"]["accuracy"][0]

    run("train", *flags, "-o", model)
    run("predict", file, "--model-file", model, "-o", out)
    assert share_equal(predicted(out), SECRETS) >= 0.9
    assert ato.load(model).predict([row["text"] for row in ROWS], theirs) == predicted(out)

    compared = run("evaluate", *flags, "--model", "auto", "--folds", 2)[0]
    assert compared["models"][0]["accuracy"] >= 0.9 > 0.6 > compared["prelabels"]["ours"]["figures"]["accuracy"]
    sizes = "--runs", 1, "--start", 10, "--end", 12, "--step", 2, "--jobs", 1, "--strategy", "entropy"
    run("simulate", *flags, "-o", tmp_path / "runs", *sizes)
    results = read_table(tmp_path / "runs" / "results.csv")
    assert min(map(float, results.values("accuracy"))) > 0.7


def test_a_worker_gets_the_codebook_and_the_answers():
    codebook = Codebook.of([Entry("a", "1", "first", ("x", "y"), ("top",)), Entry("top", description="all")])
    protocol = Protocol("auto", None, None, 2, 3, 1, 1, 1, None, 0)
    sent = Experiment(["x", "y"], [("a",), ()], codebook.scale(multi=True), protocol, codebook, [None, ("a",)])
    assert Experiment.from_json(json.loads(json.dumps(sent.to_json()))) == sent


def table_of(**columns):
    table = as_column(*reversed(next(iter(columns.items()))), len(next(iter(columns.values()))))
    for name, cells in list(columns.items())[1:]:
        table.add_column(name, cells)
    return table


@pytest.mark.parametrize(
    ("cells", "labels", "written"),
    [
        (["kitchen", " GARDEN ", "n/a"], ["Kitchen", "Garden", None], "Music"),
        (["07", "30.0", ""], ["Kitchen", "Garden", None], "4"),
        (["Kitchen; Garden", "camera", None], [("Garden", "Kitchen"), ("Camera",), None], "Music"),
        ([[7, 30], [], None], [("Garden", "Kitchen"), (), None], [4]),
    ],
)
def test_labels_are_read_and_written_by_the_codebook(book, cells, labels, written):
    found = find_labels(table_of(area=cells), "area", codebook=book)
    assert found.values == labels and not found.scale.open and len(found.scale.choices) == 4
    assert found.write(("Music",) if found.scale.kind is Kind.MULTI else "Music") == written


@pytest.mark.parametrize(
    ("scale", "cells", "answers"),
    [
        (Scale(Kind.CLASS, ("a b", "NA")), ["A_B.", "NA", "null", "?!", '["a b"]'], ["a b", "NA", None, "?!", "a b"]),
        (Scale(Kind.RATING, (1.0, 2.0)), ["2", "1,5", "I cannot say", None], [2.0, 1.5, None, None]),
        (Scale(Kind.NUMBER), ["4", "4 stars", "3", "4/5", "1e200"], [4.0, None, 3.0, None, None]),
        (Scale(Kind.NUMBER), ["1 Star", "4 stars", "80%"], [1.0, 4.0, None]),
        (Scale(Kind.DATE), ["1970-01-03", "soon", "31/02/2024", "3 Mars 2020"], [2.0, None, None, None]),
        (Scale(Kind.MULTI, ("a, b", "c")), ["A, B", "c, a, b", "[]", ""], [("a, b",), ("a, b", "c"), (), None]),
    ],
)
def test_untidy_answers_are_read(scale, cells, answers):
    assert read_prelabels(table_of(llm=cells), "llm", scale, None) == answers


def test_a_class_that_only_the_other_model_has_used_can_be_predicted():
    table = table_of(area=["a", "b"] + [None] * 5, llm=["a", "b", "c", "C", "c", "a", "oops"])
    assert find_labels(table, "area", prelabels="llm").scale.choices == ("a", "b", "c")


def test_numbers_that_the_other_model_answers_with_names_are_codes():
    found = find_labels(table_of(area=[1, 2, 3], llm=["x", "y", None]), "area", prelabels="llm")
    assert found.scale.kind is Kind.CLASS and found.prelabels == ["x", "y", None]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"column": "typo"}, r"row 2: .Gardn. in the column .typo. is not in the codebook"),
        ({"column": "area", "kind": "number"}, "Leave out --codebook"),
        ({"column": "area", "prelabels": "area"}, "is the label column"),
        ({"column": "area", "prelabels": "empty"}, "has no answer"),
        ({"column": "area", "prelabels": "absent"}, "Give --prelabels one of"),
    ],
)
def test_mistakes_are_named(book, given, message):
    table = table_of(area=["Music", None], typo=["Music", "Gardn"], empty=[None, "N/A"])
    with pytest.raises(AtoError, match=message):
        find_labels(table, codebook=book, **given)
