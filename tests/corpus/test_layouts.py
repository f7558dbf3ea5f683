import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ato.corpus.documents import read_documents
from ato.corpus.errors import AtoError
from ato.corpus.formats import archive
from ato.corpus.tables.reading import read_table
from ato.corpus.text.markup import without_markup
from ato.corpus.writing import write_table
from tests.reviews import reviews

ROWS = reviews(12)
TEXTS = [row["text"] for row in ROWS]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("named", [None, "cp1252"])
def test_a_byte_order_mark_decides_the_encoding(read, encoding, named):
    assert read("in.csv", "text\nschön 😀\n".encode(encoding), encoding=named).rows == [{"text": "schön 😀"}]


@pytest.mark.parametrize("name", ["klingon", "base64", "a\0b"])
def test_an_unknown_encoding_is_refused(read, name):
    with pytest.raises(AtoError, match="no encoding that ato knows"):
        read("in.csv", "text\nfine\n", encoding=name)


@pytest.mark.parametrize(
    "texts",
    [
        ["Good, cheap", "Bad, dear", "Fine, really"],
        ['"Never again," she said', "'=1 is no formula", '"open quote', "a | b; c"],
        ["Review, then merge it please", "Post it, now", "Thanks"],
        ["It cost 1,200 in all", "Too dear", "Lovely", "A tab\tonce"],
        ["[deleted]", "{laughs} no", "42"],
    ],
)
def test_punctuation_does_not_make_a_table_of_lines(read, texts):
    table = read("in.txt", "\r\n\r\n".join(texts))
    assert (table.columns, table.values("text"), table.where(1)[-6:]) == (["text"], texts, "line 3")


@pytest.mark.parametrize(
    "content",
    [
        "id\ttext\n1\tGood, cheap\n2\tBad\n",
        'id,text\n1,"Good, cheap"\n2,Bad\n',
        "Nr;Antwort\n1;Good, cheap\n2;Bad\n",
        'text\n"Good, cheap"\nBad\n',
        '{"text": "Good, cheap"}\n{"text": "Bad"}\n',
    ],
)
def test_a_txt_file_that_holds_a_table_is_read_as_one(read, content):
    table = read("in.txt", content)
    assert table.values(table.columns[-1]) == ["Good, cheap", "Bad"]


def test_json_and_markdown_under_another_ending_are_read(read):
    assert read("in.csv", "\n".join(json.dumps({"text": text}) for text in TEXTS)).values("text") == TEXTS
    assert read("in.txt", "|id|text|\n|--:|---|\n|1|Good|\n|2|Bad|\n").values("text") == ["Good", "Bad"]


@pytest.mark.parametrize(
    ("start", "name"), [("<!DOCTYPE html>", "web page"), ("version https://git-lfs.github.com/spec/v1", "Git LFS")]
)
def test_a_failed_download_is_named(read, start, name):
    with pytest.raises(AtoError, match=name):
        read("in.csv", f"{start}\nsome words\nmore words\n")


def test_text_may_name_the_first_line_of_a_txt_file_as_its_header(tmp_path):
    (tmp_path / "in.txt").write_text("\n".join(["Antwort", *TEXTS]))
    assert read_documents(tmp_path / "in.txt", "Antwort").texts == TEXTS


def test_without_a_header_commas_in_prose_split_nothing(read):
    texts = ["Good, cheap", "Bad, slow, loud", "Oh, well", "Fine"]
    assert read("in.csv", "\n".join(texts), header=False).values("column 1") == texts
    with pytest.raises(AtoError, match="line 2 has more cells than the 2 of the first row"):
        read("in.csv", "1,Good\n2,Bad, slow\n3,Fine\n", header=False)
    with pytest.raises(AtoError, match="Remove any title"):
        read("in.csv", "March\n1,Good\n2,Bad\n3,Fine\n", header=False)


def test_lists_of_cells_are_a_table_whose_columns_go_by_number(read):
    table = read("in.json", json.dumps([[text, 1] for text in TEXTS]), header=False)
    assert (table.values(table.find("1")), table.find("2")) == (TEXTS, "column 2")


def test_lists_of_different_things_are_refused_by_name(read):
    with pytest.raises(AtoError, match=r'several lists.*"documents", "people"'):
        read("in.json", json.dumps({"documents": [{"text": "a"}, {"text": "b"}], "people": [{"name": "c"}]}))


def survey(*header):
    answers = (f'{900 + n},{row["stars"]},{"ab"[n % 2]},"{row["text"]}"' for n, row in enumerate(ROWS))
    return "\n".join([*header, *answers])


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        (["ResponseId,Q1,Q2,Q3", "Response ID,How was it?,Shop,Comment"], ["ResponseId", "Q1", "Q2", "Q3"]),
        (["Wave 2", "n,Q1,Q2,Q3", "Respondent,,Which shop was it?,Say why"], ["n", "Q1", "Q2", "Q3"]),
        (["n,Q1,Q2,Q3", ",How was it?,Shop,Say why"], ["n", "Q1", "Q2", "Q3"]),
        (["n,Rate,,Why?", ",Price,Shop,Open-Ended Response"], ["n", "Rate - Price", "Rate - Shop", "Why?"]),
    ],
)
def test_a_second_header_row_is_left_out(read, header, columns):
    table = read("in.csv", survey(*header))
    assert (table.columns, table.values(columns[-1])) == (columns, TEXTS)


