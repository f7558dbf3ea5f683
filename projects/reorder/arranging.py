"""The queue of a live project: its topics, a new order or the one in force, and a chosen batch to lead it."""

from collections.abc import Sequence

import numpy as np

from ato.backend.store import Store
from ato.backend.stored_topics import NamedTopics
from ato.corpus.errors import AtoError
from ato.models.selection.names import check_strategy
from ato.ordering import Order, TopicSpace, order
from ato.ordering.batches import batch_sizes
from ato.ordering.placing import place
from ato.projects.reorder.snapshot import Snapshot
from ato.runtime import progress
from ato.studio.controls.registry import TAG_NAMES
from ato.studio.queue.ranks import Entry, Rank
from ato.studio.queue.state import OrderOptions


def find_topics(
    snapshot: Snapshot, store: Store, ranks: dict[int, Rank], options: OrderOptions, renew: bool
) -> NamedTopics:
    """The stored topics if they are those of the queue; else those that its groups show; else new ones."""
    state = snapshot.state
    old = state.options if state else OrderOptions()
    if not renew and (options.method, options.topics) == (old.method, old.topics):
        if (stored := NamedTopics.load(store)) and (state is None or not ranks or stored.name == state.topics):
            return stored
        if state is not None and ranks:
            texts = [snapshot.tasks[task_id].text for task_id in ranks]
            numbers = np.array([rank.topic for rank in ranks.values()])
            return NamedTopics(TopicSpace.from_groups(texts, numbers, method=options.method), state.topics)
    texts = [text for _, text in sorted(snapshot.read_all_texts().items())]
    return NamedTopics.of(TopicSpace.fit(texts, method=options.method, n_topics=options.topics, seed=options.seed))


class Arranger:
    def __init__(self, snapshot: Snapshot, options: OrderOptions, topics: TopicSpace) -> None:
        self._tasks, self._options, self._topics = snapshot.tasks, options, topics
        self._labelled = snapshot.project.fields["finished_task_number"]
        # Those who label the same documents do not thin one another's runs.
        self._sharing = max(options.annotators // snapshot.project.fields["maximum_annotations"], 1)

    def anew(self) -> list[Entry]:
        return self._ordered(list(self._tasks), self._options.batch_size)

    def completed(self, queue: Sequence[Entry]) -> list[Entry]:
        """With the tasks that it lacks; the others keep their order."""
        queued = [entry.task for entry in queue]
        added = sorted(self._tasks.keys() - set(queued))
        if not added:
            return list(queue)
        _, batch, topic = np.array(queue).T
        current = Order(np.arange(len(queue)), batch, topic, self._topics)
        joined = place(
            self._texts(queued), current, self._texts(added), encoder=self._options.encoder, seed=self._options.seed
        )
        return _entries([*queued, *added], joined)

    def next_batch_size(self) -> int:
        sizes = batch_sizes(
            len(self._tasks), batch_size=self._options.batch_size, annotators=self._sharing, n_labelled=self._labelled
        )
        return sizes[0]

    def led_by(self, chosen: set[int], queue: Sequence[Entry]) -> list[Entry]:
        """With the chosen tasks in front, as one batch."""
        rest = (entry._replace(batch=entry.batch + 1) for entry in queue if entry.task not in chosen)
        return [*self._ordered(sorted(chosen), len(chosen)), *rest]

    def _ordered(self, tasks: list[int], batch_size: int | None) -> list[Entry]:
        ordered = order(
            self._texts(tasks),
            method=self._options.method,
            batch_size=batch_size,
            annotators=self._sharing,
            n_labelled=self._labelled,
            encoder=self._options.encoder,
            topics=self._topics,
            seed=self._options.seed,
        )
        return _entries(tasks, ordered)

    def _texts(self, tasks: list[int]) -> list[str]:
        return [self._tasks[task].text for task in tasks]


def _entries(tasks: list[int], ordered: Order) -> list[Entry]:
    columns = (ordered.indices.tolist(), ordered.batch.tolist(), ordered.topic.tolist())
    return [Entry(tasks[index], batch, topic) for index, batch, topic in zip(*columns, strict=True)]


def choose_tasks(snapshot: Snapshot, strategy: str, model: str, count: int, options: OrderOptions) -> set[int]:
    """The next batch by a strategy, from the labels of the config's first control."""
    from ato.backend.training.label_cache import LabelCache
    from ato.models.selection.choosing import choose

    if not snapshot.project.config.controls:
        raise AtoError(f"--select needs a {TAG_NAMES} in the label config. Leave it out.")
    control = snapshot.project.config.controls[0]
    check_strategy(strategy, model, control.scale.kind)
    cache = LabelCache(snapshot.studio, snapshot.project)
    with progress.step("Reading labels"):
        cache.update()
    known = [
        example
        for task, example in sorted(cache.examples.items())
        if control.name in example.labels and task not in snapshot.tasks
    ]
    candidates = list(snapshot.tasks)
    texts = [*(task.text for task in snapshot.tasks.values()), *(example.text for example in known)]
    given = [example.labels[control.name] for example in known]
    labels = [*(None for _ in candidates), *given]
    picks = choose(
        texts,
        labels,
        control.scale_for(given),
        strategy=strategy,
        model=model,
        count=count,
        encoder=options.encoder,
        codebook=dict(snapshot.project.config.codebooks).get(control.name),
        seed=options.seed,
    )
    return {candidates[pick] for pick in picks}
