import pytest

from ato.corpus.documents import read_documents
from ato.corpus.errors import AtoError


@pytest.mark.parametrize(("text", "encoding"), [("这个手机很好用", "gbk"), ("Это очень хороший телефон", "cp1251")])
def test_another_script_is_refused_and_never_misread(tmp_path, text, encoding):
    (tmp_path / "in.csv").write_text(f"id,text\n1,{text}\n", encoding=encoding)
    with pytest.raises(AtoError, match="UTF-8"):
        read_documents(tmp_path / "in.csv")


def test_western_text_full_of_accents_is_read(tmp_path):
    text = "«Été» … créée à Besançon – größer, “déjà vu”"
    (tmp_path / "in.csv").write_text(f'id,text\n1,"{text}"\n', encoding="cp1252")
    assert read_documents(tmp_path / "in.csv").texts == [text]
