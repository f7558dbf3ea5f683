"""How good the models are with few labels, beside a tuned TF-IDF ridge and Label Studio's stock model.

python -m benchmarks.prediction_quality CORPUS [--labels N ...] [--model NAME ...] [--encoder NAME] [--stock]
                                         [--limit N] [--declared] [--prelabels SHARE]

Each split draws 1,000 test documents and the labelled ones from the first 5,000; the rest of the corpus is unlabelled.
`--stock` adds the stock model, which is slow. `--declared` gives the model the names of all classes, as a codebook
would, and allows `--labels 0`. `--prelabels` gives it a simulated other model, right for this share of the texts.
"""

from collections.abc import Iterator
from dataclasses import replace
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


def simulated_answers(labels: np.ndarray, share_right: float, seed: int) -> list[Any]:
    """Half of the errors go to one fixed class for each true one, and half to any other."""
    rng, (classes, codes) = np.random.default_rng(seed), np.unique(labels, return_inverse=True)
    habits, anywhere = rng.integers(1, len(classes), len(classes))[codes], rng.integers(1, len(classes), len(codes))
    draws = rng.random(len(codes))
    shifts = np.select([draws < share_right, draws < (1 + share_right) / 2], [0, habits], anywhere)
    return classes[(codes + shifts) % len(classes)].tolist()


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
    limit: int | None = None,
    declared: bool = False,
    prelabels: float | None = None,
) -> None:
    texts, answers, scale = labelled(corpus, label)
    texts, answers = texts[:limit], answers[:limit]
    known = CorpusFeatures.fit(texts.tolist(), encoder)
    features = known.transform(texts[:POOL].tolist())

    runs: dict[tuple[int, str], list[dict[str, float]]] = {}
    for count in (count for count in labels if count < len(features)):
        for seed in range(splits):
            shuffled = np.random.default_rng(seed).permutation(len(features))
            test, rest = np.split(shuffled, [min(TEST, len(features) - count)])
            train = rest[:count]
            given, told = answers[train].tolist(), scale
            if scale.kind is Kind.CLASS:
                told = replace(
                    scale, choices=scale.choices if declared else tuple(sorted(set(given))), open=not declared
                )
            seen = features
            if prelabels is not None:
                seen = features.with_prelabels(simulated_answers(answers, prelabels, seed)[:POOL])
            for name in model:
                learner = learn(known, seen[train], given, told, model=name)
                found = figures(learner.forecast(seen[test]), answers[test].tolist(), scale)
                runs.setdefault((count, name), []).append(found)
            for name, found in peer_figures(texts, answers, scale, train, test, stock) if count else ():
                runs.setdefault((count, name), []).append(found)
    rows = [
        [*key, *(f"{np.mean([run[name] for run in found]):.3f}" if name in found[0] else "" for name in SHOWN)]
        for key, found in runs.items()
    ]
    show(["labels", "model", *SHOWN], rows)


if __name__ == "__main__":
    typer.run(main)
