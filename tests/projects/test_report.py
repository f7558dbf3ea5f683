import json
import random

import pytest

from ato.analysis.report.findings import summary
from ato.corpus.errors import AtoError
from ato.corpus.holdout import held_out
from ato.projects.annotations.sources import file_source
from ato.projects.report import file_report, write_report
from benchmarks.label_errors import found
from tests.exports import annotation, item, task, write_export
from tests.reviews import SUBJECTS, rating, reviews

MARKUP = '</title></style><img src=x onerror="document.title=1">$\\frac{a$ {{ 7*7 }} &amp; 日本語'


@pytest.fixture
def report_on(tmp_path):
    def make(tasks, name="export.json", url=None):
        report = file_report(file_source(write_export(tmp_path / name, tasks)), url, None, 0)
        write_report(json.loads(json.dumps(report, allow_nan=False)), tmp_path / "report.html")
        assert any(line.startswith(report["headline"]["answer"]) for line in summary(report))
        return report

    return make


def labelled(count, result, **fields):
    """Reviews that one person labelled in turn, each with `result(row)`."""
    return [
        task(row["text"], annotation(result(row), at=20 * at, **fields), topic=list(SUBJECTS).index(row["subject"]))
        for at, row in enumerate(reviews(count))
    ]


def test_one_label_gives_a_page_with_no_empty_section(report_on, tmp_path):
    report = report_on(labelled(1, lambda row: rating(3)))
    assert (set(report), report["headline"]["verdict"]) == (
        {"title", "headline", "totals", "by_annotator", "topics", "is_flat", "findings"}, "too_little_data",
    )  # fmt: skip
    assert (tmp_path / "report.html").read_text().count("<section") == 4


@pytest.mark.parametrize(
    "odd", [{"lead_time": None}, {"lead_time": 0}, {"lead_time": 5}, {"was_cancelled": True}, {"created_at": None}]
)
def test_work_with_no_variety_still_gives_a_page(report_on, odd):
    report = report_on(labelled(80, lambda row: rating(3), **odd))
    assert report["headline"]["verdict"] == "not_ordered"
    assert "learning" not in report


def test_an_export_with_no_annotation_is_refused(report_on):
    with pytest.raises(AtoError, match="no annotations"):
        report_on([task("text")])


def test_hours_left_come_from_the_recent_pace_without_idle_tabs(report_on):
    done = labelled(30, lambda row: rating(3), lead_time=36)
    done[4]["annotations"][0]["lead_time"] = 40_000
    progress = report_on(done + [task("waiting")] * 200)["progress"]
    assert (progress["tasks"], progress["tasks_done"], progress["hours_left"]) == (230, 30, 2)


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("choices", lambda row: [row["subject"]], ["music"]),
        ("choices", lambda row: [row["subject"], "thing"], ["music", "thing"]),
        ("number", lambda row: len(row["subject"]) * 10, 20),
        ("datetime", lambda row: f"19{len(row['subject'])}0-06-01", "1920-06-01"),
    ],
)
def test_a_planted_error_heads_the_list_for_each_kind_of_label(report_on, kind, right, wrong):
    tasks = labelled(160, lambda row: [item("answer", kind, right(row))])
    planted = next(at for at, one in enumerate(tasks) if one["meta"]["ato"]["topic"] == 0)
    tasks[planted]["annotations"][0]["result"] = [item("answer", kind, wrong)]
    report = report_on(tasks, url="https://example.org/studio/projects/3/data?tab=1")
    assert report["label_errors"][0]["url"].endswith(
        f"/studio/projects/3/data?task={planted + 1}&annotation={planted + 1}"
    )
    learning = report["learning"]
    assert (learning["points"][-1]["mean"] > learning["constant_guess"]) == learning["is_share"]


def test_moved_stars_are_found():
    rows = reviews(400)
    texts, stars = [row["text"] for row in rows], [row["stars"] for row in rows]
    assert sum(sum(found(texts, stars, 400, seed)[:20]) for seed in range(3)) >= 3 * 17


def test_labels_that_no_model_can_learn_are_not_called_errors(report_on):
    rng = random.Random(0)
    report = report_on(labelled(200, lambda row: [item("coin", "choices", [rng.choice("aaaaaaaaaaaab")])]))
    assert "label_errors" not in report
    assert report["learning"]["verdict"] != "still_helping"


@pytest.mark.parametrize("pull", [0, 0.9])
def test_sway_is_measured_against_the_held_out_tasks(report_on, pull):
    rng, tasks = random.Random(0), []
    for number, row in enumerate(reviews(700), 1):
        own = row["stars"] if rng.random() < 0.5 else rng.randint(1, 5)
        if held_out(number) or number <= 100:
            tasks.append(task(row["text"], annotation(rating(own), at=number), topic=0))
            continue
        given = rating(row["stars"] if rng.random() < pull else own)
        shown = [{"id": 1, "result": rating(row["stars"])}]
        answer = annotation(given, at=number, lead_time=rng.gauss(4, 0.1), parent_prediction=1)
        tasks.append(task(row["text"], answer, topic=0, predictions=shown))
    figures = report_on(tasks)["suggestions"]
    assert (figures["evidence"], figures["sway"]["low"] > 0) == ("randomised", bool(pull))
    assert figures["sway"]["n_without"] == sum(map(held_out, range(101, 701)))
    assert figures["kept"] / figures["shown"] == pytest.approx(0.6 + 0.4 * pull, abs=0.06)
    assert figures["time_saved"]["percent"] == pytest.approx(20, abs=2)


