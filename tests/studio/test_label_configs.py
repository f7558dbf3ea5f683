from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind
from ato.studio.config import LabelConfig, default_config, read_config
from ato.studio.texts import read_texts, task_text

TEXT = '<Text name="t" value="$text"/>'
NAMES = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=12) | st.sampled_from(["a", "2020"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "a"]), inner, max_size=2),
    max_leaves=5,
)
ABC = '<Choice value="a"/><Choice value="b"/><Choice value="c"/>'
TAGS = [
    '<Rating name="c" toName="t"/>',
    '<Number name="c" toName="t" min="-5" max="5"/>',
    '<DateTime name="c" toName="t"/>',
    f'<Choices name="c" toName="t">{ABC}</Choices>',
    f'<Choices name="c" toName="t" choice="multiple">{ABC}</Choices>',
]


def config(inner, text=TEXT):
    return LabelConfig.parse(f"<View>{text}{inner}</View>")


def control(tag):
    (found,) = config(tag).controls
    return found


def read(found, item):
    parts = found.parts(item["value"][found.tag])
    return found.label(parts) if parts else None


def test_the_default_is_a_text_and_five_stars():
    default = LabelConfig.parse(default_config())
    assert (default.require_text().key, default.controls[0].scale.choices) == ("text", (1, 2, 3, 4, 5))


def test_a_config_file_reads_the_same_as_windows_saves_it(tmp_path):
    xml = f'<?xml version="1.0" encoding="UTF-16"?>\r\n<View>{TEXT}<Header value="Wie gefällt es?"/></View>'
    (tmp_path / "config.xml").write_text(xml, encoding="utf-16")
    assert read_config(str(tmp_path / "config.xml")) == xml.partition("\n")[2]


@given(st.lists(NAMES, min_size=1, max_size=6, unique=True), st.booleans(), st.data())
def test_any_choice_is_read_back_as_written(names, multiple, data):
    choices = "".join(f"<Choice value={quoteattr(name)}/>" for name in names)
    found = control(f'<Choices name="c" toName="t" choice="{"multiple" if multiple else "single"}">{choices}</Choices>')
    one = st.sampled_from(names)
    label = data.draw(st.sets(one, min_size=1).map(lambda some: tuple(sorted(some))) if multiple else one)
    assert found.scale.choices == tuple(names)
    assert read(found, found.write(label)) == label


@given(st.integers(-200_000, 200_000), st.sampled_from(["", 'only="date"', 'only="date" format="%d/%m/%Y"']))
def test_any_date_is_read_back_as_written(days, attributes):
    found = control(f'<DateTime name="c" toName="t" {attributes}/>')
    assert read(found, found.write(float(days))) == days


@given(st.sampled_from(TAGS), JSON)
def test_any_result_reads_as_a_valid_label_or_as_none(tag, junk):
    found = control(tag)
    label = read(found, {"value": {found.tag: junk}})
    assert label is None or read(found, found.write(label)) == pytest.approx(label, abs=1e-3)


@given(
    st.sampled_from(["Rating", "Number", "DateTime", "Choices", "Labels"]),
    st.dictionaries(st.sampled_from(["min", "max", "step", "maxRating", "only", "format"]), NAMES | st.just("nan")),
)
def test_any_attributes_give_a_control_or_none(tag, attributes):
    spelled = " ".join(f"{name}={quoteattr(value)}" for name, value in attributes.items())
    parsed = config(f'<{tag} name="c" toName="t" {spelled}/>')
    assert parsed.answer_names == ("c",)
    assert [found.tag for found in parsed.controls] in ([], [tag.lower()])


