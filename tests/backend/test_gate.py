"""When suggestions start and stop, through the backend's own code but with no server."""

from dataclasses import replace

import pytest

from ato.backend.options import Options
from ato.backend.training.lessons import Lessons
from ato.backend.training.teacher import Teacher
from ato.corpus.holdout import blind_sample, held_out
from ato.studio.answers.prelabels import best_version, read_prelabels
from ato.studio.queue.ranks import Rank
from benchmarks.gate import Replay, shuffled
from tests.exports import item
from tests.reviews import SUBJECTS, reviews

ROWS = reviews(600)
TRUE = [row["subject"] for row in ROWS]
SWAPPED = [dict(zip(SUBJECTS, reversed(SUBJECTS), strict=True))[label] for label in TRUE]
CHOICES = "".join(f'<Choice value="{subject}"/>' for subject in SUBJECTS)
CONFIG = f'<View><Text name="text" value="$text"/><Choices name="label" toName="text">{CHOICES}</Choices></View>'


@pytest.fixture(scope="module")
def project():
    return Replay([row["text"] for row in ROWS], CONFIG, Options())


def examples(project, labels, unassisted=lambda row: True):
    return [project.example(project.task(row, row), label, -1, unassisted(row)) for row, label in enumerate(labels)]


def verdicts(project, known, counts=None):
    """After each of some numbers of labels, from one backend that runs throughout."""
    teacher, trials, found = Teacher(project.corpus), {}, []
    for count in counts or [len(known)]:
        trials = teacher.teach(project.syllabus(known[:count]), "ato-test", trials)[1]
        found.append(trials["label"].verdict)
    return found


def test_a_backend_that_lost_its_files_agrees_with_one_that_saw_every_label(project):
    live = verdicts(project, examples(project, TRUE), range(36))
    start = [verdict.on for verdict in live].index(True)
    assert 10 <= start <= 30
    assert {(verdict.on, verdict.since) for verdict in live[start:]} == {(True, start)}
    known = examples(project, TRUE, lambda row: row < start)
    for count in (start - 1, start, 300):
        (afresh,) = verdicts(project, known[:count])
        assert (afresh.on, afresh.since) == ((True, start) if count >= start else (False, None))


def test_a_new_label_costs_one_fit_once_suggestions_have_started(project, monkeypatch):
    known, teacher, fits, learn = examples(project, TRUE[:152]), Teacher(project.corpus), [], Lessons.learn
    trials = teacher.teach(project.syllabus(known[:150]), "ato-test", {})[1]
    monkeypatch.setattr(Lessons, "learn", lambda *given: fits.append(1) or learn(*given))
    trials = teacher.teach(project.syllabus(known), "ato-test", trials)[1]
    assert (len(fits), trials["label"].verdict.on) == (1, True)
    assert trials["label"].expected[151][0][0] == TRUE[151]


@pytest.mark.parametrize("chance_of_a_repeat", [0, 0.8])
def test_labels_that_ignore_the_text_earn_nothing(project, chance_of_a_repeat):
    assert verdicts(project, examples(project, shuffled(TRUE, 0, chance_of_a_repeat)[:150]))[0].since is None


def test_accepted_suggestions_and_copies_are_no_evidence(project):
    accepted = examples(project, TRUE[:80], lambda row: row < 4)
    copies = [replace(each, task=task) for task, each in enumerate(examples(project, TRUE[:4]) * 20)]
    for known in (accepted, copies):
        assert "on 4 labels of new texts, made with no suggestion" in str(verdicts(project, known)[0])


def test_a_second_annotator_who_sees_suggestions_takes_no_evidence_away(project):
    known = examples(project, TRUE[:40])
    assert (
        verdicts(project, [replace(each, unassisted=False) for each in known])[0].since
        == verdicts(project, known)[0].since
    )


def test_imported_labels_earn_at_once_though_their_file_is_sorted(project):
    known = sorted(examples(project, TRUE[:200]), key=lambda each: each.labels["label"])
    assert verdicts(project, [replace(each, imported=True) for each in known])[0].on


def test_imported_labels_that_lack_classes_earn_nothing_and_do_not_calibrate(project):
    """As when the first rows of a sorted file are coded already. People then label the rest."""
    everything, first = examples(project, TRUE), list(SUBJECTS)[:2]
    imported = [replace(each, imported=True) for each in everything if each.labels["label"] in first][:250]
    own = [each for each in everything if each.labels["label"] not in first]
    before, after = verdicts(project, imported + own, [250, 330])
    assert not before.on and "imported labels lack answers" in before.reason
    assert after.on and after.since > 250
    model = Teacher(project.corpus).teach(project.syllabus(imported + own[:40]), "ato-test", None)[0]
    learner = model.learners[project.control]
    rates = dict(zip(learner.response.choices, learner.response.rates, strict=True))
    assert learner.quality.n_labels == 40 and sum(rates[name] for name in first) < 0.1


