import numpy as np
import pytest

from ato.corpus.scale import Kind, Scale
from ato.models.features import CorpusFeatures
from ato.models.resemblance.comparison import Comparison


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_labelled_texts_that_are_equally_familiar_show_no_missing_labels():
    labelled, others = ["kettle lid", "a b"] * 12, [""] * 40
    corpus = CorpusFeatures.fit(labelled + others)
    comparison = Comparison(corpus.transform(labelled), corpus.transform(others), 0)
    assert not comparison.alike and not comparison.chance_of_new_labels(Scale(Kind.NUMBER), np.arange(24.0))
