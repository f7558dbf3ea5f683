"""From a task to its labels."""

from itertools import permutations

import pytest

from ato.corpus.consensus.verdicts import Consensus
from ato.studio.answers.questions import Questions
from ato.studio.answers.submissions import read_submissions
from ato.studio.config import LabelConfig
from ato.studio.controls.control import NONE
from tests.exports import annotation, item, stamp

ABC = '<Choice value="a"/><Choice value="b"/><Choice value="c"/>'
RATING = '<Rating name="c" toName="t"/>'
NUMBER = '<Number name="c" toName="t"/>'
SINGLE = f'<Choices name="c" toName="t">{ABC}</Choices>'
MULTIPLE = f'<Choices name="c" toName="t" choice="multiple">{ABC}</Choices>'


def config(inner):
    return LabelConfig.parse(f'<View><Text name="t" value="$text"/>{inner}</View>')


def noted(inner, annotations, renames=None):
    """The questions of a project, or of a file if `inner` is None, and the submissions of one task."""
    questions = Questions(inner and config(inner), renames)
    submissions = read_submissions({"annotations": [{"id": n} | each for n, each in enumerate(annotations)]})
    for submission in submissions:
        questions.note(submission)
    return questions, submissions


def labels(inner, results, renames=None):
    questions, submissions = noted(inner, map(annotation, results), renames)
    return [questions.labels(submission).get("c") for submission in submissions]


def consensus(inner, *annotations):
    questions, submissions = noted(inner, annotations)
    ballot = questions.ballots(submissions).get("c")
    return ballot and Consensus([ballot], questions.controls["c"]).verdicts[0].label


def stars(count, **fields):
    return [item("c", "rating", count, **fields)]


def ticks(*names):
    return [item("c", "choices", list(names))]


def origin(made, **task):
    (submission,) = read_submissions({"annotations": [made], "created_at": stamp(0), **task}, "shown")
    return submission.origin


@pytest.mark.parametrize(
    ("tag", "given", "expected"),
    [
        (RATING, [1, 5, 4], 4),
        (RATING, [2, NONE, NONE], NONE),
        (RATING, [2, NONE], 2),
        (NUMBER, [1, 2], 1.5),
        (SINGLE, ["a", "b", "a"], "a"),
        (SINGLE, ["a", "b"], "b"),
        (SINGLE, ["a", NONE, NONE], NONE),
        (MULTIPLE, [("a", "b"), ("a",), ("a", "c")], ("a",)),
        (MULTIPLE, [("a",), (), ()], ()),
    ],
)
def test_several_annotations_give_one_label(tag, given, expected):
    (control,) = config(tag).controls
    made = [annotation([] if each == control.empty else [control.write(each)], by=n) for n, each in enumerate(given)]
    assert consensus(tag, *made) == expected
    made[0]["ground_truth"] = True
    assert consensus(tag, *made) == given[0]


def test_a_person_counts_once_and_a_skip_not_at_all():
    made = [annotation(stars(count), by=7) for count in (1, 1, 5)]
    assert consensus(RATING, *made, annotation(stars(1), by=8, was_cancelled=True)) == 5


@pytest.mark.parametrize("lead_time", [None, 4.0])
def test_an_imported_label_is_no_ruling_until_someone_marks_it(lead_time):
    imported = annotation(stars(1), lead_time=lead_time, ground_truth=True, updated_by=None)
    later = annotation(stars(5), by=2, updated_by=2)
    assert consensus(RATING, imported) == 1
    assert consensus(RATING, imported, later) == 5
    assert consensus(RATING, imported | {"updated_by": 1}, later) == 1


@pytest.mark.parametrize(
    ("tag", "answer", "expected"),
    [
        (MULTIPLE, ticks("a", "b"), [(), ("a", "b"), ()]),
        (None, ticks("a", "b"), [(), ("a", "b"), ()]),
        (SINGLE, ticks("a"), [NONE, "a", NONE]),
        (RATING, stars(3), [NONE, 3, NONE]),
        (RATING.replace("/>", ' required="true"/>'), stars(3), [None, 3, None]),
        (f'<View visibleWhen="choice-selected" whenTagName="x">{SINGLE}</View>', ticks("a"), [None, "a", None]),
    ],
)
def test_a_control_that_was_on_the_page_and_left_empty_means_none(tag, answer, expected):
    assert labels(tag, [[], answer, []]) == expected


