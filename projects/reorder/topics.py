"""A live project's topics, which stay as they are until the admin asks for new ones."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from ato.backend.store import Store
from ato.ordering import TopicSpace
from ato.projects.reorder.snapshot import Snapshot
from ato.studio.queue.notes import OrderOptions
from ato.studio.queue.ranks import Rank


@dataclass(frozen=True)
class Topics:
    """`name` is the note's word for them. It outlives a rebuilt `space`, which is only near the lost one."""

    space: TopicSpace
    name: str
    is_stored: bool = False

    def save(self, store: Store) -> None:
        if not self.is_stored:
            store.save("topics", self.space)
            store.write("topic-names", {_fingerprint(self.space): self.name})


def fingerprint(value: object) -> str:
    return blake2b(repr(value).encode(), digest_size=4).hexdigest()


def settle_topics(snapshot: Snapshot, store: Store, ranks: dict[int, Rank], shape: OrderOptions, renew: bool) -> Topics:
    """The stored topics if they are those of the queue; else those that its groups show; else new ones."""
    note = snapshot.note
    old = note.shape if note else OrderOptions()
    if not renew and (shape.method, shape.topics) == (old.method, old.topics):
        if (space := store.load("topics")) is not None:
            name = store.read("topic-names").get(_fingerprint(space), _fingerprint(space))
            if note is None or not ranks or name == note.topics:
                return Topics(space, name, is_stored=True)
        if note is not None and ranks:
            texts = [snapshot.tasks[task_id].text for task_id in ranks]
            numbers = np.array([rank.topic for rank in ranks.values()])
            return Topics(TopicSpace.from_groups(texts, numbers, method=shape.method), note.topics)
    space = TopicSpace.fit(snapshot.all_texts(), method=shape.method, n_topics=shape.topics, seed=shape.seed)
    return Topics(space, _fingerprint(space))


def _fingerprint(space: TopicSpace) -> str:
    return fingerprint([space.words(topic) for topic in range(len(space))])
