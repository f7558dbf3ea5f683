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
from ato.corpus.errors import AtoError
from ato.corpus.tables.reading import read_table
from ato.projects.status import doubts
from tests.exports import annotation, item, stamp, task, write_export
from tests.reviews import SUBJECTS, reviews, write_csv

ROWS = reviews(24)
TEXTS = [row["text"] for row in ROWS]


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    """Run a command line in the test's folder."""
    monkeypatch.chdir(tmp_path)
    return lambda line, ok=True: command(*shlex.split(line), ok=ok)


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


def regression(*values, **options):
    return pytest.param(*values, marks=pytest.mark.regression, **options)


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


def minimal(data, answers):
    """A JSON-MIN export: each task's data, then its id, its answers and its annotation's own fields."""
    times = [{"created_at": stamp(60 * n), "updated_at": stamp(60 * n), "lead_time": 4.5} for n in range(len(ROWS))]
    return json.dumps(
        [
            data(row) | {"id": n} | answers(row) | {"annotator": 1, "annotation_id": n} | times[n]
            for n, row in enumerate(ROWS)
        ]
    )


@pytest.fixture
def exported(run, tmp_path):
    def exported(content, flags=""):
        (tmp_path / "export.json").write_text(content)
        said = run(f"export export.json -o out.jsonl {flags}").said
        return read_table(tmp_path / "out.jsonl"), said

    return exported


@pytest.mark.regression
def test_a_pairwise_choice_is_found_in_a_flat_export(exported):
    table, _ = exported(
        minimal(lambda row: {"a": row["text"], "b": TEXTS[0]}, lambda _: {"pw": [{"selected": "left"}]})
    )
    assert all("left" in str(label) for label in table.values("label"))


@pytest.mark.parametrize("flags", [regression(""), regression("--text english"), "--label french"])
def test_a_translation_is_the_answer_and_not_the_document(exported, flags):
    content = minimal(lambda row: {"english": row["text"]}, lambda row: {"french": f"En un mot : {row['text']}"})
    table, _ = exported(content, flags)
    assert (table.values("text"), table.values("label")) == (TEXTS, [f"En un mot : {text}" for text in TEXTS])


@pytest.mark.regression
def test_a_comment_beside_a_choice_is_kept(exported):
    def answers(row):
        return {"why": f"It is number {row['id']}", "team": row["subject"]}

    table, _ = exported(minimal(lambda row: {"text": row["text"]}, answers))
    assert table.values("label") == [row["subject"] for row in ROWS]
    assert table.values("label_why") == [answers(row)["why"] for row in ROWS]


@pytest.mark.regression
def test_a_column_that_may_be_an_answer_is_named(exported):
    content = minimal(lambda _: {}, lambda row: {"text": row["text"], "why": f"It is {row['id']}", "team": "a"})
    assert re.search('"why".*--label', exported(content)[1])
    assert exported(content, "--label team --label why")[0].values("label_why")[0] == f"It is {ROWS[0]['id']}"


@pytest.mark.regression
def test_an_export_from_before_label_studio_1_is_read(exported):
    result = [{"from_name": "team", "to_name": "text", "type": "choices", "value": {"choices": ["a"]}}]
    done = [{"id": n, "created_at": 1_600_000_000 + 9 * n, "lead_time": 7.5, "result": result} for n in range(3)]
    table, _ = exported(
        json.dumps([{"id": n / 1, "data": {"text": TEXTS[n]}, "completions": [done[n]]} for n in range(3)])
    )
    assert (table.values("label"), table.values("lead_time")) == (["a"] * 3, [7.5] * 3)
    assert repr(table.values("task_id")) == "[0, 1, 2]"
    assert table.rows[0]["created_at"].startswith("2020-09-13T12:26:40")


