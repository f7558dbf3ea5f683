"""`ato simulate --accuracy` and `--find`, with the real models."""

import csv
import json

import pytest
from typer.testing import CliRunner

from ato.analysis.cost_model import CostModel
from ato.analysis.finishing.goal import Goal
from ato.analysis.simulation.goals import simulate_goal
from ato.cli.main import app
from ato.corpus.scale import Kind, Scale
from ato.models.selection.corpora import TextCorpus
from tests.reviews import reviews, write_csv


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    rows = reviews(1500)
    rows = [row for row in rows if row["subject"] != "music" or row["id"] < "0-00100"][:600]
    rows = [row | {"wanted": int(row["subject"] == "music")} for row in rows]
    return write_csv(tmp_path_factory.mktemp("goals") / "reviews.csv", rows)


def simulate(file, *flags):
    return CliRunner().invoke(app, ["simulate", str(file), "--text", "text", "--runs", "1", *map(str, flags)])


def test_an_accuracy_is_met_with_a_part_of_the_labels(file, tmp_path):
    done = simulate(file, "--label", "stars", "--accuracy", 0.9, "--delta", 1, "--json", "-o", tmp_path / "out")
    outlook = json.loads(done.stdout)
    with (tmp_path / "out" / "goal.csv").open(encoding="utf-8-sig") as table:
        (run,) = csv.DictReader(table)
    assert outlook["true"] >= float(run["guaranteed"]) >= 0.9
    assert outlook["share"] == int(run["labelled"]) / 600 < 0.3
    assert outlook["modelled_hours"] == pytest.approx(outlook["labelled"] * 17.76 / 3600)


def test_a_search_starts_from_seed_words_or_else_by_chance(file):
    with file.open(encoding="utf-8") as table:
        members = sum(row["wanted"] == "1" for row in csv.DictReader(table))
    flags = "--label", "wanted", "--find", 1, "--recall", 0.8, "--json"
    seeded, unaided = (json.loads(simulate(file, *flags, *more).stdout) for more in (["--seed-words", "guitar"], []))
    assert seeded["runs"][0]["enough_after"] <= members
    assert seeded["runs"][0]["enough_after"] < unaided["runs"][0]["enough_after"]
    assert (seeded["true"], unaided["true"]) == (1, 1)
    assert seeded["share"] < 0.7


def test_hours_count_the_words_of_chinese_as_the_cost_model_does():
    texts, labels = ["水壶很好", "吉他很差"] * 10, ["kitchen", "music"] * 10
    corpus = TextCorpus(texts, Scale(Kind.CLASS, ("kitchen", "music")), "auto", None, None, 0)
    an_hour_a_word = CostModel(first=0, per_place=0, per_word=3600, r2=0)
    outlook = simulate_goal(Goal(accuracy=1), corpus, labels, an_hour_a_word, 1, None)
    assert outlook.modelled_hours == 4 * len(texts)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Give -o a folder"),
        (["--accuracy", 0.9, "--end", 50], "Drop --end"),
        (["--find", "pets", "--recall", 0.9], "no class"),
    ],
)
def test_options_that_do_not_fit_are_refused(file, flags, message):
    done = simulate(file, "--label", "subject", *flags)
    assert done.exit_code != 0
    assert message in done.output + str(done.exception)
