"""Simulated annotators and an admin act at random on a real server, and the project still finishes.

ATO_TEST_WALKS sets the number of seeds.
"""

import os
import random
from collections import Counter

import pytest

from ato.studio.api.client import Studio, where
from ato.studio.api.predictions import add_predictions
from ato.studio.api.views import read_views
from ato.studio.queue.carriers import pre_label
from tests.people import Annotator
from tests.queues import faults, lanes, run, settings_of
from tests.reviews import rating, reviews
from tests.servers import start_studio

SEEDS = int(os.environ.get("ATO_TEST_WALKS", 2))
TASKS = 9
STEPS = 26


class Walk:
    """`pages` has the tab that each person's page was opened on, as it was then; None stands for Label All Tasks."""

    def __init__(self, studio, project, people, chance, with_lanes, is_mended):
        self.is_mended = is_mended
        self.studio, self.project, self.people, self.chance = studio, project, people, chance
        self.team = tuple(person.email for person in people) if with_lanes else ()
        self.pages, self.open = dict.fromkeys(people), dict.fromkeys(people)
        self.first_settings, self.by_button, self.by_lane = None, set(), set()

    def fetch(self, person):
        page = self.pages[person]
        self.open[person] = task = person.next_task(self.project.id, page)
        if task:
            (self.by_lane if page else self.by_button).add(task["id"])
        return task

    def label(self, person):
        if task := self.open[person]:
            person.submit(task, rating(3))
        self.fetch(person)

    def skip(self, person):
        if task := self.open[person]:
            person.skip(task)
        self.fetch(person)

    def reload(self, person):
        """Most go to their lane. Some press the plain button, or the other one on a tab that is not theirs."""
        self.pages[person] = None
        if self.team and (lane := lanes(self.studio, self.project).get(person.email)):
            tabs = read_views(self.studio, self.project)
            # The project opens on the first. Where tabs keep locks, any other is harmless too.
            stray = self.chance.choice(tabs) if self.is_mended else tabs[0]
            self.pages[person] = self.chance.choices([lane, None, stray], [6, 3, 1])[0]
        self.fetch(person)

    def reorder(self):
        self.first_settings = self.first_settings or settings_of(self.studio, self.project)
        run(self.project, seed=self.chance.randrange(3), team=self.team, batch_size=5)

    def break_and_repair(self):
        if self.first_settings is None:
            self.reorder()
        tabs = list(lanes(self.studio, self.project).values())
        changes = [{"sampling": "Uniform sampling"}, {"show_collab_predictions": False}]
        change = self.chance.choice([*changes, *tabs[:2]])
        if change in changes:
            self.studio.update_project(self.project.id, **change)
        elif change is tabs[0]:
            self.studio.delete(f"/api/dm/views/{change['id']}/")
        else:
            change["data"]["filters"]["items"].append(where("id", "less", 1))
            self.studio.patch(f"/api/dm/views/{change['id']}/", {"data": change["data"]})
        self.label(self.chance.choice(self.people))
        if self.is_finished():
            self.first_settings = None
        else:
            assert f"Run: ato reorder --project {self.project.id}" in faults(self.project).values()
            run(self.project)

    def is_finished(self):
        return self.studio.project(self.project.id).fields["finished_task_number"] == TASKS

    def undo(self):
        run(self.project, undo=True)
        assert self.first_settings in (None, settings_of(self.studio, self.project))
        self.first_settings = None

    def step(self):
        if self.chance.random() < 0.15 and not self.is_finished():
            self.chance.choices([self.reorder, self.break_and_repair, self.undo], [2, 3, 1])[0]()
        else:
            self.chance.choices([self.label, self.skip, self.reload], [5, 2, 3])[0](self.chance.choice(self.people))

    def finish(self, in_lanes):
        """In the lanes alone, which the admin shares out again whenever they run dry; or with the button alone."""
        for person in self.people:
            self.label(person)
        had_work = True
        while had_work:
            if in_lanes:
                run(self.project)
            tabs = lanes(self.studio, self.project) if in_lanes else {}
            self.pages = {person: tabs.get(person.email) for person in self.people}
            # Twice, since a task that someone leaves is free only once they have gone to another page.
            for person in self.people * (1 + self.is_mended):
                self.fetch(person)
            had_work = any(self.open.values())
            while at_work := [person for person in self.people if self.open[person]]:
                self.label(self.chance.choice(at_work))


