"""How often the subject changes in each order, and what an order's first labels teach a model.

python -m benchmarks.order_quality CORPUS [--limit N] [--encoder NAME] [--seeds N] [--early]

The corpus needs a `label` column. A document's subject is its `category`, or else its label; the order sees neither.
`--early` scores the first labels in place of the switches, over 10 seeds and not 3.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.pipeline import make_pipeline

from ato.ordering import TopicSpace, order
from ato.ordering.batches import FULL_BATCH
from benchmarks.corpora import load
from benchmarks.timing import show

FIRST_LABELS = (75, 100, 250, 300, 375)
TEST_DOCUMENTS = 1000
RANDOM_DRAWS = 3

Rows = Iterator[tuple[str, ...]]


def switch_rate(subjects: np.ndarray) -> float:
    return float(np.mean(subjects[1:] != subjects[:-1]))


def switches(texts: list[str], subjects: np.ndarray, encoder: str | None, seeds: int) -> Rows:
    yield "unordered", f"{switch_rate(subjects):.3f}"
    orders = {
        "thesis": {"method": "thesis"},
        "default, batches of 1,000": {"batch_size": FULL_BATCH},
        "default, growing batches": {},
    }
    if encoder:
        orders["encoder, batches of 1,000"] = {"batch_size": FULL_BATCH, "encoder": encoder}
    for name, options in orders.items():
        rates = [switch_rate(subjects[order(texts, seed=seed, **options).indices]) for seed in range(seeds)]
        yield name, f"{np.mean(rates):.3f}"


def early_scores(texts: list[str], labels: np.ndarray, seeds: int) -> Rows:
    """Accuracy or pR² of a TF-IDF ridge that learns from the first documents served."""
    ridge = RidgeClassifierCV if labels.dtype.kind in "UO" else RidgeCV
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), ridge(np.logspace(-2, 2, 9)))
    n_test = min(TEST_DOCUMENTS, len(texts) // 4)
    queued, test = texts[:-n_test], texts[-n_test:]

    def scores(served: np.ndarray) -> list[float]:
        firsts = [served[:size] for size in FIRST_LABELS]
        return [model.fit([queued[i] for i in first], labels[first]).score(test, labels[-n_test:]) for first in firsts]

    topics, rng = TopicSpace.fit(queued), np.random.default_rng(seeds)
    queues = {
        "random": (rng.permutation(len(queued)) for _ in range(RANDOM_DRAWS * seeds)),
        "default": (order(queued, topics=topics, seed=seed).indices for seed in range(seeds)),
        "thesis": (order(queued, method="thesis", seed=seed).indices for seed in range(seeds)),
    }
    for name, served in queues.items():
        yield name, *(f"{score:.3f}" for score in np.mean(list(map(scores, served)), axis=0))


def main(
    corpus: Path, limit: int | None = None, encoder: str | None = None, seeds: int | None = None, early: bool = False
) -> None:
    rows = load(corpus, limit)
    texts = [row["text"] for row in rows]
    if early:
        labels = np.array([row["label"] for row in rows])
        show(("first labels", *map(str, FIRST_LABELS)), early_scores(texts, labels, seeds or 10))
    else:
        subjects = np.array([str(row.get("category", row["label"])) for row in rows])
        show(("order", "switch rate"), switches(texts, subjects, encoder, seeds or 3))


if __name__ == "__main__":
    typer.run(main)
