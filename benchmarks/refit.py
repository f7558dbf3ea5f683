"""What a refit costs, beside Label Studio's stock model: python -m benchmarks.refit CORPUS [--labels N]

Seconds are the least of three runs. Past the corpus's size, the labelled texts are synthetic.
"""

from pathlib import Path

import typer

from ato.backend.training.lessons import folds
from ato.corpus.scale import Kind
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from benchmarks.corpora import labelled, synthetic
from benchmarks.prediction_quality import TEST, stock_model
from benchmarks.timing import peak_megabytes, show, timed

SINGLE_TEXTS = 200
MOST_REPEATED_LABELS = 3_000


def main(corpus: Path, label: str = "label", labels: int = 1_000) -> None:
    texts, truth, scale = labelled(corpus, label)
    new = texts[:TEST].tolist()
    rows = [{"text": text, "label": answer} for text, answer in zip(texts[TEST:], truth[TEST:].tolist(), strict=True)]
    rows = [*rows, *synthetic(rows, max(labels - len(rows), 0))][:labels]
    known, answers, groups = [row["text"] for row in rows], [row["label"] for row in rows], folds([-1] * labels)
    times = 3 if labels <= MOST_REPEATED_LABELS else 1
    CorpusFeatures.fit(new[:100])  # loads the compiled code

    fitted, fitting = timed(CorpusFeatures.fit, texts.tolist())
    features, reading = timed(fitted.transform, known, times=times)
    learner, refit = timed(lambda: learn(fitted, features, answers, scale, groups=groups), times=times)
    _, predict = timed(lambda: learner.suggest(fitted.transform(new)), times=3)
    _, singly = timed(lambda: [learner.suggest(fitted.transform([text])) for text in new[:SINGLE_TEXTS]], times=3)
    seconds = {
        f"corpus features, {len(texts):,} texts, once": fitting,
        "features of the labelled texts, once": reading,
        f"refit on {labels:,} labels": refit,
        f"predict {len(new):,} new texts": predict,
        "predict one new text": singly / SINGLE_TEXTS,
    }
    results = [(work, f"{value:.4f}") for work, value in seconds.items()]
    results.append(("peak memory, MB", f"{peak_megabytes():,.0f}"))
    if times > 1 and scale.kind in (Kind.RATING, Kind.CLASS):
        _, stock = timed(lambda: stock_model().fit(known, list(map(str, answers))).predict(new), times=times)
        results.append(("stock backend: refit and predict", f"{stock:.4f}"))
        results.append(("times as fast as the stock backend", f"{stock / (refit + predict):.1f}"))
    show(["work", "seconds"], results)


if __name__ == "__main__":
    typer.run(main)
