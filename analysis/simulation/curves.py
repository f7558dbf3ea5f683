"""The runs' results side by side, with the annotator hours that a cost model puts on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ato.analysis.annotations import count_words
from ato.analysis.cost_model import CostModel
from ato.analysis.simulation.experiment import Experiment
from ato.analysis.simulation.plan import Comparison, Job
from ato.runtime.json_types import Json

HOURS = "modelled_hours"
SCORES = {"pr2": "pR²", "zero_one": "zero-one score", "accuracy": "accuracy", "macro_f1": "macro F1"}


@dataclass(frozen=True)
class Curves:
    """`values[name]` has the shape (treatments, runs, sizes). The first treatment is random selection."""

    treatments: list[str]
    sizes: np.ndarray
    values: dict[str, np.ndarray]
    scores: list[str]

    @classmethod
    def gather(cls, experiment: Experiment, comparison: Comparison, results: dict[Job, Json], cost: CostModel) -> Self:
        runs = [results[treatment, run] for treatment in comparison.treatments for run in range(comparison.runs)]
        sizes = np.array(comparison.protocol.sizes)
        names = [name for name in runs[0]["steps"][0] if name != "n_labels"]
        values = {name: np.array([[step[name] for step in run["steps"]] for run in runs]) for name in names}
        values[HOURS] = _hours(experiment, runs, cost)[:, sizes - 1].round(6)
        shape = len(comparison.treatments), comparison.runs, len(sizes)
        shaped = {name: table.reshape(shape) for name, table in values.items()}
        return cls(comparison.treatments, sizes, shaped, comparison.scores)

    @property
    def columns(self) -> list[str]:
        return ["strategy", "run", "n_labels", *self.values]

    def rows(self) -> Iterator[Json]:
        for place in np.ndindex(self.values[HOURS].shape):
            treatment, run, step = place
            cells = self.treatments[treatment], run, self.sizes[step], *(table[place] for table in self.values.values())
            yield dict(zip(self.columns, cells, strict=True))


def places_in_runs(topics: np.ndarray) -> np.ndarray:
    """Each document's place, from 1, among its neighbours on the same topic."""
    steps = np.arange(len(topics))
    return steps + 1 - np.maximum.accumulate(steps * (topics != np.roll(topics, 1)))


def _hours(experiment: Experiment, runs: list[Json], cost: CostModel) -> np.ndarray:
    """Hours so far after each label. A queue's runs are its own groups; otherwise they go by top topic."""
    sequences = np.array([run["labelled"] for run in runs])
    rows, places = np.unique(sequences, return_inverse=True)
    texts = [experiment.texts[row] for row in rows]
    topics = experiment.topics().assign(texts)[places]
    for own, run in zip(topics, runs, strict=True):
        if run["groups"]:
            own[-len(run["groups"]) :] = -1 - np.array(run["groups"])
    lengths = np.array(list(map(count_words, texts)))[places]
    return cost.seconds(np.array(list(map(places_in_runs, topics))), lengths).cumsum(axis=1) / 3600
