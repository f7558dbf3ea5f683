import pytest

from ato.corpus.spellings.dates import parse_days
from ato.studio.config import LabelConfig

CHOICES = '<Choice value="Sport" alias="7"/><Choice value="Arts, crafts"/><Choice value="News"/>'


def controls(tag, attributes="", inner=""):
    xml = f'<View><Text name="t" value="$text"/><{tag} name="c" toName="t" {attributes}>{inner}</{tag}></View>'
    return LabelConfig.parse(xml).controls


@pytest.mark.parametrize(
    ("attributes", "estimate", "stored"),
    [
        ('only="year" format="%Y"', "1849-11-03", "1850"),
        ('only="year" format="%Y"', "1850-05-30", "1850"),
        ('only="year"', "1849-11-03", "1850-01-01"),
        ('only="year" format="%Y" max="1849"', "1849-11-03", "1849"),
        ('only="date" format="%m/%Y"', "2020-12-29", "01/2021"),
        ('only="month,year"', "2020-03-20", "2020-04-01"),
        ('format="%d.%m.%Y"', "2020-03-04T22:10", "05.03.2020"),
        ("", "2020-03-04T22:10:40", "2020-03-04T22:11"),
    ],
)
def test_a_date_is_rounded_to_the_nearest_that_the_control_can_hold(attributes, estimate, stored):
    (control,) = controls("DateTime", attributes)
    assert control.cell(parse_days(estimate)) == stored


def test_a_year_is_read_as_the_page_shows_it():
    (control,) = controls("DateTime", 'only="year" min="1800" max="1850"')
    assert control.label(["1850-11-03"]) == control.label(["1850"]) == parse_days("1850-01-01")


@pytest.mark.parametrize("pattern", ["%Y%Y", "%Q", "%H:%M"])
def test_a_date_format_that_cannot_be_read_back_gets_no_suggestion(pattern):
    assert controls("DateTime", f'format="{pattern}"') == ()


@pytest.mark.parametrize(
    ("tag", "attributes", "cell", "label"),
    [
        ("Rating", "", " 4 ", 4),
        ("Rating", "", 6, None),
        ("Rating", "", True, None),
        ("Number", 'max="10"', "2.5", 2.5),
        ("Number", 'max="10"', "many", None),
        ("DateTime", 'only="year"', 1971, 365),
        ("Choices", "", " SPORT", "7"),
        ("Choices", "", 7.0, "7"),
        ("Choices", "", "arts, crafts", "Arts, crafts"),
        ("Choices", "", "News; Sport", None),
        ("Choices", "", "", None),
        ("Choices", 'choice="multiple"', "News; Sport", ("7", "News")),
        ("Choices", 'choice="multiple"', '["Arts, crafts", "news"]', ("Arts, crafts", "News")),
        ("Choices", 'choice="multiple"', ["News", "Weather"], None),
    ],
)
def test_a_control_knows_its_own_values_in_a_cell(tag, attributes, cell, label):
    (control,) = controls(tag, attributes, CHOICES)
    assert control.from_cell(cell) == label
