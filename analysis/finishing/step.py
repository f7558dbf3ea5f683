"""One step toward a goal: a pure function of the goal, the stored state, the labels and the model.

Call `step` whenever `Step.next_batch` labels have been made, or at any other time: a call with nothing new changes
nothing. Store `Step.state` before anyone sees `Step.queue`, and keep suggestions off `Step.blind`.
"""

import json
from dataclasses import dataclass, replace
from typing import Literal

from ato.analysis.finishing.batches import Model, toward_accuracy, toward_recall
from ato.analysis.finishing.figures import tally
from ato.analysis.finishing.goal import Goal, Project
from ato.analysis.finishing.standing import Standing
from ato.analysis.finishing.state import State
from ato.corpus.tables.names import quoted

NEARLY_ALL, FEW_LEFT = 0.8, 0.05
LONG_SEARCH = 200


@dataclass(frozen=True)
class Step:
    """Where a project stands, and what people should label next. `summary.summarise` gives the figures.

    Attributes:
        phase: "done" holds only while the goal is met: new tasks or a higher goal take it back.
        queue: The ids to label, earlier batches first. Empty when done, or if only skipped documents are left.
        batch: Those of them that this step added. Their order is free, so put them in topic order.
        blind: The ids that must show no suggestion. Some may not be queued yet.
        next_batch: How many labels to make before the next step.
        low: The accuracy or the recall that is guaranteed now, with 95% confidence.
        labels_left: The forecast, audit included; None until the model has seen enough labels.
        most_labels_left: The same if the model learnt no more.
        warning: A sentence for the admin, if the goal will take nearly every label or cannot be met.
    """

    state: State
    phase: Literal["labelling", "auditing", "done"]
    queue: list[int]
    batch: list[int]
    blind: list[int]
    next_batch: int
    labelled: int
    total: int
    low: float
    labels_left: int | None
    most_labels_left: int | None
    warning: str | None


def step(goal: Goal, state: State, project: Project, model: Model | None, ahead: int = 0) -> Step:
    """Read the labels, and queue a batch if one is due.

    Args:
        model: None only looks, as a status does: nothing is queued, and the state need not be stored.
        ahead: A batch is due when no more than this many are still queued, so that nobody runs out of work.
    """
    goal.check(project.questions)
    now = Standing(goal, _restated(goal, state, project), project)
    before = now.queue
    if model and not now.is_done and len(before) <= ahead and now.free.any():
        choose = toward_accuracy if goal.find is None else toward_recall
        now = Standing(goal, choose(now, model, 2 * ahead), project)
    queue, labelled = [] if now.is_done else now.queue, now.labelled
    audit = now.evidence.audit if now.evidence else None
    blind = project.among(now.state.random)
    if now.evidence:
        blind |= project.among(now.evidence.audit.ids[now.evidence.sample if goal.find is None else slice(None)])
    is_auditing = now.evidence is not None and len(now.evidence.waiting) > 0
    left = [min(max(end - labelled, len(queue)), int(project.open.sum())) for end in now.state.left]
    likely, most = (0, 0) if now.is_done else left or (None, None)
    return Step(
        state=replace(now.state, queued=queue, audit=audit),
        phase="done" if now.is_done else "auditing" if is_auditing else "labelling",
        queue=queue,
        batch=queue[len(before) :],
        blind=[] if now.is_done else project.numbers[blind & ~project.labelled].tolist(),
        next_batch=len(queue) - ahead if len(queue) > ahead else len(queue),
        labelled=labelled,
        total=len(project),
        low=now.low,
        labels_left=likely,
        most_labels_left=most,
        warning=None if now.is_done else _warning(now, likely),
    )


def _restated(goal: Goal, state: State, project: Project) -> State:
    """Without an audit that no longer speaks of what is asked. The count of audits stays."""
    subject = json.dumps([goal.find, goal.delta, sorted(question.name for question in project.questions)])
    if subject != state.subject:
        return replace(state, subject=subject, queued=[], searched=[], trial=None, left=[], audit=None)
    frozen = state.audit.labels if state.audit else {}
    for question in project.questions:
        scale, used = question.scale, tally(frozen.get(question.name, []))
        if scale.choices and not scale.open and not used.keys() <= set(scale.choices):
            return replace(state, trial=None, audit=None)
    return state


def _warning(now: Standing, labels_left: int | None) -> str | None:
    labelled, total, skipped = now.labelled, len(now.project), now.skipped
    if now.goal.find is not None and not now.found.any() and labelled >= LONG_SEARCH:
        return f"None of {labelled:,} labels is {quoted(now.goal.find)}. Give --seed-words that such documents use."
    # A search's room grows with what it finds, so it is known only once there is a forecast.
    if skipped > now.allowed and (now.goal.find is None or labels_left is not None or not now.project.open.any()):
        return (
            f"Skipped tasks count against the goal, which has room for {now.allowed:,}, and there are {skipped:,}. "
            "Label or delete some of them."
        )
    if labels_left is not None and labelled + labels_left >= NEARLY_ALL * total and labels_left > FEW_LEFT * total:
        return f"This goal will take nearly every label: about {labels_left:,} more. A lower goal would take fewer."
    return None
