"""One run of one treatment: label, refit, score, and again."""

import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.metadata import version
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from ato.analysis.simulation.plan import ORDERS, Protocol
from ato.corpus.codebook import Codebook, Entry
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Label, Scale
from ato.models import metrics
from ato.models.selection.context import Context
from ato.models.selection.corpora import Prediction, TextCorpus
from ato.models.selection.strategies import STRATEGIES
from ato.ordering import TopicSpace, order
from ato.ordering.batches import FULL_BATCH, batch_sizes
from ato.runtime.json_types import Json

METHODS = {treatment: method for method, treatment in ORDERS.items() if treatment not in STRATEGIES}


@dataclass(frozen=True)
class Experiment:
    """A labelled corpus and a protocol. The same treatment and run give the same result on any worker."""

    texts: list[str]
    labels: list[Label]
    scale: Scale
    protocol: Protocol
    codebook: Codebook | None = None
    prelabels: list[Label | None] | None = None
    _spaces: dict[str, TopicSpace] = field(default_factory=dict, init=False, repr=False, compare=False)

    def to_json(self) -> Json:
        data: Json = {"texts": self.texts, "labels": self.labels, "scale": asdict(self.scale)}
        data |= {"codebook": asdict(self.codebook)} if self.codebook else {}
        data |= {"prelabels": self.prelabels} if self.prelabels else {}
        return {"version": version("ato"), "data": data, "protocol": asdict(self.protocol)}

    @classmethod
    def from_json(cls, sent: Json) -> Self:
        if sent["version"] != version("ato"):
            raise AtoError(f"A worker runs ato {version('ato')}, not {sent['version']}. Install the same everywhere.")
        data, scale = sent["data"], sent["data"]["scale"]
        scale = Scale(**scale | {"kind": Kind(scale["kind"]), "choices": tuple(scale["choices"])})
        parts = [tuple(Entry(*_frozen(each.values())) for each in part) for part in data.get("codebook", {}).values()]
        codebook, prelabels = Codebook(*parts) if parts else None, _frozen(data.get("prelabels", [])) or None
        return cls(data["texts"], _frozen(data["labels"]), scale, Protocol(**sent["protocol"]), codebook, prelabels)

    def split(self, run: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The test rows, the first labelled rows and the pool. They do not depend on the treatment."""
        shuffled = np.random.default_rng([self.protocol.seed, run]).permutation(len(self.texts))
        test, first, pool = np.split(shuffled, np.cumsum([self.protocol.test_size, self.protocol.start]))
        return test, first, pool

    def run(self, treatment: str, run: int) -> Json:
        """`steps` has the scores and CPU times at each size, `labelled` the rows in the order of labelling, and
        `groups`, for a queue order, the topic group of each row after the first labels."""
        # Sums split over threads round differently, and one changed pick changes all that follows.
        with threadpool_limits(1):
            return self._run(treatment, run)

    def _run(self, treatment: str, run: int) -> Json:
        protocol, corpus = self.protocol, self._corpus
        test, labelled, pool = self.split(run)
        truth = [self.labels[row] for row in test]
        queue, groups = self._queue(METHODS[treatment], pool, run) if treatment in METHODS else (None, None)
        steps = []
        for size, next_size in zip(protocol.sizes, [*protocol.sizes[1:], protocol.end], strict=True):
            began = time.process_time()
            rng = np.random.default_rng([protocol.seed, run, size])
            candidates = rng.choice(pool, min(protocol.candidates, len(pool)), replace=False)
            context = Context(corpus, labelled, [self.labels[row] for row in labelled], candidates, rng)
            model = context.model
            fitted = time.process_time()
            if queue is not None:
                labelled = np.append(labelled, queue[size - protocol.start : next_size - protocol.start])
            elif next_size > size:
                picks = candidates[STRATEGIES[treatment](context, next_size - size)]
                labelled, pool = np.append(labelled, picks), pool[~np.isin(pool, picks)]
            chosen = time.process_time()
            scores = self._scores(truth, model.predict(test))
            seconds = fitted - began, chosen - fitted, time.process_time() - chosen
            timings = dict(zip(("fit_seconds", "select_seconds", "score_seconds"), seconds, strict=True))
            steps.append({"n_labels": size} | {name: round(value, 6) for name, value in (scores | timings).items()})
        return {"steps": steps, "labelled": labelled.tolist(), "groups": groups}

    def _queue(self, method: str, pool: np.ndarray, run: int) -> tuple[np.ndarray, list[int]]:
        """The head of the ordered queue and its topic groups. Only the batches that are reached are ordered."""
        start, needed = self.protocol.start, self.protocol.end - self.protocol.start
        batch_size = FULL_BATCH if method == "thesis" else None
        ends = np.cumsum(batch_sizes(len(pool), batch_size=batch_size, n_labelled=start))
        drawn = pool[: ends[np.searchsorted(ends, needed)]]
        seed = int(np.random.default_rng([self.protocol.seed, run]).integers(2**31))
        texts = [self.texts[row] for row in drawn]
        ordered = order(texts, method=method, n_labelled=start, topics=self.topics(method), seed=seed)
        return drawn[ordered.indices[:needed]], ordered.topic[:needed].tolist()

    def topics(self, method: str = "default") -> TopicSpace:
        """The corpus's topics, as a queue of this method would have them."""
        if method not in self._spaces:
            self._spaces[method] = TopicSpace.fit(self.texts, method=method, seed=self.protocol.seed)
        return self._spaces[method]

    def _scores(self, truth: list[Any], prediction: Prediction) -> dict[str, float]:
        if prediction.estimates is not None and self.protocol.delta is not None:
            return {
                "pr2": metrics.pr2(truth, prediction.estimates),
                "zero_one": metrics.zero_one(truth, prediction.estimates, self.protocol.delta),
                "mae": metrics.mae(truth, prediction.estimates),
            }
        guesses = prediction.guesses or []
        return {"accuracy": metrics.accuracy(truth, guesses), "macro_f1": metrics.macro_f1(truth, guesses)}

    @cached_property
    def _corpus(self) -> TextCorpus:
        protocol = self.protocol
        options = protocol.model, protocol.n_topics, protocol.encoder, protocol.seed
        corpus = TextCorpus(self.texts, self.scale, *options, self.codebook, self.prelabels)
        # A first fit prepares the texts and loads the compiled code, which no step's time should include.
        test, first, _ = self.split(0)
        corpus.fit(first, [self.labels[row] for row in first], 0).predict(test[:1])
        return corpus


def _frozen(values: Iterable[Any]) -> list[Any]:
    """JSON has turned each tuple into a list."""
    return [tuple(value) if isinstance(value, list) else value for value in values]
