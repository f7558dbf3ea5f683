"""Files as their owners have them, through the commands. Where an error gives advice, the test follows it."""

import gzip
import json
import re
import secrets
import shlex
import zipfile

import openpyxl
import pytest
import typer

from ato.cli.main import app
from ato.corpus.tables.reading import read_table
from tests.marks import regression
from tests.reviews import reviews, write_csv

ROWS = reviews(24)
TEXTS = [row["text"] for row in ROWS]


@pytest.fixture
def ordered(run, tmp_path):
    """The rows that `ato order` writes for a file, without its own columns."""

    def ordered(name, content=None, flags=""):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        run(f"order {name} -o out.jsonl {flags}")
        rows = read_table(tmp_path / "out.jsonl").rows
        return unordered({key: row[key] for key in row if key not in ("rank", "batch", "topic")} for row in rows)

    return ordered


def unordered(rows):
    return sorted(rows, key=json.dumps)


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Café – “très” bon", "cp1252"),
        regression("Świetny sprzęt", "cp1250"),
        ("Это хорошо", "cp1251"),
        ("很好用", "gb18030"),
    ],
)
def test_an_old_encoding_is_refused_with_its_line_and_read_once_named(run, ordered, tmp_path, text, encoding):
    (tmp_path / "in.csv").write_text(f"text\nplain words\n{text}\n", encoding=encoding)
    assert re.search("line 3 .*--encoding cp1252", run("order in.csv -o out.jsonl", ok=False).said)
    assert ordered("in.csv", flags=f"--encoding {encoding}") == unordered([{"text": "plain words"}, {"text": text}])


@pytest.mark.regression
@pytest.mark.parametrize("name", ["in.csv", "in.txt", "in.jsonl", "in.csv.gz"])
def test_one_stray_byte_garbles_nothing(run, tmp_path, name):
    content = '"schön"\r\n'.encode() * 9000 + b'"caf\xe9"\r\n'
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    assert "line 9001 is not UTF-8" in run(f"order {name} -o out.jsonl", ok=False).said


def test_utf16_without_a_mark_is_read_as_the_error_says(run, ordered, tmp_path):
    (tmp_path / "in.csv").write_text("text\nschön\n", encoding="utf-16-be")
    advice = re.search(r"--encoding [\w-]+", run("order in.csv -o out.jsonl", ok=False).said)[0]
    assert ordered("in.csv", flags=advice) == [{"text": "schön"}]


@pytest.mark.parametrize("flags", [regression(""), "--no-header", regression("--text 'A kettle boils fast.'")])
def test_a_txt_file_has_one_document_a_line(ordered, flags):
    texts = ["A kettle boils fast.", *(text.replace(",", "") for text in TEXTS)]
    assert ordered("in.txt", lines(texts), flags) == unordered({"text": text} for text in texts)
    assert len(ordered("in.txt", lines(TEXTS))) == len(TEXTS)


@pytest.mark.regression
def test_questions_are_documents_too(run, ordered, tmp_path):
    questions = [f"where is my {thing}?" for thing in ("box", "kettle", "lens", "refund")]
    assert ordered("in.txt", lines(questions)) == unordered({"text": text} for text in questions)
    (tmp_path / "in.csv").write_text(lines(questions))
    assert "--no-header" in run("order in.csv -o out.jsonl", ok=False).said


@pytest.mark.regression
def test_fasttext_labels_are_kept_apart(ordered):
    rows = [{"text": f"where is my {row['text'].split()[3]} {row['id']}?", "label": row["subject"]} for row in ROWS]
    assert ordered("in.txt", lines(f"__label__{row['label']} {row['text']}" for row in rows)) == unordered(rows)


@pytest.mark.regression
def test_a_table_without_a_header_is_read_as_the_error_says(run, ordered, tmp_path):
    (tmp_path / "in.tsv").write_text(lines(f"{row['text']}\t{row['subject']}" for row in ROWS))
    assert "--no-header" in run("order in.tsv -o out.jsonl", ok=False).said
    expected = unordered({"column 1": row["text"], "column 2": row["subject"]} for row in ROWS)
    assert ordered("in.tsv", flags="--no-header") == expected
    assert "--no-header" in run(f"order in.tsv -o out.jsonl --text {shlex.quote(TEXTS[0])}").said


@pytest.mark.regression
def test_a_headerless_table_whose_first_text_is_one_word_loses_no_row(run, ordered, tmp_path):
    rows = [{"text": "Great", "subject": "music"}, *ROWS]
    (tmp_path / "in.tsv").write_text(lines(f"{row['text']}\t{row['subject']}" for row in rows))
    assert "--no-header" in run("order in.tsv -o out.jsonl", ok=False).said
    assert len(ordered("in.tsv", flags="--no-header")) == len(rows)


