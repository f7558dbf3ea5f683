import json

import pytest

from ato.corpus.tables.reading import read_table
from ato.ordering import order
from tests.reviews import SUBJECTS, reviews, subject_of, write_csv

ROWS = reviews(200)


@pytest.fixture
def source(tmp_path):
    return write_csv(tmp_path / "reviews.csv", ROWS)


def test_order_writes_each_row_with_its_place(ato, source, tmp_path):
    output = tmp_path / "ordered.jsonl"
    done = ato("order", source, "-o", output, "--batch-size", 80, "--seed", 4, "--json")
    expected = order([row["text"] for row in ROWS], batch_size=80, seed=4)
    rows = read_table(output).rows
    assert list(rows[0]) == [*ROWS[0], "rank", "batch", "topic"]
    assert [(row["rank"], row["id"], row["batch"], row["topic"]) for row in rows] == [
        (rank, ROWS[index]["id"], expected.batch[rank], expected.topic[rank])
        for rank, index in enumerate(expected.indices)
    ]
    summary = json.loads(done.stdout)
    assert (summary["documents"], summary["batches"]) == (200, 3)
    assert summary["groups"] == len({(row["batch"], row["topic"]) for row in rows})


def test_the_users_own_columns_are_kept(ato, tmp_path):
    rows = [row | {"Rank": "major", "topic": row["subject"], "ato_topic": "mine"} for row in ROWS]
    output = tmp_path / "ordered.csv"
    done = ato("order", write_csv(tmp_path / "in.csv", rows), "-o", output, "--method", "thesis")
    table = read_table(output)
    assert table.columns == [*rows[0], "ato_rank", "batch", "ato_ato_topic"]
    assert all((row["Rank"], row["topic"], row["ato_topic"]) == ("major", row["subject"], "mine") for row in table.rows)
    assert "ato_rank" in done.stderr


def test_topics_lists_words_sizes_and_examples(ato, source):
    topics = json.loads(ato("topics", source, "--topics", 4, "--json").stdout)["topics"]
    assert sum(topic["size"] for topic in topics) == 200
    named = [next(name for name, words in SUBJECTS.items() if topic["words"][0] in words) for topic in topics]
    assert sorted(named) == sorted(SUBJECTS)
    assert [[subject_of(example) for example in topic["examples"]] for topic in topics] == [[n] * 3 for n in named]


def test_topics_says_when_there_are_no_words(ato, tmp_path):
    done = ato("topics", write_csv(tmp_path / "in.csv", [{"text": "it is what\nit is"}]))
    assert done.stdout.splitlines() == ["Topic 0, 1 of 1 documents: (no telling words)", "    it is what it is"]


def test_a_bad_method_leaves_nothing_behind(ato, source, tmp_path):
    done = ato("order", source, "-o", tmp_path / "out.csv", "--method", "best", ok=False)
    assert done.stderr.splitlines() == ['Error: There is no method "best". Give --method one of: default, thesis.']
    assert list(tmp_path.iterdir()) == [source]
