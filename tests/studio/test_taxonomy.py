import json

import pytest

from ato.analysis.agreement import agreement
from ato.corpus.holdout import held_out
from ato.corpus.scale import Kind
from ato.projects.annotations.history import read_annotations
from ato.projects.annotations.sources import file_source
from ato.projects.connecting import connect
from ato.projects.report import file_report
from ato.studio.config import LabelConfig
from tests.browser import log_in, served_task
from tests.exports import annotation, item, task, write_export
from tests.loop import Caller, labelled_tasks
from tests.reviews import subject_of

TREE = """
<Choice value="Home"><Choice value="kitchen"/><Choice value="garden"/></Choice>
<Choice value="Hobbies" alias="H"><Choice value="camera"/><Choice value="music"/><Choice value="a > b"/></Choice>
"""


def config(attributes="", tree=TREE):
    taxonomy = f'<Taxonomy name="area" toName="text" {attributes}>{tree}</Taxonomy>'
    return f'<View><Text name="text" value="$text"/>{taxonomy}</View>'


def path_of(text):
    return ["Home" if subject_of(text) in ("kitchen", "garden") else "H", subject_of(text)]


def test_paths_are_read_and_written_with_their_aliases():
    (control,) = LabelConfig.parse(config('maxUsages="2"')).controls
    label = control.label(control.parts([["Home"], ["Hobbies", "a > b"]]))
    assert label == ("H > a > b", "Home")
    assert control.write((*label, "Home > garden"))["value"] == {"taxonomy": [["H", "a > b"], ["Home"]]}


def test_the_tag_says_which_answers_it_allows():
    (control,) = LabelConfig.parse(config('maxUsages="1" leafsOnly="true"')).controls
    assert [control.label([name]) for name in ("Home > garden", "Home", "garden")] == ["Home > garden", None, None]
    selected = config(tree=TREE.replace('"music"', '"music" selected="true"'))
    assert [each["value"] for each in LabelConfig.parse(selected).default_result()] == [{"taxonomy": [["H", "music"]]}]


@pytest.mark.parametrize("attributes", ['apiUrl="$tree"', 'value="$tree"', 'labeling="true"', 'legacy="true"'])
def test_a_tree_that_is_not_fixed_or_marks_spans_gets_no_suggestion(attributes):
    assert LabelConfig.parse(config(attributes)).controls == ()


def test_a_disagreement_between_siblings_costs_less(tmp_path):
    def export(mistaken_for):
        pairs = [(["x", "a"], ["x", "a"]), (["y", "c"], ["y", "c"]), (["x", "b"], mistaken_for)] * 4
        tasks = [
            task("text", *(annotation([item("area", "taxonomy", [path])], by=by) for by, path in enumerate(pair)))
            for pair in pairs
        ]
        return write_export(tmp_path / "export.json", tasks)

    def alpha(mistaken_for):
        return file_report(file_source(export(mistaken_for)), None, None, 0)["agreement"][0]["alpha"]

    nodes = [[("x", "a")] * 2, [("y", "c")] * 2, [("x", "b"), ("x", "a")]] * 4
    assert alpha(["x", "a"]) == pytest.approx(agreement(nodes, Kind.MULTI).alpha)
    assert alpha(["x", "a"]) > alpha(["y", "c"]) + 0.1
    assert {row.label for row in read_annotations(export(["y"]))} == {"x > a", "x > b", "y > c", "y"}


def test_a_suggested_path_shows_on_the_page_and_is_stored(ato, studio, serve, new_project, team, page, tmp_path):
    project = new_project(labelled_tasks(90, 80, lambda text: [item("area", "taxonomy", [path_of(text)])]), config())
    for each in list(studio.tasks(project.id, []))[80:]:
        if held_out(each["id"]):
            studio.delete(f"/api/tasks/{each['id']}/")
    backend = serve()
    connect(studio, project.id, backend.url, {})
    Caller(backend, project).fitted_on(80)

    log_in(page, studio.url, team[0].email, team[0].password)
    page.goto(studio.page_url(project.id))
    text = served_task(page, page.get_by_role("button", name="Label All Tasks").click)["data"]["text"]
    page.locator(".ant-select-selection-item", has_text=subject_of(text)).wait_for()
    served_task(page, page.get_by_role("button", name="Submit").first.click)

    ato("export", "--project", project.id, "-o", tmp_path / "out.jsonl")
    row = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[-1])
    assert (row["text"], row["suggestion"]) == (text, "kept")
    assert row["label"] == row["suggested_label"] == [" > ".join(path_of(text))]
