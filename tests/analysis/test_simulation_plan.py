import pytest

from ato.analysis.simulation.plan import Protocol, combine, plan_comparison
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale


def plan(preset=None, size=5000, kind=Kind.RATING, ends=(1.0, 5.0), **given):
    return plan_comparison(combine(preset, given), (ends * size)[:size], Scale(kind))


def test_the_thesis_preset_is_the_thesis_s_84300_steps():
    made = plan("thesis")
    assert made.protocol == Protocol("anchor", 20, None, 20, 300, 1, 500, 1000, 0.4, 0)
    assert made.treatments == ["random", "top-topic", "topic-composition"]
    assert len(made.jobs) * len(made.protocol.sizes) == 84_300


@pytest.mark.parametrize(("kind", "ends", "delta"), [(Kind.RATING, [1, 5], 0.4), (Kind.NUMBER, [1790, 2010], 2.2)])
def test_the_thesis_preset_has_the_thesis_s_delta(kind, ends, delta):
    assert plan("thesis", kind=kind, ends=ends).protocol.delta == delta


def test_the_slda_preset_goes_through_the_whole_pool_by_entropy():
    made = plan("slda", kind=Kind.CLASS)
    assert made.protocol == Protocol("slda", None, None, 310, 4500, 50, 4500, 500, None, 0)
    assert made.treatments == ["random", "entropy"]


def test_options_override_the_preset_and_random_is_always_the_baseline():
    made = plan("thesis", end=40, runs=2, strategies=["longest", "random", "longest"], orders=["random", "thesis"])
    assert (made.scores, plan(score="zero_one").scores) == (["pr2", "zero_one"], ["zero_one", "pr2"])
    assert (made.protocol.end, made.runs) == (40, 2)
    assert made.treatments == ["random", "longest", "order-thesis"]


@pytest.mark.parametrize("size", [20, 30, 100, 1000, 1_000_000])
def test_the_defaults_fit_any_corpus(size):
    protocol = plan(size=size).protocol
    assert protocol.start < protocol.end <= size - protocol.test_size
    assert 2 <= len(protocol.sizes) <= 30


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"preset": "thesis", "size": 1299}, "1,299 labelled documents are too few for 1,000 to test on and 300"),
        ({"preset": "thesis", "size": 200}, "too few"),
        ({"preset": "slda", "size": 300, "kind": Kind.CLASS}, "too few"),
        ({"preset": "slda", "size": 1000, "kind": Kind.CLASS, "test_size": 1000}, "too few"),
        ({"size": 10}, "too few"),
        ({"ends": (2.0,)}, "nothing to learn"),
        ({"size": 3}, "too few"),
        ({"start": 50, "end": 50}, "--end above --start"),
        ({"step": 20, "candidates": 10}, "--candidates"),
        ({"preset": "slda"}, "entropy needs classes"),
        ({"preset": "paper"}, "--preset"),
        ({"strategies": ["best"]}, "--strategy"),
        ({"orders": ["best"]}, "--order"),
        ({"model": "best"}, "--model"),
        ({"model": "anchor", "encoder": "some/encoder"}, "--encoder"),
        ({"score": "accuracy"}, "--score pr2 or zero_one"),
        ({"delta": 0.0}, "--delta"),
        ({"delta": 1.0, "kind": Kind.CLASS}, "--delta"),
        ({"target": float("nan")}, "--target"),
    ],
)
def test_what_cannot_be_run_is_refused(given, message):
    with pytest.raises(AtoError, match=message):
        plan(**given)
