"""The labelled rows of a file, ready to learn from."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ato.corpus.documents import Documents
from ato.corpus.errors import AtoError
from ato.corpus.labels import Labels
from ato.corpus.scale import Kind, Label, wild_places
from ato.corpus.spellings.span_cells import placed
from ato.corpus.tables.names import listed, quoted
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text
from ato.models.codes import MOST_LABELS, are_codes
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import Learner, learn
from ato.models.stack.seeds import Seeds
from ato.runtime import progress

TEXTS_FOR_A_TEST = 2_000
"""Where the features serve only to tell codes from quantities, they are learnt from so many."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examples:
    """All but `corpus` and `labels` have an item for each of `rows`.

    Attributes:
        labels: The whole column, in the reading that was chosen.
        rows: The rows with a label, but for those with a wild number.
    """

    corpus: CorpusFeatures
    labels: Labels
    rows: np.ndarray
    values: list[Label]
    features: Features
    groups: list[Hashable] | None
    unassisted: np.ndarray

    @classmethod
    def of(
        cls,
        documents: Documents,
        labels: Labels,
        group: str | None,
        encoder: str | None,
        topics: int | None,
        seed: int,
        *,
        lone_terms: bool = True,
    ) -> Self:
        """`group` names the column whose equal rows are held out together."""
        if has_spans := labels.scale.kind is Kind.SPANS:
            labels = replace(labels, values=placed(documents.table, labels.column, labels.values, documents.shown))
        else:
            _check_varied(labels)
        groups = _read_groups(documents.table, group)
        corpus = CorpusFeatures.fit(documents.texts, encoder, topics, seed, lone_terms=lone_terms, spans=has_spans)
        labels, rows = choose_reading(documents, labels, seed, corpus)
        values: list[Any] = [labels.values[row] for row in rows]
        features = corpus.transform([documents.texts[row] for row in rows]).with_prelabels(labels.prelabels_of(rows))
        unassisted = np.array(labels.unassisted or [True] * len(labels.values))[rows]
        grouped = None if groups is None else [groups[row] for row in rows]
        return cls(corpus, labels, np.array(rows, dtype=int), values, features, grouped, unassisted)

    def learn(self, model: str, seed: int, sample: np.ndarray | None = None) -> Learner:
        """Learn from all of the labels. The model is calibrated and judged on the unassisted ones in `sample`."""
        unassisted = self.unassisted if sample is None else self.unassisted & sample
        if not self.values:
            _check_answerable(self, model)
        with progress.step("Learning"):
            return learn(
                self.corpus,
                self.features,
                self.values,
                self.labels.scale,
                model=model,
                codebook=self.labels.codebook,
                groups=self.groups,
                unassisted=unassisted,
                seed=seed,
            )


def choose_reading(
    documents: Documents, labels: Labels, seed: int, corpus: CorpusFeatures | None = None
) -> tuple[Labels, list[int]]:
    """Read numbers as codes or as quantities, and say which. Gives the rows to learn from too, and names wild ones."""
    rows = [row for row, label in enumerate(labels.values) if label is not None]
    if codes := labels.as_codes:
        sample = np.random.default_rng(seed).permutation(rows)[:MOST_LABELS]
        numbers: list[Any] = [labels.values[row] for row in sample]
        if corpus is None:
            drawn = np.random.default_rng(seed).permutation(len(documents.texts))[:TEXTS_FOR_A_TEST]
            corpus = CorpusFeatures.fit([documents.texts[row] for row in np.union1d(drawn, sample)], seed=seed)
        with progress.step("Testing whether the numbers are codes"):
            features = corpus.transform([documents.texts[row] for row in sample])
            is_code = are_codes(corpus, features, numbers, labels.scale, seed)
        said = f"The numbers in the column {quoted(labels.column)} are read as"
        if is_code:
            log.info(
                "%s class codes, which suits the labels better. --kind %s overrides that.", said, labels.scale.kind
            )
            labels = replace(codes, unassisted=labels.unassisted)
        else:
            what = "ratings" if labels.scale.kind is Kind.RATING else "quantities"
            log.info("%s %s. If they are class codes, give --kind class.", said, what)
    if wild := [rows[place] for place in wild_places([labels.values[row] for row in rows], labels.scale)]:
        cells = dict.fromkeys(as_text(labels.write(labels.values[row])) for row in wild)
        log.warning(
            "%s: %s is far from every other label, so it is not learnt from or scored. "
            "Correct it or, if it means no label, name it with --unlabelled.",
            documents.table.where(*wild),
            listed(list(cells)),
        )
    if None not in labels.values and (blank := _may_mean_no_label(labels)):
        log.warning(
            "Every row has a label, and %s of them have %s. If that means no label, give --unlabelled='%s'.",
            f"{labels.values.count(blank[0]):,}",
            blank[1],
            blank[1],
        )
    return labels, sorted(set(rows) - set(wild))


def _may_mean_no_label(labels: Labels) -> tuple[Label, str] | None:
    """A label that programs write for an unlabelled row, and how to type it: no tag, or the only negative number."""
    used = set(labels.values)
    if () in used:
        cell = labels.write(())
        return (), ",".join(map(as_text, cell.values())) if labels.spelling.columns else as_text(cell)
    negative = [label for label in used if label is not None and str(label).startswith("-")]
    return (negative[0], as_text(labels.write(negative[0]))) if len(negative) == 1 else None


def _check_varied(labels: Labels) -> None:
    if not labels.codebook and len(distinct := {label for label in labels.values if label is not None}) == 1:
        raise AtoError(
            f"Every label in the column {quoted(labels.column)} is {quoted(labels.write(*distinct))}, so there is "
            "nothing to learn. Label some rows with another answer."
        )


def _check_answerable(examples: Examples, model: str) -> None:
    """With no label, only the codebook and another model can tell the classes apart."""
    labels = examples.labels
    if labels.prelabels:
        return
    if model != "auto":
        raise AtoError(f"The model {model} learns only from labels, and there are none. Leave out --model.")
    if labels.scale.kind is Kind.SPANS:
        if not (labels.codebook and any(entry.examples for entry in labels.codebook.classes)):
            raise AtoError("No row has spans, and the codebook has no examples. Add some examples, or mark some rows.")
    elif not Seeds.of(examples.corpus, labels.scale.choices, labels.codebook).sums["neighbourhood"].any():
        log.warning(
            "Nothing in the codebook tells these texts apart, so every prediction is a blind guess. "
            "Add descriptions or examples to it, in the texts' own words, or label some rows."
        )


def _read_groups(table: Table, column: str | None) -> Sequence[Hashable] | None:
    """Each row's group. A row with an empty cell is a group of its own."""
    if column is None:
        return None
    cells = table.values(table.find(column, "--group"))
    return [("" if cell is None else str(cell).strip()) or row for row, cell in enumerate(cells)]
