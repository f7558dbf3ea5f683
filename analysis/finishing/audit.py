"""Reading an audit: how many of the labels that people have not made can be wrong.

The model's labels are frozen when an audit begins, so the pool holds a fixed number of wrong ones. The sample bounds
that number. Every wrong label that people then replace, in the sample or outside it, comes off the bound at no further
risk. In a search, the frozen label of every document is "not the class".

Whatever is unknown counts as wrong: a document of the sample that is unlabelled, skipped, deleted unseen or labelled
with a suggestion on screen, and every unlabelled document outside the pool.
"""

from dataclasses import dataclass, replace

import numpy as np

from ato.analysis.finishing.bounds import most_missed, most_wrong
from ato.analysis.finishing.goal import Project, agree, marks_at
from ato.analysis.finishing.state import Audit, Frozen, State


@dataclass(frozen=True)
class Evidence:
    """An audit set against today's project. The arrays have an entry for each document of the pool.

    Attributes:
        audit: With the newest verdicts.
        rows: In the project; -1 for a deleted document.
        order: The places of the pool in their random order.
        waiting: The rows of the sample that people have still to label, in that order.
        mended: Marks the wrong labels that people have replaced.
        most_wrong: The bound for all of the project's unlabelled documents.
    """

    audit: Audit
    rows: np.ndarray
    order: np.ndarray
    waiting: np.ndarray
    mended: np.ndarray
    most_wrong: int

    @property
    def sample(self) -> np.ndarray:
        return self.order[: self.audit.size]


def read_audit(state: State, audit: Audit, project: Project) -> Evidence:
    ids, rows = audit.ids, project.rows(audit.ids)
    order = state.shuffled(ids, state.tries)
    exists = rows >= 0
    labelled, is_open = marks_at(project.labelled, rows), marks_at(project.open, rows)
    differs = corrected(audit, project) if audit.find is None else marks_at(project.members(audit.find), rows)

    sample = order[: audit.size]
    seen = np.isin(np.arange(len(ids)), sample) & labelled
    # Once wrong, always wrong: or else a failed audit could be edited until it passed.
    wrong = np.isin(ids, audit.wrong) | seen & differs
    right = (np.isin(ids, audit.right) | seen & ~np.isin(ids, list(project.assisted))) & ~wrong
    audit = replace(audit, right=ids[right].tolist(), wrong=ids[wrong].tolist())

    if audit.find is None:
        in_pool = most_wrong(len(ids), len(sample), len(sample) - int(right.sum()), audit.risk)
    else:
        in_pool = most_missed(len(ids), np.flatnonzero(~right[order]), audit.risk)
    mended = differs | wrong & (labelled | ~exists)
    left = int((exists & ~labelled).sum())
    outside = int((~project.labelled).sum()) - left
    # People may find more than the bound allowed. That disproves it, and leaves no bound.
    inside = min(in_pool - int(mended.sum()), left) if in_pool >= mended.sum() else left
    waiting = sample[is_open[sample] & ~right[sample] & ~wrong[sample]]
    return Evidence(audit, rows, order, rows[waiting], mended, outside + inside)


def corrected(frozen: Frozen, project: Project) -> np.ndarray:
    """Marks the frozen labels that people have since answered otherwise."""
    rows, differs = project.rows(frozen.ids), np.zeros(len(frozen.ids), dtype=bool)
    places = np.flatnonzero(marks_at(project.labelled, rows)).tolist()
    for question in project.questions:
        labels, delta = frozen.labels[question.name], frozen.deltas[question.name]
        for place in places:
            answer = question.answers[rows[place]]
            vote = question.unweighed.get(int(frozen.ids[place]), answer)
            differs[place] |= not (agree(answer, labels[place], delta) and agree(vote, labels[place], delta))
    return differs
