"""How often the 95% intervals that `ato predict` states hold the score that it then gets on the unlabelled rows.

python -m benchmarks.score_coverage CORPUS [--labels N ...] [--runs N]

Each run labels a random sample of the first 5,000 documents and predicts the others. Corpus features are fitted once.
`withheld` is the share of the runs in which the sample was taken to be unlike the others, so that no score was given.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.quality import HEADLINES, figures
from ato.models.resemblance.adjusting import adjusted, compare
from ato.models.resemblance.comparison import MOST_UNLABELLED
from benchmarks.corpora import labelled
from benchmarks.prediction_quality import POOL
from benchmarks.timing import show


def main(
    corpus: Path, label: str = "label", labels: Annotated[list[int], typer.Option()] = (150,), runs: int = 200
) -> None:
    texts, answers, whole = labelled(corpus, label)
    known = CorpusFeatures.fit(texts.tolist())
    features = known.transform(texts[:POOL].tolist())
    rows = []
    for count in labels:
        outcomes: dict[str, list[tuple[float, ...]]] = {}
        withheld = 0
        for seed in range(runs):
            train, test = np.split(np.random.default_rng(seed).permutation(len(features)), [count])
            given, others = answers[train].tolist(), features[test]
            scale = whole if whole.is_numeric else replace(whole, choices=tuple(sorted(set(given))))
            learner = learn(known, features[train], given, scale)
            comparison = compare(learner, scale, features[train], others[:MOST_UNLABELLED], 0)
            withheld += not comparison.alike
            if comparison.alike:
                stated = adjusted(learner, comparison, scale, len(test)).quality.unlabelled
                truth = figures(learner.forecast(others), answers[test].tolist(), scale)
                for name in {*HEADLINES, "macro_f1"} & truth.keys():
                    low, high = stated["intervals"][name]
                    outcome = low <= truth[name] <= high, high - low, stated["figures"][name] - truth[name]
                    outcome += (truth["calibration_error"],)
                    outcomes.setdefault(name, []).append(outcome)
        for name, found in sorted(outcomes.items()):
            rows.append([count, name, *(f"{mean:.3f}" for mean in (*np.mean(found, axis=0), withheld / runs))])
    show(["labels", "figure", "covered", "width", "bias", "calibration error", "withheld"], rows)


if __name__ == "__main__":
    typer.run(main)