def test_markup_shows_as_text_and_the_page_fits_a_phone(report_on, tmp_path, page):
    def answer(row):
        return [item(MARKUP, "choices", [MARKUP + row["subject"]])]

    tasks = labelled(120, answer, by={"id": 1, "email": MARKUP})
    for one in tasks:
        one["data"]["text"] = f"{MARKUP} {one['data']['text']} {'w' * 300}"
    wrong = annotation(answer({"subject": "music"}), by={"email": MARKUP})
    next(one for one in tasks[9:] if one["meta"]["ato"]["topic"] == 0).update(id=MARKUP, annotations=[wrong])
    for one in tasks[:9]:
        one["annotations"].append(annotation(one["annotations"][0]["result"], at=200_000, by=2))
    report = report_on(tasks, name="<img src=x>.json")
    assert (report["agreement"][0]["alpha"], report["label_errors"][0]["task_id"]) == (1, MARKUP)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.title() == "Labelling report: <img src=x>.json"
    for section in ("time", "queue", "learning", "agreement"):
        assert MARKUP in page.inner_text(f"#{section}")
    assert page.locator("#errors article").first.inner_text().count(MARKUP) == 5
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.blocked == []


def test_the_same_export_gives_the_same_page(report_on, tmp_path):
    pages = []
    for _ in range(2):
        report_on(labelled(60, lambda row: rating(row["stars"])))
        pages.append((tmp_path / "report.html").read_bytes())
    assert pages[0] == pages[1]


def test_a_project_address_must_be_one(report_on):
    with pytest.raises(AtoError, match="--project-url"):
        report_on([task("text")], url="javascript:alert(1)//projects/1")


def test_scores_and_agreement_leave_out_the_tasks_that_were_too_hard_for_a_suggestion(report_on):
    rng, tasks = random.Random(0), []
    for number, row in enumerate(reviews(400), 1):
        is_hard = number % 5 == 0
        is_suggested = number > 50 and not is_hard and not held_out(number)
        fields = {"origin": "prediction"} if is_suggested else {}
        given = [rng.randint(1, 5) if is_hard else row["stars"] for _ in range(2)]
        answers = (annotation([item("rating", "rating", given[by], **fields)], at=number, by=by) for by in range(2))
        tasks.append(task(row["text"], *answers))
    report = report_on(tasks)
    blind = 50 + sum(map(held_out, range(51, 401)))
    (agreement,) = report["agreement"]
    assert (report["learning"]["tested"], agreement["n_tasks"], agreement["lean_hard"]) == (2 * blind, blind, False)
    assert agreement["low"] < 0.8 < agreement["high"]


def test_days_are_read_from_any_iso_time_stamp(report_on):
    stamps = ["20250131T093000Z", "2025-02-01T09:30:00Z", "2025-W05-7T09:30"]
    report = report_on([task("text", annotation(rating(3), created_at=stamp, updated_at=stamp)) for stamp in stamps])
    assert [each["day"] for each in report["progress"]["by_day"]] == ["2025-01-31", "2025-02-01", "2025-02-02"]
    assert (report["totals"]["first_day"], report["totals"]["last_day"]) == ("2025-01-31", "2025-02-02")


def test_an_overlong_time_is_measured_from_an_annotation_that_the_report_leaves_out(report_on):
    from_prediction = annotation(rating(3), at=86_400, lead_time=None, parent_prediction=1)
    answers = annotation(rating(3)), from_prediction, annotation(rating(3), at=86_405, lead_time=25)
    totals = report_on([task("text", answer) for answer in answers])["totals"]
    assert (totals["overlong"], 3600 * totals["overlong_hours"]) == (1, pytest.approx(20))


def test_documents_that_need_reading_are_no_idle_tabs_among_those_that_take_a_glance(report_on):
    times = [3, 4, 5, 4, 90] * 6 + [7200]
    report = report_on([task("text", annotation(rating(3), at=8000 * at, lead_time=t)) for at, t in enumerate(times)])
    assert (report["totals"]["idle"], 3600 * report["totals"]["hours"]) == (1, pytest.approx(636))
    assert "Another 2.0 h, in 1 tab left idle, is not counted." in " ".join(" ".join(summary(report)).split())


@pytest.mark.parametrize("spelling", ["{}", "{} - of five"])
def test_numbered_choices_also_get_the_alpha_of_a_scale(report_on, spelling):
    def answer(point, by):
        result = [item("likert", "choices", [spelling.format(point)]), item("word", "choices", ["abcdef"[point]])]
        return annotation([*result, *rating(point)], by=by)

    report = report_on([task("text", answer(1 + at % 4, 1), answer(1 + at % 4 + at % 3 // 2, 2)) for at in range(24)])
    found = {one["control"]: one for one in report["agreement"]}
    assert found["likert"]["alpha"] < found["likert"]["as_scale"]["alpha"] == found["rating"]["alpha"]
    assert "as_scale" not in found["word"]
    assert sum("If they are points of a scale" in line for line in summary(report)) == 1


def test_two_people_with_no_model_are_not_said_to_be_equally_accurate(report_on):
    def answers(at):
        return (annotation(rating(1 + at % 4 + by * (at % 3 == 0)), by=by) for by in range(2))

    said = " ".join(summary(report_on([task("text", *answers(at)) for at in range(24)])))
    assert "cannot show which of them errs" in said and "less accurate" not in said


def test_the_time_that_suggestions_save_is_also_given_in_means(report_on, tmp_path):
    def answer(number):
        is_suggested = number % 2 and not held_out(number)
        result = [item("rating", "rating", 3, origin="prediction" if is_suggested else "manual")]
        return annotation(result, at=30 * number, lead_time=2 if is_suggested else 20)

    saved = report_on([task("text", answer(number)) for number in range(1, 301)])["suggestions"]["time_saved"]
    assert saved["mean_seconds"] == pytest.approx([11, 20], abs=1)
    assert "s against 20.0 s" in " ".join((tmp_path / "report.html").read_text().split())
