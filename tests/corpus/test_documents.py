import pytest

from ato.corpus.documents import read_documents
from ato.corpus.errors import AtoError
from ato.corpus.tables.nested import lookup, task_value
from ato.corpus.tables.values import is_url
from ato.corpus.writing import write_table

PROSE = ["The battery died after one week of light use", "Lovely colour and it arrived a day early"]
OTHER = ["We are sorry to hear about that battery", "Thank you for the kind words about it"]
LINKS = ["https://example.org/reviews/the-first-one.txt", "s3://bucket/second review.txt"]


@pytest.fixture
def read(tmp_path):
    def read(columns, text=None, name="in.jsonl"):
        rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
        write_table(tmp_path / name, list(columns), rows)
        return read_documents(tmp_path / name, text)

    return read


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"reply": OTHER, " TEXT ": PROSE}, " TEXT "),
        ({"reply": OTHER, "Review Text": PROSE}, "Review Text"),
        ({"comment": ["ok", "check"], "Antwort": PROSE}, "Antwort"),
        ({"content": LINKS, "отзыв": PROSE, "автор": ["Ann Lee", "Bo Chen"]}, "отзыв"),
        ({"review": [{"id": 1, "body": text} for text in PROSE]}, "review.body"),
        ({"id": [1, 2], "What did you think of the product?": PROSE}, "What did you think of the product?"),
        ({"data": [{"$undefined$": text} for text in PROSE]}, "data.$undefined$"),
        ({"data": [{"text": PROSE[0]}, {"$undefined$": PROSE[1]}]}, "data.text"),
        ({"data": [{"doc": {"abc": text}} for text in PROSE], "meta": [{"text": "x"}] * 2}, "data.doc.abc"),
    ],
)
def test_the_text_column_is_found(read, columns, expected):
    documents = read(columns)
    assert (documents.text_column, documents.texts) == (expected, PROSE)


def test_text_without_spaces_is_found(read):
    assert (
        read({"类别": ["手机", "手机"], "评论": ["电池一个星期就坏了", "颜色很好看而且送货很快"]}).text_column == "评论"
    )


def test_a_named_column_is_matched_whatever_its_case_and_depth(read):
    columns = {"text": OTHER, "post": [{"Full_Body": text} for text in PROSE]}
    assert read(columns, "full body").texts == PROSE


def test_equal_empty_and_linked_texts_all_stay_and_the_last_two_are_reported(read, caplog):
    documents = read({" ID": ["007", "7", "8", "9"], "text": [PROSE[0], PROSE[0], None, LINKS[0]]}, name="in.csv")
    assert documents.table.values(documents.table.find("id")) == ["007", "7", "8", "9"]
    assert documents.texts == [PROSE[0], PROSE[0], "", ""]
    assert documents.shown[3] == LINKS[0]
    assert "line 4: the text is empty" in caplog.text
    assert "line 5: the text is only a URL" in caplog.text


@pytest.mark.parametrize(
    ("columns", "text", "message"),
    [
        ({"question": PROSE, "answer": OTHER}, None, 'several columns.*--text one of: "question", "answer"'),
        ({"id": [1, 2], "stars": [4, 5]}, None, 'no column of text.*"id", "stars"'),
        ({"id": [1, 2], "source": LINKS}, None, '"source" holds URLs'),
        ({"text": LINKS}, None, "holds URLs"),
        ({"body": PROSE, "source": LINKS}, "source", 'holds URLs.*"body"'),
        ({"text": ["", " "]}, None, "is empty"),
        ({"body": PROSE}, "txt", 'no column "txt". Give --text one of: "body"'),
        ({"Body": PROSE, "BODY": OTHER}, "body", "more than one column"),
        ({"text": [PROSE[0], [{"turn": 1}]]}, None, "line 2 has a list or an object"),
        ({"good": ["bad", "good"], "Works well": PROSE}, None, "no header"),
        ({"Great product, loved it": PROSE}, None, "no header"),
        ({"Great": PROSE, "1": [0, 1]}, None, "no header"),
        ({"1": [2, 3], OTHER[0]: PROSE}, None, "no header"),
    ],
)
def test_a_doubtful_text_column_is_refused_with_the_columns_seen(read, columns, text, message):
    with pytest.raises(AtoError, match=message):
        read(columns, text, "in.csv" if message == "no header" else "in.jsonl")


def test_only_a_whole_value_is_a_url():
    stored = ["/data/upload/1/a.txt", "/data/local-files/?d=a b.txt", "gs://b/k", " HTTP://x.org/a?b=1\n", "www.x.org"]
    assert all(map(is_url, LINKS + stored))
    assert not any(map(is_url, ["https://x.org is down again", "see https://x.org", "and/or", "note:this", "", None]))


def test_nested_keys_follow_label_studios_rules():
    data = {"a": {"b": [{"c": 0}]}, "x.y": {"z": 1}, "$undefined$": "spare"}
    assert [lookup(data, key) for key in ("a.b.0.c", "x.y.z", "a.b.1", "a.q")] == [0, 1, None, None]
    assert [task_value(data, key) for key in ("a.b.0.c", "text")] == [0, "spare"]


@pytest.mark.parametrize("first", ["Great", "ok", "👍", "5/5", "好"])
@pytest.mark.parametrize("others", [("yes", "no", "yes"), ("7", "8", "9"), ("r-01", "r-02", "r-03"), ("4,5", "1", "2")])
def test_a_short_first_text_is_known_by_the_cells_beside_it(tmp_path, first, others):
    (path := tmp_path / "in.tsv").write_text("".join(map("{}\t{}\n".format, [first, *PROSE], others)))
    with pytest.raises(AtoError, match="no header"):
        read_documents(path)
    assert read_documents(path, header=False).texts == [first, *PROSE]


@pytest.mark.parametrize(
    ("first", "others", "is_in_doubt"),
    [
        ("Great", ["", "", ""], True),
        ("Great", [",rare", ",a", ",b"], True),
        ("Great", [",n/a", ",4", ",5"], True),
        ("Review", [",a", ",a", ",b"], True),
        ("Review", [",kind", ",a", ",b"], False),
        ("Antwort", [",Sterne", ",4", ",5"], False),
        ("Please tell us how it went", [",id", ",4", ",5"], False),
        ("0", [",1", ",1", ",0"], False),
    ],
)
def test_a_first_row_that_may_be_a_document_is_named(tmp_path, caplog, first, others, is_in_doubt):
    (path := tmp_path / "in.csv").write_text("".join(map("{}{}\n".format, [first, *PROSE], others)))
    assert read_documents(path).texts == PROSE
    assert (f'with "{first}", is taken as the header' in caplog.text) == is_in_doubt
    caplog.clear()
    assert read_documents(path, first).texts == PROSE and "--no-header" not in caplog.text
