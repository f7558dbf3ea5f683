"""The report's figures against a truth that was planted. The annotators are simulated."""

import csv
import json
import random
import re
from itertools import pairwise

import pytest

from ato.corpus.tables.reading import read_table
from ato.studio.queue.ranks import Rank
from tests.exports import annotation, item, stamp, task, write_export
from tests.reviews import SUBJECTS, rating, reviews, write_csv

TOPICS = list(SUBJECTS)


@pytest.fixture
def report(command, tmp_path):
    def make(source, *flags):
        path = write_export(tmp_path / "export.json", source) if isinstance(source, list) else source
        return json.loads(command("report", path, "-o", tmp_path / "report.html", "--json", *flags).out)

    return make


def worked(rows, placed, cost=1.5):
    """One person labels the rows in turn. A change of subject makes a label take `cost` times as long."""
    rng, clock, before, tasks = random.Random(0), 0, None, []
    for row in rows:
        seconds = 10 * rng.lognormvariate(0, 0.1) * (cost if row["subject"] != before else 1)
        clock, before = clock + seconds + 1, row["subject"]
        answer = annotation([item("note", "text", ["seen"])], at=clock, lead_time=seconds)
        tasks.append(task(row["text"], answer, topic=TOPICS.index(before) if placed else None))
    return tasks


def in_groups(rows, batch=16):
    return [
        row for at in range(0, len(rows), batch) for row in sorted(rows[at : at + batch], key=lambda r: r["subject"])
    ]


def flat(path, tasks):
    rows = [
        {
            "text": one["data"]["text"],
            "id": number,
            "answer": next(iter(answer["result"][0]["value"].values()))[0],
            "annotator": answer["completed_by"],
            "annotation_id": answer["id"],
            **{name: answer[name] for name in ("created_at", "updated_at", "lead_time")},
        }
        for number, one in enumerate(tasks, 1)
        for answer in one["annotations"]
    ]
    return write_csv(path, rows[::-1])


@pytest.mark.regression
@pytest.mark.parametrize("by", ["import", "reorder"])
def test_the_saving_is_that_of_the_whole_queue_against_a_random_order(report, by):
    rows = in_groups(reviews(320))
    tasks = worked(rows, placed=by == "import")
    for at, (one, row) in enumerate(zip(tasks, rows, strict=True) if by == "reorder" else ()):
        # As in a JSON export, which lists a task's predictions by id.
        one["predictions"] = [at]
        one["annotations"][0]["prediction"] = {"id": at, "score": Rank(0, at, 0, TOPICS.index(row["subject"])).score}
    switch_rate = sum(a["subject"] != b["subject"] for a, b in pairwise(rows)) / 319
    truth = 100 * (1 - (1 + 0.5 * switch_rate) / (1 + 0.5 * 0.75))
    # Topics found anew do not change the groups in which the tasks were served.
    headline = report(tasks, *(["--topics", 9] if by == "reorder" else []))["headline"]
    assert headline["percent"] == pytest.approx(truth, abs=1.5)
    assert (headline["verdict"], headline["same_topic"]["percent"]) == ("saving", pytest.approx(33, abs=3))


def with_vague_texts(rows):
    """The topics that are found in these depend on the draw, and are not the subjects."""
    rng = random.Random(0)
    return [row | {"text": " ".join(f"word{rng.randrange(150)}" for _ in range(20))} for row in rows]


@pytest.mark.regression
def test_a_queue_that_was_not_ordered_has_no_saving(report):
    headline = report(worked(reviews(320), placed=False))["headline"]
    assert ("percent" in headline, headline["verdict"]) == (False, "not_ordered")
    # Batches of 50 to 100 in four groups each would leave about one switch in fifteen steps.
    assert headline["might_save"]["percent"] == pytest.approx(100 * (1 - 1.033 / 1.375), abs=5)


