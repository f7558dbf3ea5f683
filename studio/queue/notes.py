"""What ato must remember about a reordered project, kept on the server as the model version of an empty prediction.

No other place there will do: a browser wipes what it does not know from a view, and tasks are not ours to change.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

PREFIX = "ato-note "


@dataclass(frozen=True)
class OrderOptions:
    """The options that decide an order. A change to any of them asks for a new one."""

    method: str = "default"
    batch_size: int | None = None
    topics: int | None = None
    encoder: str | None = None
    annotators: int = 1
    seed: int = 0


@dataclass(frozen=True)
class OrderState:
    """One state of a project's order. Notes are only added, and the latest holds.

    Attributes:
        band: That of the ranks in force.
        number: One more than that of the note before.
        version: The model version that the ranks are under.
        topics: A fingerprint of the topics that the ranks number.
        before: The settings that ato changed, as they were.
        team: The user ids that have lanes.
        is_named: The admin named the team, so newcomers get no lane.
        deal: Names the predictions that make up the lanes.
    """

    band: int
    number: int
    version: str
    topics: str
    shape: OrderOptions = OrderOptions()
    before: dict[str, str] = field(default_factory=dict)
    team: tuple[int, ...] = ()
    is_named: bool = False
    deal: str = ""

    def __str__(self) -> str:
        return PREFIX + json.dumps(_NOTE.dump_python(self, exclude_defaults=True), separators=(",", ":"))


_NOTE = TypeAdapter(OrderState)


def read_notes(versions: Iterable[str]) -> list[OrderState]:
    return [note for version in versions if version.startswith(PREFIX) and (note := _parsed(version))]


def latest_note(versions: Iterable[str]) -> OrderState | None:
    return max(read_notes(versions), key=lambda note: (note.band, note.number, str(note)), default=None)


def _parsed(version: str) -> OrderState | None:
    try:
        return _NOTE.validate_json(version.removeprefix(PREFIX))
    except ValidationError:
        return None
