"""The time of one step of the thesis preset: refit, select, and score 1,000 documents, on one core.

python -m benchmarks.simulation CORPUS [--label COL]
"""

import argparse
import time
from pathlib import Path

from ato.analysis.simulation.experiment import Experiment
from ato.analysis.simulation.plan import combine, make_plan
from ato.cli import printing
from ato.corpus.documents import read_documents
from ato.corpus.labels import read_labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--label", default="label")
    arguments = parser.parse_args()
    documents = read_documents(arguments.corpus)
    labels = read_labels(documents.table, arguments.label)
    plan = make_plan(combine("thesis", {}), labels.values, labels.scale)
    experiment = Experiment(documents.texts, labels.values, labels.scale, plan.protocol)
    experiment.run("top-topic", 1)  # prepare the corpus and compile
    rows = []
    for treatment in plan.treatments:
        wall, cpu = time.perf_counter(), time.process_time()
        n_steps = len(experiment.run(treatment, 0)["steps"])
        seconds = time.perf_counter() - wall, time.process_time() - cpu
        rows.append([treatment, *(f"{1000 * taken / n_steps:.1f}" for taken in seconds)])
    print(*printing.table(["strategy", "wall ms a step", "CPU ms a step"], rows), sep="\n")


if __name__ == "__main__":
    main()