@given(st.text(max_size=30))
def test_text_that_is_no_config_gets_one_line(text):
    with pytest.raises(AtoError) as error:
        LabelConfig.parse(text).require_text()
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "inner",
    [
        '<Rating name="c" toName="t" perRegion="true"/>',
        '<View visibleWhen="choice-selected" whenTagName="x"><Rating name="c" toName="t"/></View>',
        '<Choices name="c" toName="t" value="$options"/>',
        '<Labels name="c" toName="t" value="$more"><Label value="$5 off"/></Labels>',
        '<DateTime name="c" toName="t" only="time"/>',
    ],
)
def test_controls_that_are_not_about_every_whole_document_are_left_alone(inner):
    assert config(inner).controls == ()


def test_names_of_tags_and_attributes_may_be_in_any_case():
    assert control('<rating NAME="c" toname="t" MAXRATING="3"/>').scale.choices == (1, 2, 3)
    assert control('<Number name="c" toName="t"/>').scale.kind is Kind.NUMBER


@pytest.mark.parametrize(
    ("tag", "data", "text"),
    [
        (TEXT, {"$undefined$": "early"}, "early"),
        ('<Text name="t" value="$doc.body"/>', {"doc": {"body": "nested"}}, "nested"),
        ('<Text name="t" value="$title: $body."/>', {"title": "a", "body": "b"}, "a\nb"),
        ('<HyperText name="t" value="$h"/>', {"h": "<p>R&amp;D</p><script>x</script>"}, "R&D"),
        ('<Paragraphs name="t" value="$p" textKey="said"/>', {"p": [{"said": "hi"}, {"said": "ho"}]}, "hi\nho"),
        ('<Text name="t" value="$turns[0].body"/>', {"turns": [{"body": "one"}, {"body": "two"}]}, "one"),
        (
            '<Repeater on="$a" indexFlag="{{i}}"><Text name="t{{i}}" value="$a[{{i}}].b"/></Repeater>',
            {"a": [{"b": "one", "c": "unseen"}, {"b": "two"}]},
            "one\ntwo",
        ),
        ('<Table name="t" value="$row"/>', {"row": {"subject": "late", "days": 3}}, "late\n3"),
        (TEXT + '<Table name="about" value="$row"/>', {"text": "this", "row": {"by": "someone"}}, "this"),
        ('<Markdown value="$md"/>', {"md": "some words"}, "some words"),
        ("<Markdown>Read $md</Markdown>", {"md": "some words"}, "some words"),
        ('<List name="t" value="$hits"/>', {"hits": [{"id": 7, "title": "a", "body": "b"}]}, "a\nb"),
        ('<Text name="u" value="$more" valueType="url"/>' + TEXT, {"text": "this", "more": "a.txt"}, "this"),
        (TEXT, {"text": "s3://bucket/a.txt"}, ""),
    ],
)
def test_the_text_is_what_the_annotator_reads(tag, data, text):
    assert task_text(config("", tag), {"data": data}) == text
    config("", tag).require_text()


def test_tasks_that_all_lack_the_key_of_the_text_are_refused():
    tasks = [{"id": number, "data": {"p": [{"said": "hi"}]}} for number in range(9)]
    with pytest.raises(AtoError, match=r"No task has a text under 'p\.\*\.text'"):
        read_texts(config("", '<Paragraphs name="t" value="$p"/>'), tasks)


@pytest.mark.parametrize("value", ["$留言", "$größe", "$review-text", "$review text"])
def test_a_key_that_the_page_cannot_read_is_refused(value):
    with pytest.raises(AtoError, match="ASCII"):
        config("", f'<Text name="t" value="{value}"/>').require_text()
    assert config('<Header value="标题$title的价格 $5"/>').data_keys == ("text", "title")


@given(JSON)
def test_any_data_has_a_text(data):
    assert isinstance(task_text(config("", '<HyperText name="t" value="$text"/>'), {"data": data}), str)


def test_a_config_that_shows_linked_texts_is_refused():
    with pytest.raises(AtoError, match="URLs"):
        read_texts(config("", '<Text name="t" value="$text" valueType="url"/>'), [])


def test_an_absurd_number_is_no_label():
    (number,) = config('<Number name="n" toName="text"/>').controls
    assert [number.label([value]) for value in (1e9, 1e200)] == [1e9, None]
