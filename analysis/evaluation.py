"""Comparing models by cross-validation."""

import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ato.analysis.completion import labelled_rows
from ato.corpus.errors import AtoError
from ato.corpus.labels import Labels
from ato.corpus.scale import Kind
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.responses import usual_delta
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.quality import LEAST_TEXTS, figures, judge
from ato.models.registry import MODELS, check_model
from ato.models.stack.folds import duplicate_groups, group_folds, held_out_units
from ato.runtime import progress

USUAL_MODELS = ("auto", "ridge", "anchor", "slda")


@dataclass(frozen=True)
class Evaluation:
    """Models scored on the same folds.

    Attributes:
        delta: Of the zero-one score; None for classes.
        models: For each, its name under `model`, its `figures`, `beats_constant`, and the `seconds` that it takes to
            fit to all folds but one and to predict that one.
    """

    kind: Kind
    n_labels: int
    folds: int
    delta: float | None
    models: list[dict[str, str | float | bool]]


def evaluate(
    texts: Sequence[str],
    labels: Labels,
    models: Sequence[str],
    *,
    groups: Sequence[Hashable] | None,
    n_folds: int,
    delta: float | None,
    encoder: str | None,
    n_topics: int | None,
    seed: int,
) -> Evaluation:
    """Every text shapes the corpus features, as in real use, but no model sees a label of the fold that it predicts."""
    scale = labels.scale
    models = list(dict.fromkeys(models)) or [name for name in USUAL_MODELS if MODELS[name].fits(scale.kind)]
    for model in models:
        check_model(model, scale.kind)
    if delta is not None and not (scale.is_numeric and 0 < delta < np.inf):
        raise AtoError("--delta is a distance above 0 between ratings, numbers or dates. Change it, or leave it out.")
    rows, truth = labelled_rows(labels)
    if len(rows) < LEAST_TEXTS:
        raise AtoError(f"{len(rows)} labels are too few to compare models. Label at least {LEAST_TEXTS} rows.")
    corpus = CorpusFeatures.fit(texts, encoder, n_topics, seed)
    features = corpus.transform([texts[row] for row in rows])
    copies = duplicate_groups(features)
    units = held_out_units(copies, None if groups is None else [groups[row] for row in rows])
    folds = group_folds(units, n_folds, seed)
    if len(folds) < 2:
        fault, fix = ("have the same words", "--text") if groups is None else ("are in one group", "--group")
        raise AtoError(f"All the labelled rows {fault}, so none can be held out. Give {fix} another column.")
    delta = (delta or usual_delta(truth, scale)) if scale.is_numeric else None

    results: list[dict[str, str | float | bool]] = []
    with progress.step("Cross-validating", len(models) * len(folds)) as advance:
        for model in models:
            parts, seconds = [], []
            for fold in folds:
                started = time.perf_counter()
                known = [truth[row] for row in np.flatnonzero(~fold)]
                learner = learn(corpus, features[~fold], known, scale, model=model, groups=units[~fold], seed=seed)
                parts.append(learner.forecast(features[fold]))
                seconds.append(time.perf_counter() - started)
                advance(1)
            forecast = Forecast.gather(parts, folds)
            verdict = {
                "beats_constant": judge(forecast, truth, scale, copies, units).earned,
                "seconds": np.median(seconds).item(),
            }
            results.append({"model": model, **figures(forecast, truth, scale, delta), **verdict})
    return Evaluation(scale.kind, len(rows), len(folds), delta, results)
