"""What a codebook says about each class, in the corpus's own terms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from ato.corpus.codebook import STEP, Codebook, Entry
from ato.models.features import CorpusFeatures, Features, View
from ato.models.formulas import Formula, linear, total
from ato.models.stack.neighbourhoods import spread
from ato.models.stack.ridge import sparse_linear
from ato.models.topics.algebra import single, unit_rows

# How many labels each part of an entry is worth.
NAME, DESCRIPTION, EXAMPLE, PARENT = 1.5, 1.5, 1.0, 0.4
MOST_NAME_WORDS = 8
MOST_EXAMPLES = 50
VIEWS = "words", "usage", "encoder", "neighbourhood"
LIKENESS = {"neighbourhood": 0.35, "spread": 0.7, "encoder": 0.22, "words": 0.1}
GAINS, GAIN_PRIOR, FULL_GAIN = np.array([0.0, 2.0, 4.0, 8.0]), np.array([0.1, 0.1, 0.3, 0.5]), 4.0
MOST_JUDGES = 300
KEPT = 16
ASSOCIATED_WORDS, LEAST_ASSOCIATION = 3_000, 0.1


class Passage(NamedTuple):
    """`weight` is how many labels it is worth."""

    text: str
    weight: float
    is_name: bool = False


Passages = tuple[tuple[Passage, ...], ...]


@dataclass(frozen=True)
class Seeds:
    """The codebook's passages as if they were labelled documents.

    Attributes:
        sums: For each of `VIEWS`, a row for each class: the weighted sum of its passages.
        reached: In the view "neighbourhood", the centre of the documents that each class's passages spread to.
        likeness: How much a text resembles each class's passages, and those documents.
    """

    sums: dict[str, View]
    reached: np.ndarray
    likeness: Formula

    @classmethod
    def of(cls, corpus: CorpusFeatures, choices: Sequence[Any], codebook: Codebook | None) -> Self:
        """Worked out once for a corpus and a codebook, however often the model is refitted."""
        passages, known = passages_of(choices, codebook), corpus.derived
        if passages not in known:
            if len(known) >= KEPT:
                known.clear()
            known[passages] = cls._read(corpus, passages)
        return known[passages]

    @classmethod
    def _read(cls, corpus: CorpusFeatures, passages: Passages) -> Self:
        flat = [passage for own in passages for passage in own]
        weights, starts = single(np.array([each.weight for each in flat])), np.cumsum([0, *map(len, passages)])
        owners = sparse.csr_array((weights, np.arange(len(flat)), starts), (len(passages), len(flat)))
        views = corpus.transform([each.text for each in flat]).views
        if corpus.encoder and (names := [row for row, each in enumerate(flat) if each.is_name]):
            views["neighbourhood"][names] = _by_association(corpus, views["encoder"][names])
        sums = {name: owners @ centred(corpus, name, views[name]) for name in VIEWS if name in views}
        near, pool = sums["neighbourhood"], corpus.pool.views["neighbourhood"]
        reached = spread(near, pool)
        both = LIKENESS["neighbourhood"] * unit_rows(near) + LIKENESS["spread"] * reached
        parts = [likeness_to(corpus, name, sums[name], LIKENESS[name]) for name in ("words", "encoder") if name in sums]
        return cls(sums, reached, total([linear("neighbourhood", single(both.T)), *parts]))

    def trust(self, features: Features, ticks: np.ndarray) -> float:
        """From 0 to 1: how far these labels bear the codebook out. Names can be opaque, or mislead.

        It is the posterior mean of a softmax's gain on the likeness, up to the gain that telling names reach.
        """
        ticks = ticks[:MOST_JUDGES]
        if not (rows := ticks.any(axis=1)).any():
            return 1.0
        scores, ticks = self.likeness.scores(features[:MOST_JUDGES])[rows], ticks[rows]
        own = np.sum((ticks * scores).sum(axis=1) / ticks.sum(axis=1))
        fits = [gain * own - np.log(np.exp(gain * scores).sum(axis=1)).sum() for gain in GAINS.tolist()]
        return float(softmax(np.log(GAIN_PRIOR) + fits) @ np.minimum(GAINS / FULL_GAIN, 1))


def _by_association(corpus: CorpusFeatures, vectors: np.ndarray) -> np.ndarray:
    """The view "neighbourhood" of names with these sentence vectors, each read as the corpus's words that are like it.

    Few documents on health have that word, but the encoder knows that "medicare" and "patients" go with it.
    """
    assert corpus.encoder
    common = corpus.encoder.encode(corpus.words.words[:ASSOCIATED_WORDS])
    centre = common.sum(axis=0) / max(len(common), 1)
    likeness = unit_rows(vectors - centre) @ unit_rows(common - centre).T
    words = sparse.csr_array(unit_rows(np.maximum(likeness - LEAST_ASSOCIATION, 0) ** 3))
    words.resize((len(vectors), corpus.transform([""]).views["words"].shape[1]))
    views = {"words": words, "encoder": vectors}
    for name in ("usage", "subject", "neighbourhood"):
        views[name] = corpus.formulas[name].evaluate(views)
    return views["neighbourhood"]


def centred(corpus: CorpusFeatures, name: str, view: View) -> View:
    """All sentence vectors have much in common. What tells texts apart is the rest, here at length one."""
    return unit_rows(view - corpus.encoder_centre) if name == "encoder" else view


def likeness_to(corpus: CorpusFeatures, name: str, sums: View, factor: float = 1.0) -> Formula:
    """A text's cosine with each row of `sums`, in one view."""
    factors = single(factor / np.sqrt((sums**2).sum(axis=1) + 0.1))[:, None]
    if sparse.issparse(sums):
        return sparse_linear(name, sparse.csr_array(sums * factors))
    weights = single((sums * factors).T)
    return linear(name, weights, -corpus.encoder_centre @ weights if name == "encoder" else 0.0)