def test_labels_from_before_a_control_was_added_do_not_mean_none():
    def with_other(results):
        return labels(MULTIPLE, [[item("other", "rating", 3), *result] for result in results])

    added = [[]] * 40 + [ticks("a"), []] * 10
    assert with_other(added) == [None] * 40 + [("a",), ()] * 10
    in_topic_order = ([[]] * 60 + [ticks("a")] * 20) * 2
    assert None not in with_other(in_topic_order) + labels(MULTIPLE, added)


def test_each_annotation_has_its_origin():
    defaults = config(SINGLE.replace('"b"', '"b" selected="true"')).default_result()
    assert [each["value"] for each in defaults] == [{"choices": ["b"]}]
    listed = [{"id": 1, "result": []}, {"id": 2, "result": stars(4)}, {"id": 3, "result": defaults}]
    kept_default = [each | {"origin": "prediction"} for each in defaults]
    by_machine = {"lead_time": None, "updated_by": None}
    cases = [
        ("unassisted", annotation(stars(4))),
        ("unassisted", annotation(stars(4), parent_prediction=1)),
        ("unassisted", annotation(kept_default, parent_prediction=3)),
        ("accepted", annotation(stars(4), parent_prediction=2)),
        ("changed", annotation([], parent_prediction=2)),
        ("skipped", annotation([], was_cancelled=True)),
        ("imported", annotation(stars(4), **by_machine)),
        ("from_carrier", annotation([], parent_prediction=1, **by_machine)),
        ("from_carrier", annotation(defaults, parent_prediction=3, **by_machine)),
        ("from_prediction", annotation(stars(4), parent_prediction=2, **by_machine)),
        # Deleting a prediction leaves its annotations without a parent.
        ("from_carrier", annotation([], at=3600, **by_machine)),
        ("from_prediction", annotation(stars(4), at=3600, **by_machine)),
    ]
    assert [origin(made, predictions=listed) for _, made in cases] == [expected for expected, _ in cases]


@pytest.mark.parametrize(
    ("version", "made_at", "expected"),
    [("ato-9-f", 1, "changed"), ("shown", 1, "changed"), ("hidden", 1, "unassisted"), ("ato-9-f", 8, "unassisted")],
)
def test_after_a_reload_the_suggestion_is_the_one_that_was_showing(version, made_at, expected):
    prediction = {"id": 1, "result": stars(4), "model_version": version, "created_at": stamp(made_at)}
    made = annotation(stars(2, origin="manual"), at=9, draft_created_at=stamp(5))
    assert origin(made, predictions=[prediction]) == expected


def test_an_export_that_lists_predictions_by_id_still_tells_of_a_cleared_suggestion():
    theirs = {"id": 1, "result": stars(4), "model_version": "theirs", "created_at": stamp(1)}
    cleared = annotation(stars(2, origin="manual"), at=9, draft_created_at=stamp(5))
    cases = [
        ("changed", {"prediction": theirs}),
        ("changed", {"prediction": {}, "parent_prediction": 2}),
        ("unassisted", {"prediction": theirs | {"result": []}, "parent_prediction": 1}),
        ("unassisted", {"prediction": {}, "draft_created_at": None}),
        # Prediction 2 may be a suggestion, or the carrier of a second order.
        ("unknown", {"prediction": theirs | {"result": []}, "parent_prediction": 2}),
        ("unknown", {"prediction": {}}),
    ]
    assert [origin(cleared | more, predictions=[1, 2]) for _, more in cases] == [expected for expected, _ in cases]


def test_what_label_studio_made_is_no_label():
    assert consensus(MULTIPLE, annotation(ticks("a"), lead_time=None, parent_prediction=1)) is None
    questions, (_, empty) = noted(
        MULTIPLE, [annotation(ticks("a")), annotation([], lead_time=None, parent_prediction=1)]
    )
    assert questions.labels(empty) == questions.cells(empty) == {}


