"""Choosing the next batch for each kind of goal. Each function returns the state with that batch asked for."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from ato.analysis.finishing import planning
from ato.analysis.finishing.audit import Evidence, corrected
from ato.analysis.finishing.goal import Goal, Project, agree, marks_at
from ato.analysis.finishing.guesses import Forecasts, Guesses, guess, with_frozen
from ato.analysis.finishing.standing import Standing
from ato.analysis.finishing.state import Frozen, State

MENDING_SHARE = 0.25
"""An audit begins once the labels that would follow it are no more than this share of its own, and waiting
would save less than a batch."""
AUDIT_AGAIN = 0.7
"""A new audit must promise to take at most this share of the labels that the old one still needs."""
MOST_ON_TRIAL = 500
WINDOW_SHARE, SMALLEST_WINDOW, LARGEST_WINDOW = 0.03, 30, 600
TAIL, HIDDEN_SHARE = 1.5, 0.015
"""A search is taken to have missed this many for each that it lately found, and this share of all that it found."""


class Model(Protocol):
    """`fitting.Fitter` is one. It is called only when a new batch is due, so it may fit lazily."""

    def forecasts(self, project: Project, state: State) -> Forecasts:
        """For an accuracy."""

    def likeness(self, goal: Goal, project: Project, state: State) -> np.ndarray:
        """For a search: a score for each document, higher where it is likelier to be in the class."""


def toward_accuracy(now: Standing, model: Model, least: int) -> State:
    """A random batch; the least sure until the rest seems good enough; the audit; the likeliest errors left."""
    state, project = now.state, now.project
    if not state.random:
        rows = now.at_random(max(planning.random_labels(len(project)), least))
        batch = project.numbers[rows].tolist()
        return replace(state, queued=now.queue + batch, random=batch)
    guesses = guess(now.goal, project, model.forecasts(project, state))
    shift, ceiling = _tried(state.trial, project)
    doubts, allowed = planning.shifted(_doubts(guesses)[now.free], shift), now.allowed - now.skipped
    start, size = now.labelled + len(now.queue), max(planning.batch_size(now.labelled), least)

    if now.evidence:
        audited = _as_audited(now.evidence.audit, project, guesses)
        chances = planning.shifted(_doubts(audited), shift)
        unforeseen = _unforeseen(now.evidence, chances[now.free & ~now.outside])
        chances = np.where(now.outside, 2.0, chances + unforeseen)
        likely = np.where(now.outside, 1.0, np.minimum(chances, ceiling))
        doubts = np.minimum(doubts + unforeseen, ceiling)
        if len(now.evidence.waiting):
            # The bound counts the sample's last documents as wrong for now, so it is too early to judge by.
            return now.with_chosen(now.best(chances, max(least, planning.SMALLEST_BATCH)))
        mending = int(planning.labels_to_mend(likely[now.free], now.most_wrong - now.allowed))
        if planning.labels_ahead(doubts, start, allowed, now.next_risk)[0] >= AUDIT_AGAIN * mending:
            rows = now.best(chances, max(min(size, mending), least, planning.SMALLEST_BATCH))
            trial = now.freeze(rows[~now.outside[rows]][:MOST_ON_TRIAL], audited)
            return replace(now.with_chosen(rows), trial=trial, left=[start + mending] * 2)

    plan = planning.plan_audit(doubts, allowed, now.next_risk)
    ends = [start + more for more in planning.labels_ahead(doubts, start, allowed, now.next_risk)]
    is_ready = plan.mending <= MENDING_SHARE * plan.audit and start + plan.labels <= ends[0] + size
    if is_ready and plan.labels < len(doubts) - max(allowed, 0):
        return replace(now.with_audit(plan.audit, guesses), left=[start + plan.labels] * 2)
    size = min(size, max(len(doubts) - allowed, least, 1))
    rows = now.best(-np.min([each.lead for each in guesses.values()], axis=0), size)
    return replace(now.with_chosen(rows), trial=now.freeze(rows[-MOST_ON_TRIAL:], guesses), left=ends)


def _doubts(guesses: dict[str, Guesses]) -> np.ndarray:
    return 1 - np.prod([each.confidence for each in guesses.values()], axis=0)


def _tried(trial: Frozen | None, project: Project) -> tuple[float, float]:
    """From the last chosen batch: the bias of the model's doubts, and a share of errors that no later batch will pass.

    Held-out labels cannot tell this. Each was chosen because no other label taught what it does.
    """
    if trial is None:
        return 0.0, 1.0
    seen, wrong = np.isin(trial.ids, project.numbers[project.labelled]), int(corrected(trial, project).sum())
    doubts = 1 - np.prod(list(trial.confidence.values()), axis=0)
    return planning.bias(doubts[seen], wrong), (wrong + 1) / (int(seen.sum()) + 1)


def _unforeseen(evidence: Evidence, doubts: np.ndarray) -> float:
    """The share of the pool's open documents that the audit shows to be wrong, beyond what the model suspects."""
    audit = evidence.audit
    answered = len(audit.right) + len(audit.wrong)
    if not answered or not len(doubts):
        return 0.0
    wrong = len(audit.wrong) / answered * len(audit.ids) - evidence.mended.sum()
    return float(max(wrong - doubts.sum(), 0) / len(doubts))


