"""What ato keeps in a task's `meta`, which no page shows and every JSON export holds."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

from ato.corpus.holdout import held_out
from ato.runtime.json_types import Json

KEY = "ato"


@dataclass(frozen=True)
class TaskMeta:
    """`gold` and `hidden` are stored under those keys, and all the rest under `ato`. What is not set is left out.

    Attributes:
        gold: The known answer.
        hidden: Every column that is kept from annotators, by name.
        topic, batch: Where `ato import` or `ato study` placed the task.
        file, row: The key of the file's record, and the task's row in it, from 0.
        imported: The row came with a label, so it is in no batch: nothing says that such rows are a random sample.
        seat, seat_position, treatment, practice: The task's part in a study.
        source_task_id: The task that a study or a review copied.
        double_coded, blind: `--double-code` gave it a second annotator; neither is to get a suggestion.
    """

    gold: Any = None
    hidden: Json = field(default_factory=dict)
    topic: int | None = None
    batch: int | None = None
    file: str | None = None
    row: int | None = None
    imported: bool | None = None
    seat: int | None = None
    seat_position: int | None = None
    treatment: str | None = None
    practice: bool | None = None
    source_task_id: int | None = None
    double_coded: bool | None = None
    blind: bool | None = None

    @classmethod
    def of(cls, task: Json) -> Self:
        """Anyone can write to `meta`, so a value of the wrong type counts as not set."""
        meta = _object(task.get("meta"))
        ours = _object(meta.get(KEY))
        known = {name: value for name, value in ours.items() if isinstance(value, _OURS.get(name, ()))}
        return cls(meta.get("gold"), _object(meta.get("hidden")), **known)

    @staticmethod
    def update(task: Json, **values: Any) -> None:
        """Set fields of a task whose `meta` came from `over`, far more quickly than by reading it again."""
        task["meta"][KEY].update(values)

    def over(self, meta: Any) -> Json:
        """A task's `meta` with these values in it. The keys of others stay."""
        ours = {name: value for name in _OURS if (value := getattr(self, name)) is not None}
        answers = {"gold": self.gold, "hidden": self.hidden} if self.hidden or self.gold is not None else {}
        return _object(meta) | answers | {KEY: ours}


_OURS: dict[str, Any] = {each.name: each.type for each in fields(TaskMeta) if each.name not in ("gold", "hidden")}


def is_held_out(task: Json) -> bool:
    """Whether the task was chosen by lot to get no suggestion."""
    return held_out(task.get("id", 0)) or bool(TaskMeta.of(task).blind)


def takes_a_suggestion(task: Json) -> bool:
    """A model that has learnt the first label of a double-coded task would give it away to the second person."""
    is_begun = task.get("annotations") or task.get("total_annotations")
    return not is_held_out(task) and not (is_begun and TaskMeta.of(task).double_coded)


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
