"""Predicting with a model that `ato train` saved."""

import logging
import tokenize
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ato.analysis.completion import Detail, Predictor
from ato.corpus.documents import Documents, documents_of
from ato.corpus.errors import AtoError
from ato.corpus.scale import Label
from ato.corpus.spellings.prelabels import read_prelabels
from ato.corpus.tables.names import folded, listed, printable, quoted
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text, is_url
from ato.models.inputs import as_column, as_texts
from ato.models.saved.model_file import ModelFile, Question
from ato.runtime.json_types import Json

DAMAGE = (
    ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError, EOFError, SyntaxError,
    tokenize.TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip
"""What reading a damaged file, or computing with its numbers, can raise."""

Answers = list[Label | None] | None

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class SavedModel:
    """What `ato.load` gives. Texts are a list, a Series or a DataFrame with one column."""

    path: Path
    file: ModelFile

    @property
    def quality(self) -> dict[str, Json]:
        """The figures on held-out labels, for each label column or control."""
        return {question.name: question.quality for question in self.file.questions}

    def predict(self, texts: Iterable[str], prelabels: Any = None) -> list[Any]:
        """Each text's label, spelled as in training. With several controls, each text has a dict of them.

        `prelabels` are the answers for these texts of the other model that this one was trained with.
        """
        texts = _readable(texts)
        answers = self._given(prelabels, len(texts))
        found = {}
        for question in self.file.questions:
            tags, rows = question.spelling.columns, self._cells(question, texts, Detail(), answers)
            labels = ({tag: row[f"prediction_{tag}"] for tag in tags} if tags else row["prediction"] for row in rows)
            found[question.name] = list(labels)
        if len(found) == 1:
            return found.popitem()[1]
        return [dict(zip(found, each, strict=True)) for each in zip(*found.values(), strict=True)]

    def predict_rows(
        self,
        texts: Iterable[str],
        prelabels: Any = None,
        *,
        min_confidence: float = 0.0,
        words: int = 0,
        probabilities: bool = False,
    ) -> list[Json]:
        """For each text, the columns that `ato predict --model-file` adds with these options."""
        detail = Detail(min_confidence, words, probabilities)
        empty = dict.fromkeys(self.columns(detail))
        texts = as_texts(texts)
        return [empty | cells for cells, _ in self.cells(texts, detail, self._given(prelabels, len(texts)))]

    def columns(self, detail: Detail) -> list[str]:
        return [
            self._prefix(question) + column
            for question in self.file.questions
            for column in self._predictor(question, detail).columns
        ]

    def cells(self, texts: Iterable[str], detail: Detail, prelabels: Answers = None) -> Iterator[tuple[Json, bool]]:
        """For each text in turn, the filled `columns`, and whether any prediction was sure enough to give."""
        texts, questions = _readable(texts), self.file.questions
        for answers in zip(*(self._cells(question, texts, detail, prelabels) for question in questions), strict=True):
            pairs = zip(questions, answers, strict=True)
            row = {self._prefix(question) + name: cell for question, cells in pairs for name, cell in cells.items()}
            yield row, any(name.startswith("prediction") for cells in answers for name in cells)

    def documents_of(self, table: Table, text: str | None, header: bool) -> Documents:
        """From the column `text`, or else those that the model was trained on, or else the one that looks right."""
        trained = self.file.text_columns
        if text is not None or not trained or not all(len(table.matches(name)) == 1 for name in trained):
            return documents_of(table, text, header)
        names = list(map(table.find, trained))
        if len(names) == 1:
            return documents_of(table, names[0])
        rows = zip(*map(table.values, names), strict=True)
        texts = ["\n".join(as_text(cell) for cell in row if not is_url(cell)) for row in rows]
        return Documents(table, names[0], texts, texts)

    def prelabels_of(self, table: Table, column: str | None) -> Answers:
        """The other model's answers, from `column` or else from the one that this model was trained with."""
        question, *others = self.file.questions
        if column is not None and (others or not question.forecaster.advice):
            raise AtoError(
                "This model has several controls. Give --label the one that --prelabels answers."
                if others
                else "This model was trained without another model's answers. Leave out --prelabels, or train with it."
            )
        if column is None and (question.prelabels is None or len(table.matches(question.prelabels)) != 1):
            if any(each.forecaster.advice for each in self.file.questions):
                log.warning(
                    "This model was trained with another model's answers, and none are given. "
                    "It predicts from the text alone, so the figures for the blend do not hold. "
                    "Give --prelabels the column of those answers."
                )
            return None
        name = table.find(column or question.prelabels or "", "--prelabels")
        return read_prelabels(table, name, question.scale, question.codebook)

    def _given(self, prelabels: Any, n_texts: int) -> Answers:
        if prelabels is None:
            return None
        return self.prelabels_of(as_column(prelabels, "prelabels", n_texts), "prelabels")

    def __repr__(self) -> str:
        return f"ato.load({str(self.path)!r})"

    def _prefix(self, question: Question) -> str:
        return f"{question.name}_" if len(self.file.questions) > 1 else ""

    def _predictor(self, question: Question, detail: Detail) -> Predictor:
        reader = self.file.reader
        return Predictor(reader, question.forecaster, question.scale, question.spelling, detail, question.whether)

    def _cells(self, question: Question, texts: list[str], detail: Detail, prelabels: Answers) -> Iterator[Json]:
        try:
            for cells in self._predictor(question, detail).cells(texts, prelabels):
                if not 0 <= cells["confidence"] <= 1:
                    raise ValueError("its numbers give no confidence")
                yield cells
        except DAMAGE as error:
            raise _damaged(self.path, error) from error


def load(path: str | PathLike[str], *, label: str | None = None, encoder: str | None = None) -> SavedModel:
    """Open a model that `ato train` saved.

    Args:
        label: One of its controls, in place of all.
        encoder: The name or folder of the sentence encoder that it was trained with, if ato does not find it.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise AtoError(f"There is no model file {path}. `ato train` makes one.")
    try:
        file = ModelFile.read(path, encoder)
    except (*DAMAGE, OSError) as error:
        raise _damaged(path, error) from error
    questions = [each for each in file.questions if label is None or folded(each.name) == folded(label)]
    if not questions:
        names = listed([question.name for question in file.questions])
        raise AtoError(f"{path} does not predict {quoted(label)}. Leave out --label, or give it one of: {names}.")
    model = SavedModel(path, replace(file, questions=questions))
    with np.errstate(all="ignore"):
        model.predict_rows([""], probabilities=True)
    return model


def _readable(texts: Iterable[str]) -> list[str]:
    """A bare URL counts as empty, as it does in a file."""
    return ["" if is_url(text) else text for text in as_texts(texts)]


def _damaged(path: Path, error: Exception) -> AtoError:
    if isinstance(error, AtoError):
        return error
    reason = printable(str(error))[:100] or type(error).__name__
    return AtoError(f"Cannot use the model {path}: {reason}. It may be damaged: copy it again, or train again.")
