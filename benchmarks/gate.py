"""When suggestions start: with the corpus's own labels, and with the same labels shuffled.

python -m benchmarks.gate CORPUS [--labels N] [--runs N]

A run refits after every label, as the backend does, until the model has earned its suggestions or N labels are in.
"""

import numpy as np

from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.models.quality import LEAST_TEXTS
from benchmarks.prediction_quality import POOL, command_line, read
from benchmarks.refit import FOLDS


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--labels", type=int, default=150)
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    texts, labels, scale = read(arguments)
    corpus = CorpusFeatures.fit(texts.tolist())
    features = corpus.transform(texts[:POOL].tolist())

    def opening(seed: int, shuffled: bool) -> float:
        rng = np.random.default_rng(seed)
        rows = rng.permutation(len(features))[: arguments.labels]
        answers = (rng.permutation(labels[rows]) if shuffled else labels[rows]).tolist()
        for count in range(LEAST_TEXTS, len(rows) + 1):
            groups = np.arange(count) * FOLDS // count
            if learn(corpus, features[rows[:count]], answers[:count], scale, groups=groups).quality.earned:
                return count
        return np.inf

    for name, shuffled in (("own labels", False), ("shuffled labels", True)):
        counts = [opening(seed, shuffled) for seed in range(arguments.runs)]
        print(f"{name}: {np.isfinite(counts).sum()} of {len(counts)} runs opened; median {np.median(counts):g} labels")


if __name__ == "__main__":
    main()