@pytest.mark.parametrize(
    "first", ["899,not yet rated,a,Fine", "899,n/a,some other shop here,Fine", ",,,text", "x,y,z,Ok"]
)
def test_an_odd_first_answer_stays(read, first):
    assert len(read("in.csv", survey("n,stars,shop,text", first)).rows) == len(ROWS) + 1


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_zip_may_hold_any_format(tmp_path, ending):
    write_table(tmp_path / f"in.{ending}", ["text"], ROWS)
    with zipfile.ZipFile(tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.write(tmp_path / f"in.{ending}", f"in.{ending}")
    assert read_table(tmp_path / "in.zip").values("text") == TEXTS


@pytest.mark.parametrize(
    ("files", "method", "message"),
    [
        ({"a.csv": "text", "b.csv": "text"}, zipfile.ZIP_STORED, 'exactly one table, and holds "a.csv", "b.csv"'),
        ({}, zipfile.ZIP_STORED, "holds nothing"),
        ({"a.csv": "a\n" * 100_000}, zipfile.ZIP_DEFLATED, "200 times its own size"),
        ({"a.csv": "text"}, zipfile.ZIP_BZIP2, "unusual compression"),
    ],
)
def test_another_kind_of_zip_is_refused(tmp_path, monkeypatch, files, method, message):
    monkeypatch.setattr(archive, "SMALL_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "in.zip", "w", method) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    with pytest.raises(AtoError, match=message):
        read_table(tmp_path / "in.zip")


@given(place=st.integers(0, 170), byte=st.integers(0, 255))
def test_a_damaged_zip_is_refused_or_read_whole(tmp_path, place, byte):
    with zipfile.ZipFile(tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("a.csv", f'text\n"{TEXTS[0]}"\n')
    content = bytearray((tmp_path / "in.zip").read_bytes())
    content[place - 100] = byte
    (tmp_path / "in.zip").write_bytes(content)
    try:
        outcome = read_table(tmp_path / "in.zip").values("text")
    except AtoError:
        outcome = "refused"
    assert outcome in ("refused", TEXTS[:1])


def test_only_markup_is_taken_out_of_a_text():
    kept = "if a <b and c> d, mail <ann@example.org> about List<String>, <url> and all&nothing; R&D"
    assert without_markup(kept) == kept
    page = "<style>p {color: red}</style><P class='x'>It&#39;s&lt;br&gt;caf&amp;eacute;</P><!-- note -->\\nnext"
    assert without_markup(page).split() == ["It's", "café", "next"]


@pytest.mark.parametrize(
    "table", ["text,stars\nIt broke at once,1\nIt works well,5", "id,text\n1,It broke\n2,It works"]
)
def test_a_markdown_fence_around_a_table_is_no_row(tmp_path, table):
    (tmp_path / "plain.csv").write_text(table)
    (tmp_path / "fenced.csv").write_text(f"```csv\n{table}\n```\n")
    plain, fenced = (read_documents(tmp_path / name).table.rows for name in ("plain.csv", "fenced.csv"))
    assert fenced == plain and len(plain) == 2


@pytest.mark.parametrize("mark", ";\t|")
def test_without_a_header_a_comma_in_every_text_does_not_outdo_the_real_separator(read, mark):
    table = read("in.csv", "\n".join(f"{text}{mark}{n}" for n, text in enumerate(TEXTS)), header=False)
    assert table.values("column 1") == TEXTS


def test_a_markdown_fence_around_lines_is_no_document(read):
    assert read("in.txt", "\n".join(["```text", *TEXTS, "```"])).values("text") == TEXTS


def test_the_row_names_of_r_need_no_cell_in_the_header(read):
    table = read("in.tsv", '"text"\t"stars"\n"1"\t"Fine"\t4\n"2"\t"Bad"\tNA\n"5"\t"Good"\t5\n')
    assert (table.columns, table.values("text")) == (["column 1", "text", "stars"], ["Fine", "Bad", "Good"])
    with pytest.raises(AtoError, match="more cells"):
        read("in.csv", "n,text\n1,Fine, thanks\n2,Bad, sadly\n3,Good, mostly\n")


def test_rows_of_sums_and_means_are_no_documents(read):
    table = read("in.csv", "id,text,stars\n1,a,4\n2,b,3\n3,c,4\nTotal,,11\nAverage,,3.67\n")
    assert table.values("stars") == ["4", "3", "4"]
    assert len(read("in.csv", "text,stars,code\nFine,4,a\nBad,1,b\nAverage,3,\n").rows) == 3


@pytest.mark.parametrize(
    ("last", "kept"), [("Total,5,,2", 5), ("Sum,,,5", 5), ("Total,,,13", 4), ("Total,4,,", 4), ("Total,,,3.25", 4)]
)
def test_a_last_document_may_be_the_word_total(read, last, kept):
    above = "text,id,brand,stars\nFine,1,a,4\nBad,2,b,2\nGood,3,a,5\nPoor,4,b,2\n"
    assert len(read("in.csv", above + last).rows) == kept


@pytest.mark.parametrize(("labels", "last", "kept"), [("425", 11, 3), ("425", 3, 4), ("010", 1, 4), ("abc", 0, 4)])
def test_a_total_without_a_gap_is_told_by_its_sum(read, labels, last, kept):
    above = "text,stars\nFine,{}\nBad,{}\nGood,{}\n".format(*labels)
    assert len(read("in.csv", f"{above}Total,{last}").rows) == kept


def test_a_series_of_pandas_is_a_row_for_each_text(read):
    assert read("in.json", '{"0": "Fine", "7": null}').rows == [{"id": "0", "text": "Fine"}, {"id": "7", "text": None}]
