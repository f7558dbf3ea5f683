import json

import pytest

from ato.corpus.codebook import Codebook, Entry
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale
from ato.projects.page import PageOptions
from ato.studio.answers.questions import Questions
from ato.studio.answers.submissions import Origin, read_submissions
from ato.studio.config import LabelConfig, default_config
from ato.studio.exports import flat
from ato.studio.page import topic_line, writing
from ato.studio.page.question import Question
from tests.reviews import STARS, rating

ODD = ["Under $5", 'a <b>"bold"</b> & co, too', "true", "$text", "{{idx}}"]


def config_of(question):
    return LabelConfig.parse(PageOptions(question).xml())


def read(config, *results):
    """The submissions of annotations that were saved after a reload, and their questions."""
    annotations = [{"id": n, "result": result, "lead_time": 3} for n, result in enumerate(results, 1)]
    submissions, questions = read_submissions({"annotations": annotations}), Questions(config)
    for submission in submissions:
        questions.note(submission)
    return submissions, questions


def test_label_config_xml_is_the_page_for_five_stars():
    assert default_config() == topic_line.with_topic_line(writing.config_for(Question()))


def test_the_topic_line_and_the_marker_are_neither_fields_nor_controls():
    config = LabelConfig.parse(default_config())
    assert (config.answer_names, config.data_keys, len(config.texts)) == (("rating",), ("text",), 1)
    assert config.has_topic_line and config.marker_target == "text"
    assert config.controls[0].scale == LabelConfig.parse(STARS).controls[0].scale


@pytest.mark.parametrize("xml", [STARS, f"<!-- <View> -->\n{STARS}", writing.config_for(Question())])
def test_the_topic_line_comes_off_as_it_went_on(xml):
    added = topic_line.switched(xml, True)
    assert LabelConfig.parse(added).has_topic_line and topic_line.switched(added, True) == added
    assert topic_line.switched(added, False).strip() == xml.strip()


@pytest.mark.parametrize("count", [0, 12])
def test_a_codebook_comes_back_from_its_page(count):
    entries = [Entry(name, f"c{n}", f"On {name}", ("one", name), ("Odd $1",)) for n, name in enumerate(ODD)]
    entries += [Entry("Other", parents=(f"Group {n}", "Rest")) for n in range(count)]
    book = Codebook.of(entries)
    config = config_of(Question("Is $price < 5?", book))
    assert config.data_keys == ("text",)
    assert config.codebook("label") == book
    assert config.controls[0].scale == book.scale()
    assert [config.controls[0].from_cell(cell) for cell in (" C1", "UNDER $5", "c9")] == [ODD[1], ODD[0], None]


@pytest.mark.parametrize("declared", [True, False])
def test_a_scale_is_exported_in_numbers_and_the_marker_tells_what_was_suggested(declared):
    config = LabelConfig.parse(default_config())
    four, two = (config.controls[0].write(stars) for stars in (4.0, 2.0))
    _, marker = config.marked([four])
    submissions, questions = read(config if declared else None, [four, marker], [two, marker], [two])
    assert [each.origin for each in submissions] == [Origin.ACCEPTED, Origin.CHANGED, Origin.UNASSISTED]
    assert json.dumps([questions.cells(each) for each in submissions[:2]]) == '[{"rating": 4}, {"rating": 2}]'
    assert questions.cell("rating", submissions[1].suggested["rating"]) == 4
    assert questions.names() == ["rating"] and questions.controls["rating"].scale.kind is Kind.RATING


def test_stars_written_for_the_old_default_fit_the_new():
    config = LabelConfig.parse(default_config())
    assert config.adapted(rating(4)) == [config.controls[0].write(4.0)]
    assert LabelConfig.parse(STARS).marked(config.marked(rating(4))) == rating(4)


def test_a_flat_export_has_no_column_of_ours():
    row = {"text": "a", "ato_topic": "Topic 1: a", "id": 1, "rating": "4", "ato_suggestion": "[]", "annotator": 1}
    row |= {"annotation_id": 1, "lead_time": 2}
    task = flat.as_task(row, flat.find_answers([row]))
    assert task["data"] == {"text": "a"}
    assert [item["from_name"] for item in task["annotations"][0]["result"]] == ["rating"]


@pytest.mark.parametrize("declared", [True, False])
def test_none_of_the_tags_is_an_answer_and_no_tag(declared):
    config = config_of(Question.from_flags("a,b", multi=True))
    results = ([config.controls[0].write(label)] for label in [(), ("a",), ("b",)])
    submissions, questions = read(config if declared else None, *results)
    assert [questions.cells(each)["label"] for each in submissions] == [[], ["a"], ["b"]]
    assert questions.controls["label"].scale == Scale(Kind.MULTI, ("a", "b")) and not questions.outdated


@pytest.mark.parametrize("typed", ['"Law, crime", Health ,health,', "Law, crime; Health", "Law, crime\nHealth"])
def test_a_class_may_have_a_comma(typed):
    assert Question.from_flags(typed).codebook.labels == ("Law, crime", "Health")


@pytest.mark.parametrize(("typed", "ends"), [("1-5", (1, 5)), ("0 to 10", (0, 10)), ("-2..2", (-2, 2)), ("7", (1, 7))])
def test_a_scale_has_every_point(typed, ends):
    (control,) = config_of(Question.from_flags("low,high", scale=typed)).controls
    assert control.scale == Scale(Kind.RATING, tuple(range(ends[0], ends[1] + 1)))
    assert [control.from_cell(cell) for cell in ("LOW ", "high", "1", "middle")] == [*ends, 1, None]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"classes": "spam"}, "two or more"),
        ({"classes": " , "}, "names no class"),
        ({"classes": "codes.csv"}, "give --codebook"),
        ({"scale": "5-1"}, "as in 1-5"),
        ({"scale": "1-5", "multi": True}, "one answer"),
        ({"scale": "1-5", "classes": "a,b,c"}, "each point"),
        ({"multi": True}, "--classes or --codebook"),
    ],
)
def test_flags_that_make_no_page_are_refused(flags, message):
    with pytest.raises(AtoError, match=message):
        PageOptions(Question.from_flags(**flags)).xml()
