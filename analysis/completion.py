"""Finishing a partly labelled corpus: predictions for the texts without a label, as cells of a table."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ato.corpus.documents import Documents
from ato.corpus.errors import AtoError
from ato.corpus.labels import Labels
from ato.corpus.scale import Label, Scale
from ato.corpus.tables.names import quoted
from ato.corpus.tables.table import Row, Table
from ato.models.calibration.forecast import Suggestion
from ato.models.explanation import Explainer
from ato.models.features import CHUNK_DOCUMENTS, CorpusFeatures
from ato.models.learning import Learner, learn
from ato.models.registry import check_model
from ato.runtime import progress


@dataclass(frozen=True)
class Detail:
    """What a prediction's cells hold.

    Attributes:
        min_confidence: A weaker prediction has only its confidence.
        n_words: How many of the words that weighed most to list.
        probabilities: Whether each choice gets a column with its probability.
    """

    min_confidence: float = 0.0
    n_words: int = 0
    probabilities: bool = False


@dataclass(frozen=True)
class Predictor:
    """A fitted model that writes its answers in the user's spelling."""

    corpus: CorpusFeatures
    learner: Learner
    scale: Scale
    write: Callable[[Any], Any]
    write_estimate: Callable[[float], Any]
    detail: Detail

    @property
    def columns(self) -> list[str]:
        return [
            "prediction",
            "confidence",
            *(["estimate", "interval_low", "interval_high"] if self.scale.is_numeric else []),
            *(["words"] if self.detail.n_words else []),
            *self._probability_columns().values(),
        ]

    def cells(self, texts: Sequence[str]) -> Iterator[Row]:
        """For each text in turn, the values of `columns`. Only a few thousand texts' features are held at a time."""
        explainer = Explainer(self.corpus, self.learner) if self.detail.n_words else None
        probability_columns = self._probability_columns()
        with progress.step("Predicting", len(texts)) as advance:
            for start in range(0, len(texts), CHUNK_DOCUMENTS):
                features = self.corpus.transform(texts[start : start + CHUNK_DOCUMENTS])
                forecast = self.learner.forecast(features)
                words = explainer.words(features, forecast, self.detail.n_words) if explainer else None
                for row, suggestion in enumerate(forecast.suggestions()):
                    cells: Row = {"confidence": round(suggestion.confidence, 4)}
                    if suggestion.confidence >= self.detail.min_confidence:
                        cells |= self._answer(suggestion) | ({"words": ", ".join(words[row])} if words else {})
                    chances = suggestion.probabilities or {}
                    yield cells | {name: round(chances[choice], 4) for choice, name in probability_columns.items()}
                advance(len(features))

    def _answer(self, suggestion: Suggestion) -> Row:
        cells = {"prediction": self.write(suggestion.label)}
        if suggestion.estimate is not None and suggestion.interval is not None:
            cells["estimate"] = self.write_estimate(suggestion.estimate)
            cells["interval_low"], cells["interval_high"] = map(self.write, suggestion.interval)
        return cells

    def _probability_columns(self) -> dict[Any, str]:
        choices = self.learner.held_out.choices if self.detail.probabilities else ()
        return {choice: f"p_{choice}" if isinstance(choice, str) else f"p_{choice:g}" for choice in choices}


def learn_from_file(
    documents: Documents,
    labels: Labels,
    detail: Detail,
    *,
    groups: Sequence[Hashable] | None,
    model: str,
    encoder: str | None,
    n_topics: int | None,
    seed: int,
) -> Predictor:
    check_model(model, labels.scale.kind)
    rows, known = labelled_rows(labels)
    corpus = CorpusFeatures.fit(documents.texts, encoder, n_topics, seed)
    features = corpus.transform([documents.texts[row] for row in rows])
    row_groups = None if groups is None else [groups[row] for row in rows]
    with progress.step("Learning"):
        learner = learn(corpus, features, known, labels.scale, model=model, groups=row_groups, seed=seed)
    return Predictor(corpus, learner, labels.scale, labels.write, labels.write_estimate, detail)


def labelled_rows(labels: Labels) -> tuple[list[int], list[Label]]:
    known = {row: label for row, label in enumerate(labels.values) if label is not None}
    if len(distinct := set(known.values())) == 1:
        raise AtoError(
            f"Every label in the column {quoted(labels.column)} is {quoted(labels.write(*distinct))}, so there is "
            "nothing to learn. Label some rows with another answer."
        )
    return list(known), list(known.values())


def read_groups(table: Table, column: str | None) -> list[Hashable] | None:
    """Each row's group. A row with an empty cell is a group of its own."""
    if column is None:
        return None
    cells = table.values(table.find(column, "--group"))
    return [("" if cell is None else str(cell).strip()) or row for row, cell in enumerate(cells)]


def completed_rows(
    documents: Documents, labels: Labels, predictor: Predictor, names: dict[str, str], tally: Counter[str]
) -> Iterator[Row]:
    """Every row of the file, in its order. Those without a label get their cells, under `names`, and are tallied."""
    unlabelled = [text for text, label in zip(documents.texts, labels.values, strict=True) if label is None]
    answers = predictor.cells(unlabelled)
    for row, label in zip(documents.table.rows, labels.values, strict=True):
        cells = next(answers) if label is None else {}
        if cells:
            tally["predicted" if "prediction" in cells else "held_back"] += 1
        yield row | {name: cells.get(ours) for ours, name in names.items()}
