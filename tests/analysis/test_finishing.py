"""The step toward a goal, with a planted model: its claim holds, however untidy the project."""

import json
import math
from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.stats import hypergeom

from ato.analysis.finishing.bounds import most_missed, most_wrong, risk_of
from ato.analysis.finishing.figures import measure
from ato.analysis.finishing.goal import Goal, Project, Question
from ato.analysis.finishing.guesses import Guesses, machine_labels
from ato.analysis.finishing.state import State
from ato.analysis.finishing.step import step
from ato.analysis.finishing.summary import summarise
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale
from ato.models.calibration.forecast import Forecast

CLASSES = Scale(Kind.CLASS, ("a", "b", "c"))
ACCURACY, SEARCH = Goal(accuracy=0.9), Goal(find="c", recall=0.8)


class World:
    """Documents with a planted truth, a model that knows part of it, and a state that lives in JSON.

    The model leans toward "a", and `blunders` is the share of documents that it gets wrong while sure of them.
    """

    def __init__(self, size=1000, seed=0, blunders=0.0, goal=ACCURACY):
        self.rng, self.blunders, self.goal = np.random.default_rng(seed), blunders, goal
        self.truth, self.said, self.sure, self.answers = {}, {}, {}, {}
        self.skipped, self.assisted, self.scale, self.fits = set(), set(), CLASSES, 0
        self.stored = json.dumps(State(seed).to_json())
        self.add(size)

    def add(self, count):
        for number in range(start := max(self.truth, default=6) + 1, start + count):
            truth, sure = str(self.rng.choice(CLASSES.choices, p=[0.5, 0.4, 0.1])), self.rng.beta(3, 0.6)
            is_right = self.rng.random() < sure * (1 - self.blunders)
            self.truth[number], self.sure[number] = truth, sure
            self.said[number] = truth if is_right else "b" if truth == "a" else "a"

    def forecasts(self, project, state):
        self.fits += 1
        return {"topic": Forecast([self.said[n] for n in project.ids], np.array([self.sure[n] for n in project.ids]))}

    def likeness(self, goal, project, state):
        return np.array([(self.said[n] == goal.find) + (self.truth[n] == goal.find) * (n % 2) for n in project.ids])

    @property
    def project(self):
        question = Question("topic", self.scale, [self.answers.get(number) for number in self.truth])
        return Project(list(self.truth), [question], frozenset(self.skipped), frozenset(self.assisted))

    @property
    def state(self):
        return State.from_json(json.loads(self.stored))

    def step(self, ahead=0):
        now = step(self.goal, self.state, self.project, self, ahead)
        self.stored = json.dumps(now.state.to_json())
        return now

    def label(self, ids):
        self.answers |= {number: self.truth[number] for number in ids}

    def until(self, phase):
        while (now := self.step()).phase != phase:
            assert now.queue
            self.label(now.queue)
        return now

    def final_labels(self):
        project = self.project
        machine = machine_labels(self.goal, self.state, project, self.forecasts(project, None))["topic"].labels
        return dict(zip(self.truth, machine, strict=True)) | self.answers

    def achieved(self):
        if self.goal.find:
            return np.mean([number in self.answers for number, truth in self.truth.items() if truth == self.goal.find])
        final = self.final_labels()
        return np.mean([final[number] == truth for number, truth in self.truth.items()])


@pytest.mark.parametrize(
    ("pool", "sample", "wrong"), [(5000, 400, 20), (90, 30, 0), (50, 49, 3), (20, 5, 5), (9, 9, 2)]
)
def test_the_bound_is_the_exact_hypergeometric_one(pool, sample, wrong):
    totals = np.arange(pool + 1)
    assert most_wrong(pool, sample, wrong, 0.04) == totals[hypergeom.cdf(wrong, pool, totals, sample) > 0.04].max()


def test_all_audits_together_risk_five_percent():
    assert 0.0499 < sum(map(risk_of, range(1, 1000))) <= 0.05


@pytest.mark.parametrize("total", [1, 2, 3, 12])
def test_a_search_bound_holds_whenever_one_stops(total):
    rng = np.random.default_rng(0)
    # The bound only falls as the sample grows, and counts all that it has not seen as wrong.
    orders = (np.sort(rng.permutation(100)[:total]) for _ in range(400))
    bounds = np.array([most_missed(100, places, 0.2) for places in orders])
    assert 0.1 < np.mean(bounds < total) <= 0.23


