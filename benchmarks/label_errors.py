"""How many of the report's 50 likeliest label errors are planted ones.

python -m benchmarks.label_errors CORPUS

CORPUS has the columns `text` and `label` (stars). Of 2,000 labels drawn from it, 5% are moved by two stars or more.
"""

from pathlib import Path

import numpy as np
import typer

from ato.analysis.report.figures import MOST_SUSPECTS
from ato.analysis.review.doubts import doubts
from ato.analysis.review.voter import Voter
from ato.corpus.consensus.ballots import Ballot, Vote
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
    ballots = [Ballot((Vote("simulated", float(labels[at])),)) for at in drawn]
    voter = Voter(Rating.infer("stars", [[star] for star in stars]))
    doubted = doubts(voter.consensus(ballots, [texts[at] for at in drawn], always=True))
    due = sorted((place for place in doubted if doubted[place].is_due), key=lambda place: -doubted[place].odds)
    return [drawn[place] in planted for place in due[:MOST_SUSPECTS]]


def main(corpus: Path) -> None:
    texts, stars, _ = labelled(corpus)
    for seed in range(SEEDS):
        suspects = found(texts.tolist(), stars.tolist(), 2000, seed)
        print(f"seed {seed}: {sum(suspects)} of {len(suspects)} suspects were planted")


if __name__ == "__main__":
    typer.run(main)
