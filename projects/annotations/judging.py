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
from ato.studio.answers.questions import place_in_time
from ato.studio.answers.submissions import Origin, Submission

SUGGESTIONS = {Origin.ACCEPTED: "kept", Origin.CHANGED: "changed", Origin.UNKNOWN: None}

Document = tuple[Any, str | None]


class Doubted(NamedTuple):
    """One question about one document. `expected` is the model's answer, if there is a model."""

    ballot: Ballot
    verdict: Verdict
    doubt: Doubt
    expected: Label | None


@dataclass(frozen=True)
class Case:
    """A document that is worth a review. `questions` has those in doubt, by control."""

    document: Document
    questions: dict[str, Doubted]

    @property
    def task(self) -> Any:
        return self.document[0]

    @property
    def text(self) -> str:
        return self.document[1] or ""

    @property
    def odds(self) -> float:
        return max(each.doubt.odds for each in self.questions.values())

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
        self._submissions: dict[Document, list[Submission]] = defaultdict(list)
        self._tasks: dict[tuple[Document, Any], Any] = {}
        self._gold: dict[Document, Any] = {}
        for row, submission in history.submissions():
            self._submissions[row.document].append(submission)
            self._tasks[row.document, submission.id], self._gold[row.document] = row.task_id, row.gold
            if row.annotator_name or row.annotator not in self.names:
                self.names[row.annotator] = row.who
        self.texts = [text or "" for _, text in self._submissions]
        ballots = {document: questions.ballots(own) for document, own in self._submissions.items()}
        self._places: dict[str, dict[Document, int]] = {}
        self.consensus: dict[str, Consensus] = {}
        for name, control in self.controls.items():
            if answered := {document: own[name] for document, own in ballots.items() if name in own}:
                self._places[name] = {document: place for place, document in enumerate(answered)}
                texts = [text or "" for _, text in answered]
                self.consensus[name] = Voter(control).consensus(list(answered.values()), texts, with_model)

    def verdict(self, row: Annotation, control: str) -> Verdict | None:
        place = self._places.get(control, {}).get(row.document)
        return None if place is None else self.consensus[control].verdicts[place]

    def cases(self, due_only: bool = True) -> list[Case]:
        """The most doubtful first."""
        found: dict[Document, dict[str, Doubted]] = defaultdict(dict)
        for name, consensus in self.consensus.items():
            documents = list(self._places[name])
            for place, doubt in self._doubts[name].items():
                if (doubt.is_due or not due_only) and not self._is_gold(documents[place], name, doubt):
                    expected = opinion.label if (opinion := consensus.opinions[place]) else None
                    doubted = Doubted(consensus.ballots[place], consensus.verdicts[place], doubt, expected)
                    found[documents[place]][name] = doubted
        cases = [Case(document, own) for document, own in found.items()]
        return sorted(cases, key=lambda case: (-float(f"{case.odds:.5g}"), case.text))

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
                    "source": verdict.source.value,
                    "model": None if expected is None else spell(expected),
                    "answers": answers[::-1],
                    "text": case.text,
                }
            )
        return rows

    def label_errors(self) -> list[Json]:
        """The likely errors among the `cases`, as the report lists them: each by its latest answer."""
        found = []
        for case in (case for case in self.cases() if not case.is_disagreement):
            name, (ballot, _, _, expected) = max(case.questions.items(), key=lambda pair: pair[1].doubt.odds)
            vote, spell = ballot.votes[0], self.controls[name].spell
            labels = [each for each in self._submissions[case.document] if each.origin.is_label]
            latest = max(reversed(labels), key=place_in_time)
            found.append(
                {
                    "task_id": self._tasks[case.document, latest.id],
                    "annotation_id": latest.id,
                    "is_latest": place_in_time(latest) >= max(map(place_in_time, self._submissions[case.document])),
                    "annotator": self.names[vote.annotator],
                    "control": name,
                    "label": spell(vote.label),
                    "suggestion": SUGGESTIONS.get(latest.origin, "none"),
                    "expected": None if expected is None else spell(expected),
                    "text": case.text,
                }
            )
        return found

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
                "outvoted": sum(verdict.source is Source.MODEL for verdict in consensus.verdicts),
                "reviewed": sum(verdict.source is Source.REVIEWED for verdict in consensus.verdicts),
                "has_model": any(consensus.opinions),
                "is_checked_fairly": consensus.is_checked_fairly,
                "has_lone_pairs": bool(consensus.lone_pairs),
                "annotators": records(consensus, self.controls[name].spell, people),
                "confused_pairs": confused_pairs(consensus, self.controls[name].spell),
            }
            for name, consensus in self.consensus.items()
        ]

    def _is_gold(self, document: Document, name: str, doubt: Doubt) -> bool:
        """Whether the known answer confirms a final label that only a model doubts."""
        gold, final = self._gold[document], self.consensus[name].verdicts[self._places[name][document]]
        is_peoples = not doubt.is_disagreement and final.outvoted is None
        return is_peoples and gold is not None and self.controls[name].from_cell(gold) == final.label

    @cached_property
    def _doubts(self) -> dict[str, dict[int, Doubt]]:
        return {name: doubts(consensus) for name, consensus in self.consensus.items()}
