"""How good the models are with few labels, beside a tuned TF-IDF ridge and Label Studio's stock model.

python -m benchmarks.prediction_quality CORPUS [--labels N ...] [--model NAME ...] [--splits N] [--encoder NAME]

Each split draws 1,000 test documents and the labelled ones from the first 5,000; the rest of the corpus is unlabelled.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline

from ato.cli import printing
from ato.corpus.documents import read_documents
from ato.corpus.labels import read_labels
from ato.corpus.scale import Kind, Scale
from ato.models import metrics
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.quality import figures

POOL, TEST = 5_000, 1_000
SHOWN = ("pr2", "accuracy", "calibration_error", "coverage")


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a fully labelled file")
    parser.add_argument("--label", default="label")
    return parser


def read(arguments: argparse.Namespace) -> tuple[np.ndarray, np.ndarray, Scale]:
    documents = read_documents(arguments.corpus)
    labels = read_labels(documents.table, arguments.label)
    return np.array(documents.texts, dtype=object), np.array(labels.values), labels.scale


def stock_model() -> Pipeline:
    """The settings of the scikit-learn example in label-studio-ml-backend."""
    words = TfidfVectorizer(ngram_range=(1, 3), token_pattern=r"(?u)\b\w\w+\b|\w")
    return make_pipeline(words, LogisticRegression(C=10))


def peers(texts: np.ndarray, labels: np.ndarray, scale: Scale, train: np.ndarray, test: np.ndarray) -> Iterator[Any]:
    classes, codes = np.unique(labels, return_inverse=True)
    ridge = make_pipeline(TfidfVectorizer(sublinear_tf=True), RidgeCV(np.logspace(-2, 2, 9)))
    targets = labels[train] if scale.is_numeric else np.eye(len(classes))[codes[train]]
    scores = ridge.fit(texts[train], targets).predict(texts[test])
    if scale.is_numeric:
        yield "scikit-learn ridge", {"pr2": metrics.pr2(labels[test], scores.clip(classes[0], classes[-1]))}
    else:
        yield "scikit-learn ridge", {"accuracy": metrics.accuracy(codes[test], scores.argmax(axis=1))}
    if scale.kind in (Kind.RATING, Kind.CLASS):
        guesses = stock_model().fit(texts[train], codes[train]).predict(texts[test])
        yield "stock backend", {"accuracy": metrics.accuracy(codes[test], guesses)}


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--labels", type=int, nargs="+", default=[300])
    parser.add_argument("--model", nargs="+", default=["auto"])
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--encoder")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    texts, labels, scale = read(arguments)
    corpus = CorpusFeatures.fit(texts.tolist(), arguments.encoder)
    features = corpus.transform(texts[:POOL].tolist())

    runs: dict[tuple[int, str], list[dict[str, float]]] = {}
    for count in (count for count in arguments.labels if count < len(features)):
        for seed in range(arguments.splits):
            shuffled = np.random.default_rng(seed).permutation(len(features))
            test, rest = np.split(shuffled, [min(TEST, len(features) - count)])
            train = rest[:count]
            for model in arguments.model:
                learner = learn(corpus, features[train], labels[train].tolist(), scale, model=model)
                found = figures(learner.forecast(features[test]), labels[test].tolist(), scale)
                runs.setdefault((count, model), []).append(found)
            for name, found in [] if arguments.no_peers else peers(texts, labels, scale, train, test):
                runs.setdefault((count, name), []).append(found)
    rows = [
        [*key, *(f"{np.mean([run[name] for run in found]):.3f}" if name in found[0] else "" for name in SHOWN)]
        for key, found in runs.items()
    ]
    print("\n".join(printing.table(["labels", "model", *SHOWN], rows)))


if __name__ == "__main__":
    main()
