"""The consensus of a project or an export file, for `ato export`, `ato report` and `ato review`."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any, NamedTuple

from ato.analysis.annotations import Annotation
from ato.analysis.review.doubts import Doubt, doubts
from ato.analysis.review.records import confused_pairs, records
from ato.analysis.review.voter import Voter
from ato.corpus.consensus.ballots import IMPORT, Ballot, Source, Verdict
from ato.corpus.consensus.verdicts import Consensus
from ato.corpus.scale import Label
from ato.projects.annotations.history import History
from ato.runtime.json_types import Json
from ato.studio import survey
from ato.studio.answers.submissions import Submission


class Doubted(NamedTuple):
    """One question about one document. `expected` is the model's answer, if there is a model."""

    ballot: Ballot
    verdict: Verdict
    doubt: Doubt
    expected: Label | None


@dataclass(frozen=True)
class Case:
    """A document that is worth a review. `questions` has those in doubt, by control."""

    task: Any
    text: str
    questions: dict[str, Doubted]

    @property
    def chance(self) -> float:
        return max(each.doubt.chance for each in self.questions.values())

    @property
    def is_disagreement(self) -> bool:
        return any(each.doubt.is_disagreement for each in self.questions.values())


class Judged:
    """`consensus` has one for each control. With `with_model`, single labels get a model's opinion too."""

    def __init__(self, history: History, with_model: bool = False) -> None:
        questions, self.is_study = history.questions, history.is_study
        known = (name for name in history.controls if name in questions.controls and name not in survey.QUESTIONS)
        self.controls = {name: questions.controls[name] for name in known}
        self.names: dict[object, str] = {IMPORT: IMPORT}
        submissions: dict[tuple[Any, str | None], list[Submission]] = defaultdict(list)
        for row, submission in history.submissions():
            submissions[row.document].append(submission)
            if row.annotator_name or row.annotator not in self.names:
                self.names[row.annotator] = row.who
        self.texts = [text or "" for _, text in submissions]
        ballots = {document: questions.ballots(own) for document, own in submissions.items()}
        self._places: dict[str, dict[tuple[Any, str | None], int]] = {}
        self.consensus: dict[str, Consensus] = {}
        for name, control in self.controls.items():
            documents = [document for document, own in ballots.items() if name in own]
            if documents:
                self._places[name] = {document: place for place, document in enumerate(documents)}
                texts = [text or "" for _, text in documents]
                self.consensus[name] = Voter(control).consensus(
                    [ballots[d][name] for d in documents], texts, with_model
                )

    def verdict(self, row: Annotation, control: str) -> Verdict | None:
        place = self._places.get(control, {}).get(row.document)
        return None if place is None else self.consensus[control].verdicts[place]

    def cases(self, due_only: bool = True) -> list[Case]:
        """The most doubtful first."""
        found: dict[tuple[Any, str | None], dict[str, Doubted]] = defaultdict(dict)
        for name, consensus in self.consensus.items():
            documents = list(self._places[name])
            for place, doubt in self._doubts[name].items():
                if doubt.is_due or not due_only:
                    expected = opinion.label if (opinion := consensus.opinions[place]) else None
                    doubted = Doubted(consensus.ballots[place], consensus.verdicts[place], doubt, expected)
                    found[documents[place]][name] = doubted
        cases = [Case(task, text or "", own) for (task, text), own in found.items()]
        return sorted(cases, key=lambda case: -round(case.chance, 6))

    def listed(self, case: Case) -> list[Json]:
        """A row for each question in doubt."""
        rows = []
        for name, (ballot, verdict, doubt, expected) in case.questions.items():
            spell = self.controls[name].spell
            answers = [{"annotator": self.names[vote.annotator], "label": spell(vote.label)} for vote in ballot.votes]
            rows.append(
                {
                    "task_id": case.task,
                    "control": name,
                    "reason": "disagreement" if doubt.is_disagreement else "likely error",
                    "chance_wrong": round(doubt.chance, 3),
                    "final": spell(verdict.label),
                    "model": None if expected is None else spell(expected),
                    "answers": answers[::-1],
                    "text": case.text,
                }
            )
        return rows

    def team(self, annotations: Iterable[Annotation]) -> list[Json]:
        """For each control, its annotators' records and what became of their disagreements."""
        times: dict[object, list[float]] = defaultdict(list)
        for row in annotations:
            if row.is_timed:
                times[row.annotator].append(row.lead_time or 0.0)
        people: dict[Hashable, Json] = {
            who: {"annotator": name, "median_seconds": median(times[who]) if who in times else None}
            for who, name in self.names.items()
        }
        return [
            {
                "control": name,
                "kind": consensus.question.scale.kind.value,
                "shared": sum(len(ballot.votes) > 1 for ballot in consensus.ballots),
                "disagreements": sum(doubt.is_disagreement for doubt in self._doubts[name].values()),
                "reviewed": sum(verdict.source is Source.REVIEWED for verdict in consensus.verdicts),
                "has_model": any(consensus.opinions),
                "annotators": records(consensus, self.controls[name].spell, people),
                "confused_pairs": confused_pairs(consensus, self.controls[name].spell),
            }
            for name, consensus in self.consensus.items()
        ]

    @cached_property
    def _doubts(self) -> dict[str, dict[int, Doubt]]:
        return {name: doubts(consensus) for name, consensus in self.consensus.items()}
