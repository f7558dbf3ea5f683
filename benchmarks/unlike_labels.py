"""What `ato predict` states, and what is true, when the labelled rows are no random sample of a file.

python -m benchmarks.unlike_labels CORPUS [--labels N]

The first 5,000 documents are put in several orders, and the first rows are labelled, or the first whose ratings or
numbers are not at one end of the scale, or the first of some classes. The calibration error is that on the other
rows. For a file that is refused, it is the one with `--allow-sorted`.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer

from ato.analysis.examples import Examples
from ato.analysis.unlabelled import SAMPLE, learn_for_unlabelled
from ato.corpus.documents import Documents
from ato.corpus.errors import AtoError
from ato.corpus.labels import read_labels
from ato.corpus.tables.table import Table
from ato.models.features import CorpusFeatures
from ato.models.metrics import calibration_error
from ato.models.quality import are_right, figures
from benchmarks.corpora import labelled
from benchmarks.prediction_quality import POOL
from benchmarks.timing import show


def files(texts: np.ndarray, answers: np.ndarray, count: int) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each has a name, an order of the documents, and the places in it that are labelled."""
    rng, first = np.random.default_rng(0), np.arange(count)
    by_label, lengths = np.argsort(answers, kind="stable"), np.array([len(text) for text in texts])
    yield "random", rng.permutation(len(texts)), first
    yield "by label", by_label, first
    added = np.sort(rng.choice(np.arange(count, len(texts)), SAMPLE, replace=False))
    yield f"by label, and {SAMPLE} at random", by_label, np.append(first, added)
    shuffled = rng.permutation(len(texts))
    yield "by label, then shuffled", by_label[shuffled], np.flatnonzero(shuffled < count)
    if answers.dtype.kind == "f":
        low, high = np.quantile(answers, [0.05, 0.8], method="nearest")
        yield "shuffled, no label from the top", shuffled, np.flatnonzero(answers[shuffled] < high)[:count]
        yield "shuffled, no label from the bottom", shuffled, np.flatnonzero(answers[shuffled] > low)[:count]
    else:
        is_kept = np.isin(answers[shuffled], np.unique(answers)[::2])
        yield "shuffled, no label for half of the classes", shuffled, np.flatnonzero(is_kept)[:count]
    yield "alphabetical", np.argsort(texts, kind="stable"), first
    yield "shortest first", np.argsort(lengths, kind="stable"), first
    yield "longest first", (longest := np.argsort(-lengths, kind="stable")), first
    yield f"longest first, and {SAMPLE} at random", longest, np.append(first, added)


def main(corpus: Path, label: str = "label", labels: int = 600) -> None:
    texts, answers = (part[:POOL] for part in labelled(corpus, label)[:2])
    known = CorpusFeatures.fit(texts.tolist())
    features, lines = known.transform(texts.tolist()), []
    for name, order, places in files(texts, answers, labels):
        given = dict(zip(places.tolist(), answers[order[places]].tolist(), strict=True))
        table = Table(corpus, ["label"], [{"label": given.get(place)} for place in range(len(order))])
        documents = Documents(table, "text", texts[order].tolist(), [])
        column = read_labels(table, "label")
        unassisted = np.ones(len(places), dtype=bool)
        examples = Examples(known, column, places, list(given.values()), features[order[places]], None, unassisted)
        try:
            learner, refused = learn_for_unlabelled(documents, examples, "auto", 0), False
        except AtoError:
            learner, refused = learn_for_unlabelled(documents, examples, "auto", 0, allow_sorted=True), True
        rest = np.delete(order, places)
        forecast, true = learner.forecast(features[rest]), answers[rest].tolist()
        truth = figures(forecast, true, column.scale)
        # A number's confidence speaks of the model's own Δ, which goes by the range of its labels.
        right = are_right(true, forecast.labels, column.scale, learner.quality.delta or 0.0)
        figure = "accuracy" if "accuracy" in truth else "pr2"
        stated = learner.quality.unlabelled.get("intervals", {}).get(figure)
        said = "refused" if refused else "{:.2f} to {:.2f}".format(*stated) if stated else "no score"
        lines.append(
            [name, said, f"{figure} {truth[figure]:.2f}", f"{calibration_error(forecast.confidence, right):.2f}"]
        )
    show(["order", "stated", "true", "calibration error"], lines)


if __name__ == "__main__":
    typer.run(main)
