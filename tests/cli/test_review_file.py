"""`ato review`, the report and the export, on export files."""

import csv
import json

import numpy as np
import pytest
from typer.testing import CliRunner

from ato.cli.main import app
from tests.exports import annotation, item, task, write_export
from tests.reviews import SUBJECTS, reviews, subject_of


def run(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout) if "--json" in words else done.stdout


def test_the_weak_coder_is_named_and_every_output_has_the_same_final_labels(tmp_path):
    rng, names, tasks = np.random.default_rng(0), list(SUBJECTS), []
    for number, row in enumerate(reviews(240)):
        truth, made = subject_of(row["text"]), []
        for who in rng.permutation([1, 2])[: 1 + (number % 4 == 0)].tolist():
            given = rng.choice([name for name in names if name != truth]) if rng.random() < 0.3 * (who == 2) else truth
            made.append(annotation([item("label", "choices", [str(given)])], 20 * number, who, lead_time=4.0 * who))
        tasks.append(task(row["text"], *made))
    file = write_export(tmp_path / "export.json", tasks)

    found = run("review", file, "--json", "-o", tmp_path / "cases.csv")
    weak, sound = found["annotators"]
    assert (weak["annotator"], weak["weak"], weak["median_seconds"], sound["weak"]) == ("Annotator 2", True, 8, False)
    assert weak["low"] < 0.7 < weak["high"] and found["queued"] == 0 and found["likely_errors"] > 15
    disputes = {case["task_id"]: case["final"] for case in found["cases"] if case["reason"] == "disagreement"}
    assert len(disputes) > 8 and all(subject_of(tasks[key - 1]["data"]["text"]) == disputes[key] for key in disputes)
    assert "Annotator 2: " in (tmp_path / "cases.csv").read_text()

    report = run("report", file, "-o", tmp_path / "report.html", "--json")
    assert {case["task_id"]: case["final"] for case in report["disagreements"]} == disputes
    errors = [case["task_id"] for case in found["cases"] if case["reason"] == "likely error"]
    assert [one["task_id"] for one in report["label_errors"]] == errors and report["label_errors_found"] == len(errors)
    assert report["team"] == found["team"]
    assert "Annotator 2 is less accurate than the others." in (tmp_path / "report.html").read_text()
    run("export", file, "-o", tmp_path / "rows.csv")
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines()))
    outvoted = {case["task_id"]: case["final"] for case in found["cases"] if case["source"] == "model"}
    changed = {int(row["task_id"]): row["final_label"] for row in rows if row["disputed"].lower() == "true"}
    assert changed == disputes | outvoted and len(outvoted) == found["team"][0]["outvoted"] > 15
    assert all(subject_of(tasks[key - 1]["data"]["text"]) == label for key, label in outvoted.items())
    assert {row["annotator"] for row in rows if row["final_source"] == "model"} == {"2"}
    assert {row["final_source"] for row in rows} == {"person", "consensus", "model"}


def span(start, end, label):
    return {
        "from_name": "names",
        "to_name": "text",
        "type": "labels",
        "value": {"start": start, "end": end, "labels": [label]},
    }


def test_agreement_on_spans_is_by_label_and_other_controls_say_why_they_have_none(tmp_path):
    rest = [item("clear", "choices", ["yes"]), item("note", "text", ["fine"])]
    tasks = [
        task(
            f"Ada went to New York on day {day}",
            annotation([span(0, 3, "person"), span(12, 20, "place"), *rest], by=1),
            annotation([span(0, 3, "person"), span(12, 20 if day < 2 else 15, "place"), *rest], by=2),
        )
        for day in range(8)
    ]
    file = write_export(tmp_path / "export.json", tasks)
    report = run("report", file, "-o", tmp_path / "report.html", "--json")
    (found,) = report["span_agreement"]
    assert found["exact"] == pytest.approx(20 / 32)
    person, place = found["by_label"]
    assert (person["exact"], place["exact"], place["overlapping"], place["spans"]) == (1, 0.25, 1, 16)
    assert person["low"] < 0.9 and place["low"] < 0.25 < place["high"] < 0.8
    assert {one["control"]: one["reason"] for one in report["no_agreement"]} == {"clear": "same", "note": "kind"}
    said = run("review", file)
    assert "Agreement on “note” is not measured." in said and "Found 6 disagreements" in said
