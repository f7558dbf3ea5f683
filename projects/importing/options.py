"""What an import is asked to do, and what it did."""

from dataclasses import dataclass, field

from ato.ordering.options import check_options
from ato.projects.importing.cells import Coded
from ato.studio.page.question import Question


@dataclass(frozen=True)
class ImportOptions:
    """How to read, choose and order the rows.

    Attributes:
        budget: How many rows are to be labelled, with those in the project. Rows that come labelled do not count.
        question: What a new page asks, if its classes or points are to be those of the labels.
    """

    budget: int | None = None
    gold: str | None = None
    method: str = "default"
    batch_size: int | None = None
    n_topics: int | None = None
    annotators: int = 1
    encoder: str | None = None
    seed: int = 0
    text: str | None = None
    topic_line: bool | None = None
    coded: Coded = field(default_factory=Coded)
    question: Question | None = None

    def __post_init__(self) -> None:
        check_options(method=self.method, n_topics=self.n_topics, encoder=self.encoder)


@dataclass(frozen=True)
class Imported:
    """What an import did.

    Attributes:
        skipped: Rows that were in the project already.
        left_out: Rows that fell outside the budget.
        predictions: How many were stored.
        labelled: Rows whose labels were stored, whether their tasks are new or not.
        rows: The indices of the created and the skipped rows.
    """

    project: int
    url: str
    created: int
    skipped: int
    left_out: int
    in_order: bool
    predictions: int
    labelled: int
    rows: list[int]
