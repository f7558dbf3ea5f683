"""How good another model's answers are, beside ato's own and the blend of both."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ato.corpus.intervals import jackknife_reach, share_interval
from ato.corpus.scale import Kind, Label, Scale
from ato.models import metrics
from ato.models.calibration.forecast import Forecast
from ato.models.prelabels.advice import is_answered
from ato.models.quality import HEADLINES, LEAST_TEXTS, bounded
from ato.runtime.json_types import Json


@dataclass(frozen=True)
class PrelabelQuality:
    """Figures on the unassisted labels for which the other model has an answer. `dataclasses.asdict` gives JSON values.

    Attributes:
        n_labels: How many those are.
        n_missing: How many more unassisted labels have no answer.
        theirs, ours, blend: Each has `figures` and their 95% `intervals`: `accuracy` for choices, `pr2` and `mae` for
            quantities. They are for the answers as given, for ato's model on the text alone, and for both together.
            The last two are held out. All are empty while the labels are too few.
        by_class: For each class or rating: its number of labels `n`, and for how many the other model is `right`.
    """

    n_labels: int
    n_missing: int
    theirs: Json
    ours: Json
    blend: Json
    by_class: list[Json] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        answers: np.ndarray,
        alone: Forecast,
        blended: Forecast,
        labels: Sequence[Label],
        scale: Scale,
        unassisted: np.ndarray,
        copies: np.ndarray,
    ) -> Self:
        rows = np.flatnonzero(unassisted & is_answered(answers))
        truth, given = [labels[row] for row in rows], answers[rows].tolist()
        texts = np.unique(copies[rows], return_inverse=True)[1]
        guesses = [(given, given), *((each[rows].labels, each[rows].estimates) for each in (alone, blended))]
        theirs, ours, blend = (_scored(truth, *each, scale, texts) for each in guesses)
        tallies: dict[Label, Json] = {}
        for label, answer in zip(truth, given, strict=True) if scale.kind in (Kind.CLASS, Kind.RATING) else ():
            tally = tallies.setdefault(label, {"class": label, "n": 0, "right": 0})
            tally["n"], tally["right"] = tally["n"] + 1, tally["right"] + int(label == answer)
        by_class = [tallies[label] for label in sorted(tallies)]
        return cls(len(rows), int(unassisted.sum()) - len(rows), theirs, ours, blend, by_class)

    def summary(self) -> str:
        if not self.theirs["figures"]:
            return (
                f"The other model is untested: {self.n_labels:,} of the documents that it answered have a label, "
                f"and a test needs {LEAST_TEXTS}."
            )
        key = "pr2" if "pr2" in self.theirs["figures"] else "accuracy"
        theirs, ours, blend = (
            "{:z.2f} ({}{:z.2f} to {:z.2f})".format(each["figures"][key], said, *each["intervals"][key])
            for each, said in ((self.theirs, "95% interval "), (self.ours, ""), (self.blend, ""))
        )
        missing = f" It has no answer for {self.n_missing:,} other labelled documents." if self.n_missing else ""
        return (
            f"On {self.n_labels:,} labels the other model has {HEADLINES[key]} {theirs}, "
            f"ato's model alone {ours}, and the blend of both {blend}.{missing}"
        )


def _scored(truth: list[Any], labels: list[Any], estimates: Any, scale: Scale, texts: np.ndarray) -> Json:
    found: Json = {"figures": {}, "intervals": {}}
    if texts.max(initial=0) + 1 < LEAST_TEXTS:
        return found
    if scale.is_numeric:
        values, guesses = np.array(truth, dtype=float), np.array(estimates, dtype=float)

        def errors(rows: np.ndarray | slice) -> dict[str, float]:
            return {"pr2": metrics.pr2(values[rows], guesses[rows]), "mae": metrics.mae(values[rows], guesses[rows])}

        found["figures"], reach = errors(slice(None)), jackknife_reach(errors, texts)
        for name, figure in found["figures"].items():
            found["intervals"][name] = bounded(name, figure + reach[name] * np.array([-1, 1]))
    if scale.kind not in (Kind.NUMBER, Kind.DATE):
        right = metrics.matches(truth, labels)
        found["figures"]["accuracy"], found["intervals"]["accuracy"] = float(right.mean()), share_interval(right, texts)
    return found
