from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ato.corpus.errors import AtoError
from ato.corpus.tables.reading import read_table


def test_a_workbook_gives_what_its_user_sees(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in (["Reviews"], [], ["id", "text", "day"], [7, "Good", date(2024, 1, 31)], [], ["008", "Bad"]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    sheet["ZZ4"].number_format = "0.0"
    book.save(tmp_path / "in.xlsx")
    table = read_table(tmp_path / "in.xlsx")
    assert table.rows == [{"id": "007", "text": "Good", "day": "2024-01-31"}, {"id": "008", "text": "Bad", "day": None}]
    assert table.where(1).endswith("row 6")
    assert 'only the sheet "Data"' in caplog.text


def test_parquet_types_become_json_values(tmp_path):
    cases = {
        "nan": (pa.array([float("nan")]), None),
        "single": (pa.array([0.1], pa.float32()), 0.1),
        "time": (pa.array([1_000_000_001], pa.timestamp("ns")), "1970-01-01T00:00:01"),
        "decimal": (pa.array([Decimal("4.50")]), "4.50"),
        "bytes": (pa.array(["é".encode()]), "é"),
        "image": (pa.array([b"\xff\xd8"]), "/9g="),
        "category": (pa.array(["a"]).dictionary_encode(), "a"),
        "nested": (pa.array([{"at": [datetime(2024, 1, 31, 9)]}]), {"at": ["2024-01-31T09:00:00"]}),
        "map": (pa.array([[(1, "a")]], pa.map_(pa.int8(), pa.string())), {"1": "a"}),
    }
    pq.write_table(pa.table({name: array for name, (array, _) in cases.items()}), tmp_path / "in.parquet")
    assert read_table(tmp_path / "in.parquet").rows == [{name: value for name, (_, value) in cases.items()}]


def test_a_folder_gives_its_text_files_and_names_the_rest(tmp_path, caplog):
    folder = tmp_path / "texts"
    (folder / "good").mkdir(parents=True)
    (folder / "good" / "007.TXT").write_bytes("Café\r\nau lait\r\n".encode())
    (folder / "a.md").write_bytes("中文".encode("utf-16"))
    (folder / "empty").touch()
    (folder / ".DS_Store").write_bytes(b"\0")
    (folder / "scan.pdf").write_bytes(b"%PDF")
    (tmp_path / "private.txt").write_text("not for annotators")
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    assert read_table(folder).rows == [
        {"id": "a.md", "text": "中文", "folder": ""},
        {"id": "empty", "text": "", "folder": ""},
        {"id": "good/007.TXT", "text": "Café\nau lait", "folder": "good"},
    ]
    assert '"link.txt", "scan.pdf"' in caplog.text


@pytest.mark.parametrize(
    ("name", "message"),
    [("in.xlsx", "not an xlsx file"), ("in.parquet", "not a Parquet file"), ("in.xls", "Save it as .xlsx")],
)
def test_a_file_of_another_format_is_refused(tmp_path, name, message):
    (tmp_path / name).write_text("id,text\n1,fine\n")
    with pytest.raises(AtoError, match=message):
        read_table(tmp_path / name)


def test_a_missing_file_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(AtoError, match="does not exist"):
        read_table(tmp_path / "in.csv")
    with pytest.raises(AtoError, match="no text files"):
        read_table(tmp_path)


def test_a_label_merged_down_several_rows_holds_for_each(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "team"], ["Late", "post"], ["Lost"], [], ["Torn"], ["Rude"], ["Dear", "bills"]):
        book.active.append(row)
    book.active.merge_cells("B2:B5")
    book.save(tmp_path / "in.xlsx")
    assert read_table(tmp_path / "in.xlsx").values("team") == ["post", "post", "post", None, "bills"]
