"""What an admin asks of `ato reorder`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from ato.corpus.errors import AtoError
from ato.models.selection.names import check_strategy
from ato.ordering.options import check_options
from ato.studio.queue.state import OrderOptions


@dataclass(frozen=True)
class ReorderOptions:
    """An option left at None stays as it was in the last run, unless `reset`.

    Attributes:
        team: The addresses of those who get lanes.
        select: A strategy that chooses the next batch, with `model`.
        first: The ids of tasks to serve next, as one batch.
    """

    method: str | None = None
    batch_size: int | None = None
    topics: int | None = None
    encoder: str | None = None
    annotators: int | None = None
    seed: int | None = None
    reset: bool = False
    new_topics: bool = False
    lanes: bool | None = None
    team: Sequence[str] = ()
    select: str | None = None
    model: str = "auto"
    first: Sequence[int] = ()
    topic_line: bool | None = None
    dry_run: bool = False
    undo: bool = False

    def check(self, double_code: float | None) -> None:
        """Refuse what needs no server to be seen as wrong. `double_code` is the share that the command also got."""
        if self.undo and (double_code is not None or self != ReorderOptions(undo=True, dry_run=self.dry_run)):
            raise AtoError("--undo goes with --dry-run and --json only. Leave out the other options.")
        if self.team and self.lanes is False:
            raise AtoError("--annotator gives someone a lane. Leave out either it or --no-lanes.")
        check_options(method=self.method or "default", n_topics=self.topics, encoder=self.encoder)
        if self.select is not None:
            check_strategy(self.select, self.model)
        elif self.model != "auto":
            raise AtoError("--model is the model that --select chooses with. Add --select, or leave it out.")

    def over(self, last: OrderOptions) -> OrderOptions:
        """The options of the last run, with these on top."""
        last = OrderOptions(annotators=last.annotators) if self.reset else last
        merged = replace(last, **{name: given for name in asdict(last) if (given := getattr(self, name)) is not None})
        return replace(merged, encoder=None) if merged.method == "thesis" else merged
