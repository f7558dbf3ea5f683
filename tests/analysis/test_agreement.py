from itertools import permutations

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from ato.analysis.agreement import agreement
from ato.corpus.scale import Kind


def by_definition(tasks, kind):
    tasks = [labels for labels in tasks if len(labels) > 1]
    pooled = [label for labels in tasks for label in labels]

    def difference(a, b):
        if kind is Kind.RATING:
            between = sum(min(a, b) <= label <= max(a, b) for label in pooled)
            return (between - (pooled.count(a) + pooled.count(b)) / 2) ** 2
        return len({*a} ^ {*b}) if kind is Kind.MULTI else a != b if kind is Kind.CLASS else (a - b) ** 2

    def disagreement(labels):
        return sum(difference(a, b) for a, b in permutations(labels, 2)) / (len(labels) - 1)

    return 1 - sum(map(disagreement, tasks)) / disagreement(pooled)


LABELS = {
    Kind.RATING: st.sampled_from([1.0, 2.0, 5.0, 9.0]),
    Kind.DATE: st.integers(19_000, 19_020).map(float),
    Kind.CLASS: st.sampled_from("abc"),
    Kind.MULTI: st.sampled_from([("a",), ("a", "b"), ("b", "c"), ("c",)]),
}


@given(st.sampled_from(list(LABELS)), st.data())
def test_alpha_equals_its_definition_at_each_level(kind, data):
    tasks = data.draw(st.lists(st.lists(LABELS[kind], min_size=2, max_size=4), min_size=5, max_size=8))
    assume(len({label for labels in tasks for label in labels}) > 1)
    tasks.append(tasks[0][:1])
    assert agreement(tasks, kind).alpha == pytest.approx(by_definition(tasks, kind), abs=1e-9)


def test_near_misses_count_for_ratings_and_not_for_classes():
    tasks = [[star, star + 1] for star in (1.0, 2.0, 3.0, 4.0)] * 10
    ordinal = agreement(tasks, Kind.RATING)
    assert (ordinal.level, ordinal.alpha > 0.6, ordinal.low < ordinal.alpha < ordinal.high) == ("ordinal", True, True)
    assert agreement([list(map(str, labels)) for labels in tasks], Kind.CLASS).alpha < 0


@pytest.mark.parametrize("tasks", [[["a"], ["b"]] * 9, [["a", "a"]] * 9, [["a", "b"]] * 4])
def test_without_overlap_or_variety_there_is_no_alpha(tasks):
    assert agreement(tasks, Kind.CLASS) is None


def test_a_few_tasks_in_accord_are_not_called_reliable_and_many_are():
    few, many = (agreement([["a", "a"], ["b", "b"]] * count, Kind.CLASS) for count in (3, 30))
    assert (few.alpha, few.verdict, many.verdict) == (1, "uncertain", "reliable")
