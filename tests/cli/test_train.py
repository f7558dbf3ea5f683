import json
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

import ato as library
from ato.cli.main import app
from ato.corpus.errors import AtoError
from tests.loop import labelled_tasks
from tests.reviews import SUBJECTS, reviews, stars_of, subject_of, write_csv

ROWS = reviews(150)
LAYOUTS = {
    "rating": lambda row: row["stars"],
    "unit": lambda row: f"{row['stars']}/5",
    "code": lambda row: {"kitchen": 7, "garden": 301, "camera": 15, "music": 300}[row["subject"]],
    "class": lambda row: row["subject"].title(),
    "boolean": lambda row: row["stars"] > 3,
    "list": lambda row: [row["subject"], *["top"] * (row["stars"] > 3)],
    "text list": lambda row: json.dumps([row["subject"], *["top"] * (row["stars"] > 3)]),
    "vector": lambda row: [int(row["subject"] == subject) for subject in SUBJECTS],
    "object": lambda row: {"top": row["stars"] > 3, "music": row["subject"] == "music"},
    "studio": lambda row: json.dumps([{"rating": row["stars"]}]),
}


def run(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def new(tmp_path):
    return write(tmp_path / "new.jsonl", [{"id": row["id"], "text": row["text"]} for row in ROWS[130:]])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_predictions_are_spelled_as_the_labels_were(layout, new, tmp_path):
    labelled = write(tmp_path / "in.jsonl", [{"text": row["text"], "y": LAYOUTS[layout](row)} for row in ROWS[:130]])
    run("train", labelled, "--label", "y", "-o", tmp_path / "model.ato")
    labelled.unlink()
    run("predict", new, "--model-file", tmp_path / "model.ato", "-o", tmp_path / "out.jsonl")
    predicted = [row["prediction"] for row in read(tmp_path / "out.jsonl")]
    right = [
        json.dumps(cell) == json.dumps(LAYOUTS[layout](row)) for cell, row in zip(predicted, ROWS[130:], strict=True)
    ]
    assert sum(right) >= 18
    assert library.load(tmp_path / "model.ato").predict(pd.DataFrame(read(new))[["text"]]) == predicted


def test_a_column_for_each_tag_and_every_added_column_agree_with_python(new, tmp_path):
    rows = [
        {"text": row["text"], "top": int(row["stars"] > 3), "music": int(row["subject"] == "music")} for row in ROWS
    ]
    model, output = tmp_path / "model.ato", tmp_path / "out.jsonl"
    run("train", write_csv(tmp_path / "in.csv", rows[:130]), "--label", "top", "--label", "music", "-o", model)
    texts = [row["text"] for row in rows[130:]]
    assert library.load(model).predict(texts) == [
        {tag: str(row[tag]) for tag in ("top", "music")} for row in rows[130:]
    ]

    unsure = write(new, [*read(new), {"text": "nothing known"}, {"text": "https://example.com/superb-guitar"}])
    flags = "--words", 2, "--probabilities", "--min-confidence", 0.8, "--json"
    facts = json.loads(run("predict", unsure, "--model-file", model, "-o", output, *flags).stdout)
    texts = [row["text"] for row in read(unsure)]
    expected = library.load(model).predict_rows(texts, words=2, probabilities=True, min_confidence=0.8)
    assert [{name: row.get(name) for name in expected[0]} for row in read(output)] == expected
    assert facts["held_back"] == sum(row["prediction_top"] is None for row in expected) == 22 - facts["predicted"] > 0


def test_the_text_comes_from_the_column_of_training_and_no_input_is_replaced(tmp_path):
    rows = [{"text": "see the answer", "answer": row["text"], "subject": row["subject"]} for row in ROWS]
    (file := tmp_path / "in.csv").write_bytes(
        write_csv(file, rows).read_text().replace("see", "voilà").encode("cp1252")
    )
    model, output, flags = tmp_path / "model.json", tmp_path / "out.jsonl", ("--encoding", "cp1252")
    run("train", file, "--label", "subject", "--text", "answer", "-o", model, *flags)
    run("predict", file, "--model-file", model, "-o", output, *flags)
    assert all(row["prediction"] == row["subject"] for row in read(output))
    for words, message in [
        (["train", file, "--label", "subject", "-o", file], "would replace"),
        (["train", file, "-o", model], "--label"),
        (["train", file, "--label", "subject", "-o", tmp_path], "is a folder"),
        (["predict", file, "--model-file", model, "-o", model], "would replace"),
        (["predict", file, "--model-file", model, "-o", output, "--model", "ridge"], "Leave out --model"),
        (["predict", file, "--model-file", model, "-o", output, "--label", "stars"], 'one of: "subject"'),
        (["predict", "--project", 1, "--model-file", model, "-o", output], "needs a FILE"),
    ]:
        with pytest.raises(AtoError, match=message):
            run(*words)


CONFIG = """<View><Text name="title" value="$title"/><Text name="text" value="$text"/>
<Choices name="subject" toName="text">{choices}</Choices>
<Choices name="tags" toName="text" choice="multiple"><Choice value="top"/><Choice value="loud" alias="L"/></Choices>
<Rating name="stars" toName="text"/><Number name="price" toName="text"/>
<DateTime name="year" toName="text" only="year" format="%Y"/></View>"""


def answer(text):
    stars, subject = stars_of(text), subject_of(text)
    values = {
        "subject": ("choices", [subject] * (subject != "garden")),
        "tags": ("choices", ["top"] * (stars > 3) + ["L"] * (subject == "music")),
        "stars": ("rating", stars * (subject != "camera")),
        "price": ("number", 10 * stars),
        "year": ("datetime", str(2000 + stars)),
    }
    items = ((name, tag, value) for name, (tag, value) in values.items() if value)
    return [{"from_name": name, "to_name": "text", "type": tag, "value": {tag: value}} for name, tag, value in items]


def test_a_projects_model_gives_what_the_project_does_for_every_control(new_project, tmp_path, monkeypatch):
    tasks = [task | {"data": task["data"] | {"title": "Review"}} for task in labelled_tasks(170, 150, answer)]
    project = new_project(tasks, CONFIG.format(choices="".join(f'<Choice value="{name}"/>' for name in SUBJECTS)))
    model, live, kept = tmp_path / "model.ato", tmp_path / "live.jsonl", tmp_path / "kept.jsonl"
    # Both then leave out the terms of one document.
    monkeypatch.setattr("ato.models.features.SMALL_CORPUS", 0)
    run("predict", "--project", project.id, "-o", live)
    run("train", "--project", project.id, "-o", model)
    monkeypatch.delenv("LABEL_STUDIO_URL")
    run(
        "predict",
        write(tmp_path / "new.jsonl", [task["data"] for task in tasks[150:]]),
        "--model-file",
        model,
        "-o",
        kept,
    )
    for row, expected in zip(read(kept), read(live)[150:], strict=True):
        assert len(row) == 21
        for name, cell in row.items():
            assert cell == (
                pytest.approx(expected.get(name), abs=1e-3) if isinstance(cell, float) else expected.get(name)
            )
    texts = {subject_of(text): text for task in tasks[150:] if stars_of(text := task["data"]["text"]) != 3}
    garden, camera, music = library.load(model).predict([texts[name] for name in ("garden", "camera", "music")])
    assert garden["subject"] is camera["stars"] is None and "L" in music["tags"]
    assert library.load(model, label="Year").predict([texts["music"]]) == [str(2000 + stars_of(texts["music"]))]


def test_importing_ato_loads_nothing_heavy_and_gives_every_name():
    script = (
        "import sys, ato; assert 'numpy' not in sys.modules; print(*(getattr(ato, n).__name__ for n in ato.__all__))"
    )
    names = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, check=True).stdout
    assert names.split() == ["AtoError", "TextClassifier", "TextRegressor", "load", "order", "read_documents"]


def test_the_scores_of_a_saved_model_are_not_passed_off_as_the_new_files(new, tmp_path):
    labelled = write(tmp_path / "in.jsonl", [{"text": row["text"], "y": row["subject"]} for row in ROWS[:60]])
    run("train", labelled, "--label", "y", "-o", tmp_path / "model.ato")
    said = run("predict", new, "--model-file", tmp_path / "model.ato", "-o", tmp_path / "out.jsonl").stdout
    assert said.index("not tested on this file") < said.index("accuracy")


def test_a_control_that_is_not_always_shown_is_refused_with_advice_that_works(command, new_project, tmp_path):
    config = '<View><Text name="text" value="$text"/><View visibleWhen="no-region-selected">{}</View></View>'
    project = new_project(labelled_tasks(6, 6), config.format('<Rating name="rating" toName="text"/>'))
    said = command("train", "--project", project.id, "-o", tmp_path / "model.ato", ok=False).said
    assert "visibleWhen" in said
    command(*said.rpartition("run: ato ")[2].split()[:-1], tmp_path / "out.jsonl")
    assert [row["label"] == stars_of(row["text"]) for row in read(tmp_path / "out.jsonl")] == [True] * 6
