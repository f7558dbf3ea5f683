"""How good the models are with few labels, beside a tuned TF-IDF ridge and Label Studio's stock model.

python -m benchmarks.prediction_quality CORPUS [--labels N ...] [--model NAME ...] [--encoder NAME] [--stock]

Each split draws 1,000 test documents and the labelled ones from the first 5,000; the rest of the corpus is unlabelled.
`--stock` adds the stock model, which is slow.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline

from ato.corpus.scale import Kind, Scale
from ato.models import metrics
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.quality import figures
from benchmarks.corpora import labelled
from benchmarks.timing import show

POOL, TEST = 5_000, 1_000
SHOWN = ("pr2", "accuracy", "calibration_error", "coverage")


def stock_model() -> Pipeline:
    """The settings of the scikit-learn example in label-studio-ml-backend."""
    words = TfidfVectorizer(ngram_range=(1, 3), token_pattern=r"(?u)\b\w\w+\b|\w")
    return make_pipeline(words, LogisticRegression(C=10))


def peer_figures(
    texts: np.ndarray, labels: np.ndarray, scale: Scale, train: np.ndarray, test: np.ndarray, stock: bool
) -> Iterator[Any]:
    classes, codes = np.unique(labels, return_inverse=True)
    ridge = make_pipeline(TfidfVectorizer(sublinear_tf=True), RidgeCV(np.logspace(-2, 2, 9)))
    targets = labels[train] if scale.is_numeric else np.eye(len(classes))[codes[train]]
    scores = ridge.fit(texts[train], targets).predict(texts[test])
    if scale.is_numeric:
        yield "scikit-learn ridge", {"pr2": metrics.pr2(labels[test], scores.clip(classes[0], classes[-1]))}
    else:
        yield "scikit-learn ridge", {"accuracy": metrics.accuracy(codes[test], scores.argmax(axis=1))}
    if stock and scale.kind in (Kind.RATING, Kind.CLASS):
        guesses = stock_model().fit(texts[train], codes[train]).predict(texts[test])
        yield "stock backend", {"accuracy": metrics.accuracy(codes[test], guesses)}


def main(
    corpus: Path,
    label: str = "label",
    labels: Annotated[list[int], typer.Option()] = (300,),
    model: Annotated[list[str], typer.Option()] = ("auto",),
    splits: int = 3,
    encoder: str | None = None,
    stock: bool = False,
) -> None:
    texts, answers, scale = labelled(corpus, label)
    known = CorpusFeatures.fit(texts.tolist(), encoder)
    features = known.transform(texts[:POOL].tolist())

    runs: dict[tuple[int, str], list[dict[str, float]]] = {}
    for count in (count for count in labels if count < len(features)):
        for seed in range(splits):
            shuffled = np.random.default_rng(seed).permutation(len(features))
            test, rest = np.split(shuffled, [min(TEST, len(features) - count)])
            train = rest[:count]
            for name in model:
                learner = learn(known, features[train], answers[train].tolist(), scale, model=name)
                found = figures(learner.forecast(features[test]), answers[test].tolist(), scale)
                runs.setdefault((count, name), []).append(found)
            for name, found in peer_figures(texts, answers, scale, train, test, stock):
                runs.setdefault((count, name), []).append(found)
    rows = [
        [*key, *(f"{np.mean([run[name] for run in found]):.3f}" if name in found[0] else "" for name in SHOWN)]
        for key, found in runs.items()
    ]
    show(["labels", "model", *SHOWN], rows)


if __name__ == "__main__":
    typer.run(main)
