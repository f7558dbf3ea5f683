"""The controls that a project's annotations answer, and which of them gives the label."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ato.analysis.annotations import Annotation
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind
from ato.corpus.tables.names import listed, quoted
from ato.studio import survey
from ato.studio.config import LabelConfig
from ato.studio.raw_answers import LIST_KINDS, Answer

KINDS = {"rating": Kind.RATING, "number": Kind.NUMBER, "datetime": Kind.DATE} | dict.fromkeys(LIST_KINDS, Kind.CLASS)


class Questions:
    """Learnt from the answers as they pass, since an export file has no label config."""

    def __init__(self, config: LabelConfig, named: Sequence[str]) -> None:
        self._named, self._config = named, config
        self._answered: Counter[str] = Counter()
        self._kinds: dict[str, str] = {}
        self._multiple = {control.name for control in config.controls if control.scale.kind is Kind.MULTI}

    def note(self, answers: dict[str, Answer]) -> None:
        for name, answer in answers.items():
            self._answered[name] += 1
            self._kinds.setdefault(name, answer.kind)
            if answer.kind in LIST_KINDS and len(answer.value) > 1:
                self._multiple.add(name)

    def kind(self, name: str) -> Kind | None:
        """None for free text and regions, which cannot be compared as whole labels."""
        kind = KINDS.get(self._kinds.get(name, ""))
        return Kind.MULTI if kind is Kind.CLASS and name in self._multiple else kind

    def names(self) -> list[str]:
        """The main control first: the one named, else the most answered of those that judge a whole document."""
        known = list(dict.fromkeys([*self._config.answer_names, *self._kinds]))
        for name in self._named:
            if name not in known:
                raise AtoError(f"There is no control {quoted(name)}. Give --label one of: {listed(known)}.")

        def rank(name: str) -> tuple[bool, bool, int]:
            return name in survey.QUESTIONS, self.kind(name) is None, -self._answered[name]

        return list(dict.fromkeys([*self._named, *sorted((name for name in known if name in self._kinds), key=rank)]))

    def settle(self, row: Annotation, main: str | None) -> Annotation:
        """Give the row plain values in place of its Answers, and its label."""
        row.answers = {name: self._value(name, answer) for name, answer in row.answers.items()}
        row.label = row.answers.get(main or "")
        suggested = row.suggested_label.get(main)
        row.suggested_label = self._value(main or "", suggested) if suggested else None
        return row

    def _value(self, name: str, answer: tuple[str, Any]) -> Any:
        kind, value = answer
        return next(iter(value), None) if kind in LIST_KINDS and name not in self._multiple else value