@pytest.mark.regression
def test_evaluate_reads_a_flat_exports_taxonomy_cells(run, tmp_path):
    content = minimal(
        lambda row: {"text": row["text"]}, lambda row: {"tree": [{"taxonomy": [["all", row["subject"]]]}]}
    )
    (tmp_path / "export.json").write_text(content)
    assert json.loads(run("evaluate export.json --label tree --model ridge --folds 2 --json").out)["n_labels"] == 24


@pytest.mark.regression
def test_predict_and_evaluate_take_a_full_exports_labels_from_its_annotations(run, tmp_path):
    rows = reviews(90)

    def answer(name, by):
        return annotation(
            [item("verdict", "choices", [name.replace("music", "N/A")]), item("topic", "choices", [name])], by=by
        )

    # The last of three annotators is wrong, and outvoted. A skip is no label.
    done = [
        task(r["text"], answer(r["subject"], 1), answer(r["subject"], 2), answer("x", 3), topic=0) for r in rows[:70]
    ]
    skipped = [task(row["text"], annotation([], was_cancelled=True), topic=0) for row in rows[70:]]
    write_export(tmp_path / "export.json", done + skipped)
    run("predict export.json --label verdict -o out.jsonl --model ridge")
    assert 'one of: "verdict"' in run("predict export.json --label team -o out.jsonl", ok=False).said
    table, truth = read_table("out.jsonl"), [row["subject"].replace("music", "N/A") for row in rows]
    assert (table.values("verdict"), table.values("prediction")) == (truth[:70] + [None] * 20, [None] * 70 + truth[70:])
    scores = json.loads(run("evaluate export.json --label verdict --model ridge --folds 2 --json").out)
    assert (scores["n_labels"], scores["kind"]) == (70, "class")
    # The note of its group that ato leaves on a task has this name too.
    assert json.loads(run("evaluate export.json --label topic --model ridge --folds 2 --json").out)["n_labels"] == 70


def marked(row):
    start = row["text"].index(" for my")
    return {
        "from_name": "c",
        "to_name": "text",
        "type": "labels",
        "value": {"start": 13, "end": start, "labels": ["X"]},
    }


@pytest.mark.parametrize(
    ("kind", "old"), [("spans", marked), ("rating", lambda row: item("c", "rating", row["stars"]))]
)
def test_answers_of_two_kinds_under_one_name_are_both_kept(run, tmp_path, kind, old):
    rows = reviews(60)
    results = [[old(row) if n < 20 else item("c", "choices", [row["subject"]])] for n, row in enumerate(rows)]
    tasks = [task(row["text"], annotation(results[n], at=9 * n), topic=0) for n, row in enumerate(rows)]
    tasks[-1]["annotations"].append(annotation([item("c", "choices", ["other"])], at=900, by=2))
    write_export(tmp_path / "e.json", tasks)
    subjects = [None] * 20 + [row["subject"] for row in rows[20:]]

    assert f'"c_{kind}" (20), "c_choices" (41)' in run("export e.json -o out.jsonl").said
    table = read_table("out.jsonl")
    assert table.values("label")[:60] == table.values("label_c_choices")[:60] == subjects
    assert [cell is not None for cell in table.values(f"label_c_{kind}")] == [True] * 20 + [False] * 41
    report = json.loads(run("report e.json -o out.html --json").out)
    assert "left_out" not in report and [one["control"] for one in report["disagreements"]] == ["c_choices"]
    assert "c_choices" in run("review e.json -o out.jsonl").said and len(read_table("out.jsonl").rows) == 1
    for line in ("export e.json -o out.jsonl", "predict e.json -o out.jsonl", "evaluate e.json"):
        assert f'one of: "c_{kind}", "c_choices"' in run(f"{line} --label c", ok=False).said
    for name, count in ((f"c_{kind}", 20), ("c_choices", 40)):
        assert json.loads(run(f"predict e.json -o out.jsonl --label {name} --json").out)["labelled"] == count
    assert json.loads(run("evaluate e.json --label c_choices --model ridge --folds 2 --json").out)["n_labels"] == 40


