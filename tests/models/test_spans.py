"""The tagger of spans."""

import itertools

import numpy as np
import pytest

from ato.corpus.codebook import Codebook, Entry
from ato.corpus.scale import Kind, Scale
from ato.corpus.spans import Edits, Span, edits
from ato.models import storage
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.spans import chain, scoring
from tests.marked import sentences

SCALE = Scale(Kind.SPANS, ("person", "town"))
TEXTS, LABELS = map(list, zip(*sentences(400), strict=True))


@pytest.fixture(scope="module")
def corpus():
    return CorpusFeatures.fit(TEXTS, spans=True)


def fitted(corpus, texts, labels, scale=SCALE, **options):
    return learn(corpus, corpus.transform(texts), labels, scale, **options)


def marked(learner, corpus, text):
    (offers,) = learner.forecast(corpus.transform([text])).offers()
    return [(text[span.start : span.end], span.label) for span, _ in offers]


def test_the_chain_gives_each_stretch_its_share_of_all_markings():
    weights = np.random.default_rng(0).random((5, chain.N_ROLES))
    expected, total = {}, 0.0
    for roles in itertools.product(range(chain.N_ROLES), repeat=5):
        opens = [role in (chain.FIRST, chain.INSIDE) for role in roles]
        if [False, *opens] == [role in (chain.INSIDE, chain.LAST) for role in roles] + [False]:
            total += (weight := weights[range(5), roles].prod())
            firsts = [at for at, role in enumerate(roles) if role in (chain.FIRST, chain.ALONE)]
            lasts = [at for at, role in enumerate(roles) if role in (chain.LAST, chain.ALONE)]
            for ends in zip(firsts, lasts, strict=True):
                expected[ends] = expected.get(ends, 0.0) + weight
    first, last, chances = chain.stretches(weights)
    likely = {ends: weight / total for ends, weight in expected.items() if weight / total >= chain.LEAST_CHANCE}
    assert dict(zip(zip(first, last, strict=True), chances, strict=True)) == pytest.approx(likely)


def test_new_names_are_found_and_the_model_survives_the_cache(corpus, tmp_path):
    storage.save(tmp_path / "model.npz", learner := fitted(corpus, TEXTS[:60], LABELS[:60]))
    again = storage.load(tmp_path / "model.npz")
    forecast = again.forecast(corpus.transform(TEXTS[60:]))
    assert scoring.scores(scoring.tally(LABELS[60:], forecast.labels).sum(axis=0))["f1"] > 0.95
    assert again.held_out.offers() == learner.held_out.offers()
    assert again.quality.earned


def test_a_span_that_people_mark_seven_times_in_ten_gets_that_chance(corpus):
    rng = np.random.default_rng(0)
    labels = [tuple(span for span in label if rng.random() < 0.7) for label in LABELS[:300]]
    forecast = fitted(corpus, TEXTS[:300], labels).forecast(corpus.transform(TEXTS[300:]))
    assert np.mean([chance for own in forecast.span_chances for chance in own]) == pytest.approx(0.7, abs=0.06)


def test_spans_at_random_places_earn_nothing_and_are_not_offered(corpus):
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.permutation(text.split())) for text in TEXTS[:100]]
    starts = [rng.choice([at for at, letter in enumerate(f" {text}") if letter == " "]) for text in texts]
    labels = [(Span(int(at), f"{text} ".index(" ", at), "town"),) for text, at in zip(texts, starts, strict=True)]
    learner = fitted(corpus, texts, labels)
    assert not learner.quality.earned
    assert sum(map(len, learner.held_out.offers())) <= 2


def test_a_codebooks_example_is_marked_until_people_leave_it_alone(corpus):
    codebook = Codebook.of([Entry("person"), Entry("town", examples=("the harbour", "北京"))])
    seeded = fitted(corpus, [], [], codebook=codebook)
    assert marked(seeded, corpus, "😀\r\n我在北京, by the harbour") == [("北京", "town"), ("the harbour", "town")]
    taught = fitted(corpus, TEXTS[:60], LABELS[:60], codebook=codebook)
    assert marked(taught, corpus, "We asked Zoki Palu about the harbour.") == [("Zoki Palu", "person")]


def test_a_phrase_marked_once_is_marked_again_anywhere(corpus):
    learner = fitted(corpus, [*TEXTS[:60], "It is in old quay now."], [*LABELS[:60], (Span(9, 17, "town"),)])
    assert marked(learner, corpus, "Prices at old quay rose again.") == [("old quay", "town")]


def test_overlapping_and_sloppy_spans_do_no_harm(corpus):
    def sloppy(label):
        inner = [Span(span.start, span.start + 3, "initial") for span in label[:1]]
        return tuple(
            sorted([*(span._replace(start=max(span.start - 1, 0)) for span in label), *inner, Span(900, 905, "town")])
        )

    learner = fitted(corpus, TEXTS[:80], list(map(sloppy, LABELS[:80])))
    assert marked(learner, corpus, "We asked Zoki Palu about the harbour.") == [("Zoki Palu", "person")]


@pytest.mark.parametrize(
    ("texts", "labels"), [([], []), ([""], [()]), (["a", "b"], [(), ()]), (["Zo", "Ki"], [(Span(0, 2, "town"),)] * 2)]
)
def test_next_to_nothing_can_be_learnt_from(corpus, texts, labels):
    learner = fitted(corpus, texts, labels)
    assert len(learner.held_out) == len(texts)
    assert learner.forecast(corpus.transform(["", " \n"])).labels == [(), ()]
    assert not learner.quality.earned


def test_precision_and_recall_by_label_are_counted_exactly():
    a, b, c = Span(0, 2, "x"), Span(3, 5, "x"), Span(6, 8, "y")
    found = scoring.by_label([(a, b), (c,)], [(a,), (c._replace(label="x"),)], np.arange(2), 1.0)
    assert [(own["marked"], own["predicted"], own["precision"], own["recall"]) for own in found.values()] == [
        (2, 2, 0.5, 0.5),
        (1, 0, 0.0, 0.0),
    ]


def test_edits_pair_a_changed_span_with_one_that_it_overlaps():
    suggested = Span(0, 3, "x"), Span(5, 9, "x"), Span(12, 15, "x"), Span(20, 22, "x")
    final = Span(0, 3, "x"), Span(5, 7, "x"), Span(8, 9, "x"), Span(12, 15, "y"), Span(22, 25, "x")
    assert edits(suggested, final) == Edits(kept=1, changed=2, removed=1, added=2)