def _as_audited(audit: Frozen, project: Project, guesses: dict[str, Guesses]) -> dict[str, Guesses]:
    """The frozen labels, each with today's model's confidence in it: that of its second choice, if they differ."""
    audited = {}
    for name, frozen in with_frozen(audit, project, guesses).items():
        today = guesses[name]
        same = [agree(old, new, frozen.delta) for old, new in zip(frozen.labels, today.labels, strict=True)]
        second = np.minimum(today.confidence - today.lead, today.confidence)
        audited[name] = replace(frozen, confidence=np.where(same, today.confidence, second))
    return audited


def toward_recall(now: Standing, model: Model, least: int) -> State:
    """The likeliest members, for as long as they shorten the audit by more than they cost; then the audit."""
    state, project, evidence = now.state, now.project, now.evidence
    window = int(np.clip(WINDOW_SHARE * len(project), SMALLEST_WINDOW, LARGEST_WINDOW))
    found, pool = int(now.found.sum()), int(now.free.sum())
    lately = int(now.found[project.among(state.searched[-window:])].sum())
    missed, allowed = TAIL * lately + HIDDEN_SHARE * found, now.allowed - now.skipped
    start = now.labelled + len(now.queue)

    def audit_size(missed: float, risk: float = now.next_risk) -> int:
        return planning.search_audit_size(pool, np.empty(0), 0, min(missed, pool), allowed, risk)

    if evidence and len(evidence.audit.wrong) > evidence.audit.followed:
        # A member that the audit met may be one of a kind that the model had not seen.
        audit = replace(evidence.audit, followed=len(evidence.audit.wrong))
        state = replace(state, audit=audit, searched=state.searched[-window:][window // 4 :])
    risk = evidence.audit.risk if evidence else now.next_risk
    is_dry = len(state.searched) >= window and audit_size(missed + lately, risk) - audit_size(missed, risk) <= window
    if found and is_dry and missed <= max(allowed, 1):
        if evidence is None:
            return replace(now.with_audit(max(window, least), {}), left=[start + audit_size(missed)] * 2)
        if now.outside.sum() > audit_size(missed):
            return toward_recall(Standing(now.goal, replace(state, audit=None, searched=[]), project), model, least)
        if not now.outside.any():
            return _audit_further(now, evidence, missed, max(least, planning.SMALLEST_BATCH))
        return now.with_chosen(now.best(now.outside.astype(float), max(min(window, int(now.outside.sum())), least)))

    size = max(min(planning.batch_size(now.labelled, planning.SMALLEST_SEARCH_BATCH), window), least)
    rows = now.best(model.likeness(now.goal, project, state), size)
    if not found and state.searched:
        # The description may be pointing the wrong way, so half of the batch is left to chance.
        rows = np.union1d(rows[: (size + 1) // 2], now.at_random(size // 2))
    left = state.left
    slowing = now.found[project.among(state.searched[-min(window, now.labelled // 2) :])].sum()
    # Members that were labelled before the search began say nothing of how many there are.
    if evidence is None and state.searched and 4 * slowing < found:
        left = [start + window + audit_size(share * found) for share in (2 * HIDDEN_SHARE, 4 * HIDDEN_SHARE)]
    searched = (state.searched + project.numbers[rows].tolist())[-window:]
    return replace(now.with_chosen(rows), audit=state.audit, searched=searched, left=left)


def _audit_further(now: Standing, evidence: Evidence, missed: float, least: int) -> State:
    """Ask for as many as would end the audit if no more members turned up, in parts so that those are followed up."""
    audit, pool = evidence.audit, len(evidence.order)
    known = np.flatnonzero(np.isin(audit.ids[evidence.sample], audit.wrong))
    mended = int(evidence.mended.sum()) - len(known)

    def more(missed: float) -> int:
        allowed = now.allowed - now.skipped + mended
        return planning.search_audit_size(pool, known, audit.size, missed, allowed, audit.risk) - audit.size

    count = max(min(more(mended), max(audit.size // 2, least)), least)
    # Documents that people have labelled for other reasons join the sample for nothing.
    ahead = np.flatnonzero(marks_at(now.free, evidence.rows[evidence.order[audit.size :]]))
    if not len(ahead):
        return now.with_chosen(now.at_random(least))
    size = audit.size + int(ahead[:count][-1]) + 1
    left = [now.labelled + more(mended + factor * missed) for factor in (1, 2)]
    return replace(now.state, audit=replace(audit, size=size), left=left)