@pytest.mark.regression
def test_no_verdict_hangs_on_the_seed(report):
    """The times have nothing to do with the texts. With seed 26, topics found anew follow them by chance."""
    rng, clock, tasks = random.Random(0), 0, []
    for _ in range(320):
        clock += (seconds := 10 * rng.lognormvariate(0, 0.3)) + 1
        answer = annotation([item("note", "text", ["seen"])], at=clock, lead_time=seconds)
        tasks.append(task(" ".join(f"word{rng.randrange(150)}" for _ in range(20)), answer))
    first, second = (report(tasks, "--seed", seed) for seed in (0, 26))
    assert first["headline"]["verdict"] == second["headline"]["verdict"]
    assert (first["headline"], first["findings"]) == (second["headline"], second["findings"])


@pytest.mark.regression
def test_an_order_that_did_not_reach_the_annotators_leads_the_page(report):
    found = report(worked(reviews(100), placed=True))
    assert "percent" not in found["headline"]
    assert "did not get the tasks in that order" in found["findings"][0]["answer"]


@pytest.mark.regression
def test_kept_suggestions_make_neither_agreement_nor_errors(report):
    """The suggestions call every kitchen review music. Unaided, a second person guesses."""
    rng, tasks = random.Random(0), []
    for at, row in enumerate(reviews(400)):
        if at % 5:
            shown = [item("answer", "choices", [row["subject"].replace("kitchen", "music")])]
            answers = [annotation(shown, at=9 * at, by=by, parent_prediction=1) for by in (1, 2)]
            tasks.append(task(row["text"], *answers, predictions=[{"id": 1, "result": shown}]))
        else:
            names = [row["subject"], rng.choice(TOPICS)][: 1 + (at % 20 == 0)]
            answers = [
                annotation([item("answer", "choices", [name])], at=9 * at, by=by) for by, name in enumerate(names, 1)
            ]
            tasks.append(task(row["text"], *answers))
    found = report(tasks)
    (agreement,) = found["agreement"]
    unaided = [one for one in found["label_errors"] if one["annotator"] == "Annotator 1" and one["task_id"] % 5 == 1]
    assert agreement["alpha"] < 0.4
    assert (agreement["n_tasks"], unaided) == (20, [])
    assert (agreement["verdict"], found["findings"][0]["section"]) == ("too_low", "agreement")
    assert sum((one["label"], one["expected"]) == ("music", "kitchen") for one in found["label_errors"]) > 40
    assert found["learning"]["tested"] == 100


@pytest.mark.regression
def test_peoples_own_labels_are_not_called_errors_for_differing_from_kept_suggestions(report):
    """The suggestions call every glad kitchen review music, and one task in ten gets none."""
    tasks = []
    for at, row in enumerate(reviews(600)):
        origin = "prediction" if at % 10 else "manual"
        is_wrong = at % 10 and row["subject"] == "kitchen" and row["stars"] > 3
        result = [item("answer", "choices", ["music" if is_wrong else row["subject"]], origin=origin)]
        tasks.append(task(row["text"] + " Glad, so glad." * (row["stars"] > 3), annotation(result, at=9 * at)))
    listed = [one["task_id"] for one in report(tasks)["label_errors"]]
    assert listed and [number for number in listed if number % 10 == 1] == []


@pytest.mark.regression
def test_every_table_adds_up_to_the_totals(report):
    tasks = worked(in_groups(reviews(120)), placed=True)
    for at, one in enumerate(tasks):
        answer = one["annotations"][0]
        answer["completed_by"] = 1 + at // 80
        answer |= {"updated_at": stamp(90_000)} if at > 85 else {"was_cancelled": at % 20 == 3}
    tasks[10]["annotations"][0]["lead_time"] = 7200
    tasks.append(task("came labelled", annotation(rating(1), lead_time=None, updated_by=None), topic=0))
    tasks.append(task("by a model", annotation(rating(1), lead_time=None, parent_prediction=1), topic=0))
    found = report(tasks)
    hours = sum(one["annotations"][0]["lead_time"] for one in tasks[:120]) / 3600 - 2
    in_table = sum(line.get("hours") or line["n"] * (line["mean"] or 0) / 3600 for line in found["by_annotator"])
    assert in_table == pytest.approx(found["totals"]["hours"])
    for table in ("by_annotator", "by_topic", "by_treatment"):
        sums = [sum(line[name] for line in found[table]) for name in ("labels", "skips", "hours")]
        assert sums == pytest.approx([116, 5, hours])
    assert [found["totals"][name] for name in ("labels", "skipped", "hours")] == pytest.approx([116, 5, hours])
    people = {line["name"]: line["labels"] for line in found["by_annotator"]}
    assert people == {"Annotator 1": 76, "Annotator 2": 39, "Imported labels": 1}
    assert "not by people: 1 annotation" in found["left_out"][0]