@pytest.mark.parametrize(
    ("tag", "results", "counts", "renames", "expected"),
    [
        (SINGLE, [ticks("x"), ticks("x"), ticks("y")], {"x": 2, "y": 1}, {"x": ["a"], "y": []}, ["a", "a", None]),
        (SINGLE, [ticks("x"), ticks("a")], {"x": 1}, {"x": ["y"], "y": ["b"], "a": ["c"]}, ["b", "a"]),
        (SINGLE, [ticks("a", "b")], {"a, b": 1}, {"a, b": ["b"]}, ["b"]),
        (MULTIPLE, [ticks("x", "b"), ticks("y")], {"x": 1, "y": 1}, {"x": ["a"], "y": []}, [("a", "b"), ()]),
        (RATING, [stars(7), stars(5)], {"7": 1}, {"7": [5]}, [5, 5]),
        (NUMBER.replace("/>", ' max="3"/>'), [[item("c", "number", 4.0)]], {"4": 1}, {"4": []}, [None]),
    ],
)
def test_labels_that_the_config_no_longer_allows_are_counted_until_mapped(tag, results, counts, renames, expected):
    (outdated,) = noted(tag, map(annotation, results))[0].outdated
    assert (outdated.counts, outdated.answered) == (counts, len(results))
    assert labels(tag, results)[0] is None
    assert labels(tag, results, {"c": renames}) == expected
    assert noted(tag, map(annotation, results), {"c": renames})[0].outdated == []


def test_labels_follow_a_choice_that_is_given_an_alias():
    assert labels(SINGLE.replace('"a"', '"a" alias="1"'), [ticks("a"), ticks("1")]) == ["1", "1"]


def test_renames_that_lead_in_a_circle_end():
    (outdated,) = noted(SINGLE, [annotation(ticks("x"))], {"c": {"x": ["y"], "y": ["x"]}})[0].outdated
    assert outdated.counts == {"x": 1}


KINDS = {
    "rating": (RATING, stars(4)),
    "number": (NUMBER, [item("c", "number", 250)]),
    "datetime": ('<DateTime name="c" toName="t" only="date"/>', [item("c", "datetime", "2020-03-04")]),
    "choices": (MULTIPLE, ticks("a", "b")),
    "taxonomy": ('<Taxonomy name="c" toName="t"><Choice value="x"/></Taxonomy>', [item("c", "taxonomy", [["x"]])]),
    "spans": (
        '<Labels name="c" toName="t"><Label value="who"/></Labels>',
        [{"from_name": "c", "value": {"start": 0, "end": 3, "labels": ["who"]}}],
    ),
    "text": (None, [item("c", "text", ["because"])]),
}


def test_in_a_file_each_kind_of_answer_under_one_name_is_read_as_it_would_be_alone():
    for pair in permutations(KINDS, 2):
        questions, submissions = noted(None, [annotation(KINDS[kind][1]) for kind in pair])
        for kind, submission in zip(pair, submissions, strict=True):
            alone, (same,) = noted(None, [annotation(KINDS[kind][1])])
            assert questions.cells(submission) == {f"c_{kind}": alone.cells(same)["c"]}
            assert questions.labels(submission) == {f"c_{kind}": label for label in alone.labels(same).values()}


def test_in_a_project_an_answer_of_an_earlier_kind_is_read_or_counted_until_dismissed():
    for (_, old), (tag, new) in permutations(KINDS.values(), 2):
        if tag is None:
            continue
        before, now = labels(tag, [old, new])
        assert now == labels(tag, [new])[0]
        found = noted(tag, map(annotation, [old, new]))[0].outdated
        assert [(each.annotations, each.answered) for each in found] == [(1, 2)] * (before is None)
        dismissed = {"c": {name: [] for each in found for name in each.counts}}
        assert noted(tag, map(annotation, [old, new]), dismissed)[0].outdated == []


def test_stars_that_became_numbered_choices_stay_one_control():
    assert labels(None, [ticks("2"), stars(4), ticks("5")]) == [2, 4, 5]
    assert noted(None, map(annotation, [stars(4), ticks("-1")]))[0].names() == ["c_rating", "c_choices"]


def test_an_empty_answer_belongs_to_the_kind_that_was_asked_at_the_time():
    marked = KINDS["spans"][1]
    results = [marked, [], marked, [], ticks("a"), [], ticks("b")]
    questions, submissions = noted(None, map(annotation, results))
    assert [questions.labels(each) for each in submissions[1::2]] == [{"c_spans": ()}, {}, {"c_choices": NONE}]
    assert labels(SINGLE, results) == [None] * 4 + ["a", NONE, "b"]
    assert labels(MULTIPLE, results[:5], {"c": {"(spans)": []}}) == [None] * 4 + [("a",)]
    assert labels(SINGLE, [marked], {"c": {"(spans)": ["b"]}}) == ["b"]