def test_a_search_with_little_room_spends_its_whole_risk_on_finding_nothing():
    assert most_missed(400, np.arange(321, 400), 0.04) == most_wrong(400, 321, 0, 0.04) == 1


def test_one_member_labelled_beforehand_gives_a_search_no_forecast_and_no_warning():
    world = World(2000, goal=SEARCH)
    world.label([next(number for number, truth in world.truth.items() if truth == name) for name in "ac"])
    first = world.step()
    assert first.queue and (first.labels_left, first.warning) == (None, None)


def test_a_random_batch_comes_first_then_the_least_sure_then_a_blind_audit():
    world = World()
    first = world.step()
    assert (first.phase, first.next_batch, world.fits, first.labels_left) == ("labelling", 40, 0, None)
    assert sorted(first.blind) == sorted(first.queue)
    world.label(first.queue)
    second = world.step()
    assert second.queue == sorted(world.truth.keys() - world.answers.keys(), key=world.sure.get)[:20]
    assert not second.blind
    assert summarise(world.goal, second.state, world.project, world.forecasts(world.project, None)).accuracy is None
    audit = world.until("auditing")
    assert sorted(audit.blind) == sorted(audit.queue)
    done = world.until("done")
    assert 0.9 <= done.low < 0.92
    assert done.labelled < 450
    assert second.labelled + second.labels_left == pytest.approx(done.labelled, rel=0.4)
    assert len(world.stored) < 5000


def test_a_step_can_be_repeated_and_a_lost_one_draws_the_same_audit():
    world, before = World(), None
    while not world.state.audit:
        before = world.stored
        world.label([] if (now := world.step()).phase == "auditing" else now.queue)
    fits, again = world.fits, world.step()
    assert (again.state, again.batch, world.fits) == (now.state, [], fits)
    world.stored = before
    assert world.step() == now


def test_an_audit_that_passes_early_is_finished_for_the_figures_sake():
    world = World(goal=Goal(accuracy=0.5))
    sample = world.until("auditing").queue
    world.label(sample[5:])
    assert (world.step().low > 0.5, world.step().phase) == (True, "auditing")
    world.label(sample[1:])
    assert world.step().phase == "done"
    assert summarise(world.goal, world.state, world.project).accuracy.low > 0.5


def test_a_weak_model_is_taught_before_it_is_audited():
    world = World(4000)
    world.sure = {number: 0.6 * sure for number, sure in world.sure.items()}
    world.label(world.step().queue)
    assert world.step().phase == "labelling"


def test_the_data_set_gets_the_audited_labels_though_the_model_changes():
    world = World()
    world.until("done")
    audited = world.final_labels()
    world.said = dict.fromkeys(world.said, "c")
    assert world.step().phase == "done"
    assert world.final_labels() == audited


def test_editing_or_deleting_a_failed_audit_gains_nothing():
    world = World(blunders=0.2)
    sample = world.until("auditing").queue
    world.label(sample)
    failed, wrong = world.step(), [number for number in sample if world.said[number] != world.truth[number]]
    assert failed.low < 0.85
    world.answers |= {number: world.said[number] for number in wrong}
    assert world.step().low == failed.low
    for number in wrong:
        del world.answers[number]
    assert world.step().low < failed.low
    for number in wrong:
        del world.truth[number]
    assert world.step().low <= failed.low


@pytest.mark.parametrize("fate", ["skipped", "deleted", "assisted"])
def test_an_audit_task_with_no_fair_answer_counts_as_wrong(fate):
    tidy, world = World(), World()
    sample = tidy.until("auditing").queue
    assert world.until("auditing").queue == sample
    odd = set([number for number in sample if world.said[number] == world.truth[number]][:5])
    tidy.label(sample)
    world.label(sample if fate == "assisted" else set(sample) - odd)
    if fate == "deleted":
        world.truth = {number: truth for number, truth in world.truth.items() if number not in odd}
    else:
        getattr(world, fate).update(odd)
    now = world.step()
    assert now.low < tidy.step().low - 0.01
    assert odd.isdisjoint(now.queue)
    assert summarise(world.goal, now.state, world.project).method.unanswered == 5
    world.until("done")