def test_lead_times_that_the_clock_does_not_allow_are_counted(report):
    found = report(overlong())
    assert (found["totals"]["overlong"], 3600 * found["totals"]["overlong_hours"]) == (10, pytest.approx(80))
    assert "10 lead times exceeded the gap" in found["findings"][0]["detail"]


def overlong():
    return [task("text", annotation(rating(1), at=10 * at, lead_time=18 if at % 2 else 9)) for at in range(20)]


@pytest.mark.regression
def test_the_page_says_what_is_true(report, tmp_path, page, subtests):
    def opened(source):
        found = report(source)
        page.goto((tmp_path / "report.html").as_uri())
        return found

    with subtests.test("the whole queue's saving stands beside the thesis's"):
        opened(worked(in_groups(reviews(320)), placed=True))
        assert int(re.search(r"\d+", page.inner_text("#answer .dot"))[0]) == pytest.approx(18, abs=2)
    with subtests.test("a queue that was never ordered saved nothing"):
        opened(worked(reviews(160), placed=False))
        assert "order saved" not in page.inner_text("#answer").lower().partition("okuda")[0]
        assert page.locator("#answer .dot").count() == 0
    with subtests.test("a person's edited labels are theirs too"):
        edits = [{"updated_at": stamp(90_000)} if at >= 12 else {} for at in range(40)]
        opened([task("text", annotation(rating(1), at=10 * at) | edit) for at, edit in enumerate(edits)])
        assert page.locator("#time tr", has_text="Annotator 1").locator("td").nth(1).inner_text() == "40"
    with subtests.test("lead times that the clock does not allow are pointed out"):
        opened(overlong())
        assert re.search(r"\b10 lead times", page.inner_text("#time"))

    write_export(tmp_path / "export.json", tasks := worked(with_vague_texts(in_groups(reviews(320))), placed=True))
    found = opened(flat(tmp_path / "export.csv", tasks))
    for words in ("hardly grouped", "not randomised", "topic changed on"):
        with subtests.test("a flat export is not told what it does not record", words=words):
            assert words not in page.inner_text("main")
    assert "does not record the order of the queue" in page.inner_text("main")
    assert found["headline"]["verdict"] == "unknown"


@pytest.mark.regression
def test_an_error_links_to_its_own_annotation_until_it_is_overruled_or_replaced(report):
    def answer(name, **fields):
        return annotation([item("answer", "choices", [name])], **fields)

    rows = sorted(reviews(100), key=lambda row: row["subject"] != "camera")
    tasks = [task(row["text"], answer(row["subject"], at=9 * at)) for at, row in enumerate(rows)]
    tasks[0]["annotations"] = [answer("music", id=901), answer("camera", by=2)]
    tasks[1]["annotations"] = [answer("music"), answer("camera", by=2, ground_truth=True)]
    tasks[2]["annotations"] = [answer("music"), answer("camera", at=5000)]
    tasks[3]["annotations"] = [answer("camera", at=1), answer("music", at=5000, id=902)]
    tasks[4] |= {"annotations": [answer("music")], "meta": {"gold": "music"}}
    found = report(tasks, "--project-url", "https://example.org/projects/3")
    assert 2 not in [one["task_id"] for one in found["label_errors"]], "a label that was overruled is still listed"
    assert [one["url"] for one in found["label_errors"]] == [
        "https://example.org/projects/3/data?task=4&annotation=902"
    ]
    assert [one["url"] for one in found["disagreements"]] == ["https://example.org/projects/3/data?task=1"]


