"""A project that marks spans, from its import to its report."""

import json
import secrets

from ato.corpus.holdout import held_out
from ato.corpus.spans import Span
from ato.corpus.tables.reading import read_table
from ato.studio.answers.questions import Questions
from ato.studio.answers.submissions import read_submissions
from ato.studio.config import LabelConfig
from tests.marked import CONFIG, cell, result, sentences


def labels_of(config, data, items, renames=None):
    (submission,) = read_submissions({"data": data, "annotations": [{"result": items, "lead_time": 2}]}, config=config)
    questions = Questions(config, renames)
    questions.note(submission)
    return questions.labels(submission), questions.outdated


def test_relations_and_answers_about_a_region_are_no_spans():
    config = LabelConfig.parse(
        CONFIG.replace(
            "</View>", '<Choices name="mood" toName="text" perRegion="true"><Choice value="a"/></Choices></View>'
        )
    )
    text, spans = "Zoki of Paburg", (Span(0, 4, "person"), Span(0, 14, "person"), Span(8, 14, "town"))
    others = [
        {"from_name": "mood", "type": "choices", "value": {"start": 0, "end": 4, "text": "Zoki", "choices": ["a"]}},
        {"type": "relation", "from_id": "a", "to_id": "b", "labels": ["lives in"]},
    ]
    assert labels_of(config, {"text": text}, result(text, spans) + others) == ({"names": spans}, [])


def test_a_span_follows_its_words_after_an_edit_and_its_label_after_a_mapping():
    config, items = LabelConfig.parse(CONFIG), result("in Paburg", [Span(3, 9, "city")])
    labels, (outdated,) = labels_of(config, {"text": "in Paburg"}, items)
    assert (labels, outdated.counts) == ({}, {"city": 1})
    moved = labels_of(config, {"text": "Now in Paburg"}, items, {"names": {"city": ["town"]}})
    assert moved == ({"names": (Span(7, 13, "town"),)}, [])


def test_labels_on_anything_but_a_text_are_left_alone():
    assert not LabelConfig.parse(
        CONFIG.replace('toName="text"', 'toName="a"').replace("<View>", '<View><Audio name="a" value="$a"/>')
    ).controls


def test_imported_spans_are_learnt_suggested_counted_and_reported(ato, studio, team, tmp_path):
    rows = list(sentences(80))
    (file := tmp_path / "in.jsonl").write_text(
        "".join(
            json.dumps({"text": text, "spans": cell(spans) if at < 60 else None}) + "\n"
            for at, (text, spans) in enumerate(rows)
        )
    )
    flags = "--title", secrets.token_hex(6), "--entities", "person,town,ship", "--label", "spans", "--json"
    project = studio.project(json.loads(ato("import", file, *flags).stdout)["project"])
    assert project.config.controls[0].scale.choices == ("person", "town", "ship")

    ato("predict", "--project", project.id, "--push", "-o", tmp_path / "out.jsonl")
    truth = {text: cell(spans) for text, spans in rows}
    written = read_table(tmp_path / "out.jsonl").rows
    assert [row.get("label", row.get("prediction")) for row in written] == [truth[row["text"]] for row in written]
    assert sum("label" in row for row in written) == 60

    ato("finish", "--project", project.id, "-o", tmp_path / "done.jsonl")
    done = read_table(tmp_path / "done.jsonl").rows
    assert [(row["label"], row["source"]) for row in done] == [
        (cell(spans), "imported" if at < 60 else "model") for at, (_, spans) in enumerate(rows)
    ]

    tasks = [task for task in studio.tasks(project.id, ["data", "predictions"]) if task["predictions"]]
    assert not any(held_out(task["id"]) for task in tasks)
    task = next(task for task in tasks if len(truth[task["data"]["text"]]) == 2)
    first, _, marker = task["predictions"][0]["result"]
    changed = first | {"value": first["value"] | {"labels": ["ship"]}}
    team[0].submit(task, [changed, marker, *result(task["data"]["text"], [Span(0, 3, "ship")], "label")], lead_time=4)
    ato("export", "--project", project.id, "-o", tmp_path / "rows.jsonl")
    (row,) = (row for row in read_table(tmp_path / "rows.jsonl").rows if row["suggestion"] == "changed")
    assert [row[f"spans_{name}"] for name in ("kept", "changed", "removed", "added")] == [0, 1, 1, 1]

    report = json.loads(ato("report", "--project", project.id, "-o", tmp_path / "report.html", "--json").stdout)
    assert report["suggestions"]["spans"] == {"kept": 0, "changed": 1, "removed": 1, "added": 1}
    people = sum(span.label == "person" for _, spans in rows[:60] for span in spans)
    assert report["tagger"]["by_label"]["person"]["marked"] == people
    assert "<bdi>person</bdi>" in (tmp_path / "report.html").read_text()
