"""Suggested spans on the real page, from a backend that learnt them."""

from ato.corpus.holdout import held_out
from ato.corpus.spans import Span
from ato.studio.config import LabelConfig
from ato.studio.spans import result_for
from ato.studio.texts import task_text
from tests import browser
from tests.imports import run
from tests.loop import Caller
from tests.marked import sentences

LABELS = '<Label value="person"/><Label value="town"/>'
CONFIG = f"""<View><Style>.lsf-paragraphs * {{ white-space: pre-wrap }}</Style>
<Text name="text" value="$text"/><Labels name="in_text" toName="text">{LABELS}</Labels>
<HyperText name="html" value="$html"/><Labels name="in_html" toName="html">{LABELS}</Labels>
<Paragraphs name="turns" value="$turns"/><ParagraphLabels name="in_turns" toName="turns">{LABELS}</ParagraphLabels>
</View>"""
AWKWARD = "😀 👩‍👩‍👧\r\n我在𠮷住 "
CAPITAL = "北京"


def data_of(text):
    said = f"{AWKWARD}{CAPITAL}。\r\n{text}"
    html = f"\r\n<html><head><title>😀</title></head><body><script>1</script><p>&amp;<br>\r\n{said}</p>"
    return {"text": said, "html": html, "turns": [{"author": "A", "text": "😀"}, {"author": "B", "text": said}]}


def annotated(config, text, spans):
    task = {"data": data_of(text)}
    whole, result, at = task_text(config, task), [], 0
    for control in config.controls:
        at = whole.index(CAPITAL, at + 1)
        start = whole.index(text, at)
        label = (Span(at, at + 2, "town"), *(Span(start + a, start + b, name) for a, b, name in spans))
        result += result_for(config, control, label, task)
    return task | {"annotations": [{"result": result, "ground_truth": False}]}


def test_suggested_spans_cover_the_words_on_each_tag_and_are_stored_so(
    studio, studio_server, new_project, serve, page, tmp_path
):
    config = LabelConfig.parse(CONFIG)
    text = "Yesterday Zokipa Velluba moved to Tanorzoford for work."
    project = new_project([annotated(config, *each) for each in sentences(60)], CONFIG)
    while held_out(task := studio.post("/api/tasks/", {"project": project.id, "data": data_of(text)})["id"]):
        studio.delete(f"/api/tasks/{task}/")
    backend = serve()
    assert run("connect", "--project", project.id, "--backend-url", backend.url)[0]
    assert all(verdict["on"] for verdict in Caller(backend, project).fitted_on(60)["suggestions"].values())

    browser.log_in(page, studio.url, studio_server.login.email, studio_server.login.password)
    page.goto(f"{studio.page_url(project.id)}?labeling=1")
    words = [CAPITAL, "Zokipa Velluba", "Tanorzoford"]
    for marks, count in (
        (page.locator(".htx-highlight"), 2),
        (page.frame_locator("iframe.lsf-richtext__iframe").locator(".htx-highlight"), 1),
    ):
        marks.nth(3 * count - 1).wait_for()
        assert marks.all_text_contents() == words * count
    with page.expect_response(lambda answer: "/annotations" in answer.url and answer.request.method == "POST") as sent:
        page.get_by_role("button", name="submit").first.click()

    stored = sent.value.json()["result"]
    said = data_of(text)["text"]
    units = said.encode("utf-16-le")
    for name, covered in {
        "in_text": lambda value: said[value["start"] : value["end"]],
        "in_html": lambda value: value["text"],
        "in_turns": lambda value: units[2 * value["startOffset"] : 2 * value["endOffset"]].decode("utf-16-le"),
    }.items():
        values = [item["value"] for item in stored if item["from_name"] == name]
        assert list(map(covered, values)) == [value["text"] for value in values] == words
        assert [value.get("labels", value.get("paragraphlabels")) for value in values] == [
            ["town"],
            ["person"],
            ["town"],
        ]
    assert run("export", "--project", project.id, "-o", tmp_path / "rows.jsonl")[0]
    assert (tmp_path / "rows.jsonl").read_text().count('"spans_kept": 9, "spans_changed": 0, "spans_removed": 0') == 1