def test_a_number_past_the_limit_is_left_out_and_named(report):
    numbers = [1e200, *(row["stars"] for row in reviews(60)[1:])]
    tasks = [
        task(row["text"], *(annotation([item("size", "number", number)], at=9 * at, by=by) for by in (1, 2)))
        for at, (row, number) in enumerate(zip(reviews(60), numbers, strict=True))
    ]
    found = report(tasks)
    assert (found["agreement"][0]["alpha"], found["agreement"][0]["n_tasks"]) == (1, 59)
    assert found["learning"]["points"][-1]["high"] < 2
    assert '2 answers to "size"' in found["left_out"][0]


@pytest.mark.regression
def test_the_export_keeps_the_owners_columns(command, tmp_path):
    one = task("A kettle", annotation(rating(4)))
    one["data"] |= {"id": "r-007", "topic": "home", "data_topic": 1, "thread": "words " * 40}
    one["meta"]["hidden"] = {"shop": "north"}
    path = write_export(tmp_path / "export.json", [one])
    command("export", path, "-o", tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").open(encoding="utf-8-sig"))
    expected = {"task_id": "1", "id": "r-007", "shop": "north", "data_topic": "1", "data_data_topic": "home"}
    assert row.items() >= (expected | {"text": "A kettle", "thread": "words " * 40}).items()
    command("export", path, "-o", tmp_path / "out.jsonl", "--without-text")
    assert {"id", "text", "thread"} & set(read_table(tmp_path / "out.jsonl").columns) == {"id"}


@pytest.mark.regression
def test_a_json_export_says_that_it_cannot_know_what_was_suggested(command, report, tmp_path):
    """Both pages were reloaded. One suggestion had been changed, and the other cleared."""
    reloaded = {"at": 9, "draft_created_at": stamp(5), "prediction": {}}
    tasks = [
        task("A kettle", annotation([item("rating", "rating", 2, origin=origin)], **reloaded), predictions=[number])
        for number, origin in enumerate(("prediction-changed", "manual"))
    ]
    said = command("export", write_export(tmp_path / "export.json", tasks), "-o", tmp_path / "out.jsonl").said
    assert read_table(tmp_path / "out.jsonl").values("suggestion") == ["changed", "unknown"]
    assert "what was suggested for 1 annotation" in said and "whether 1 annotation began" in said
    assert report(tasks)["unknown"][0] in said


def test_a_csv_export_in_another_encoding_is_read_as_told(command, report, tmp_path):
    (path := tmp_path / "export.csv").write_bytes(
        "text,id,mood,annotator,lead_time\nSüß,1,gut,Zoë,4\n".encode("cp1252")
    )
    assert "--encoding" in command("export", path, "-o", tmp_path / "out.jsonl", ok=False).said
    command("export", path, "-o", tmp_path / "out.jsonl", "--encoding", "cp1252")
    assert read_table(tmp_path / "out.jsonl").values("text") == ["Süß"]
    assert report(path, "--encoding", "cp1252")["by_annotator"][0]["name"] == "Zoë"


def test_the_page_follows_a_dark_theme_and_prints_its_folded_lists(report, tmp_path, page):
    rows = reviews(140)
    tasks = [
        task(row["text"], annotation([item("note", "text", ["seen"])], at=9 * at, by=at % 14, lead_time=3 + at % 5))
        for at, row in enumerate(rows)
    ]
    report(tasks)
    page.goto((tmp_path / "report.html").as_uri())

    def lightness(selector, style):
        colour = page.locator(selector).first.evaluate(f"element => getComputedStyle(element).{style}")
        return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(","))) / 765

    def people_shown():
        return page.inner_text("#time").count("Annotator ")

    page.emulate_media(color_scheme="dark")
    assert lightness("section", "backgroundColor") < 0.2 < 0.6 < lightness("svg text", "fill")
    assert people_shown() == 10
    page.emulate_media(media="print")
    assert (people_shown(), lightness("body", "color") < 0.2, lightness("svg text", "fill") < 0.5) == (14, True, True)
    page.emulate_media(media="screen", color_scheme="light")
    page.get_by_text("4 more").first.click()
    assert (people_shown(), lightness("section", "backgroundColor")) == (14, 1)
