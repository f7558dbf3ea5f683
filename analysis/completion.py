"""Finishing a partly labelled corpus: predictions for the texts without a label, as cells of a table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ato.corpus.documents import Documents
from ato.corpus.errors import AtoError
from ato.corpus.labels import Labels
from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings.column import Spelling
from ato.corpus.tables.names import added_names
from ato.corpus.tables.table import Table
from ato.corpus.writing import write_table
from ato.models.calibration.forecast import Forecast, Suggestion
from ato.models.explanation import Explainer
from ato.models.features import CHUNK_DOCUMENTS, Features, Reader
from ato.models.learning import Forecaster
from ato.runtime import progress
from ato.runtime.json_types import Json


@dataclass(frozen=True)
class Detail:
    """What a prediction's cells hold.

    Attributes:
        min_confidence: A weaker prediction has only its confidence. A weaker span is left out.
        n_words: How many of the words that weighed most to list.
        probabilities: Whether each choice gets a column with its probability.
    """

    min_confidence: float = 0.0
    n_words: int = 0
    probabilities: bool = False


@dataclass(frozen=True)
class Predictor:
    """A fitted model that writes its answers in the user's spelling.

    Attributes:
        whether: For a control that is often left empty: its first class is that the control is answered.
    """

    corpus: Reader
    learner: Forecaster
    scale: Scale
    spelling: Spelling
    detail: Detail
    whether: Forecaster | None = None

    def __post_init__(self) -> None:
        if self._has_spans and self.detail.n_words:
            raise AtoError("A span shows its own words. Leave out --words.")

    @property
    def _has_spans(self) -> bool:
        return self.scale.kind is Kind.SPANS

    @property
    def columns(self) -> list[str]:
        return [
            *([f"prediction_{name}" for name in self.spelling.columns] or ["prediction"]),
            "confidence",
            *(["span_confidence"] if self._has_spans else []),
            *(["estimate", "interval_low", "interval_high"] if self.scale.is_numeric else []),
            *(["words"] if self.detail.n_words else []),
            *self._probability_columns().values(),
        ]

    def cells(self, texts: Sequence[str], prelabels: Sequence[Label | None] | None = None) -> Iterator[Json]:
        """For each text in turn, the values of `columns`. Only a few thousand texts' features are held at a time.

        `prelabels` are another model's answers for the texts.
        """
        explainer = Explainer(self.corpus, self.learner) if self.detail.n_words else None
        with progress.step("Predicting", len(texts)) as advance:
            for start in range(0, len(texts), CHUNK_DOCUMENTS):
                chunk = slice(start, start + CHUNK_DOCUMENTS)
                features = self.corpus.transform(texts[chunk]).with_prelabels(prelabels and prelabels[chunk])
                forecast = self.learner.forecast(features)
                if forecast.span_chances is None:
                    yield from self._label_cells(forecast, features, explainer)
                else:
                    yield from self._span_cells(forecast)
                advance(len(features))

    def _label_cells(self, forecast: Forecast, features: Features, explainer: Explainer | None) -> Iterator[Json]:
        probability_columns = self._probability_columns()
        words = explainer.words(features, forecast, self.detail.n_words) if explainer else None
        answered = self.whether.forecast(features).probabilities if self.whether else None
        for row, suggestion in enumerate(forecast.suggestions()):
            cells: Json = {"confidence": round(suggestion.confidence, 4)}
            if suggestion.confidence >= self.detail.min_confidence:
                cells |= self._answer(suggestion) | ({"words": ", ".join(words[row])} if words else {})
            chances = suggestion.probabilities or {}
            cells |= {name: round(chances[choice], 4) for choice, name in probability_columns.items()}
            yield cells if answered is None else self._or_empty(cells, float(answered[row, 0]))

    def _span_cells(self, forecast: Forecast) -> Iterator[Json]:
        kept = forecast.with_spans_from(self.detail.min_confidence)
        rows = zip(kept.labels, np.asarray(kept.span_chances), kept.confidence.tolist(), strict=True)
        for spans, chances, confidence in rows:
            yield {
                "prediction": self.spelling.write(spans),
                "confidence": round(confidence, 4),
                "span_confidence": [round(chance, 4) for chance in chances],
            }

    def _answer(self, suggestion: Suggestion) -> Json:
        cell = self.spelling.write(suggestion.label)
        cells = {f"prediction_{name}": cell[name] for name in self.spelling.columns} or {"prediction": cell}
        if suggestion.estimate is not None and suggestion.interval is not None:
            cells["estimate"] = self.spelling.write_estimate(suggestion.estimate)
            cells["interval_low"], cells["interval_high"] = map(self.spelling.write, suggestion.interval)
        return cells

    def _or_empty(self, cells: Json, chance: float) -> Json:
        """A prediction for a control that is answered with this chance, and is otherwise left empty."""
        confidence = round(cells["confidence"] * chance if chance >= 0.5 else 1 - chance, 4)
        answer = {} if confidence < self.detail.min_confidence else cells if chance >= 0.5 else {"prediction": None}
        return answer | {"confidence": confidence}

    def _probability_columns(self) -> dict[Any, str]:
        choices = self.learner.response.choices if self.detail.probabilities and not self._has_spans else ()
        return {choice: f"p_{choice}" if isinstance(choice, str) else f"p_{choice:g}" for choice in choices}


def write_completed(output: Path, documents: Documents, labels: Labels, predictor: Predictor) -> Json:
    """Write every row of the file, in its order, with predictions for those without a label. Gives the counts."""
    rows, first = labels.unlabelled_rows, predictor.columns[0]
    answers = predictor.cells([documents.texts[row] for row in rows], labels.prelabels_of(rows))
    added = (next(answers) if label is None else {} for label in labels.values)
    return write_added(output, documents.table, predictor.columns, ((cells, first in cells) for cells in added))


def write_added(output: Path, table: Table, columns: list[str], added: Iterable[tuple[Json, bool]]) -> Json:
    """`added` has each row's cells of `columns`, none if it is labelled, and whether they hold a prediction."""
    names = added_names(columns, table.columns)
    tally = Counter(labelled=0, predicted=0, held_back=0)

    def rows() -> Iterator[Json]:
        for row, (cells, is_predicted) in zip(table.rows, added, strict=True):
            tally["labelled" if not cells else "predicted" if is_predicted else "held_back"] += 1
            yield row | {name: cells.get(ours) for ours, name in names.items()}

    write_table(output, [*table.columns, *names.values()], rows())
    return {**tally, "columns": names, "output": str(output)}
