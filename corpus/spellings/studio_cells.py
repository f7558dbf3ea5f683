"""Answers as the cells of Label Studio's CSV and JSON-MIN exports hold them, such as [{"rating": 4}]."""

from dataclasses import dataclass
from typing import Any

from ato.corpus.codebook import STEP
from ato.corpus.scale import Kind
from ato.corpus.spellings.classes import parsed
from ato.corpus.spellings.column import Column, Spelling
from ato.corpus.tables.values import as_text

KINDS = {"rating": Kind.RATING, "number": Kind.NUMBER, "datetime": Kind.DATE, "choices": None, "taxonomy": None}


@dataclass(frozen=True)
class StudioSpelling(Spelling):
    """Puts an answer back under its `tag`, one of `KINDS`."""

    inner: Spelling
    tag: str
    is_text: bool

    def write(self, label: Any) -> Any:
        value = self.inner.write(label)
        names = value if isinstance(value, list) else [value]
        if self.tag == "choices" and len(names) == 1:
            return names[0]
        if self.tag == "taxonomy":
            value = [str(name).split(STEP) for name in names]
        cell = {"choices": names} if self.tag == "choices" else [{self.tag: value}]
        return as_text(cell) if self.is_text else cell

    def write_estimate(self, estimate: float) -> Any:
        return self.inner.write_estimate(estimate)


def unwrap(column: Column) -> tuple[Column, str, bool] | None:
    """The column of bare answers, their tag, and whether the cells were JSON text; None if there is no such cell."""
    answers = {text: answer for text in column.counts if (answer := _answer(text))}
    if len(tags := {tag for tag, _ in answers.values()}) != 1:
        return None
    bare = column.originals | {text: value for text, (_, value) in answers.items()}
    if all(isinstance(value, list) and len(value) == 1 for _, value in answers.values()):
        bare |= {text: value[0] for text, (_, value) in answers.items()}
    is_text = any(isinstance(column.originals[text], str) for text in answers)
    return Column.of(column.table, column.name, [bare[text] for text in column.texts]), tags.pop(), is_text


def _answer(text: str) -> tuple[str, Any] | None:
    cell = parsed(text)
    cell = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
    if not isinstance(cell, dict) or len(cell) != 1:
        return None
    ((tag, value),) = cell.items()
    if tag not in KINDS or isinstance(value, list) != (KINDS[tag] is None):
        return None
    if tag == "taxonomy":
        value = [STEP.join(map(str, path)) if isinstance(path, list) else path for path in value]
    return tag, value