def test_an_audit_gains_nothing_where_a_model_settled_peoples_disagreement():
    world = World()
    sample = world.until("auditing").queue
    world.label(sample)
    (question,), agreed = world.project.questions, [n for n in sample if world.said[n] == world.truth[n] != "c"]
    disputed = Project(list(world.truth), [replace(question, unweighed=dict.fromkeys(agreed[:5], "c"))])
    plain, strict = (step(world.goal, world.state, project, None) for project in (world.project, disputed))
    assert set(strict.state.audit.wrong) == {*plain.state.audit.wrong, *agreed[:5]} and strict.low < plain.low


def test_without_a_goal_the_figures_count_outvoted_labels_as_wrong():
    project = Project(range(10), [Question("topic", CLASSES, list("aaaaaabbbb"), outvoted={0: "b", 1: "c"})])
    summary = summarise(None, State(), project)
    figures = summary.questions["topic"]
    assert (summary.accuracy.low, summary.accuracy.high, figures.accuracy.estimate) == (0.8, 0.8, 0.8)
    assert [figures.precision[name].estimate for name in "abc"] == [1, 0.8, 0]
    assert (figures.recall["a"].estimate, figures.shares["a"].estimate) == (4 / 6, 0.6)
    assert summarise(ACCURACY, State(), project).accuracy.low == 1


def test_a_higher_goal_keeps_the_audit_and_another_subject_pays_for_a_new_one():
    world = World()
    first = world.until("done").state.audit
    world.goal = Goal(accuracy=0.91)
    assert world.until("done").state.audit.packed == first.packed
    world.goal = SEARCH
    world.step()
    world.goal = ACCURACY
    assert world.step().phase != "done"
    assert world.until("done").state.audit.risk <= 0.005 + 1e-9 < first.risk


@pytest.mark.parametrize("goal", [ACCURACY, SEARCH], ids=["accuracy", "search"])
@pytest.mark.parametrize(("added", "audits"), [(25, 1), (3000, 2)])
def test_added_tasks_are_labelled_or_audited_anew_whichever_is_cheaper(goal, added, audits):
    world = World(goal=goal)
    before = world.until("done").labelled
    world.add(added)
    assert world.step().phase == "labelling"
    now = world.until("done")
    assert now.state.tries == audits
    assert now.labelled - before <= min(added + 20, 2000)


def test_an_audit_of_a_class_that_the_config_has_lost_is_void():
    world = World()
    world.until("done")
    world.scale = Scale(Kind.CLASS, ("a", "renamed", "c"))
    assert step(world.goal, world.state, world.project, None).phase == "labelling"


@pytest.mark.parametrize("goal", [ACCURACY, SEARCH], ids=["accuracy", "search"])
def test_the_claim_holds_and_nobody_waits_in_an_untidy_project(goal):
    false, shares = 0, []
    for seed in range(20):
        world = World(500, seed, blunders=0.1, goal=goal)
        while (now := world.step(ahead=8)).phase != "done":
            unlabelled = [number for number in world.truth if number not in world.answers.keys() | world.skipped]
            assert len(now.queue) > 8 or len(now.queue) == len(unlabelled)
            # People leave the tasks that the model has wrong until last, and delete or skip some of those.
            tasks = sorted(now.queue, key=lambda number: world.said[number] != world.truth[number])
            world.label([*tasks[: now.next_batch], *world.rng.choice(unlabelled, 2).tolist()])
            if tasks[-1] not in world.answers and (luck := world.rng.random()) < 0.2:
                world.skipped.add(tasks[-1]) if luck < 0.05 else world.truth.pop(tasks[-1])
            world.add(int(world.rng.random() < 0.2))
        false += world.achieved() < now.low - 1e-9
        shares.append(now.labelled / now.total)
    assert false <= 2
    assert np.mean(shares) < 0.9


def test_a_hopeless_goal_is_called_so_after_the_first_batch():
    world = World(goal=Goal(accuracy=0.99))
    world.sure = dict.fromkeys(world.sure, 0.4)
    world.label(world.step().queue)
    assert "nearly every label" in world.step().warning


def test_too_many_skipped_tasks_are_named_as_the_obstacle():
    world = World(100)
    world.skipped = set(list(world.truth)[:15])
    while (now := world.step()).queue:
        assert "room for 10, and there are 15" in now.warning
        world.label(now.queue)
    assert (now.phase, now.low) == ("labelling", 0.85)


@pytest.mark.parametrize("goal", [Goal(accuracy=1), Goal(accuracy=0.5), SEARCH, Goal(find="c", recall=1)])
@pytest.mark.parametrize("size", [0, 1, 3, 45])
def test_small_projects_end(goal, size):
    world = World(size, goal=goal)
    now = world.until("done")
    assert now.low >= goal.target
    json.dumps(asdict(summarise(goal, now.state, world.project)), allow_nan=False)


