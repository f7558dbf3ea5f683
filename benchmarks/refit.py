"""What a refit costs, beside Label Studio's stock model.

python -m benchmarks.refit CORPUS [--labels N]

Seconds are CPU time on one thread, the least of three runs. Past the corpus's size, the labelled texts are synthetic:
each joins halves of two texts with the same label.
"""

import resource
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ato.cli import printing
from ato.corpus.scale import Kind
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from benchmarks.prediction_quality import TEST, command_line, read, stock_model

FOLDS = 5
SINGLE_TEXTS = 200
MOST_REPEATED_LABELS = 3_000


def timed(work: Callable[[], Any], repeats: int) -> tuple[Any, float]:
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return result, min(seconds)


def grown(texts: np.ndarray, labels: np.ndarray, size: int) -> tuple[list[str], list[Any]]:
    rng = np.random.default_rng(0)
    alike = {label: np.flatnonzero(labels == label) for label in set(labels.tolist())}
    firsts = rng.integers(len(texts), size=max(size - len(texts), 0))
    pairs = ((texts[first], texts[rng.choice(alike[labels[first]])]) for first in firsts)
    joined = [f"{first[: len(first) // 2]} {second[len(second) // 2 :]}" for first, second in pairs]
    return [*texts, *joined][:size], [*labels.tolist(), *labels[firsts].tolist()][:size]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--labels", type=int, default=1_000)
    arguments = parser.parse_args()
    threadpool_limits(1)
    texts, labels, scale = read(arguments)
    new = texts[:TEST].tolist()
    known, answers = grown(texts[TEST:], labels[TEST:], arguments.labels)
    groups = np.arange(len(known)) * FOLDS // len(known)  # as in the backend
    repeats = 3 if len(known) <= MOST_REPEATED_LABELS else 1
    CorpusFeatures.fit(new[:100])  # loads the compiled code

    seconds = {}
    corpus, seconds[f"corpus features, {len(texts):,} texts, once"] = timed(lambda: CorpusFeatures.fit(list(texts)), 1)
    features, seconds["features of the labelled texts, once"] = timed(lambda: corpus.transform(known), repeats)
    learner, refit = timed(lambda: learn(corpus, features, answers, scale, groups=groups), repeats)
    _, predict = timed(lambda: learner.suggest(corpus.transform(new)), 3)
    _, singly = timed(lambda: [learner.suggest(corpus.transform([text])) for text in new[:SINGLE_TEXTS]], 3)
    seconds |= {f"refit on {len(known):,} labels": refit, f"predict {len(new):,} new texts": predict}
    seconds["predict one new text"] = singly / SINGLE_TEXTS
    lines = [f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB."]
    if repeats > 1 and scale.kind in (Kind.RATING, Kind.CLASS):
        _, stock = timed(lambda: stock_model().fit(known, list(map(str, answers))).predict(new), repeats)
        seconds["stock backend: refit and predict"] = stock
        lines.append(f"Refit and predict: {stock / (refit + predict):.1f} times as fast as the stock backend.")
    table = printing.table(["work", "seconds"], ([work, f"{value:.4f}"] for work, value in seconds.items()))
    print("\n".join([*table, *lines]))


if __name__ == "__main__":
    main()