def passages_of(choices: Sequence[Any], codebook: Codebook | None) -> Passages:
    """A class that the codebook lacks has its own name, and any parents that its label spells out."""
    entries = [(codebook and codebook.find(choice)) or _bare(str(choice)) for choice in choices]
    groups = {group.path: group.description for group in codebook.groups} if codebook else {}
    # "Topic 1" and "Topic 2" say nothing about their documents.
    names_differ = len({frozenset(_real_words(entry.name)) for entry in entries}) > 1
    found = []
    for entry in entries:
        own = _name_passages(entry.name, NAME) if names_differ else []
        own += [Passage(entry.description, DESCRIPTION)]
        own += [Passage(text, EXAMPLE) for text in entry.examples[:MOST_EXAMPLES]]
        for depth, parent in enumerate(entry.parents, 1):
            share = PARENT / len(entry.parents)
            own += [*_name_passages(parent, share), Passage(groups.get(entry.parents[:depth], ""), share)]
        found.append(tuple(passage for passage in own if passage.text.strip()))
    return tuple(found)


def _bare(label: str) -> Entry:
    *parents, name = label.split(STEP)
    return Entry(name, parents=tuple(parents))


def _name_passages(name: str, weight: float) -> list[Passage]:
    """The name as a whole, and word by word so that its rarest word does not drown the others."""
    words = _real_words(name)[:MOST_NAME_WORDS]
    if not words:
        return []
    each = weight / 2 / len(words) ** 0.5
    return [Passage(_spaced(name), weight / 2, True), *(Passage(word, each, True) for word in words)]


def _spaced(name: str) -> str:
    """As prose: card_arrival, RiceCooker and sci.space are two words each."""
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_|(?<=\w)\.(?=[^\W\d])", " ", name)


def _real_words(name: str) -> list[str]:
    """Without codes such as 7, B and A1."""
    words = re.findall(r"\w+", _spaced(name).lower())
    return [word for word in words if not re.fullmatch(r"[a-z]|[a-z]{0,3}\d\w*", word)]
