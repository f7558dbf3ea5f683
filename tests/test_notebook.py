"""What someone in a notebook has at hand, and what a cell then shows."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import ato
from tests.reviews import reviews, write_csv
from tests.servers import ATO

TEXTS = ["A doctor visits", "The judge rules", "Ask your doctor", "One judge resigns"]
TABLE = pd.DataFrame({"name": ["Health", "Law"], "description": ["doctor", "judge"], "examples": [None, "court"]})


@pytest.mark.parametrize("codebook", [TABLE, TABLE.set_index("name"), {"Health": "doctor", "Law": "judge"}])
def test_a_table_or_a_dict_is_a_codebook_with_its_descriptions(codebook):
    assert ato.TextClassifier(codebook=codebook).fit(TEXTS).predict(TEXTS).tolist() == ["Health", "Law"] * 2


def test_a_dict_of_columns_is_not_taken_for_names():
    with pytest.raises(ato.AtoError, match="give a DataFrame"):
        ato.TextClassifier(codebook=TABLE.to_dict("list")).fit(TEXTS)


@pytest.fixture
def cell(capsys):
    """What some code prints. With ATO_TEST_PROGRAM it runs in the `python` beside that program."""

    def run(code):
        code = f"import pandas as pd\ntable = pd.DataFrame({reviews(40)})\n{code}"
        if ATO.parent == Path(sys.executable).parent:
            exec(code, {})
            return capsys.readouterr().out.strip()
        done = subprocess.run([ATO.with_name("python"), "-P", "-c", code], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr.splitlines()[-1]
        return done.stdout.strip()

    return run


@pytest.mark.regression
def test_a_table_of_one_column_is_its_texts(cell):
    shown = cell(
        "from ato.models.text_estimators import TextClassifier\n"
        "model = TextClassifier('ridge').fit(table['text'], table['subject'])\n"
        "print(*model.predict(table[['text']]))"
    )
    assert shown.split() == [row["subject"] for row in reviews(40)]


@pytest.mark.regression
def test_a_table_of_one_column_is_ordered(cell):
    shown = cell("from ato.ordering import order\nprint(*order(table[['text']]).indices)")
    assert sorted(map(int, shown.split())) == list(range(40))


def test_results_show_as_one_line(tmp_path):
    documents = ato.read_documents(write_csv(tmp_path / "reviews.csv", reviews(60)))
    queue = ato.order(documents, n_topics=2)
    assert "60 texts" in repr(documents) and "60 texts" in repr(queue) and "2 topics" in repr(queue.topics)
    assert all(len(repr(shown).replace(str(tmp_path), "")) < 100 for shown in (documents, queue, queue.topics))


def test_a_misspelt_label_is_not_answered_with_a_flag_of_the_command():
    with pytest.raises(ato.AtoError, match=r'"Helth".* not in the codebook.* give None'):
        ato.TextClassifier(codebook=TABLE).fit(TEXTS, ["Helth", "Law", None, None])
