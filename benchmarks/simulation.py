"""The time of one step of the thesis preset: refit, select, and score 1,000 documents, on one core.

python -m benchmarks.simulation CORPUS [--label COL]
"""

from pathlib import Path

import typer

from ato.analysis.simulation.experiment import Experiment
from ato.analysis.simulation.plan import combine, plan_comparison
from benchmarks.corpora import labelled
from benchmarks.timing import show, timed


def main(corpus: Path, label: str = "label") -> None:
    texts, labels, scale = labelled(corpus, label)
    comparison = plan_comparison(combine("thesis", {}), labels.tolist(), scale)
    experiment = Experiment(texts.tolist(), labels.tolist(), scale, comparison.protocol)
    experiment.run("top-topic", 1)  # prepare the corpus and compile
    rows = []
    for treatment in comparison.treatments:
        result, seconds = timed(experiment.run, treatment, 0)
        rows.append([treatment, f"{1000 * seconds / len(result['steps']):.1f}"])
    show(["strategy", "ms a step"], rows)


if __name__ == "__main__":
    typer.run(main)
