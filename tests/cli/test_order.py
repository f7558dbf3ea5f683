import json
import re
from pathlib import Path

import pytest

from ato.corpus.tables.reading import read_table
from ato.ordering import order
from tests.reviews import SUBJECTS, reviews, subject_of, write_csv

ROWS = reviews(200)


@pytest.fixture
def source(tmp_path):
    return write_csv(tmp_path / "reviews.csv", ROWS)


def test_order_writes_each_row_with_its_place(command, source, tmp_path):
    output = tmp_path / "ordered.jsonl"
    done = command("order", source, "-o", output, "--batch-size", 80, "--seed", 4, "--json")
    expected = order([row["text"] for row in ROWS], batch_size=80, seed=4)
    rows = read_table(output).rows
    assert list(rows[0]) == [*ROWS[0], "rank", "batch", "topic"]
    assert [(row["rank"], row["id"], row["batch"], row["topic"]) for row in rows] == [
        (rank, ROWS[index]["id"], expected.batch[rank], expected.topic[rank])
        for rank, index in enumerate(expected.indices)
    ]
    summary = json.loads(done.out)
    assert (summary["documents"], summary["batches"]) == (200, 3)
    assert summary["groups"] == len({(row["batch"], row["topic"]) for row in rows})


def test_the_users_own_columns_are_kept(command, tmp_path):
    rows = [row | {"Rank": "major", "topic": row["subject"], "ato_topic": "mine"} for row in ROWS]
    output = tmp_path / "ordered.csv"
    done = command("order", write_csv(tmp_path / "in.csv", rows), "-o", output, "--method", "thesis")
    table = read_table(output)
    assert table.columns == [*rows[0], "ato_rank", "batch", "ato_ato_topic"]
    assert all((row["Rank"], row["topic"], row["ato_topic"]) == ("major", row["subject"], "mine") for row in table.rows)
    assert "ato_rank" in done.said


def test_topics_lists_words_sizes_and_examples(command, source):
    topics = json.loads(command("topics", source, "--topics", 4, "--json").out)["topics"]
    assert sum(topic["size"] for topic in topics) == 200
    named = [next(name for name, words in SUBJECTS.items() if topic["words"][0] in words) for topic in topics]
    assert sorted(named) == sorted(SUBJECTS)
    assert [[subject_of(example) for example in topic["examples"]] for topic in topics] == [[n] * 3 for n in named]


def test_topics_says_when_there_are_no_words(command, tmp_path):
    done = command("topics", write_csv(tmp_path / "in.csv", [{"text": "it is what\nit is"}]))
    assert done.out.splitlines() == ["Topic 0, 1 of 1 documents: (no telling words)", "    it is what it is"]


def test_a_bad_method_leaves_nothing_behind(ato, source, tmp_path):
    done = ato("order", source, "-o", tmp_path / "out.csv", "--method", "best", ok=False)
    assert done.stderr.splitlines() == ['Error: There is no method "best". Give --method one of: default, thesis.']
    assert list(tmp_path.iterdir()) == [source]


def test_the_readmes_switch_rate_is_that_of_the_default_batches():
    root = Path(__file__).parents[2]
    stated = re.search(r"subject differs.*?\| (\d+)%", (root / "README.md").read_text(encoding="utf-8"))[1]
    measured = re.search(r"growing batches \| (\S+)", (root / "docs" / "ordering.md").read_text(encoding="utf-8"))[1]
    assert int(stated) == round(100 * float(measured))
