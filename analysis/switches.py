"""What changes of topic cost a whole queue.

If a label takes c times as long after a change of topic, a queue that changes topic on a share s of its steps takes
1 + s (c - 1) for each label. Two orders of the same documents differ only in s. So the saving of one against the other
follows from c, and so does its interval.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ato.analysis.annotations import Annotation, group_by
from ato.analysis.intervals import Z
from ato.analysis.saving import Saving, Trait, estimate_saving, stretch
from ato.ordering import TopicSpace
from ato.ordering.batches import batch_sizes

CHANCE_DEVIATIONS = 3
TOPIC_FITS = 5
RECENT = 2000
CHARACTERS = 2000


@dataclass(frozen=True)
class Steps:
    """The rows that follow another of the same annotator, and the share of them that changed topic.

    Attributes:
        random_switch_rate: That share if the same documents had come in random order.
    """

    rows: Sequence[Annotation]
    switch_rate: float
    random_switch_rate: float

    @classmethod
    def of(cls, annotations: Iterable[Annotation]) -> "Steps":
        rows = [row for row in annotations if row.topic_switch is not None and row.sequence > 1]
        random_switches = 0.0
        for own in group_by(rows, lambda row: row.numbering).values():
            sizes = np.array(list(Counter(row.topic for row in own).values()))
            random_switches += len(own) - sizes @ (sizes - 1) / max(len(own) - 1, 1)
        count = max(len(rows), 1)
        return cls(rows, sum(bool(row.topic_switch) for row in rows) / count, float(random_switches / count))

    @classmethod
    def served(cls, annotations: Iterable[Annotation]) -> "Steps":
        """The steps between tasks that ato had placed, by the groups that it put them in."""
        placed = (row for row in annotations if row.group_switch is not None)
        return cls.of(replace(row, topic=row.group, topic_switch=row.group_switch) for row in placed)

    @property
    def is_grouped(self) -> bool:
        """Whether the topic changed less often than chance can explain."""
        rate = self.random_switch_rate
        return bool(self.switch_rate < rate - CHANCE_DEVIATIONS * np.sqrt(rate * (1 - rate) / max(len(self.rows), 1)))

    def staying_saves(self, cluster: Trait = stretch, is_randomised: bool = False) -> Saving | None:
        """A label on the same topic as the one before, against a label after a change."""
        # A large topic follows itself more often, and may be a quick one: hence the allowance for topic.
        traits = (lambda row: (row.numbering, row.topic), lambda row: row.was_suggested, lambda row: row.after_break)
        return estimate_saving(self.rows, lambda row: not row.topic_switch, cluster, () if is_randomised else traits)


def whole_queue(staying: Saving, switch_rate: float, other_switch_rate: float) -> Saving:
    """What a queue with one switch rate saves against a queue with another."""

    def saved(percent: float) -> float:
        own, other = (rate + (1 - rate) * (1 - percent / 100) for rate in (switch_rate, other_switch_rate))
        return 100 * (1 - own / other)

    low, high = sorted([saved(staying.low), saved(staying.high)])
    return replace(staying, percent=saved(staying.percent), low=low, high=high)


def possible_saving(annotations: Sequence[Annotation]) -> tuple[Saving | None, bool]:
    """What ordering might save a queue that was not ordered, and whether the queue looks partly grouped already.

    Topics found from the texts depend on the draw. So the estimates of several draws are pooled, and the differences
    between them widen the interval (Rubin's rule).
    """
    recent = sorted(annotations, key=lambda row: row.created_at or "")[-RECENT:]
    rows = [row for own in group_by(recent, lambda row: row.who).values() for row in own if row.text]
    texts = [(row.text or "")[:CHARACTERS] for row in rows]
    found, grouped = [], []
    for draw in range(TOPIC_FITS if rows else 0):
        topics = TopicSpace.fit(sorted(set(texts)), seed=draw).assign(texts).tolist()
        steps = Steps.of(
            replace(row, topic=topic, topic_switch=topic != topic_before, numbering=0)
            for (before, topic_before), (row, topic) in pairwise(zip(rows, topics, strict=True))
            if before.annotator == row.annotator and before.sequence + 1 == row.sequence
        )
        grouped.append(steps.is_grouped)
        if staying := steps.staying_saves():
            found.append(whole_queue(staying, min(_ordered_switch_rate(topics), steps.switch_rate), steps.switch_rate))
    is_grouped = 2 * sum(grouped) > TOPIC_FITS
    return (_pooled(found) if len(found) == TOPIC_FITS else None), is_grouped


def _ordered_switch_rate(topics: Sequence[int]) -> float:
    """An ordered queue has one group for each topic that falls into a batch."""
    shares = np.bincount(topics) / len(topics)
    groups = sum(np.sum(1 - (1 - shares) ** size) for size in batch_sizes(len(topics), batch_size=None))
    return float(groups / len(topics))


def _pooled(savings: Sequence[Saving]) -> Saving:
    percents, lows, highs = np.array([(one.percent, one.low, one.high) for one in savings]).T
    between = (1 + 1 / len(savings)) * Z**2 * percents.var(ddof=1)
    below, above = (float(np.sqrt(np.mean((bounds - percents) ** 2) + between)) for bounds in (lows, highs))
    percent = float(percents.mean())
    return replace(savings[0], percent=percent, low=percent - below, high=percent + above)
