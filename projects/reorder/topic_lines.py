"""Keeping the page's topic line true to the order. Finished tasks keep the line that they were labelled under."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

from ato.ordering import TopicSpace
from ato.projects.reorder.snapshot import Snapshot
from ato.runtime import progress
from ato.studio.api.task_data import set_data
from ato.studio.page import topic_line
from ato.studio.queue.ranks import Entry


@dataclass(frozen=True)
class TopicLines:
    """What there is to write: the tasks that are to get each line, and the label config if it is to change."""

    tasks: dict[str, list[int]]
    label_config: str | None

    @classmethod
    def plan(cls, snapshot: Snapshot, queue: list[Entry], topics: TopicSpace, wanted: bool | None = None) -> Self:
        project, stale = snapshot.project, defaultdict(list)
        xml = topic_line.switched(project.fields["label_config"], wanted)
        if topic_line.is_in(xml):
            lines = {topic: topic_line.line_for(topic, topics.words(topic)) for topic in {each.topic for each in queue}}
            for entry in queue:
                if snapshot.tasks[entry.task].topic_line != lines[entry.topic]:
                    stale[lines[entry.topic]].append(entry.task)
        return cls(dict(stale), None if xml == project.fields["label_config"] else xml)

    @property
    def count(self) -> int:
        return sum(map(len, self.tasks.values()))

    def write(self, snapshot: Snapshot) -> None:
        """The topics that are served first are written first."""
        if self.tasks:
            with progress.step("Writing the topic lines", self.count) as advance:
                for line, tasks in self.tasks.items():
                    set_data(snapshot.studio, snapshot.project, tasks, topic_line.KEY, line, advance)
        if self.label_config:
            snapshot.studio.update_project(snapshot.project.id, label_config=self.label_config)
