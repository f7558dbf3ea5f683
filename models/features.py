"""Everything that can be learnt from a corpus without labels, computed once so that a refit costs only its labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ato.corpus.counts import Vocabulary, large_documents
from ato.corpus.tokens import tokenise
from ato.models.encoder import Encoder
from ato.models.stack.lsa import Meaning
from ato.models.stack.sentiment import Tone
from ato.models.stack.terms import Terms
from ato.models.topics.anchors import anchor_topics
from ato.models.topics.cooccurrence import WordSpace
from ato.models.topics.mixtures import mixtures
from ato.runtime import progress

SAMPLE_DOCUMENTS = 25_000
SAMPLE_CHARACTERS = 30_000_000
SAMPLE_DOCUMENT_CHARACTERS = 10_000
CHUNK_DOCUMENTS = 4_000
DEFAULT_TOPICS = 30

View = Any
"""A dense array or a sparse `csr_array`."""


@dataclass(frozen=True)
class Features:
    """Some texts as the models see them.

    Attributes:
        views: Matrices with a row for each text: "words", "phrases" and "counts" are sparse; "usage", "subject",
            "regions", "topics", "tone" and, with an encoder, "encoder" are dense. "texts" has the texts themselves.
    """

    views: dict[str, View]

    def __len__(self) -> int:
        return self.views["words"].shape[0]

    def __getitem__(self, rows: slice | Sequence[int] | np.ndarray) -> "Features":
        if not isinstance(rows, slice):
            rows = np.asarray(rows) if len(rows) else np.empty(0, dtype=int)
        return Features({name: view[rows] for name, view in self.views.items()})

    @classmethod
    def concatenate(cls, parts: Sequence["Features"]) -> Self:
        return cls({name: _stack([part.views[name] for part in parts]) for name in parts[0].views})


@dataclass(frozen=True)
class CorpusFeatures:
    """Turns texts into `Features`.

    Attributes:
        vocabulary: The columns of the "counts" view, pruned as in the thesis.
        counts: Those of the corpus, or of a sample of it, for the models that learn from unlabelled documents.
        word_space, topics: The corpus's word co-occurrences, and the anchor-word topics found in them.
        n_topics: The number of topics that the user asked for, if any.
    """

    terms: Terms
    meaning: Meaning
    tone: Tone
    vocabulary: Vocabulary
    counts: sparse.csr_array
    word_space: WordSpace
    topics: np.ndarray
    encoder: Encoder | None
    n_topics: int | None

    @classmethod
    def fit(cls, texts: Sequence[str], encoder: str | None = None, n_topics: int | None = None, seed: int = 0) -> Self:
        """Learn from the texts, or from a random sample of a large corpus."""
        sentence_encoder = Encoder(encoder) if encoder else None
        if sentence_encoder:
            sentence_encoder.check()
        rng = np.random.default_rng(seed)
        with progress.step("Learning the corpus's words"):
            sample = _sample(texts, rng)
            tokens = tokenise(sample)
            terms = Terms.fit(tokens)
            words, phrases = terms.transform(tokens)
            vocabulary = Vocabulary.fit(tokens)
            if not vocabulary.words:
                vocabulary = Vocabulary(terms.words.words or [""])
            counts = vocabulary.counts(tokens)
            counts = counts[large_documents(counts)]
            word_space = WordSpace.fit(counts, seed=seed)
            topics = anchor_topics(word_space, n_topics or DEFAULT_TOPICS)[0]
            meaning, tone = Meaning.fit(words, rng), Tone.fit(sample, tokens, words, phrases)
        return cls(terms, meaning, tone, vocabulary, counts, word_space, topics, sentence_encoder, n_topics)

    def transform(self, texts: Sequence[str]) -> Features:
        if len(texts) <= CHUNK_DOCUMENTS:
            return self._transform(texts)
        parts = []
        with progress.step("Reading texts", len(texts)) as advance:
            for start in range(0, len(texts), CHUNK_DOCUMENTS):
                parts.append(self._transform(texts[start : start + CHUNK_DOCUMENTS]))
                advance(len(parts[-1]))
        return Features.concatenate(parts)

    def _transform(self, texts: Sequence[str]) -> Features:
        tokens = tokenise(texts)
        words, phrases = self.terms.transform(tokens)
        counts = self.vocabulary.counts(tokens)
        views = {"words": words, "phrases": phrases, "counts": counts, "texts": np.array(texts, dtype=object)}
        views |= self.meaning.transform(words)
        views["topics"] = np.sqrt(mixtures(counts, self.topics))
        views["tone"] = self.tone.transform(texts, tokens, words, phrases)
        if self.encoder:
            views["encoder"] = self.encoder.encode(texts)
        return Features(views)


def _sample(texts: Sequence[str], rng: np.random.Generator) -> list[str]:
    sample = [texts[row][:SAMPLE_DOCUMENT_CHARACTERS] for row in rng.permutation(len(texts))[:SAMPLE_DOCUMENTS]]
    within_budget = int(np.searchsorted(np.cumsum([len(text) for text in sample]), SAMPLE_CHARACTERS))
    return list(dict.fromkeys(sample[:within_budget])) or [""]


def _stack(parts: list[View]) -> View:
    return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
