"""What ato must remember about a reordered project. It is a record on the server, so any machine can go on from it."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from ato.corpus.errors import AtoError
from ato.studio.api.client import Project, Studio
from ato.studio.api.records import read_record, write_record

RECORD = "queue order"
FORMAT = 1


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
    """A project's order.

    Attributes:
        band: That of the ranks in force.
        version: The model version that the ranks are under.
        topics: A fingerprint of the topics that the ranks number.
        before: The settings that the order needs, as they were before it. No repair changes them.
        versions: Every model version that has held ranks.
        defaults: A fingerprint of the config's default answers that the carriers hold; empty for none.
        is_backwards: The ranks run from the end of the queue, so that Label All Tasks keeps away from the lanes.
        is_undone: The admin has switched the order off.
        team: The user ids that have lanes.
        is_named: The admin named the team, so newcomers get no lane.
        lanes: Names the predictions that make up the lanes.
        tabs: The id of each user's view.
    """

    band: int
    version: str
    topics: str
    options: OrderOptions = OrderOptions()
    before: dict[str, str] = field(default_factory=dict)
    versions: tuple[str, ...] = ()
    defaults: str = ""
    is_backwards: bool = False
    is_undone: bool = False
    team: tuple[int, ...] = ()
    is_named: bool = False
    lanes: str = ""
    tabs: dict[int, int] = field(default_factory=dict)


STATE = TypeAdapter(OrderState)


def read_state(studio: Studio, project: Project) -> OrderState | None:
    record = read_record(studio, project, RECORD)
    if record.get("format", FORMAT) != FORMAT:
        raise AtoError(f"A newer ato ordered project {project.id}. Upgrade ato here.")
    try:
        return STATE.validate_python(record)
    except ValidationError:
        return None


def write_state(studio: Studio, project: Project, state: OrderState) -> None:
    write_record(studio, project, RECORD, {"format": FORMAT} | STATE.dump_python(state, mode="json"))
