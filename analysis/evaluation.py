"""Comparing models by cross-validation."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ato.analysis.examples import Examples
from ato.corpus.documents import Documents
from ato.corpus.errors import AtoError
from ato.corpus.labels import Labels
from ato.corpus.scale import Kind
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.responses import usual_delta
from ato.models.features import Features
from ato.models.learning import learn
from ato.models.prelabels import PrelabelQuality
from ato.models.quality import LEAST_TEXTS, judge
from ato.models.registry import MODELS, check_model
from ato.models.resemblance.adjusting import sample_features
from ato.models.resemblance.comparison import Comparison
from ato.models.resemblance.seen import Forecasts, Seen
from ato.models.stack.folds import duplicate_groups, group_folds, held_out_units
from ato.runtime import progress
from ato.runtime.json_types import Json

USUAL_MODELS = ("auto", "ridge", "anchor", "slda")


@dataclass(frozen=True)
class Evaluation:
    """Models scored on the same folds.

    Attributes:
        delta: Of the zero-one score; None for classes.
        models: For each, its name under `model`, its figures, their 95% `intervals`, `beats_constant`, and the
            `seconds` that it takes to fit to all folds but one and to predict that one. Spans have `by_label` too.
        unlabelled: If there are rows with no label, their number `n`, and whether they and the labelled are `alike`.
        prelabels: With another model's answers: how good they are, and the first model without and with them.
    """

    kind: Kind
    n_labels: int
    folds: int
    delta: float | None
    models: list[Json]
    unlabelled: Json | None
    prelabels: PrelabelQuality | None = None

    def scope(self) -> str:
        said = "Each ± gives the 95% interval of the figure before it, for documents like the labelled ones."
        if not self.unlabelled:
            return said
        verdict = "resemble them" if self.unlabelled["alike"] else "are not like them, so there is no score for those"
        return f"{said} The {self.unlabelled['n']:,} unlabelled rows {verdict}."


def evaluate(
    documents: Documents,
    labels: Labels,
    models: Sequence[str],
    *,
    group: str | None,
    n_folds: int,
    delta: float | None,
    encoder: str | None,
    n_topics: int | None,
    seed: int,
) -> Evaluation:
    """Every text shapes the corpus features, as in real use, but no model sees a label of the fold that it predicts."""
    models = list(dict.fromkeys(models)) or [name for name in USUAL_MODELS if MODELS[name].fits(labels.scale.kind)]
    for model in models:
        check_model(model, labels.scale.kind)
    if delta is not None:
        if not (labels.scale.is_numeric and 0 < delta < np.inf):
            raise AtoError(
                "--delta is a distance above 0 between ratings, numbers or dates. Change it or leave it out."
            )
        labels = replace(labels, as_codes=None)
    examples = Examples.of(documents, labels, group, encoder, n_topics, seed)
    scale, scored = examples.labels.scale, examples.unassisted
    truth = list(compress(examples.values, scored))
    if len(truth) < LEAST_TEXTS:
        which = "labels" if scored.all() else "labels made with no suggestion on screen"
        raise AtoError(f"{len(truth)} {which} are too few to compare models. Label at least {LEAST_TEXTS} rows.")
    copies = duplicate_groups(examples.features)
    units = held_out_units(copies, examples.groups)
    folds = group_folds(units, n_folds, seed)
    if len(folds) < 2:
        fault, fix = ("have nearly the same words", "--text") if group is None else ("are in one group", "--group")
        raise AtoError(f"All the labelled rows {fault}, so none can be held out. Give {fix} another column.")
    delta = (delta or usual_delta(truth, scale)) if scale.is_numeric else None

    results: list[Json] = []
    prelabels, unlabelled, answers = None, None, examples.features.views.get("prelabels")
    with progress.step("Cross-validating", len(models) * len(folds)) as advance:
        for model in models:
            parts, alone, seconds = [], [], []
            for fold in folds:
                started = time.perf_counter()
                forecast, features = _fit(examples, fold, units, model, seed), examples.features[fold]
                parts.append(forecast(features))
                seconds.append(time.perf_counter() - started)
                if answers is not None and not results:
                    alone.append(forecast(features.with_prelabels([None] * len(features))))
                advance(1)
            whole = Forecast.gather(parts, folds)
            if not results:  # The first model is the one that is compared with the unlabelled rows.
                held_out, first = whole[scored], forecast
            if answers is not None and alone:
                ours = Forecast.gather(alone, folds)
                prelabels = PrelabelQuality.of(answers, ours, whole, examples.values, scale, scored, copies)
            quality = judge(whole[scored], truth, scale, copies[scored], units[scored], delta)
            verdict = {"beats_constant": quality.earned, "seconds": np.median(seconds).item()}
            results.append({"model": model, **quality.figures, **verdict, "intervals": quality.intervals})
            if quality.by_label is not None:
                results[-1]["by_label"] = quality.by_label
    if rows := labels.unlabelled_rows:
        texts = [documents.texts[row] for row in rows]
        others = sample_features(examples.corpus, texts, seed, examples.labels.prelabels_of(rows))
        seen = Seen.of(examples.features[scored], truth, scale, copies[scored])
        forecasts = Forecasts(scale, seen, held_out, first(others))
        unlabelled = {"n": len(rows), "alike": Comparison(examples.features[scored], others, seed, forecasts).alike}
    return Evaluation(scale.kind, len(truth), len(folds), delta, results, unlabelled, prelabels)


def _fit(
    examples: Examples, fold: np.ndarray, units: np.ndarray, model: str, seed: int
) -> Callable[[Features], Forecast]:
    """A model of the other folds, which knows no class that only this one has."""
    known, whole = list(compress(examples.values, ~fold)), examples.labels.scale
    lone = set(compress(examples.values, fold)).difference(known, examples.labels.prelabels or ())
    is_open = whole.open and whole.kind is Kind.CLASS
    scale = replace(whole, choices=tuple(str(name) for name in whole.choices if name not in lone)) if is_open else whole
    learner = learn(
        examples.corpus,
        examples.features[~fold],
        known,
        scale,
        model=model,
        codebook=examples.labels.codebook,
        groups=units[~fold],
        unassisted=examples.unassisted[~fold],
        seed=seed,
    )
    return (lambda features: learner.forecast(features).over(whole.choices)) if is_open else learner.forecast
