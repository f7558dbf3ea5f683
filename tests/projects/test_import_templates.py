"""The templates that ship with the installed Label Studio, and other configs, each with rows made to suit it."""

import re
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from ato.corpus.tables.reading import read_table
from ato.projects.importing.rows import Layout
from ato.studio.config import LabelConfig
from ato.studio.texts import task_text
from tests.imports import data_of, imported, refused, run, write_lines
from tests.queues import queue, switches
from tests.reviews import reviews

FOLDER = Path(find_spec("label_studio").submodule_search_locations[0]) / "annotation_templates"
TEXT_TAGS = {"Text", "HyperText", "Paragraphs", "Table", "List", "Markdown", "Chat"}
SHAPES = {
    "Text": lambda words: words,
    "HyperText": lambda words: f"<p>{words}</p>",
    "Paragraphs": lambda words: [{"author": "A", "role": "user", "text": words, "content": words}],
    "Chat": lambda words: [{"role": "user", "content": words}],
    "Table": lambda words: {"about": words},
    "List": lambda words: [{"id": "1", "title": "One", "body": words}],
    "Choices": lambda words: [{"value": words}],
}


def shown(config):
    """Each key with its tag, read without ato's parser."""
    values = ((element.tag, element.get("value", "")) for element in ElementTree.fromstring(config).iter())
    return {key: tag for tag, value in values for key in re.findall(r"^\$(\w+)$", value)}


TEMPLATES = {path.parent.name: yaml.safe_load(path.read_bytes())["config"] for path in FOLDER.glob("*/*/config.yml")}
WITH_TEXT = sorted(name for name, config in TEMPLATES.items() if TEXT_TAGS & set(shown(config).values()))


def kind_of(config):
    """All that the server and a reorder make of a config: which tags show data, and whether it has default answers."""
    tags = list(shown(config).values())
    has_only_texts = len(tags) > 1 and set(tags) == {"Text"}
    return frozenset(tags), has_only_texts, 'selected="true"' in config or "defaultValue" in config


ONE_OF_EACH_KIND = [
    pytest.param(name, marks=[pytest.mark.regression] * (name == "response-grading"))
    for name in sorted({kind_of(TEMPLATES[name]): name for name in WITH_TEXT}.values())
]


def rows_for(config):
    """Each field has words of its own, and the first has by far the most."""
    rows = [{"id": row["id"]} for row in reviews(6)]
    for seed, (key, tag) in enumerate(shown(config).items()):
        for row, review in zip(rows, reviews(6, seed), strict=True):
            address = f"/static/{key}/{row['id']}"
            row[key] = SHAPES[tag](review["text"] * (1 if seed else 4)) if tag in SHAPES else address
    return rows


def ranks_in(studio, done):
    predictions = studio.get("/api/predictions/", task__project=done["project"])
    return sorted((each["score"], each["task"]) for each in predictions)


def test_the_templates_are_found():
    assert len(WITH_TEXT) >= 25 and {"response-grading", "tabular-data"} <= set(WITH_TEXT)


@pytest.mark.parametrize("name", WITH_TEXT)
def test_a_text_template_gets_its_rows_intact_and_a_text_to_order_by(name, tmp_path):
    rows, config = rows_for(TEMPLATES[name]), LabelConfig.parse(TEMPLATES[name])
    tasks = Layout(read_table(write_lines(tmp_path / "in.jsonl", rows)), config).tasks()
    assert [task["data"] for task in tasks] == rows
    texts = {task_text(config, task) for task in tasks}
    assert len(texts) == len(rows) and min(map(len, texts)) > 40


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_each_kind_of_text_template_is_imported_intact_and_can_be_reordered(name, studio, team, tmp_path):
    config = TEMPLATES[name]
    rows = rows_for(config)
    done = imported(write_lines(tmp_path / "in.jsonl", rows), "--label-config", config)
    assert data_of(studio, done) == rows
    ok, _, said = run("reorder", "--project", done["project"])
    assert ok, said
    ranks = ranks_in(studio, done)
    assert len({task for _, task in ranks}) == len(rows)
    assert team[0].next_task(done["project"])["id"] == ranks[0][1]


def test_every_other_template_is_refused_with_advice_that_works(studio, tmp_path):
    file = write_lines(tmp_path / "in.jsonl", [{"id": "1", "text": "a few words", "image": "/static/a.png"}])
    for name in TEMPLATES.keys() - WITH_TEXT:
        (tag,) = re.findall("<Text .*/>", refused(file, "--label-config", TEMPLATES[name]))
    config = TEMPLATES["image-classification"].replace("<View>", f"<View>{tag}", 1)
    assert data_of(studio, imported(file, "--label-config", config))[0]["text"] == "a few words"


@pytest.mark.regression
@pytest.mark.parametrize(
    ("tags", "shape"),
    [
        ('<Text name="t" value="$it[1].body"/>', lambda text: [{"body": "Hello"}, {"body": text}]),
        (
            '<Text name="t" value="Replies"/><Repeater on="$it"><Text name="t{{idx}}" value="$it[{{idx}}].body"/>'
            "</Repeater>",
            lambda text: [{"body": part} for part in text.split(". ")],
        ),
        ('<Text name="t" value="Review"/><Markdown value="$it"/>', lambda text: f"# {text}"),
        ('<Table name="t" value="$it"/>', lambda text: {"review": text}),
        ('<Text name="t" value="$it"/><Text name="source" value="$id" valueType="url"/>', str),
    ],
    ids=["index", "repeater", "markdown", "table", "url"],
)
def test_a_text_is_ordered_by_subject_wherever_the_config_has_it(tags, shape, studio, new_project, tmp_path):
    rows = [row | {"it": shape(row.pop("text"))} for row in reviews(60)]
    project = new_project(rows[:-1], f'<View>{tags}<Rating name="r" toName="t"/></View>')
    is_ok, _, said = run("reorder", "--project", project.id)
    assert is_ok, said
    subjects = {task["id"]: task["data"]["subject"] for task in studio.tasks(project.id, ["data"])}
    assert switches(subjects, queue(studio, project)) < 19
    done = imported(write_lines(tmp_path / "in.jsonl", rows), "--project", project.id)
    assert [data["it"] for data in data_of(studio, done)] == [row["it"] for row in rows]
