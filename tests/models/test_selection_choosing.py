"""The strategies on real models."""

import numpy as np
import pytest

from ato.corpus.codebook import Codebook, Entry
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale
from ato.corpus.spans import Span
from ato.models.registry import MODELS
from ato.models.selection import names
from ato.models.selection.choosing import choose
from ato.models.selection.context import Context
from ato.models.selection.corpora import TextCorpus
from ato.models.selection.strategies import STRATEGIES
from tests.reviews import SUBJECTS, reviews

ROWS = reviews(120)
TEXTS = [row["text"] for row in ROWS]
STARS, CLASSES = Scale(Kind.RATING, (1.0, 2.0, 3.0, 4.0, 5.0)), Scale(Kind.CLASS, tuple(sorted(SUBJECTS)))
LABELS = {
    STARS: [float(row["stars"]) for row in ROWS],
    Scale(Kind.NUMBER): [row["stars"] * 1.7 for row in ROWS],
    CLASSES: [row["subject"] for row in ROWS],
    Scale(Kind.MULTI, ("good", *sorted(SUBJECTS))): [
        tuple(sorted([row["subject"], *["good"] * (row["stars"] > 3)])) for row in ROWS
    ],
}


@pytest.mark.parametrize(
    ("model", "scale"),
    [(model, scale) for model in ("auto", "anchor", "slda") for scale in LABELS if MODELS[model].fits(scale.kind)]
    + [(model, STARS) for model in MODELS if model not in ("auto", "anchor", "slda")],
    ids=lambda value: str(getattr(value, "kind", value)),
)
def test_every_strategy_that_is_allowed_runs(model, scale):
    corpus, rng = TextCorpus(TEXTS, scale, model, n_topics=5), np.random.default_rng(0)
    context = Context(corpus, np.arange(30), LABELS[scale][:30], np.arange(30, 60), rng)
    for name, strategy in STRATEGIES.items():
        if not names.misfit(name, model, scale.kind):
            assert len(set(strategy(context, 3).tolist()) & set(range(30))) == 3, name


@pytest.mark.parametrize("model", ["auto", "anchor-corpus"])
def test_diversity_goes_to_the_subject_that_has_no_label(model):
    labels = [None if row["subject"] == "music" or at > 60 else float(row["stars"]) for at, row in enumerate(ROWS)]
    chosen = choose(TEXTS, labels, STARS, strategy="topic-words", model=model, count=4)
    assert [ROWS[row]["subject"] for row in chosen] == ["music"] * 4


@pytest.mark.parametrize("model", ["auto", "slda"])
@pytest.mark.parametrize("strategy", ["entropy", "least-confidence"])
def test_uncertainty_goes_to_the_text_that_mixes_every_subject(model, strategy):
    mixed = " ".join(word for words in SUBJECTS.values() for word in words.split()[:3])
    labels = [*LABELS[CLASSES][:80], *[None] * 41]
    assert choose([*TEXTS, mixed], labels, CLASSES, strategy=strategy, model=model, count=1).tolist() == [120]


def test_least_confidence_goes_to_the_text_whose_spans_are_in_doubt():
    texts = [f"We met {name} on day {day}" for day in range(20) for name in ("Anna", "Bert", "them")]
    texts[-1] = "We met Carl and Dora, then Anna Maria, and we met Emil on day 3"
    labels = [() if "them" in text else (Span(7, 11, "person"),) for text in texts[:45]] + [None] * 15
    assert choose(texts, labels, Scale(Kind.SPANS, ("person",)), strategy="least-confidence", count=1).tolist() == [59]


def test_the_variance_of_a_topic_model_is_greatest_for_a_text_of_few_words():
    labels = [*LABELS[STARS][:80], *[None] * 41]
    chosen = choose([*TEXTS, "awful, perfect"], labels, STARS, strategy="variance", model="anchor", count=1)
    assert chosen.tolist() == [120]


@pytest.mark.parametrize("known", [[], [1.0, 5.0], [3.0] * 40])
def test_the_choice_is_random_until_there_is_something_to_learn(known):
    labels = [*known, *[None] * (120 - len(known))]
    chosen = choose(TEXTS, labels, STARS, strategy="entropy", count=200, seed=3)
    assert chosen.tolist() == choose(TEXTS, labels, STARS, strategy="random", count=200, seed=3).tolist()
    assert chosen.tolist() != sorted(chosen) == list(range(len(known), 120))


@pytest.mark.parametrize("model", ["ridge", "anchor"])
def test_a_committee_copes_with_classes_that_some_members_never_see(model):
    labels = [*LABELS[CLASSES][:14], *"abcdef", *[None] * 100]
    scale = Scale(Kind.CLASS, (*CLASSES.choices, "a", "b", "c", "never used"))
    assert len(set(choose(TEXTS, labels, scale, strategy="committee", model=model, count=5)) - set(range(20))) == 5


def test_nothing_is_chosen_when_all_is_labelled():
    assert not len(choose(TEXTS, LABELS[STARS], STARS, strategy="entropy", count=5))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["best"], "no strategy 'best'. Give --select one of: random"),
        (["entropy", "anchor", Kind.RATING], "needs classes"),
        (["entropy", "auto", Kind.DATE], "needs classes"),
        (["variance", "slda", Kind.CLASS], "needs labels that are ratings"),
    ],
)
def test_a_strategy_that_is_unknown_or_does_not_fit_is_refused(arguments, message):
    with pytest.raises(AtoError, match=message):
        names.check_strategy(*arguments)


def test_the_codebook_has_a_say_in_the_choice():
    labels = [*LABELS[CLASSES][:20], *[None] * 100]
    codebook = Codebook(tuple(Entry(name, description=words) for name, words in SUBJECTS.items()))

    def picks(**options):
        return choose(TEXTS, labels, CLASSES, strategy="least-confidence", count=30, **options).tolist()

    assert picks() == picks() != picks(codebook=codebook)
