"""How far annotators agree on each control."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Protocol, cast

from ato.analysis.agreement import FEWEST_TASKS, agreement
from ato.analysis.annotations import Annotation, blind_ids, group_by, latest_of_each
from ato.analysis.review import voter
from ato.analysis.review.span_agreement import span_agreement
from ato.corpus.scale import Kind, Label
from ato.corpus.spans import Spans
from ato.corpus.spellings.quantities import MOST_RATINGS
from ato.runtime.json_types import Json

ENOUGH_BLIND_TASKS = 30
_POINT = re.compile(r"([-+]?\d{1,2})(?:[ :)].*|\. .*)?")


class Question(voter.Question, Protocol):
    """What the report needs of a control. `studio.controls.control.Control` describes each member."""

    @property
    def name(self) -> str: ...
    @property
    def agreement_kind(self) -> Kind: ...
    def for_agreement(self, label: Label) -> Label: ...
    def from_cell(self, cell: Any) -> Label | None: ...
    def spell(self, label: Label) -> str: ...


def agreements(annotations: Sequence[Annotation], questions: Sequence[Question]) -> Json:
    """Only unassisted labels count. Where someone labelled a task twice, their last such label does.

    Those of the blind sample are used if they are enough. The others `lean_hard`: the model was unsure of their tasks.
    """
    blind = blind_ids(annotations)
    documents = [rows for rows in group_by(annotations, lambda row: row.document).values() if len(rows) > 1]
    found, spans, unmeasured = [], [], {}
    for question in questions:
        unassisted = (
            [row for row in rows if question.name in row.labels and not row.was_suggested] for rows in documents
        )
        several = [latest for rows in unassisted if len(latest := latest_of_each(rows)) > 1]
        sample = [own for rows in several if len(own := [row for row in rows if id(row) in blind]) > 1]
        lean_hard = len(sample) < min(len(several), ENOUGH_BLIND_TASKS)
        used = several if lean_hard else sample
        tasks = [[question.for_agreement(row.labels[question.name]) for row in rows] for rows in used]
        if len(tasks) < FEWEST_TASKS:
            unmeasured[question.name] = "few"
        elif question.agreement_kind is Kind.SPANS:
            if on_spans := span_agreement(cast(list[list[Spans]], tasks)):
                spans.append({"control": question.name, **on_spans})
            else:
                unmeasured[question.name] = "no_spans"
        elif (result := agreement(tasks, question.agreement_kind)) is None:
            unmeasured[question.name] = "same"
        else:
            about = {"control": question.name, "verdict": result.verdict, "lean_hard": lean_hard}
            found.append(about | asdict(result) | (_as_scale(tasks) if question.agreement_kind is Kind.CLASS else {}))
    shared = [
        own for own in documents if len(latest_of_each(row for row in own if row.answers and not row.skipped)) > 1
    ]
    others = {name for rows in shared for row in rows for name in row.answers} - {each.name for each in questions}
    unmeasured |= dict.fromkeys(sorted(others), "kind")
    return {
        "agreement": found,
        "span_agreement": spans,
        "no_agreement": [{"control": name, "reason": reason} for name, reason in unmeasured.items() if shared],
        "assisted_overlap": sum(any(row.was_suggested for row in rows) for rows in shared),
    }


def _as_scale(tasks: Sequence[Sequence[Label]]) -> Json:
    """Choices like "4" or "4 - agree" may be class codes or a scale, and nothing declares which."""
    matches = {label: _POINT.fullmatch(str(label)) for labels in tasks for label in labels}
    points = {label: int(match[1]) for label, match in matches.items() if match}
    if not 3 <= len(matches) <= MOST_RATINGS or len(set(points.values())) < len(matches):
        return {}
    ordinal = agreement([[points[label] for label in labels] for labels in tasks], Kind.RATING)
    return {"as_scale": asdict(ordinal)} if ordinal else {}