def unlabelled_quality(project, known, n_tasks=None):
    teacher, syllabus = Teacher(project.corpus), project.syllabus(known)
    learner = teacher.teach(syllabus, "ato-test", None)[0].learners[project.control]
    return teacher.quality(syllabus, n_tasks or len(ROWS), project.control, learner).unlabelled


def test_a_hundred_labels_of_their_own_give_a_score_after_one_sided_imported_ones(project):
    everything, first = examples(project, TRUE), list(SUBJECTS)[:2]
    imported = [replace(each, imported=True) for each in everything if each.labels["label"] in first]
    own = [each for each in everything if each.labels["label"] not in first]
    assert [unlabelled_quality(project, imported + own[:count])["alike"] for count in (20, 110)] == [False, True]


def test_no_score_speaks_of_added_tasks_that_were_not_compared(project):
    known = examples(project, TRUE[:550])
    assert unlabelled_quality(project, known)["n"] == 50
    assert unlabelled_quality(project, known, len(ROWS) + 100) is None


def test_suggestions_stop_when_people_change_their_minds_and_start_again(project):
    found = verdicts(project, examples(project, TRUE[:80] + SWAPPED[80:300]), range(80, 301, 10))
    stopped = next(verdict for verdict in found if not verdict.on)
    assert found[0].on and 90 < stopped.since < 110 and "were wrong" in stopped.reason
    assert found[-1].on and found[-1].since > stopped.since + 30
    assert not verdicts(project, examples(project, TRUE[:80] + SWAPPED[80:110]))[0].on


def test_people_who_accept_everything_hide_no_slump(project):
    labels = [SWAPPED[row] if row >= 100 and held_out(row) else TRUE[row] for row in range(400)]
    known = examples(project, labels, lambda row: row < 100 or held_out(row))
    assert [verdict.on for verdict in verdicts(project, known, [100, 200, 300, 400])][::3] == [True, False]


def test_scores_rest_on_no_task_that_was_passed_over_for_being_hard(project):
    def is_hard(row):
        return row >= 60 and row % 5 == 0

    labels = [shuffled(TRUE, 0)[row] if is_hard(row) else TRUE[row] for row in range(500)]
    known = examples(project, labels, lambda row: row < 60 or is_hard(row) or held_out(row))
    quality = (
        Teacher(project.corpus).teach(project.syllabus(known), "ato-test", None)[0].learners[project.control].quality
    )
    low, high = quality.intervals["accuracy"]
    assert low < sum(label == truth for label, truth in zip(labels, TRUE, strict=False)) / 500 < high + 0.05
    assert quality.n_labels == 61 + sum(map(held_out, range(61, 500)))


@pytest.mark.parametrize(
    ("made", "expected"),
    [("uusuhisu", "11001100"), ("uuu", "111"), ("suSuusu", "0101100"), ("usuhhhhhhuSuh", "1001111110001")],
)
def test_the_blind_sample_ends_at_our_first_suggestion(made, expected):
    """Unassisted, suggested, held out, imported; and S for another model's pre-label on a held-out task."""
    flags = ([letter in letters for letter in made] for letters in ("uhi", "hS", "i"))
    assert "".join(str(int(each)) for each in blind_sample(*flags)) == expected


def test_only_other_models_predictions_are_learnt_from(project):
    def prediction(version, label="garden", **fields):
        return {"model_version": version, "result": [item("label", "choices", [label])], **fields}

    ours = [prediction(version) for version in ("ato", "ato-30-ab", "ato+llm", "ato lane of user 2 (Al)", None)]
    broken = [7, {"model_version": "x", "result": "no"}, {"model_version": "y", "result": [1, {"from_name": []}]}]
    theirs = [prediction("llm", "music", id=9), prediction("llm", id=8), prediction("atom", "no such class")]
    found = read_prelabels({"predictions": [*ours, prediction("old", score=Rank(0, 1, 0, 0).score), *broken, *theirs]})
    assert {version: answers["label"].value for version, answers in found.items() if answers} == {
        "llm": ["music"], "atom": ["no such class"],
    }  # fmt: skip
    assert best_version(project.control, [found], {"llm": 5, "atom": 900, "unseen": 70}) == "llm"
    assert best_version(project.control, [], {"llm": 5, "unseen": 70}) == "unseen"
