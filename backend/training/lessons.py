"""One control's labels, and a model of any part of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from ato.backend.training.label_cache import Example
from ato.corpus.codebook import Codebook
from ato.corpus.holdout import blind_sample, held_out
from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spans import Spans
from ato.models.calibration.responses import usual_delta
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import Learner, learn
from ato.models.quality import are_right
from ato.studio.controls.control import NONE

FOLDS = 5


@dataclass(frozen=True)
class Lessons:
    """`examples`, `labels` and `features` have a row for each labelled task, in the order of labelling.

    Imported labels are `one_sided` if they lack answers that the other tasks seem to need. Then they teach the model,
    but neither test nor calibrate it.
    """

    control: str
    examples: list[Example]
    labels: list[Label]
    features: Features
    corpus: CorpusFeatures
    scale_for: Callable[[Sequence[Label]], Scale]
    seed: int
    in_import_order: bool
    codebook: Codebook | None = None
    model: str = "auto"
    one_sided: bool = False

    def __len__(self) -> int:
        return len(self.examples)

    def blind(self, rows: Sequence[int]) -> np.ndarray:
        """Which of these rising rows a score may rest on."""
        examples = [self.examples[row] for row in rows]
        unassisted, imported = [each.unassisted for each in examples], [each.imported for each in examples]
        blind = blind_sample(unassisted, [each.blind or held_out(each.task) for each in examples], imported)
        return np.array([own and not self.is_one_sided(row) for row, own in zip(rows, blind, strict=True)], dtype=bool)

    def is_one_sided(self, row: int) -> bool:
        return self.one_sided and self.examples[row].imported

    def is_unassisted(self, row: int) -> bool:
        return self.examples[row].unassisted and not self.is_one_sided(row)

    def first_label(self, row: int) -> Label | None:
        """None unless the task's first answer was unassisted, and is on the scale."""
        label = None if self.is_one_sided(row) else self.examples[row].first_labels.get(self.control)
        return None if label == NONE and not isinstance(self.labels[row], str) else label

    def own_label(self, row: int) -> Label:
        """What a score rests on. A model may have had a say in the label that is learnt, and would flatter itself."""
        label, verdict = self.labels[row], self.examples[row].verdicts.get(self.control)
        is_same_question = verdict is not None and verdict.likeliest == label and verdict.own != NONE
        return verdict.own if verdict and is_same_question else label

    def are_right(self, rows: Sequence[int], guesses: Sequence[Label]) -> np.ndarray:
        """`guesses` are from `Forecast.offers`."""
        scale = self.scale_for(self.labels)
        if scale.kind is Kind.SPANS:
            return np.array([span in cast(Spans, self.labels[row]) for row, span in zip(rows, guesses, strict=True)])
        delta = usual_delta(self.labels, scale) if scale.is_numeric else 0.0
        return are_right([self.own_label(row) for row in rows], guesses, scale, delta)

    def learn(self, rows: Iterable[int] | None = None) -> Learner:
        """From these rows, or from all."""
        rows = range(len(self)) if rows is None else sorted(rows)
        labels, own = [self.labels[row] for row in rows], [self.own_label(row) for row in rows]
        return learn(
            self.corpus,
            self.features if len(rows) == len(self) else self.features[rows],
            labels,
            self.scale_for(labels if own == labels else labels + own),
            model=self.model,
            codebook=self.codebook,
            groups=folds([self.examples[row].batch if self.in_import_order else -1 for row in rows]),
            unassisted=[self.is_unassisted(row) for row in rows],
            one_sided=[self.is_one_sided(row) for row in rows],
            blind=self.blind(rows),
            given=None if own == labels else own,
            seed=self.seed,
        )


def folds(batches: list[int]) -> np.ndarray:
    """A fold for each label, given their batches (-1 where unknown) in the order of labelling.

    A finished batch is a random sample, so its labels are dealt out in turn. In the rest, neighbours are alike and
    would flatter the model, so each fold takes one stretch.
    """
    batch = np.array(batches, dtype=int)
    is_open = (batch < 0) | (batch == batch.max(initial=-1))
    fold = np.arange(len(batch)) % FOLDS
    fold[is_open] = np.arange(is_open.sum()) * FOLDS // max(is_open.sum(), 1)
    return fold
