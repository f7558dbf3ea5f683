from collections import Counter

import numpy as np
import pytest

from ato.corpus.scale import Kind, Scale
from ato.models.calibration.forecast import Forecast
from ato.models.features import CorpusFeatures, Features
from ato.models.resemblance.comparison import Comparison
from ato.models.resemblance.new_classes import chance_of_new_classes
from ato.models.resemblance.seen import Forecasts, Seen


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_labelled_texts_that_are_equally_familiar_show_no_missing_labels():
    labelled, others = ["kettle lid", "a b"] * 12, [""] * 40
    corpus = CorpusFeatures.fit(labelled + others)
    comparison = Comparison(corpus.transform(labelled), corpus.transform(others), 0)
    assert not comparison.alike and not comparison.chance_of_new_labels(Scale(Kind.NUMBER), np.arange(24.0))


@pytest.mark.parametrize(("labelled_classes", "alike"), [(15, False), (30, True)])
def test_labels_that_huddle_in_some_neighbourhoods_differ_although_their_words_do_not(labelled_classes, alike):
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in rng.integers(200, size=8)) for _ in range(600)]
    classes = np.append(rng.integers(labelled_classes, size=100), rng.integers(30, size=500))
    places = np.eye(30, dtype=np.float32)[classes]
    features = Features(CorpusFeatures.fit(texts).transform(texts).views | {"neighbourhood": places})
    assert Comparison(features[np.arange(100)], features[np.arange(100, 600)], 0).alike is alike


@pytest.mark.parametrize(("counts", "chance"), [((8, 4, 1, 1, 1, 1), 0.25), ((8, 4, 2, 2), 0)])
def test_an_alphabetical_sample_with_classes_met_once_has_missed_others(counts, chance):
    uses = dict(zip("abcdef", counts, strict=False))
    forecast = Forecast(list(Counter(uses).elements()), np.full(16, 0.5))
    forecasts = Forecasts(
        Scale(Kind.CLASS, tuple(uses), open=True), Seen(np.arange(len(forecast)), uses=uses), forecast, forecast
    )
    assert chance_of_new_classes(forecasts, covered=0.3, explained=1) == pytest.approx(chance, abs=0.01)