@pytest.mark.regression
def test_a_surveys_extra_header_rows_are_no_documents(ordered, tmp_path):
    answers = [{"Q1": str(row["stars"]), "Q2": row["text"]} for row in ROWS]
    extra = [{"Q1": "How was it?", "Q2": "Why?"}, {"Q1": '{"ImportId":"QID1"}', "Q2": '{"ImportId":"QID2_TEXT"}'}]
    write_csv(tmp_path / "in.csv", extra + answers)
    assert ordered("in.csv") == unordered(answers)


@pytest.mark.regression
@pytest.mark.parametrize("name", ["subject", "stars"])
def test_a_surveys_extra_header_rows_are_no_labels(run, tmp_path, name):
    answers = [{"Q1": row[name] if row in ROWS[:20] else "", "Q2": row["text"]} for row in ROWS]
    extra = [{"Q1": "Which?", "Q2": "Why?"}, {"Q1": '{"ImportId":"QID1"}', "Q2": '{"ImportId":"QID2_TEXT"}'}]
    write_csv(tmp_path / "in.csv", extra + answers)
    run("predict in.csv --label Q1 --probabilities -o out.jsonl")
    classes = {column.removeprefix("p_") for column in read_table("out.jsonl").columns if column.startswith("p_")}
    assert classes == {str(row[name]) for row in ROWS[:20]}


@pytest.mark.regression
def test_a_column_that_is_unnamed_and_first_used_late_is_kept(ordered):
    found = ordered("in.csv", "text,,\n" + "good kettle,,\n" * 300 + "bad lens,late,\n")
    assert (found[0], found[-1]) == ({"text": "bad lens", "column 2": "late"}, {"text": "good kettle", "column 2": ""})


@pytest.mark.regression
def test_the_one_table_in_a_zip_is_read(ordered, tmp_path):
    with zipfile.ZipFile(tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(write_csv(tmp_path / "data.csv", ROWS), "export/data.csv")
        archive.writestr("__MACOSX/export/._data.csv", b"\0\5")
        archive.writestr("README.txt", "About this data")
    assert ordered("in.zip") == ordered("data.csv")


@pytest.mark.regression
def test_splits_are_read_as_one_table(ordered):
    splits = {"train": [{"text": text, "label": 1} for text in TEXTS[:3]], "test": [{"text": TEXTS[3]}]}
    expected = unordered(row | {"split": name} for name, rows in splits.items() for row in rows)
    assert ordered("in.json", json.dumps(splits)) == expected


@pytest.mark.regression
@pytest.mark.parametrize(("name", "gap"), [("in.txt", " "), ("in.txt", "\t"), ("in.tsv", "\t"), ("in.conll", " ")])
def test_one_token_a_line_is_read_as_sentences(run, tmp_path, name, gap):
    sentences = (lines(f"{word}{gap}{'B-X' if word.istitle() else 'O'}" for word in text.split()) for text in TEXTS)
    (tmp_path / name).write_text("\n".join(sentences))
    said = run(f"order {name} -o out.jsonl").said
    assert sorted(next(iter(row.values())) for row in read_table("out.jsonl").rows) == sorted(TEXTS)
    assert "CoNLL" in said


@pytest.mark.regression
def test_every_column_that_an_error_offers_as_the_text_works(run, tmp_path):
    question = "Thinking about the last time that you shopped with us, what "
    names = ["What did you make of the delivery and the packaging?", question + "went well?", question + "did not?"]
    other = {"turns": [{"by": 1}], "link": "https://example.org/a", "empty": ""}
    (tmp_path / "in.jsonl").write_text(lines(json.dumps(dict.fromkeys(names, text) | other) for text in TEXTS))
    tried = set()
    for flags in ("", "--text turns", "--text link", "--text empty", "--text absent"):
        offered = re.findall('"(.*?)"', run(f"topics in.jsonl {flags}", ok=False).said.partition("one of:")[2])
        for name in set(offered) - tried:
            run(f"topics in.jsonl --text {shlex.quote(name)}")
        tried.update(offered)
        assert len(offered) == len(tried) == 3


@pytest.mark.regression
def test_markup_names_no_topic(run, tmp_path):
    end = '<br /><br /><a href="x.html" rel=nofollow>&quot;caf&eacute;&quot;</a>&nbsp;'
    write_csv(tmp_path / "in.csv", [{"text": row["text"] + end * (row["subject"] == "music")} for row in reviews(80)])
    shown = set(re.findall(r"\w+", run("topics in.csv --topics 4").out))
    assert shown & {"br", "href", "nofollow", "quot", "eacute", "nbsp", "café"} == {"café"}


@pytest.mark.regression
@pytest.mark.parametrize("each", [6, 60])
def test_answers_that_say_nothing_have_a_topic_of_their_own(run, tmp_path, each):
    empty = ["Don't know", "No comment", "n/a", "Nothing"]
    write_csv(tmp_path / "in.csv", [{"text": text} for text in [*(row["text"] for row in reviews(120)), *empty * each]])
    theirs = next(one for one in json.loads(run("topics in.csv --json").out)["topics"] if one["topic"] == 0)
    assert (sorted(theirs["words"]), theirs["size"]) == (["comment", "know"], 4 * each)


@pytest.mark.regression
def test_escape_codes_never_reach_the_terminal(ato, tmp_path):
    path = write_csv(
        tmp_path / "in\x1b[2J.csv", [{"id": 1, "\x1b]0;title\x07\x9b31mbody": text} for text in [*TEXTS, ""]]
    )
    done = ato("topics", path)
    assert "31mbody" in done.stderr
    assert not re.search("[\x07\x1b\x9b]", done.stdout + done.stderr)


@pytest.mark.regression
def test_a_replaced_file_keeps_its_permissions(run, tmp_path):
    write_csv(tmp_path / "in.csv", ROWS)
    (tmp_path / "out.csv").touch(0o600)
    run("order in.csv -o out.csv")
    assert ((tmp_path / "out.csv").stat().st_mode & 0o777, len(read_table("out.csv").rows)) == (0o600, 24)


@pytest.mark.parametrize("output", [regression("in.xlsx"), regression("./sub/../in.xlsx"), "link.xlsx"])
def test_the_input_is_never_written_over(run, tmp_path, output):
    book = openpyxl.Workbook()
    for row in [("text", "label"), *((row["text"], row["subject"]) for row in ROWS)]:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    (tmp_path / "sub").mkdir()
    (tmp_path / "link.xlsx").symlink_to("in.xlsx")
    before = (tmp_path / "in.xlsx").read_bytes()
    said = run(f"order in.xlsx -o {output}", ok=None).said
    assert (tmp_path / "in.xlsx").read_bytes() == before
    run(f"order in.xlsx -o {re.search(r'such as (.+xlsx)', said)[1]}")
    assert (tmp_path / "in.xlsx").read_bytes() == before


def commands(group=None):
    for command in (group or typer.main.get_command(app)).commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command]