def test_the_advice_for_importing_the_other_kind_of_answer_works(run, studio, tmp_path):
    results = [marked(row) if row in ROWS[:4] else item("c", "choices", [row["subject"]]) for row in ROWS]
    write_export(tmp_path / "e.json", [task(text, annotation([one])) for text, one in zip(TEXTS, results, strict=True)])
    first = run(f"import e.json --title {secrets.token_hex(4)} --label c_choices")
    second = run(f"import e.json --title {secrets.token_hex(4)} {re.search('Give (--label .*?) ', first.said)[1]}")
    assert "20 rows came with labels" in first.out and "4 rows came with labels" in second.out


def test_the_advice_for_two_kinds_in_one_column_of_a_flat_export_works(run, exported):
    content = minimal(
        lambda row: {"text": row["text"]}, lambda row: {"c": [{"rating": 3}] if row in ROWS[:4] else row["subject"]}
    )
    assert exported(content, "--label c_rating")[0].values("label") == [3] * 4 + [None] * 20
    assert 'one of: "c_rating", "c_choices"' in run("export export.json -o out.jsonl --label C", ok=False).said


def test_one_line_of_free_text_and_several_are_of_one_kind(exported):
    content = minimal(
        lambda row: {"text": row["text"]}, lambda row: {"why": {"text": ["a", "b"]} if row is ROWS[5] else "c"}
    )
    assert exported(content)[0].values("label") == ["c"] * 5 + ["a\nb"] + ["c"] * 18


def test_spans_under_the_name_of_a_projects_choices_are_counted_until_dismissed(run, new_project, monkeypatch):
    choices = "".join(f'<Choice value="{name}"/>' for name in SUBJECTS)
    config = f'<View><Text name="text" value="$text"/><Choices name="c" toName="text">{choices}</Choices></View>'
    results = [[marked(row) if n < 3 else item("c", "choices", [row["subject"]])] for n, row in enumerate(ROWS)]
    tasks = [
        {"data": {"text": text}, "annotations": [{"result": one}]} for text, one in zip(TEXTS, results, strict=True)
    ]
    project = f"--project {new_project([*tasks, {'data': {'text': 'A kettle'}}], config).id}"
    counted = '3 of the 24 answers to "c": "(spans)" (3)'
    monkeypatch.setattr(doubts, "FEW_ANNOTATIONS", 0)
    assert counted in run(f"status {project}").out
    assert counted in run(f"predict {project} -o out.jsonl", ok=False).said
    assert counted in run(f"export {project} -o out.jsonl").said
    assert read_table("out.jsonl").values("label")[2:4] == [[marked(ROWS[2])["value"]], ROWS[3]["subject"]]
    run(re.search(r"ato (labels .* --dismiss .*)", run(f"labels {project}").out)[1])
    assert json.loads(run(f"predict {project} -o out.jsonl --json").out)["quality"]["c"]["n_labels"] == 21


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


@pytest.mark.regression
def test_one_answer_that_the_server_cannot_send_costs_no_other(run, studio, new_project):
    config = '<View><Text name="text" value="$text"/><Labels name="l" toName="text"><Label value="X"/></Labels></View>'

    def spans(text):
        value = {"start": 0, "end": 3, "text": text, "labels": ["X"]}
        return {"result": [{"from_name": "l", "to_name": "text", "type": "labels", "value": value}]}

    project = new_project([{"data": {"text": f"ab😀 {n}"}, "annotations": [spans("ab😀")]} for n in range(5)], config)
    broken = list(studio.tasks(project.id, []))[2]["id"]
    with pytest.raises(AtoError, match="500"):
        studio.post(f"/api/tasks/{broken}/annotations/", spans("ab\ud83d"))
    said = run(f"export --project {project.id} -o out.jsonl").said
    assert (f"of task {broken} is left out" in said, len(read_table("out.jsonl").rows)) == (True, 5)
    studio.delete(re.search(r"DELETE (\S+)", said)[1])
    assert len(studio.get(f"/api/tasks/{broken}/")["annotations"]) == 1
