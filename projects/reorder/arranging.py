"""The queue of a live project: a new order, or the one in force with what is missing from it."""

from collections.abc import Sequence

import numpy as np

from ato.ordering import Order, TopicSpace, order
from ato.ordering.batches import batch_sizes
from ato.ordering.placing import place
from ato.projects.reorder.ranking import Entry
from ato.projects.reorder.snapshot import Snapshot
from ato.studio.queue.notes import OrderOptions


class Arranger:
    def __init__(self, snapshot: Snapshot, shape: OrderOptions, topics: TopicSpace) -> None:
        self._tasks, self._shape, self._topics = snapshot.tasks, shape, topics
        self._labelled = snapshot.project.fields["finished_task_number"]
        # Those who label the same documents do not thin one another's runs.
        self._sharing = max(shape.annotators // snapshot.project.fields["maximum_annotations"], 1)

    def anew(self) -> list[Entry]:
        return self._ordered(list(self._tasks), self._shape.batch_size)

    def completed(self, queue: Sequence[Entry]) -> list[Entry]:
        """With the tasks that it lacks; the others keep their order."""
        queued = [entry.task for entry in queue]
        added = sorted(self._tasks.keys() - set(queued))
        if not added:
            return list(queue)
        _, batch, topic = np.array(queue).T
        current = Order(np.arange(len(queue)), batch, topic, self._topics)
        joined = place(
            self._texts(queued), current, self._texts(added), encoder=self._shape.encoder, seed=self._shape.seed
        )
        return _entries([*queued, *added], joined)

    def next_batch_size(self) -> int:
        sizes = batch_sizes(
            len(self._tasks), batch_size=self._shape.batch_size, annotators=self._sharing, n_labelled=self._labelled
        )
        return sizes[0]

    def led_by(self, chosen: set[int], queue: Sequence[Entry]) -> list[Entry]:
        """With the chosen tasks in front, as one batch."""
        rest = (entry._replace(batch=entry.batch + 1) for entry in queue if entry.task not in chosen)
        return [*self._ordered(sorted(chosen), len(chosen)), *rest]

    def _ordered(self, tasks: list[int], batch_size: int | None) -> list[Entry]:
        ordered = order(
            self._texts(tasks),
            method=self._shape.method,
            batch_size=batch_size,
            annotators=self._sharing,
            n_labelled=self._labelled,
            encoder=self._shape.encoder,
            topics=self._topics,
            seed=self._shape.seed,
        )
        return _entries(tasks, ordered)

    def _texts(self, tasks: list[int]) -> list[str]:
        return [self._tasks[task].text for task in tasks]


def _entries(tasks: list[int], ordered: Order) -> list[Entry]:
    columns = (ordered.indices.tolist(), ordered.batch.tolist(), ordered.topic.tolist())
    return [Entry(tasks[index], batch, topic) for index, batch, topic in zip(*columns, strict=True)]
