"""All the numbers of a report, as plain JSON values. A section with no data is absent."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from ato.analysis.annotations import Annotation
from ato.analysis.report import quality, queue, times
from ato.analysis.report.headline import design_of, headline
from ato.analysis.report.labels import Question
from ato.analysis.report.suggestions import suggestions
from ato.analysis.study.adherence import SURVEY, check_seats
from ato.analysis.study.thesis_tests import thesis_tests
from ato.runtime.json_types import Json


@dataclass(frozen=True)
class Work:
    """What a report is about.

    Attributes:
        main: The control that gives the label, if a model can answer it.
        unlabelled: Some texts with no label, which help the model.
        survey: For each control of a study's survey, its question and its choices.
    """

    title: str
    annotations: Sequence[Annotation]
    questions: Sequence[Question] = ()
    main: Question | None = None
    topic_names: Mapping[int, str] = field(default_factory=dict)
    backlog: queue.Backlog | None = None
    unlabelled: Sequence[str] = ()
    survey: Mapping[str, tuple[str, Sequence[str]]] = field(default_factory=dict)


def figures(work: Work, seed: int = 0) -> Json:
    rows = [row for row in work.annotations if row.treatment != SURVEY]
    design = design_of(rows)
    seats, counted = ([], rows) if design == "observed" else check_seats(rows)
    modelled, agreeing = quality.model_figures(rows, work.main, work.unlabelled, seed) if work.main else ({}, {})
    if main := work.main:
        counted = [replace(row, label=main.label(row), gold=main.read(row.gold)) for row in counted]
    sections = {
        "title": work.title,
        "headline": headline(counted, design),
        "totals": times.totals(rows),
        **times.breakdowns(rows, counted, design),
        "queue": queue.queue(rows, work.backlog, seed),
        "topics": {str(topic): words for topic, words in work.topic_names.items()},
        "progress": queue.progress(rows, work.backlog),
        **modelled,
        "suggestions": suggestions(rows, agreeing),
        "agreement": quality.agreements(rows, work.questions, seed),
        "seats": [asdict(seat) for seat in seats],
        "survey": _survey(work),
        "thesis": thesis_tests(counted),
    }
    return {name: section for name, section in sections.items() if section}


def _survey(work: Work) -> list[Json]:
    tallies = []
    for name, (question, choices) in work.survey.items():
        latest = {row.annotator: row.answers[name] for row in work.annotations if name in row.answers}
        if counts := Counter(map(str, latest.values())):
            tallies.append({"question": question, "answers": {choice: counts[choice] for choice in choices}})
    return tallies
