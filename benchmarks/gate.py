"""When suggestions start: with the corpus's own labels, and with the same labels shuffled.

python -m benchmarks.gate CORPUS [--labels N] [--runs N]

A run refits after every label, as the backend does, until the model has earned its suggestions or N labels are in.
"""

from pathlib import Path

import numpy as np
import typer

from ato.backend.training.lessons import folds
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.quality import LEAST_TEXTS
from benchmarks.corpora import labelled
from benchmarks.prediction_quality import POOL


def main(corpus: Path, label: str = "label", labels: int = 150, runs: int = 10) -> None:
    texts, truth, scale = labelled(corpus, label)
    known = CorpusFeatures.fit(texts.tolist())
    features = known.transform(texts[:POOL].tolist())

    def opening(seed: int, shuffled: bool) -> float:
        rng = np.random.default_rng(seed)
        rows = rng.permutation(len(features))[:labels]
        answers = (rng.permutation(truth[rows]) if shuffled else truth[rows]).tolist()
        for count in range(LEAST_TEXTS, len(rows) + 1):
            if learn(known, features[rows[:count]], answers[:count], scale, groups=folds([-1] * count)).quality.earned:
                return count
        return np.inf

    for name, shuffled in (("own labels", False), ("shuffled labels", True)):
        counts = [opening(seed, shuffled) for seed in range(runs)]
        print(f"{name}: {np.isfinite(counts).sum()} of {len(counts)} runs opened; median {np.median(counts):g} labels")


if __name__ == "__main__":
    typer.run(main)