def test_several_questions_must_all_be_right():
    world, numbers = World(), Scale(Kind.NUMBER)
    goal, state, answers = Goal(accuracy=0.9, delta=2), State(), {}
    off = {number: 3.0 if number % 10 == 0 else 2.0 for number in world.truth}

    class Both:
        def forecasts(self, project, state):
            ages = Forecast([0.0] * len(project), np.ones(len(project)), intervals=np.tile([-1, 1], (len(project), 1)))
            return world.forecasts(project, state) | {"age": ages}

    while True:
        ages = Question("age", numbers, [off[number] if number in answers else None for number in world.truth])
        project = Project(list(world.truth), [*world.project.questions, ages])
        now = step(goal, state, project, Both())
        if not now.queue:
            break
        world.label(now.queue)
        state, answers = now.state, world.answers
    true = np.mean([n in answers or (world.said[n] == world.truth[n] and off[n] == 2) for n in world.truth])
    summary = summarise(goal, now.state, project)
    assert 0.9 <= now.low <= true
    assert summary.accuracy.estimate <= summary.questions["age"].accuracy.estimate + 1e-9
    assert summary.questions["age"].mean.low < np.mean(list(off.values())) < summary.questions["age"].mean.high


def test_a_rating_is_the_one_likeliest_to_be_within_delta():
    stars = Scale(Kind.RATING, (1.0, 2.0, 3.0, 4.0, 5.0))
    forecast = Forecast(
        [5.0], np.array([0.5]), probabilities=np.array([[0, 0.1, 0.2, 0.2, 0.5]]), choices=stars.choices
    )
    near, exact = (Guesses.of(forecast, Question("stars", stars, [None]), delta) for delta in (1, None))
    assert (near.labels, exact.labels) == ([4.0], [5.0])
    assert (near.confidence[0], exact.confidence[0]) == pytest.approx((0.9, 0.5))


def test_the_figures_take_out_the_models_bias_and_cover_the_truth():
    covered, errors = [], []
    for seed in range(25):
        world = World(seed=seed, blunders=0.15, goal=Goal(accuracy=0.8))
        figures = summarise(world.goal, world.until("done").state, world.project).questions["topic"]
        final, truth = np.array(list(world.final_labels().values())), np.array(list(world.truth.values()))
        pairs = [(figures.accuracy, np.mean(final == truth))]
        for name in CLASSES.choices:
            pairs += [(figures.shares[name], np.mean(truth == name))]
            pairs += [(figures.precision[name], np.mean(truth[final == name] == name))]
            pairs += [(figures.recall[name], np.mean(final[truth == name] == name))]
        covered += [figure.low - 1e-9 <= true <= figure.high + 1e-9 for figure, true in pairs]
        errors.append(
            (figures.shares["c"].estimate - np.mean(truth == "c"), np.mean(final == "c") - np.mean(truth == "c"))
        )
        assert sum(share.estimate for share in figures.shares.values()) == pytest.approx(1)
        assert {figures.confusions[0].label, figures.confusions[0].mistaken_for} == {"a", "b"}
    corrected, plain = np.mean(errors, axis=0)
    assert np.mean(covered) >= 0.92
    assert abs(corrected) < 0.005 < -plain


def test_tags_are_counted_each_by_itself():
    sample = [(("x", "y"), ("x",))] * 10 + [((), ())] * 30
    question = Question("tags", Scale(Kind.MULTI, ("x", "y")), [answer for answer, _ in sample] + [None] * 160)
    figures = measure(question, [("x",)] * 40 + [()] * 120, sample, None)
    assert [figures.shares[tag].estimate for tag in "xy"] == [0.25, 0.25]
    assert (figures.recall["y"].estimate, figures.precision["x"].estimate) == (pytest.approx(0.2), 1)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "one goal"),
        ({"accuracy": 95}, "give --accuracy 0.95"),
        ({"accuracy": math.nan}, "is a share"),
        ({"accuracy": 0.9, "recall": 0.9}, "go with --find"),
        ({"accuracy": 0.9, "delta": 1}, "these labels are not"),
        ({"find": "c"}, "--recall 0.9"),
        ({"find": "d", "recall": 0.9}, "no class"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(asked, message):
    with pytest.raises(AtoError, match=message):
        step(Goal(**asked), State(), World(5).project, None)
