import pytest

from ato.corpus.errors import AtoError
from ato.corpus.tables.reading import read_table
from ato.studio.exports.labelled import find_labels
from tests.exports import annotation, item, task, write_export


@pytest.fixture
def export(tmp_path):
    def export(*results, **fields):
        tasks = [task("a text", annotation(result), **fields) for result in results]
        return read_table(write_export(tmp_path / "export.json", [*tasks, task("not done")]))

    return export


@pytest.mark.parametrize(
    ("tag", "answers", "kind", "cells"),
    [
        ("rating", [1, 5, 3], "rating", [1, 5, 3]),
        ("choices", [["3"], ["41"], ["76"]], "class", ["3", "41", "76"]),
        ("choices", [["a", "b"], ["b"]], "multi", [["a", "b"], ["b"]]),
        ("datetime", ["2024-01-31", "2024-03-01"], "date", ["2024-01-31", "2024-03-01"]),
    ],
)
def test_the_control_declares_the_kind(export, tag, answers, kind, cells):
    labels = find_labels(export(*([item("Answer", tag, answer)] for answer in answers)), "answer")
    assert (labels.scale.kind, labels.as_codes, labels.values[-1]) == (kind, None, None)
    assert [labels.write(label) for label in labels.values[:-1]] == cells


def test_an_accepted_suggestion_is_marked(export):
    table = export([item("stars", "rating", 2)], [item("stars", "rating", 4, origin="prediction")])
    assert find_labels(table, "stars").unassisted[:2] == [True, False]


def test_a_field_of_the_same_name_is_read_and_the_way_to_the_answers_is_given(export, caplog):
    table = export([item("label", "choices", ["theirs"])], data={"text": "a text", "label": "ours"})
    assert find_labels(table, "label").values == ["ours", None]
    assert '--label "annotations.label"' in caplog.text
    assert find_labels(table, "annotations.label").values == ["theirs", None]


def test_free_text_is_no_label(export):
    with pytest.raises(AtoError, match=r'free text.*one of: "stars"'):
        find_labels(export([item("why", "text", ["because"]), item("stars", "rating", 2)]), "why")
