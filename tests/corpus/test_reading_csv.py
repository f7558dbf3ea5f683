import gzip

import pytest

from ato.corpus.errors import AtoError
from ato.corpus.tables.reading import read_table
from ato.runtime import limits

CLEAN = 'id,text,stars\n007,"Café, très bon – 5€",5\n008,It’s slow; very slow,\n009,"Said ""no"" twice",1\n'
ROWS = [
    {"id": "007", "text": "Café, très bon – 5€", "stars": "5"},
    {"id": "008", "text": "It’s slow; very slow", "stars": ""},
    {"id": "009", "text": 'Said "no" twice', "stars": "1"},
]
SEMICOLONS = 'id;text;stars\n007;Café, très bon – 5€;5\n008;"It’s slow; very slow";\n009;"Said ""no"" twice";1\n'
TABS = 'id\ttext\tstars\n007\tCafé, très bon – 5€\t5\n008\tIt’s slow; very slow\t\n009\tSaid "no" twice\t1\n'
SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": TABS,
    "bars": TABS.replace("\t", "|"),
    "separator hint": "sep=;\n" + SEMICOLONS,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Reviews\n" + CLEAN,
    "title named like a text": "Review\n\n" + CLEAN,
    "padded title": "Reviews of March,,\nExported by,Ana,\n,,\n" + CLEAN,
    "title with commas": "Reviews, March, 2024\n\n" + SEMICOLONS,
    "full title apart": "Reviews, March, 2024\n\n" + CLEAN,
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "spaces in the header": CLEAN.replace("id,text,stars", " id ,text , stars"),
    "spaces after separators": TABS.replace("\t", "| "),
    "last cell left off": CLEAN.replace("slow,\n", "slow\n"),
    "header repeated": CLEAN.replace("009", "id,text,stars\n009"),
    "units": CLEAN.replace("stars\n", "stars\n-,,points\n"),
    "units in brackets": CLEAN.replace("stars\n", "stars\n,(free text),[1 to 5]\n"),
    "total": CLEAN + "Total,,6\n",
    "byte-order mark": b"\xef\xbb\xbf" + CLEAN.replace("id", '"id"', 1).encode(),
    "UTF-16": TABS.encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name)

    return read


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_rows(read, way):
    table = read(SAVED[way])
    assert (table.columns, table.rows) == (["id", "text", "stars"], ROWS)


@pytest.mark.parametrize("header", [("номер", "отзыв", "оценка"), ("编号", "评论", "星级")])
def test_a_title_is_skipped_above_headers_in_any_script(read, header):
    table = read("Отчёт;;\n" + SEMICOLONS.replace("id;text;stars", ";".join(header)))
    assert table.rows == [dict(zip(header, row.values(), strict=True)) for row in ROWS]


@pytest.mark.parametrize("text", ["Ã© Ã¨ Â£ ¤¦¨´¸", '<meta charset="koi8-r"> é', "é", "\x81\x8d╬╬╬"])
def test_valid_utf8_is_never_taken_for_another_encoding(read, text):
    assert read(f"id,text\n1,{text}\n").rows == [{"id": "1", "text": text}]


def test_line_breaks_stay_in_their_cell_and_rows_keep_their_line_numbers(read):
    table = read('Title\nid,text\n1,"two\n\nlines"\n\n2,next\n')
    assert table.values("text") == ["two\n\nlines", "next"]
    assert table.where(1).endswith("in.csv, line 7")


@pytest.mark.parametrize("header", ["text", "Antwort"])
def test_one_column_keeps_its_unquoted_commas(read, header):
    texts = ["Good, cheap", "Bad, slow, loud", "Fine; really", "Just fine", "Oh, well"]
    assert read("\n".join([header, *texts])).values(header) == texts


def test_bare_quotes_in_a_tsv_do_not_swallow_rows(read):
    texts = ['"I went out.', "It rained.", 'I came back."', '"Fine" she said']
    content = "text\tid\n" + "".join(f"{text}\t{index}\n" for index, text in enumerate(texts))
    assert read(content, "in.tsv").values("text") == texts


def test_an_unnamed_column_with_data_is_kept(read):
    assert read(",text\n0,good one\n1,bad one\n").rows[1] == {"column 1": "1", "text": "bad one"}


def test_a_value_named_like_a_text_column_is_not_the_header(read):
    assert read("тип,отзыв\ncomment,очень хорошо\npost,очень плохо\n").columns == ["тип", "отзыв"]


def test_what_is_left_out_or_filled_in_is_reported(read, caplog):
    read("id,text,stars\n1,a\n2,b,3\n3,c,4\nTotal,,7\n")
    assert "line 2: fewer cells" in caplog.text
    assert "line 5 is a total" in caplog.text


def test_a_nul_is_replaced_and_reported(read, caplog):
    assert read("id,text\n1,fine\n2,a\0b\n").values("text") == ["fine", "a\ufffdb"]
    assert "line 3" in caplog.text


def test_a_cell_beyond_the_csv_modules_own_limit_is_read(read):
    assert len(read(f"id,text\n1,{'word ' * 40_000}\n").rows[0]["text"]) == 200_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,text\n", "header but no rows"),
        ("id,text\n1,fine\n2,good, cheap\n3,fine\n", "line 3 has more cells"),
        ("id,text\n1,good, cheap\n2,bad, dear\n", "line 2 has more cells"),
        ("id,Antwort\n1,good, cheap\n2,bad, dear\n", "line 2 has more cells"),
        ("id,text\n1,first half\nsecond half\n2,fine\n", 'line 3 ends before the column "text"'),
        ("id,text,text\n1,a,b\n", 'line 1: 2 columns are named "text"'),
        ('id,text\n1,fine\n2,"open\n3,swallowed\n', "line 3 has a double quote"),
        ('id,text\n1,"open\n2,"closed"\n', "line 2 has a double quote"),
        (f"id,text\n1,{'x' * 2000}\n", "line 2 has an unclosed double quote, or has a cell of more"),
        ("id,text\n1," + "x," * 3000, "line 2 has more than 5,000 characters"),
        (",".join(map(str, range(30))), "more than 20 columns"),
        (CLEAN.encode("utf-16-le").replace(b"\xe9", b"e"), "not plain text"),
        (b"PK\3\4rest", "not plain text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_could_lose_data_is_refused_with_its_line(read, monkeypatch, content, message):
    monkeypatch.setattr(limits, "CELL_CHARACTERS", 1000)
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 5000)
    monkeypatch.setattr(limits, "COLUMNS", 20)
    with pytest.raises(AtoError, match=message):
        read(content)


@pytest.mark.parametrize("keep", [slice(-4), slice(30), slice(3, None)])
def test_a_damaged_gzip_file_is_refused(read, keep):
    with pytest.raises(AtoError, match="cut short"):
        read(gzip.compress(CLEAN.encode())[keep], "in.csv.gz")