def flags_of(command):
    return {flag for parameter in command.params for flag in parameter.opts}


TAKE_A_FILE = {command.name: flags_of(command) for command in commands() if "file" in flags_of(command)}


def least_line(name):
    """The command with no more than it needs to reach its file, results.csv."""
    needed = {"--label": "subject", "--title": "Reviews", "-o": "out.html" if name == "report" else "out.csv"}
    return " ".join([name, "results.csv", *(f"{flag} {needed[flag]}" for flag in TAKE_A_FILE[name] & needed.keys())])


@pytest.mark.parametrize("name", TAKE_A_FILE)
def test_every_command_that_takes_a_file_heeds_encoding_and_no_header(run, tmp_path, request, name):
    if name == "import":
        request.getfixturevalue("studio")
    assert {"order", "up", "import", "predict", "export"} <= TAKE_A_FILE.keys()
    write_csv(tmp_path / "results.csv", ROWS)
    assert "no encoding that ato knows" in run(f"{least_line(name)} --encoding klingon", ok=False).said
    said = run(f"{least_line(name)} --no-header --text absent", ok=False).said
    assert ("leave out --no-header" if name in ("export", "report", "review") else '"column 2"') in said


@pytest.mark.parametrize(
    "name",
    [
        regression(name) if name in ("order", "predict") else name
        for name, flags in TAKE_A_FILE.items()
        if "-o" in flags
    ],
)
def test_no_command_writes_over_its_input(run, tmp_path, name):
    before = write_csv(tmp_path / "results.csv", ROWS).read_bytes()
    output = ". --restart" if name == "simulate" else "results.csv"
    said = run(f"{least_line(name)} -o {output}", ok=None).said
    assert (tmp_path / "results.csv").read_bytes() == before
    assert "which this command reads" in said


@pytest.mark.regression
def test_csv_output_says_how_many_cells_it_guarded_and_what_is_exact(run, tmp_path):
    write_csv(tmp_path / "in.csv", [{"text": f"@ann {text}"} for text in TEXTS[:7]] + [{"text": TEXTS[7]}])
    said = run("order in.csv -o out.csv").said
    assert "7 cells" in said
    run(f"order in.csv -o out{re.search(r'write (.[a-z]+)', said)[1]}")
    assert (tmp_path / "out.jsonl").read_text().count('"@ann') == 7


@pytest.mark.regression
def test_a_dialogue_is_imported_from_the_column_that_text_names(run, studio, tmp_path):
    turns = [[{"author": "A", "text": text}, {"author": "B", "text": "Thanks"}] for text in TEXTS]
    (tmp_path / "in.jsonl").write_text(lines(json.dumps({"chat": each}) for each in turns))
    (tmp_path / "page.xml").write_text(
        '<View><Paragraphs name="text" value="$chat" layout="dialogue"/><Rating name="r" toName="text"/></View>'
    )
    made = json.loads(
        run(f"import in.jsonl --title {secrets.token_hex(4)} --label-config page.xml --text chat --json").out
    )
    assert unordered(task["data"]["chat"] for task in studio.tasks(made["project"], ["data"])) == unordered(turns)
