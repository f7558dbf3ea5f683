"""Everything that can be learnt from a corpus without labels, computed once so that a refit costs only its labels."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from ato.corpus.counts import Vocabulary, large_documents
from ato.corpus.scale import Label
from ato.corpus.tokens import Tokens, tokenise
from ato.models.encoder import Encoder
from ato.models.formulas import Formula, formula
from ato.models.inputs import as_texts
from ato.models.spans.words import Lexicon
from ato.models.stack.lsa import fit_lsa
from ato.models.stack.neighbourhoods import POOL_DOCUMENTS, fit_neighbourhoods
from ato.models.stack.sentiment import fit_sentiment
from ato.models.stack.terms import fit_terms
from ato.models.topics.anchors import anchor_topics
from ato.models.topics.cooccurrence import WordSpace
from ato.runtime import progress
from ato.runtime.cores import share_out

SAMPLE_DOCUMENTS = 25_000
SAMPLE_CHARACTERS = 30_000_000
SAMPLE_DOCUMENT_CHARACTERS = 10_000
CHUNK_DOCUMENTS = 4_000
"""A caller with many texts holds the features of so many at a time."""
THREAD_DOCUMENTS = CHUNK_DOCUMENTS // 2
DEFAULT_TOPICS = 30
SMALL_CORPUS = 1_000
POOL_ENCODED_CHARACTERS, ENCODED_CHARACTERS = 1_000_000, 1_000
"""The encoder is slow, so the pool has fewer documents where they are long. It reads about so much of each."""
POOL_VIEWS = "words", "phrases", "usage", "subject", "sentiment"

View = Any
"""A dense array or a sparse `csr_array`."""


@dataclass(frozen=True)
class Features:
    """Some texts as the models see them.

    Attributes:
        views: Matrices with a row for each text: "words", "phrases" and "counts" are sparse; "usage", "subject",
            "regions", "neighbourhood", "topics", "sentiment" and any "encoder" are dense. "texts" has the texts
            themselves, and any "prelabels" another model's answers. A caller may add others for a member of its own.
    """

    views: dict[str, View]

    def __len__(self) -> int:
        return next(iter(self.views.values())).shape[0]

    def __getitem__(self, rows: slice | Sequence[int] | np.ndarray) -> "Features":
        if not isinstance(rows, slice):
            rows = np.asarray(rows) if len(rows) else np.empty(0, dtype=int)
        elif range(len(self))[rows] == range(len(self)):
            return self
        return Features({name: view[rows] for name, view in self.views.items()})

    def with_prelabels(self, answers: Sequence[Label | None] | None) -> "Features":
        """With another model's answer for each text, in the form of a label, or None where it gave none."""
        if answers is None:
            return self
        if len(answers) != len(self):
            raise ValueError(f"{len(answers)} answers for {len(self)} texts")
        return Features(self.views | {"prelabels": np.fromiter(answers, object, len(answers))})

    def with_texts(self, texts: Sequence[str]) -> "Features":
        """For a tagger that is to read only a part of each text."""
        return Features(self.views | {"texts": np.array(texts, dtype=object)})

    @classmethod
    def concatenate(cls, parts: Sequence["Features"]) -> Self:
        return cls({name: _stack([part.views[name] for part in parts]) for name in parts[0].views})


@dataclass(frozen=True)
class Reader:
    """Turns texts into `Features`.

    Attributes:
        formulas: One for each view. Each may read "texts", "tokens", "encoder" and the views before it.
        words: The first columns of the view "words".
    """

    formulas: dict[str, Formula]
    words: Vocabulary
    encoder: Encoder | None

    def transform(self, texts: Sequence[str]) -> Features:
        texts = as_texts(texts)
        vectors = self.encoder.encode(texts) if self.encoder else None
        if len(texts) <= THREAD_DOCUMENTS:
            return self._transform(texts, vectors)
        with progress.step("Reading texts", len(texts)) as advance:

            def read(start: int) -> Features:
                rows = slice(start, start + THREAD_DOCUMENTS)
                part = self._transform(texts[rows], None if vectors is None else vectors[rows])
                advance(len(part))
                return part

            return Features.concatenate(share_out(read, range(0, len(texts), THREAD_DOCUMENTS)))

    def _transform(self, texts: Sequence[str], vectors: np.ndarray | None) -> Features:
        views: dict[str, View] = {"texts": np.array(texts, dtype=object), "tokens": tokenise(texts)}
        if vectors is not None:
            views["encoder"] = vectors
        for name, view in self.formulas.items():
            views[name] = view.evaluate(views)
        del views["tokens"]
        return Features(views)


