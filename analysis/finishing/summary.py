"""A project's figures, and the facts that a methods paragraph needs."""

from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from ato.analysis.finishing.audit import Evidence, read_audit
from ato.analysis.finishing.bounds import fewest_wrong
from ato.analysis.finishing.figures import Estimate, Figures, count_left, measure, share_right
from ato.analysis.finishing.goal import CONFIDENCE, Goal, Project, agree
from ato.analysis.finishing.guesses import Forecasts, guess
from ato.analysis.finishing.state import State

MOST_LACKING = 0.1


@dataclass(frozen=True)
class Method:
    """How the labels came about.

    Attributes:
        random, chosen: How many documents were asked for at random at the start, and by the model's choice.
        audits: How many were begun. The rest is about the last one.
        pool, sample: How many documents it was drawn from, and how many it drew.
        wrong: In the sample: the model's wrong labels, or the members of the class that the search had missed.
        unanswered: Documents of the sample with no fair answer, which the bound counts as wrong.
        mended: Wrong labels or missed members that people met outside the sample, after it was drawn.
        risk: This audit's part of the 5%.
    """

    total: int
    labelled: int
    random: int
    chosen: int
    audits: int
    pool: int = 0
    sample: int = 0
    wrong: int = 0
    unanswered: int = 0
    mended: int = 0
    risk: float = 0.0
    confidence: float = CONFIDENCE


@dataclass(frozen=True)
class Summary:
    """`asdict` gives the JSON. The intervals are two-sided; the guarantee, `Step.low`, is a one-sided bound.

    Attributes:
        accuracy, machine_accuracy: On all the questions at once.
        recall, found: For a search: the share of the class that people have labelled, and their number.
        questions: By name. Empty where there is no random sample, and then `why_none` says so.
    """

    method: Method
    questions: dict[str, Figures]
    accuracy: Estimate | None = None
    machine_accuracy: Estimate | None = None
    recall: Estimate | None = None
    found: int | None = None
    why_none: str | None = None


