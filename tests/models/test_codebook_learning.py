import numpy as np
import pytest

from ato.corpus.codebook import Codebook, Entry
from ato.corpus.scale import Kind, Scale
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.stack import seeds
from ato.models.text_estimators import TextClassifier

SUBJECTS = {
    "health": "doctor nurse clinic vaccine patient surgery",
    "farming": "tractor harvest wheat cattle barn soil",
    "schools": "teacher pupil lesson exam classroom homework",
    "transport": "railway highway bridge traffic airport lorry",
    "energy": "turbine reactor solar grid coal pipeline",
    "courts": "judge jury trial verdict appeal lawyer",
}
NAMES = tuple(SUBJECTS)
COMMON = ["the", "new", "plan", "for", "this", "year", "will", "change", "our", "local", "rules"]
RNG = np.random.default_rng(0)
TRUTH = [NAMES[row % len(NAMES)] for row in range(420)]
NAMED = np.arange(len(TRUTH)) % 5 == 0
TEXTS = [
    " ".join([*RNG.choice(SUBJECTS[name].split(), 3), *RNG.choice(COMMON, 4), *[name] * int(is_named)])
    for name, is_named in zip(TRUTH, NAMED, strict=True)
]
CODES = {name: f"A{number}" for number, name in enumerate(NAMES, 1)}


@pytest.fixture(scope="module")
def corpus():
    return CorpusFeatures.fit(TEXTS, n_topics=4)


@pytest.fixture(scope="module")
def features(corpus):
    return corpus.transform(TEXTS)


def accuracy(corpus, features, names, n_labels=0, codebook=None):
    """On the texts that do not hold their class's name."""
    truth = np.array([names[name] for name in TRUTH])
    scale = Scale(Kind.CLASS, tuple(names.values()))
    learner = learn(corpus, features[:n_labels], truth[:n_labels].tolist(), scale, codebook=codebook)
    return np.mean(learner.forecast(features[~NAMED]).labels == truth[~NAMED])


def test_names_alone_reach_the_texts_that_lack_them(corpus, features):
    assert accuracy(corpus, features, {name: name for name in NAMES}) > 0.9
    assert accuracy(corpus, features, {name: f"aboutThe_{name}" for name in NAMES}) > 0.9
    assert accuracy(corpus, features, CODES) < 0.25


@pytest.mark.parametrize(
    "told",
    [
        lambda name, word: {"description": f"Anything about a {word}."},
        lambda name, word: {"examples": (f"the local {word}",)},
        lambda name, word: {"parents": (name,)},
    ],
    ids=["description", "examples", "parents"],
)
def test_each_part_of_an_entry_counts(corpus, features, told):
    codebook = Codebook.of(Entry(CODES[name], **told(name, words.split()[0])) for name, words in SUBJECTS.items())
    assert accuracy(corpus, features, CODES, codebook=codebook) > 0.9


def test_one_label_for_each_class_spreads_over_the_corpus(corpus, features):
    assert accuracy(corpus, features, CODES, len(NAMES)) > 0.9


def test_misleading_names_give_way_to_a_few_labels(corpus, features):
    shifted = dict(zip(NAMES, NAMES[1:] + NAMES[:1], strict=True))
    assert accuracy(corpus, features, shifted) < 0.1
    assert accuracy(corpus, features, shifted, 18) > 0.9


@pytest.mark.parametrize("names", [("A1", "A2", "B"), ("1", "2", "03"), ("Topic 1", "topic_2", "TOPIC 3")])
def test_meaningless_names_say_nothing(names):
    assert seeds.passages_of(names, None) == ((), (), ())


def test_a_codebook_is_read_once_for_a_corpus(corpus, features, monkeypatch):
    names = {name: name.upper() for name in NAMES}
    first = accuracy(corpus, features, names)
    monkeypatch.setattr(seeds.Seeds, "_read", None)
    assert accuracy(corpus, features, names) == first


def test_tags_and_ratings_are_predicted_with_no_label(corpus, features):
    tags = learn(corpus, features[:0], [], Scale(Kind.MULTI, NAMES)).forecast(features).labels
    assert np.mean([found == (name,) for found, name in zip(tags, TRUTH, strict=True)]) > 0.9
    points = Codebook.of(Entry(name, code=str(point)) for point, name in enumerate(NAMES[:3], 1))
    rater = learn(corpus, features[:0], [], Scale(Kind.RATING, (1.0, 2.0, 3.0)), codebook=points)
    assert np.mean(np.array(rater.forecast(features[0::6]).labels) == 1) > 0.9
    assert np.mean(np.array(rater.forecast(features[2::6]).labels) == 3) > 0.9


def test_the_classifier_takes_a_codebook_and_keeps_the_labels_spelling(tmp_path):
    unlabelled = TextClassifier(codebook=NAMES, n_topics=4).fit(TEXTS)
    assert unlabelled.score(TEXTS, TRUTH) > 0.9 and "untested" in unlabelled.learner_.quality.summary()
    (path := tmp_path / "codes.csv").write_text("code,name\n" + "".join(f"{n},{c}\n" for n, c in enumerate(NAMES, 10)))
    codes = [10 + NAMES.index(name) for name in TRUTH]
    coded = TextClassifier(codebook=path, n_topics=4).fit(TEXTS, codes[:2] + [None] * (len(TEXTS) - 2))
    assert coded.classes_.tolist() == list(range(10, 16)) and coded.score(TEXTS, codes) > 0.9
    tagger = TextClassifier(codebook=NAMES, n_topics=4).fit(TEXTS[:2], [["Health"], "farming"], TEXTS)
    assert tagger.predict(["the judge and the jury at the trial"]) == [["courts"]]