@dataclass(frozen=True)
class CorpusFeatures(Reader):
    """A reader fitted to a corpus, with what the members may learn from its unlabelled documents.

    Attributes:
        counts: The view "counts", pruned as in the thesis, of the corpus or of a sample of it.
        word_space, topics: The corpus's word co-occurrences, and the anchor-word topics found in them.
        n_topics: The number of topics that the user asked for, if any.
        pool: A sample of the corpus, for members that learn from unlabelled documents. It has `POOL_VIEWS` and the
            view "neighbourhood", in which each document is drawn towards its neighbours.
        encoder_centre: The mean of that sample's sentence vectors.
        lexicon: What a tagger of spans knows of the words, if the corpus was fitted for one.
    """

    counts: sparse.csr_array
    word_space: WordSpace
    topics: np.ndarray
    n_topics: int | None
    pool: Features
    encoder_centre: np.ndarray
    lexicon: Lexicon | None = None

    @cached_property
    def derived(self) -> dict[Hashable, Any]:
        """What members have worked out from the corpus and a codebook, for the next refit. It is not stored."""
        return {}

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        encoder: str | None = None,
        n_topics: int | None = None,
        seed: int = 0,
        *,
        lone_terms: bool = True,
        spans: bool = False,
    ) -> Self:
        """Learn from the texts, or from a random sample of a large corpus.

        Args:
            lone_terms: Whether a small corpus, which may be only the start of a project, keeps the words and pairs
                that are in one document. The documents could be pieced together from those.
            spans: Whether spans will be learnt too. Without this, a tagger learns nothing from unlabelled texts.
        """
        sentence_encoder = Encoder(encoder) if encoder else None
        if sentence_encoder:
            sentence_encoder.check()
        rng = np.random.default_rng(seed)
        with progress.step("Learning the corpus's words"):
            sample = _sample(as_texts(texts), rng)
            tokens = tokenise(sample)
            words, formulas = fit_terms(tokens, least=1 if lone_terms and len(sample) < SMALL_CORPUS else 2)
            views: dict[str, View] = {"texts": sample, "tokens": tokens}
            views |= {name: view.evaluate(views) for name, view in formulas.items()}
            vocabulary = Vocabulary(sorted(Vocabulary.fit(tokens).words) or words.words or [""])
            counts = vocabulary.counts(tokens)
            counts = counts[large_documents(counts)]
            word_space = WordSpace.fit(counts, seed=seed)
            topics = anchor_topics(word_space, n_topics or DEFAULT_TOPICS)[0]
            formulas |= fit_lsa(views["words"], rng) | {
                "counts": formula("count_words", "tokens", words=vocabulary),
                "topics": formula("sqrt", formula("topic_mixtures", "counts", topics=topics)),
                "sentiment": fit_sentiment(views),
            }
        pooled = _pool_views(views, formulas, sentence_encoder)
        formulas["neighbourhood"], placed = fit_neighbourhoods(pooled)
        pool = Features({name: pooled[name] for name in POOL_VIEWS} | {"neighbourhood": placed})
        centre = pooled["encoder"].mean(axis=0) if sentence_encoder else np.zeros(0)
        lexicon = Lexicon.fit(sample, sentence_encoder, 1 if lone_terms else 2, seed) if spans else None
        return cls(formulas, words, sentence_encoder, counts, word_space, topics, n_topics, pool, centre, lexicon)


def _pool_views(sample: dict[str, View], formulas: dict[str, Formula], encoder: Encoder | None) -> dict[str, View]:
    texts, tokens = sample["texts"][:POOL_DOCUMENTS], sample["tokens"]
    views: dict[str, View] = {}
    if encoder:
        lengths = np.cumsum([min(len(text), ENCODED_CHARACTERS) for text in texts])
        texts = texts[: np.searchsorted(lengths, POOL_ENCODED_CHARACTERS)]
        views["encoder"] = encoder.encode(texts)
    starts = tokens.starts[: len(texts) + 1]
    views |= {"texts": texts, "tokens": Tokens(tokens.words, tokens.ids[: starts[-1]], starts)}
    for name in POOL_VIEWS:
        views[name] = sample[name][: len(texts)] if name in sample else formulas[name].evaluate(views)
    return views


def _sample(texts: Sequence[str], rng: np.random.Generator) -> list[str]:
    sample = [texts[row][:SAMPLE_DOCUMENT_CHARACTERS] for row in rng.permutation(len(texts))[:SAMPLE_DOCUMENTS]]
    within_budget = int(np.searchsorted(np.cumsum([len(text) for text in sample]), SAMPLE_CHARACTERS))
    return list(dict.fromkeys(sample[:within_budget])) or [""]


def _stack(parts: list[View]) -> View:
    return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
