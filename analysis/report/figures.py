"""All the numbers of a report, as plain JSON values. A section with no data is absent."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from ato.analysis.annotations import Annotation
from ato.analysis.report import queue, times
from ato.analysis.report.agreements import Question, agreements
from ato.analysis.report.findings import findings
from ato.analysis.report.headline import design_of, headline
from ato.analysis.report.model import model_figures
from ato.analysis.report.suggestions import suggestions
from ato.analysis.study.adherence import SURVEY, check_seats
from ato.analysis.study.thesis_tests import thesis_tests
from ato.corpus.codebook import Codebook
from ato.runtime.json_types import Json

MOST_SUSPECTS = 50
EXCERPT = 280
FLAT_EXPORT_LACKS = [
    "A CSV or JSON-MIN export does not record the order of the queue, a study's design, skips, suggestions or ground "
    "truth. Every label counts here as the annotator's own; if people saw suggestions, agreement and scores may be "
    "too high.",
    "Its id column is the tasks' own field of that name, if they have one, so the report cannot link to a task.",
    "For all of this, export the project as JSON, or run ato report with --project.",
]


@dataclass(frozen=True)
class ReportInput:
    """What a report is about.

    Attributes:
        annotations: Sorted by annotator, then time.
        main: The control that gives the label, if a model can answer it.
        survey: For each control of a study's survey, its question and its choices.
        seat_sizes: The documents of each seat of a study, if they are known.
        left_out: A sentence for each kind of annotation or answer that is in no figure.
        is_flat: The source is a CSV or JSON-MIN export.
        untold: What a JSON export does not tell of suggestions.
        data_set: What `ato finish` says of a project that has a goal. Its forecast takes the place of the backlog's.
        codebook: What a project's label config says of the main control's answers.
        decisions: Reviewers' annotations, which are no part of the work that is timed.
        team: For each control, the annotators' records.
        disagreements, label_errors: The cases of `ato review`, the most doubtful first.
        has_model: A model beats a guess on the main control.
    """

    title: str
    annotations: Sequence[Annotation]
    questions: Sequence[Question] = ()
    main: Question | None = None
    topic_names: Mapping[int, str] = field(default_factory=dict)
    backlog: queue.Backlog | None = None
    survey: Mapping[str, tuple[str, Sequence[str]]] = field(default_factory=dict)
    seat_sizes: Mapping[int, int] = field(default_factory=dict)
    left_out: Sequence[str] = ()
    is_flat: bool = False
    untold: Sequence[str] = ()
    data_set: Json | None = None
    codebook: Codebook | None = None
    decisions: Sequence[Annotation] = ()
    team: Sequence[Json] = ()
    disagreements: Sequence[Json] = ()
    label_errors: Sequence[Json] = ()
    has_model: bool = False


def figures(work: ReportInput, seed: int) -> Json:
    """`seed` draws the random order that is shown for comparison. No estimate depends on it."""
    rows = [row for row in work.annotations if row.treatment != SURVEY]
    if work.is_flat:  # Runs of topics found afterwards are not the groups in which an ordered queue was served.
        rows = [replace(row, run_position=None, topic_switch=None) for row in rows]
    design, made_here = design_of(rows), [row for row in rows if not row.is_imported]
    seats, counted = ([], made_here) if design == "observed" else check_seats(rows, work.seat_sizes)
    backlog = work.backlog
    if size := sum(work.seat_sizes.values()):  # A survey is no document, and a study has no one next task.
        left = size - len({row.task_id for row in rows if row.seat is not None})
        backlog = queue.Backlog(size, left, left)
    main, decided = work.main, [*rows, *work.decisions]
    modelled, agreeing = model_figures(decided, main, work.codebook, work.has_model) if main else ({}, {})
    if work.data_set and work.data_set["method"]["chosen"]:
        # A goal has people label the hardest documents, and a score on those says nothing of the rest.
        modelled |= {"learning": None, "other_model": None}
    graded = counted
    if main and design == "paired":
        graded = [replace(row, label=row.labels.get(main.name), gold=main.from_cell(row.gold)) for row in counted]
    sections = {
        "title": work.title,
        "headline": headline(counted, design, work.is_flat),
        "totals": times.totals(rows),
        **times.breakdowns(rows, counted, design),
        "queue": queue.queue(made_here, backlog, seed),
        "topics": {str(topic): words for topic, words in work.topic_names.items()},
        "progress": queue.progress(made_here, None if work.data_set else backlog),
        "data_set": work.data_set,
        **modelled,
        "suggestions": suggestions(made_here, agreeing),
        **agreements(rows, work.questions),
        "team": list(work.team),
        "disagreements": _first_of(work.disagreements),
        "label_errors": _first_of(work.label_errors),
        "label_errors_found": len(work.label_errors),
        "seats": [asdict(seat) for seat in seats],
        "survey": _survey(work),
        "thesis": thesis_tests(graded),
        "left_out": list(work.left_out),
        "unknown": FLAT_EXPORT_LACKS if work.is_flat else list(work.untold),
    }
    report = {name: section for name, section in sections.items() if section} | {"is_flat": work.is_flat}
    return report | {"findings": findings(report)}


def _survey(work: ReportInput) -> list[Json]:
    tallies = []
    for name, (question, choices) in work.survey.items():
        latest = {row.annotator: row.answers[name] for row in work.annotations if name in row.answers}
        if counts := Counter(map(str, latest.values())):
            tallies.append({"question": question, "answers": {choice: counts[choice] for choice in choices}})
    return tallies


def _first_of(cases: Sequence[Json]) -> list[Json]:
    return [case | {"text": _excerpt(case["text"])} for case in cases[:MOST_SUSPECTS]]


def _excerpt(text: str) -> str:
    text = " ".join(text[: 4 * EXCERPT].split())
    return text if len(text) <= EXCERPT else f"{text[:EXCERPT].rstrip()}…"
