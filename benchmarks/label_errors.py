"""How many of the report's 50 likeliest label errors are planted ones.

python -m benchmarks.label_errors CORPUS

CORPUS has the columns `text` and `label` (stars). Of 2,000 labels drawn from it, 5% are moved by two stars or more.
"""

from pathlib import Path

import numpy as np
import typer

from ato.analysis.annotations import Annotation
from ato.analysis.report.quality import model_figures
from ato.studio.controls.numbers import Rating
from benchmarks.corpora import labelled

SEEDS = 5


def found(texts: list[str], stars: list[float], count: int, seed: int) -> list[bool]:
    """For each suspect, likeliest first, whether it was planted."""
    rng = np.random.default_rng(seed)
    drawn = rng.permutation(len(texts))[:count].tolist()
    labels, planted = {at: stars[at] for at in drawn}, rng.choice(drawn, len(drawn) // 20, replace=False).tolist()
    for at in planted:
        labels[at] = rng.choice([other for other in sorted(set(stars)) if abs(other - stars[at]) >= 2])
    rows = [Annotation(task_id=at, text=texts[at], labels={"stars": float(label)}) for at, label in labels.items()]
    figures, _ = model_figures(rows, Rating.infer("stars", [[star] for star in stars]))
    return [suspect["task_id"] in planted for suspect in figures["label_errors"]]


def main(corpus: Path) -> None:
    texts, stars, _ = labelled(corpus)
    for seed in range(SEEDS):
        suspects = found(texts.tolist(), stars.tolist(), 2000, seed)
        print(f"seed {seed}: {sum(suspects)} of {len(suspects)} suspects were planted")


if __name__ == "__main__":
    typer.run(main)
