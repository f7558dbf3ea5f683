"""Which of a file's columns hold answers: those whose values a control could give, whatever they are called."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from ato.corpus.scale import Kind, Scale
from ato.corpus.spellings.classes import as_list
from ato.corpus.spellings.dates import parse_days
from ato.corpus.spellings.numerals import readings, split_unit
from ato.corpus.tables.names import folded
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text
from ato.projects.importing.matching import ID_NAMES
from ato.studio.config import LabelConfig

SAMPLE_CELLS = 2000
MOST_SPELLINGS = 300
NEARLY_ALL = 0.9
# More rows than a rating has points.
FEW_ROWS = 20
_YES_NO = {"true": "yes", "y": "yes", "false": "no", "n": "no"}


class Fit(IntEnum):
    """Hiding a column by mistake costs little, so `PARTLY` is enough for that. Gold labels need `FULLY`."""

    NOT = 0
    PARTLY = 1
    FULLY = 2


@dataclass(frozen=True)
class AnswerColumns:
    """`gold` is one of `hidden`, or None. `rivals` are the columns between which the values cannot decide."""

    hidden: list[str]
    gold: str | None
    rivals: list[str]


def find_answers(table: Table, columns: Sequence[str], config: LabelConfig) -> AnswerColumns:
    """The gold column is that of the first control that has one. A column named as a control is counts as declared."""
    cells = {column: counts for column in columns if (counts := _cells(table, column))}
    hidden: list[str] = []
    best: list[str] = []
    for name in config.answer_names:
        tests = [(scale, _test_for(scale)) for control, scale in config.answer_scales if control == name]
        ranks = {}
        for column in columns:
            counts = cells.get(column, Counter())
            fit = max((_fit(column, counts, *test) for test in tests if counts), default=Fit.NOT)
            is_named = folded(column) == folded(name)
            if fit or is_named:
                hidden.append(column)
            if fit is Fit.FULLY or is_named:
                ranks[column] = (fit > Fit.NOT, is_named, len(counts) > 1)
        best = best or [column for column, rank in ranks.items() if rank == max(ranks.values())]
    return AnswerColumns(list(dict.fromkeys(hidden)), *((best[0], []) if len(best) == 1 else (None, best)))


def _cells(table: Table, column: str) -> Counter[str]:
    """How often each spelling occurs in a sample of the filled cells. Row numbers and ids give nothing."""
    values = [value for value in table.values(column) if value not in (None, "", [])]
    texts = [as_text(value).strip() for value in values[:: len(values) // SAMPLE_CELLS + 1]]
    counts = Counter(filter(None, texts))
    if len(counts) == len(texts) and (folded(column) in ID_NAMES or _are_row_numbers(values)):
        return Counter()
    return Counter(dict(counts.most_common(MOST_SPELLINGS)))


def _are_row_numbers(values: list[Any]) -> bool:
    if len(values) <= FEW_ROWS or not all(re.fullmatch(r"[0-9]{1,18}", str(value)) for value in values):
        return False
    numbers = set(map(int, values))
    return max(numbers) - min(numbers) + 1 == len(numbers) == len(values)


def _fit(column: str, counts: Counter[str], scale: Scale, is_answer: Callable[[str], bool]) -> Fit:
    if not scale.is_numeric and is_answer(column) and set(map(_name, counts)) <= {"0", "1", "yes", "no", "x"}:
        return Fit.PARTLY  # One column for each class.
    strays = Counter({text: count for text, count in counts.items() if not is_answer(text)})
    answers = counts.total() - strays.total()
    if answers >= NEARLY_ALL * counts.total():
        is_unique = len(counts) == counts.total() > FEW_ROWS and all(map(str.isdecimal, counts))
        return Fit.PARTLY if is_unique else Fit.FULLY
    # One stray spelling may well mean "not labelled yet", or be a class that the config lacks.
    stray, count = strays.most_common(1)[0]
    share = answers / (counts.total() - count * (len(counts) - len(strays) > 1))
    if share >= NEARLY_ALL:
        return Fit.PARTLY if readings(stray) else Fit.FULLY
    return Fit.PARTLY if share >= 0.5 and not scale.is_numeric else Fit.NOT


def _test_for(scale: Scale) -> Callable[[str], bool]:
    if scale.is_numeric:
        return lambda text: any(_is_on(scale, number) for number in numbers_in(text, scale.kind))
    names = {_name(str(choice)) for choice in scale.choices}

    def is_answer(text: str) -> bool:
        if (items := as_list(text)) is not None:
            # Spans and BIO tags hold other things beside the names.
            return any(_name(word) in names or _name(re.sub("^[BI]-", "", word)) in names for word in _words(items))
        return _name(text) in names or all(_name(part) in names for part in re.split("[;|,>/]", text))

    return is_answer


def _name(text: str) -> str:
    """Without case and spaces, a closing full stop, or the zero that a spreadsheet adds to the code 4."""
    name = re.sub(r"(?<=\d)[.,]0+$|(?<=\w)\.$", "", folded(text)) or text.strip()
    return _YES_NO.get(name, name)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _words(item)
    elif isinstance(value, dict):
        yield from _words([item for item in value.values() if not isinstance(item, int | float)])
    else:
        yield as_text(value)


def numbers_in(text: str, kind: Kind) -> list[float]:
    """All that a cell may mean."""
    if kind is Kind.DATE:
        days = parse_days(f"{text}-07-01" if re.fullmatch(r"[12]\d{3}", text) else text)
        return [] if days is None else [days]
    if set(text) <= set("★☆⭐\ufe0f"):
        return [text.count("★") + text.count("⭐")]
    return list(map(float, readings(split_unit(text.partition(" out of ")[0])[1]).values()))


def _is_on(scale: Scale, number: float) -> bool:
    if scale.kind is Kind.RATING:
        return number in scale.choices or {number - 0.5, number + 0.5} <= set(scale.choices)
    return (scale.low is None or number >= scale.low) and (scale.high is None or number <= scale.high)
