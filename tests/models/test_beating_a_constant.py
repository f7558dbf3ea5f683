import numpy as np
import pytest

from ato.corpus.scale import Kind, Scale
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.registry import MODELS
from tests.reviews import OPINIONS, SUBJECTS, reviews

ROWS = reviews(400)
STARS, CLASSES = Scale(Kind.RATING, tuple(map(float, OPINIONS))), Scale(Kind.CLASS, tuple(SUBJECTS))
LABELS = {
    STARS: [float(row["stars"]) for row in ROWS],
    Scale(Kind.NUMBER): [row["stars"] * 1e6 for row in ROWS],
    CLASSES: [row["subject"] for row in ROWS],
    Scale(Kind.MULTI, (*SUBJECTS, "zest")): [(row["subject"], *["zest"] * (row["stars"] > 3)) for row in ROWS],
}
every_kind = pytest.mark.parametrize("scale", LABELS, ids=lambda scale: scale.kind)


@pytest.fixture(scope="module")
def corpus():
    return CorpusFeatures.fit([row["text"] for row in ROWS])


@pytest.fixture(scope="module")
def features(corpus):
    return corpus.transform([row["text"] for row in ROWS])


def shuffled(labels):
    return [labels[row] for row in np.random.default_rng(0).permutation(len(labels))]


@every_kind
def test_shuffled_labels_beat_no_constant_however_few(corpus, features, scale):
    labels = shuffled(LABELS[scale])
    for count in [*range(5, 60, 6), 400]:
        groups = np.arange(count) * 5 // count
        quality = learn(corpus, features[:count], labels[:count], scale, groups=groups).quality
        assert not quality.earned, count
    assert quality.loss == pytest.approx(quality.constant_loss, rel=0.05)


@every_kind
def test_forty_true_labels_beat_a_constant(corpus, features, scale):
    assert learn(corpus, features[:40], LABELS[scale][:40], scale, groups=np.arange(40) // 8).quality.earned


@pytest.mark.parametrize("model", MODELS)
def test_every_model_learns_true_labels_and_not_shuffled_ones(corpus, features, model):
    for scale in (STARS, CLASSES):
        labels = LABELS[scale][:120]
        learner = learn(corpus, features[:120], labels, scale, model=model)
        assert learner.quality.earned
        assert np.mean(np.array(learner.forecast(features[120:]).labels) == LABELS[scale][120:]) > 0.35
        assert not learn(corpus, features[:120], shuffled(labels), scale, model=model).quality.earned


@every_kind
def test_repeated_texts_do_not_flatter_the_quality(corpus, scale):
    texts = [spell(row["text"]) for spell in (str, str.upper, "{}!".format, str.lower) for row in ROWS[:60]]
    quality = learn(corpus, corpus.transform(texts), shuffled(LABELS[scale])[:60] * 4, scale).quality
    assert not quality.earned
    assert quality.loss > 0.9 * quality.constant_loss


def test_one_text_repeated_is_one_piece_of_evidence(corpus, features):
    rows = list(range(8)) * 30
    assert not learn(corpus, features[rows], [LABELS[STARS][row] for row in rows], STARS).quality.earned


def test_related_texts_flatter_the_quality_unless_they_are_grouped():
    groups = np.arange(200) // 5
    texts = [f"{row['text']} signed{group}a signed{group}b" for row, group in zip(ROWS, groups, strict=False)]
    labels = np.array(shuffled(LABELS[STARS]))[groups].tolist()
    corpus = CorpusFeatures.fit(texts)
    assert learn(corpus, corpus.transform(texts), labels, STARS).quality.earned
    assert not learn(corpus, corpus.transform(texts), labels, STARS, groups=groups).quality.earned


def test_accepted_suggestions_do_not_count_towards_the_quality(corpus, features):
    labels = LABELS[CLASSES][:280] + shuffled(LABELS[CLASSES])[280:]
    assert learn(corpus, features, labels, CLASSES).quality.earned
    learner = learn(corpus, features, labels, CLASSES, unassisted=np.arange(400) >= 280)
    assert (learner.quality.n_labels, learner.quality.earned) == (120, False)
    assert learner.quality.figures["accuracy"] < 0.4
    assert learner.forecast(features).confidence.mean() < 0.5
    assert learn(corpus, features, labels, CLASSES, unassisted=[False] * 400).quality.loss is None


def test_unassisted_labels_outside_the_blind_sample_calibrate_but_are_not_scored(corpus, features):
    labels, blind = LABELS[CLASSES][:120] + shuffled(LABELS[CLASSES])[120:], np.arange(400) < 120
    alone, with_others = (
        learn(corpus, features, labels, CLASSES, unassisted=unassisted, blind=blind) for unassisted in (blind, None)
    )
    assert alone.quality.n_labels == with_others.quality.n_labels == 120
    assert with_others.forecast(features).confidence.mean() < alone.forecast(features).confidence.mean() - 0.1