def walk_and_check(studio, new_project, team, seed, with_lanes, is_mended=False):
    """Gives the tasks that got more labels than they need, and those that both a tab and the plain button served."""
    chance, overlap = random.Random(seed), 1 + seed % 2
    sampling = chance.choice(["Sequential sampling", "Uniform sampling"])
    project = new_project(reviews(TASKS, seed), maximum_annotations=overlap, sampling=sampling)
    walk = Walk(studio, project, team[:3], chance, with_lanes, is_mended)
    walk.reorder()
    for person in walk.people:
        walk.reload(person)
    for _ in range(STEPS):
        walk.step()
    walk.finish(in_lanes=with_lanes and walk.first_settings is not None and chance.random() < 0.5)

    extra = set()
    for task in studio.tasks(project.id, ["is_labeled", "annotations"]):
        visits = Counter(annotation["completed_by"] for annotation in task["annotations"])
        skips = sum(annotation["was_cancelled"] for annotation in task["annotations"])
        assert max(visits.values()) == 1
        assert task["is_labeled"] or len(walk.people) - skips < overlap
        if len(visits) - skips > overlap:
            extra.add(task["id"])
    assert ("extra labels" in faults(project)) == bool(extra)
    walk.undo()
    assert settings_of(studio, project)["skip_queue"] == "REQUEUE_FOR_OTHERS"
    return extra, walk.by_button & walk.by_lane


@pytest.mark.parametrize("seed", range(SEEDS))
def test_with_the_plain_button_every_task_gets_just_its_labels(studio, new_project, team, seed):
    extra, _ = walk_and_check(studio, new_project, team, seed, with_lanes=False)
    assert not extra


@pytest.mark.parametrize("seed", range(SEEDS))
def test_with_lanes_only_a_task_that_the_plain_button_served_too_can_get_more(
    studio, new_project, team, seed, record_property
):
    extra, served_both_ways = walk_and_check(studio, new_project, team, seed, with_lanes=True)
    assert extra <= served_both_ways
    record_property("extra", len(extra))


class TestOnTheServerOfAtoUp:
    @pytest.fixture(scope="class")
    @classmethod
    def studio_server(cls, tmp_path_factory):
        folder = tmp_path_factory.mktemp("studio")
        server = start_studio(folder, is_mended=True)
        yield server
        server.stop()

    @pytest.fixture(scope="class")
    @classmethod
    def team(cls, studio_server):
        return [Annotator.invite(Studio(studio_server.url, studio_server.login.api_key)) for _ in range(3)]

    @pytest.mark.timeout(300 + 60 * SEEDS)
    def test_with_lanes_and_every_button_every_task_gets_just_its_labels(self, studio, new_project, team, subtests):
        for seed in range(SEEDS):
            with subtests.test(seed=seed):
                extra, _ = walk_and_check(studio, new_project, team, seed, with_lanes=True, is_mended=True)
                assert not extra

    def test_an_upload_of_ranks_counts_them_and_leaves_the_count_of_labels_alone(self, studio, new_project):
        project = new_project(reviews(3))
        first = next(studio.tasks(project.id, []))["id"]
        # As when a label arrives during the upload: the count is newer than what the server has read.
        studio.patch(f"/api/tasks/{first}/", {"total_annotations": 1})
        add_predictions(studio, project, [pre_label(task, [], 0.5, "ranks") for task in (first, first, first + 1)])
        tasks = studio.tasks(project.id, ["total_predictions", "total_annotations"])
        assert [(task["total_predictions"], task["total_annotations"]) for task in tasks] == [(2, 1), (1, 0), (0, 0)]