def summarise(
    goal: Goal | None,
    state: State,
    project: Project,
    forecasts: Forecasts | None = None,
    random: frozenset[int] = frozenset(),
) -> Summary:
    """The figures of the data set that `guesses.machine_labels` completes. Give the state that `step` returned.

    Args:
        forecasts: Needed only before an audit, and for unlabelled tasks that the audit's pool lacks.
        random: Without a goal: the ids of labelled documents that are a uniform sample of those still unlabelled.
    """
    audit, names = state.audit, {question.name for question in project.questions}
    evidence = read_audit(state, audit, project) if audit and (goal or audit.labels.keys() == names) else None
    method = _method(state, project, evidence)
    if goal and goal.find is not None:
        return _of_search(goal, project, method, evidence)
    left = np.flatnonzero(~project.labelled)
    guesses = guess(goal, project, forecasts) if forecasts else {}
    labels = {name: dict(enumerate(each.labels)) for name, each in guesses.items()}
    deltas = {name: each.delta for name, each in guesses.items()}
    sample: np.ndarray = np.empty(0, dtype=int)
    since = sample
    if len(left) and evidence:
        rows, audit = evidence.rows, evidence.audit
        unaudited = len(np.setdiff1d(left, rows))
        if len(evidence.waiting) > max(1, MOST_LACKING * method.sample):
            return Summary(method, {}, why_none="The audit is not finished, so there are no figures yet.")
        if unaudited > (MOST_LACKING * len(left) if forecasts else 0):
            why = f"{unaudited:,} of the model's tasks had no chance to be audited, so there are no figures."
            return Summary(method, {}, why_none=why)
        for name, frozen in audit.labels.items():
            labels[name] = labels.get(name, {}) | dict(zip(rows.tolist(), frozen, strict=True))
        deltas = audit.deltas
        sample = np.flatnonzero(project.among([*audit.right, *audit.wrong]) & project.labelled)
        since = np.setdiff1d(np.intersect1d(rows, np.flatnonzero(project.labelled)), sample)
    elif len(left) and forecasts and not state.chosen:
        # A batch is labelled in topic order, so of the first one only an unbroken start of its draw is a fair sample.
        unassisted = set(project.numbers[project.labelled].tolist()) - project.assisted
        unbroken_start = set(takewhile(unassisted.__contains__, state.random))
        sample = np.flatnonzero(project.among(unassisted & random | unbroken_start))

    questions, mistaken, replaced = {}, set(), set()
    for question in project.questions:
        name, delta = question.name, deltas.get(question.name)
        pairs = {row: (question.answers[row], labels[name][row]) for row in [*sample.tolist(), *since.tolist()]}
        mistaken |= {row for row, pair in pairs.items() if not agree(*pair, delta)}
        machine = [labels[name][row] for row in left.tolist()] if labels else []
        overruled = {} if goal else question.outvoted
        rows = project.rows(list(overruled))
        outvoted = {row: (question.answers[row], label) for row, label in zip(rows, overruled.values(), strict=True)}
        replaced |= {row for row, pair in outvoted.items() if not agree(*pair, delta)}
        sampled, seen = ([pairs[row] for row in rows] for rows in (sample, since))
        figures = measure(question, machine, sampled, delta, seen, list(outvoted.values()))
        if figures is None or len(machine) < len(left):
            why = "No random sample of the unlabelled documents has been labelled, so there are no figures for them."
            return Summary(method, {}, why_none=why)
        questions[name] = figures
    hits, hits_since = (len(mistaken.intersection(rows.tolist())) for rows in (sample, since))
    wrong = count_left(hits, len(sample), hits_since, len(since), len(left))
    # Each is estimated by itself, but all the answers together are never right more often than one of them.
    alone = [
        (1 - each.accuracy.estimate) * len(project) - len(replaced) for each in questions.values() if each.accuracy
    ]
    wrong = replace(wrong, estimate=min(max([wrong.estimate, *alone]), wrong.high))
    of_machine = share_right(wrong, len(left)) if len(left) else None
    return Summary(method, questions, share_right(wrong.plus(len(replaced)), len(project)), of_machine)


def _method(state: State, project: Project, evidence: Evidence | None) -> Method:
    counts = len(project), int(project.labelled.sum()), len(state.random), state.chosen, state.tries
    if evidence is None:
        return Method(*counts)
    audit, sample = evidence.audit, evidence.sample
    unanswered = len(sample) - len(audit.right) - len(audit.wrong)
    mended = int(evidence.mended.sum() - evidence.mended[sample].sum())
    return Method(*counts, len(audit.ids), len(sample), len(audit.wrong), unanswered, mended, audit.risk)


def _of_search(goal: Goal, project: Project, method: Method, evidence: Evidence | None) -> Summary:
    question, left = project.questions[0], method.total - method.labelled
    found, answered = int(project.members(goal.find).sum()), method.sample - method.unanswered
    if not method.total or (left and (evidence is None or not answered)):
        return Summary(method, {}, found=found, why_none="There is no audit yet to tell how many have been missed.")
    missed = count_left(method.wrong, answered, method.mended, max(method.pool - answered - left, 0), left)
    # A search's sample has so few members that Wilson's low end would be too high.
    fewest = fewest_wrong(method.pool, answered, method.wrong, (1 - CONFIDENCE) / 2) - method.wrong - method.mended
    # The audit stopped when it looked good, so only its own bound is safe on that side.
    most = max(evidence.most_wrong if evidence else 0, missed.estimate)
    size = Estimate(missed.estimate, min(max(fewest, 0), missed.low), most).plus(found)
    recall = Estimate(*(found / count if count else 1.0 for count in (size.estimate, size.high, size.low)))
    share = Estimate(*(count / method.total for count in (size.estimate, size.low, size.high)))
    figures = Figures(answered, recall={goal.find: recall}, shares={goal.find: share})
    return Summary(method, {question.name: figures}, recall=recall, found=found)
