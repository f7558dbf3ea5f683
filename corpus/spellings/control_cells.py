"""A project's answers as the cells of a table."""

from dataclasses import dataclass
from typing import Any

from ato.corpus.spellings import dates
from ato.corpus.spellings.column import Spelling


@dataclass(frozen=True)
class ControlSpelling(Spelling):
    """What a control's `cell` gives, for a saved model, which has no label config.

    Attributes:
        cells: The cell of each class or choice.
        unit, pattern, latest: Those of `dates.nearest_period` and `dates.format_days`. Only a date has a unit.
    """

    cells: dict[str, Any]
    unit: str = ""
    pattern: str | None = None
    latest: float | None = None

    def write(self, label: Any) -> Any:
        if isinstance(label, tuple):
            return [self.cells[name] for name in label]
        if isinstance(label, str):
            return self.cells[label]
        if self.unit:
            return dates.format_days(dates.nearest_period(label, self.unit, self.latest), self.pattern)
        return int(label) if float(label).is_integer() else round(float(label), 10)

    def write_estimate(self, estimate: float) -> Any:
        return self.write(estimate) if self.unit else round(estimate, 4)
