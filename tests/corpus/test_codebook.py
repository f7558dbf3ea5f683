import pytest

from ato.corpus.codebook import Codebook, Entry, read_codebook
from ato.corpus.errors import AtoError


@pytest.fixture
def read(tmp_path):
    def read(text, name="codes.csv", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return read_codebook(tmp_path / name)

    return read


def test_a_table_as_excel_saves_it(read):
    book = read(
        "Codebook, spring wave;;;;\r\n;;;;\r\nCode;Class name;Definition;Examples;Parent\r\n"
        'TAX;Taxes ;"Rates,\r\nand relief";income tax | sales tax;Economy\r\n'
        "JOB;Jobs;;;economy\r\nOTH;Other;;;\r\n;;;;\r\n",
        encoding="utf-8-sig",
    )
    assert book.classes == (
        Entry("Taxes", "TAX", "Rates, and relief", ("income tax", "sales tax"), ("Economy",), "Taxes"),
        Entry("Jobs", "JOB", parents=("Economy",), label="Jobs"),
        Entry("Other", "OTH", label="Other"),
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Law, crime\n\n Health, care\n"),
        ("a.txt", "Classes:\n- Law, crime\n- Health, care\n"),
        ("a.txt", "code\tname\n1\tLaw, crime\n2\tHealth, care\n"),
        ("a.csv", 'label\n"Law, crime"\n"Health, care"\n'),
        ("a.csv", '```csv\n# Spring wave\nname\n"Law, crime"\n"Health, care"\n```\n'),
        ("a.csv", '"Law, crime"\n"Health, care"\n'),
        ("a.csv", 'code,description\n1,"Law, crime"\n2,"Health, care"\n'),
        ("a.csv", 'Code,Definition\n"Law, crime",Courts\n"Health, care",Doctors\n'),
        ("a.csv", 'id,policy field\n1,"Law, crime"\n2,"Health, care"\n'),
        ("a.csv", 'label,name\n0,"Law, crime"\n1,"Health, care"\n'),
        ("a.csv", 'name,example\n"Law, crime",a\n"Law, crime",b\n"Health, care",c\n'),
        ("a.json", '[{"name": "Law, crime", "examples": ["a"]}, {"name": "Health, care"}]'),
    ],
)
def test_the_names_are_found(read, name, text):
    assert read(text, name).labels == ("Law, crime", "Health, care")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "category,subcategory\nFarms,Crops\n,Other\nTrade,Other\n"),
        ("a.csv", "code,name,parent\n1,Farms,\n11,Crops,1\n19,Other,1\n2,Trade,\n29,Other,trade\n"),
        ("a.txt", "Farms > Crops\nFarms > Other\nTrade > Other\n"),
    ],
)
def test_parents_are_groups_and_tell_like_names_apart(read, name, text):
    book = read(text, name)
    assert [entry.path for entry in book.classes] == [("Farms", "Crops"), ("Farms", "Other"), ("Trade", "Other")]
    assert book.labels == ("Crops", "Farms > Other", "Trade > Other")
    assert book.find("trade/other") is book.classes[2]
    assert book.find("Other") is None
    assert book.find("Farms") is None


def test_a_cell_is_found_by_name_or_code_however_it_is_typed(read):
    book = read('code,name\n04,Card arrival\nhLt,"Health, care"\n1.1,C++\n11,C\n-1,age > 65\n1,age < 65\n')
    found = {
        "Card arrival": [4, 4.0, "04", "4,0", " card_ARRIVAL ", "card-arrival.", "04 - Card arrival"],
        "Health, care": ["HLT", "hlt ", "health,care"],
        "C++": ["1.1", "c++"],
        "C": [11, "c"],
        "age > 65": [-1, "Age>65"],
        "age < 65": [1],
    }
    for label, cells in found.items():
        assert [book.find(cell).label for cell in cells] == [label] * len(cells)
    assert [book.find(cell) for cell in (None, "", "card", 40)] == [None] * 4
    for cell in ("Health, care, c++, oops", "hlt; 1.1;oops", ["hlt", "C++", "oops"]):
        entries, unknown = book.find_all(cell)
        assert ([entry.label for entry in entries], unknown) == (["Health, care", "C++"], ["oops"])


def test_an_exact_spelling_wins():
    book = Codebook.from_names(["US", "us"])
    assert [book.find(cell) for cell in ("US", "us", "Us")] == [*book.classes, None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,Farms\n2,Trade\n", "names the columns"),
        ("code,name\n1,Farms\n1,Trade\n", 'line 3: the code "1" stands for both'),
        ("code,name\n1,Farms\n2,farms\n", "line 3: .* has the codes"),
        ("name,parent\nFarms,Trade\nTrade,Farms\n", "circle"),
        ("name,description\nFarms,Crops\n,Tariffs\n", "line 3 has no name"),
        ("name,description\n", "no rows"),
    ],
)
def test_what_is_unclear_is_refused(read, text, message):
    with pytest.raises(AtoError, match=message):
        read(text)


def test_another_encoding_is_refused_with_its_fix(read):
    with pytest.raises(AtoError, match=r"line 2 .*CSV UTF-8"):
        read("name\nSanté\n", encoding="cp1252")
