"""Simulated coders whose error rates are known."""

import numpy as np
import pytest

from ato.analysis.review.doubts import doubts
from ato.analysis.review.records import confused_pairs, records
from ato.corpus.consensus.answers import Opinion
from ato.corpus.consensus.ballots import Ballot, Vote
from ato.corpus.consensus.verdicts import Consensus
from ato.corpus.scale import Kind, Scale
from ato.corpus.spans import Span
from ato.studio.controls.choices import Choices
from ato.studio.controls.labels import Labels
from ato.studio.controls.numbers import Number, Rating

NAMES = tuple("abcdefgh")
CLASSES = Choices("c", "", Scale(Kind.CLASS, NAMES))
KINDS = {
    "class": (CLASSES, lambda code: NAMES[code]),
    "multi": (Choices("c", "", Scale(Kind.MULTI, NAMES)), lambda code: tuple(sorted({NAMES[code], NAMES[code // 2]}))),
    "rating": (Rating("c", "", Scale(Kind.RATING, tuple(map(float, range(8))))), float),
    "number": (Number("c", "", Scale(Kind.NUMBER)), lambda code: 10.0 * code),
    "spans": (Labels.infer("c", [["x"]]), lambda code: (Span(0, 2, "x"), Span(3 + code, 20, "x"))),
}


def job(errors, size=1200, shared=0.25, label=NAMES.__getitem__, seed=0, model=0.7):
    """The truth, the ballots, and the opinions of a model that is right as often as `model` says."""
    rng = np.random.default_rng(seed)

    def answer(code, error):
        return int(code + rng.integers(1, 8)) % 8 if rng.random() < error else int(code)

    truth, ballots, opinions = rng.integers(8, size=size), [], []
    for code in truth:
        people = rng.permutation(len(errors))[: 1 + (rng.random() < shared)].tolist()
        ballots.append(Ballot(tuple(Vote(who, label(answer(code, errors[who]))) for who in people)))
        chances = np.where(np.arange(8) == (guess := answer(code, 1 - model)), model, (1 - model) / 7)
        opinions.append(Opinion(NAMES[guess], chances, None, NAMES, {name: at for at, name in enumerate(NAMES)}))
    return [label(int(code)) for code in truth], ballots, opinions


def by_annotator(consensus):
    people = {who: {"annotator": who} for who in consensus.annotators}
    return {record["annotator"]: record for record in records(consensus, str, people)}


def share_right(consensus, truth):
    return np.mean([one.label == true for one, true in zip(consensus.verdicts, truth, strict=True) if one.is_disputed])


def test_a_model_tells_which_of_two_coders_is_weak():
    truth, ballots, opinions = job([0.05, 0.3])
    found = by_annotator(consensus := Consensus(ballots, CLASSES, opinions))
    assert share_right(consensus, truth) > 0.85
    assert found[0]["low"] < 0.95 < found[0]["high"] and found[1]["low"] < 0.7 < found[1]["high"] < 0.8
    assert [found[who]["weak"] for who in (0, 1)] == [False, True]
    assert confused_pairs(consensus, str) == []


def test_without_a_model_two_coders_cannot_be_told_apart():
    found = by_annotator(Consensus(job([0.05, 0.3])[1], CLASSES))
    assert not any(one["weak"] for one in found.values())
    assert found[0]["high"] > 0.93 and found[1]["low"] < 0.72


def overlooking(chances, size=200):
    """The true spans, and the ballots of coders who each overlook a span with their own chance."""
    rng = np.random.default_rng(0)
    truth = [tuple(Span(at, at + 1, "x") for at in sorted(rng.choice(300, 5, False).tolist())) for _ in range(size)]
    marked = ([tuple(span for span in spans if rng.random() > chance) for chance in chances] for spans in truth)
    return truth, [Ballot(tuple(Vote(*vote) for vote in enumerate(own))) for own in marked]


@pytest.mark.parametrize("chances", [(0.15, 0.15), (0.03, 0.2)])
def test_of_two_people_who_mark_spans_neither_is_taken_to_be_always_right(chances):
    truth, ballots = overlooking(chances)
    consensus = Consensus(ballots, KINDS["spans"][0])
    for who, record in by_annotator(consensus).items():
        right = np.mean([ballot.votes[who].label == spans for ballot, spans in zip(ballots, truth, strict=True)])
        assert record["low"] <= right <= record["high"] and not record["weak"]
    stated = np.mean([one.confidence for one in consensus.verdicts if one.is_disputed])
    assert stated - 0.1 < share_right(consensus, truth) > 0.5


@pytest.mark.parametrize("chances", [(0.15, 0.15), (0.3, 0.3), (0.05,) * 3, (0.15,) * 3, (0.35,) * 3])
def test_the_confidence_of_agreed_spans_is_true_however_much_people_overlook(chances):
    truth, ballots = overlooking(chances, size=600)
    verdicts = Consensus(ballots, KINDS["spans"][0]).verdicts
    right = np.mean([one.label == spans for one, spans in zip(verdicts, truth, strict=True)])
    assert -0.15 < np.mean([one.confidence for one in verdicts]) - right < 0.08


def test_a_review_tells_which_of_two_people_overlooks_spans():
    truth, ballots = overlooking((0.03, 0.2))
    ballots[:20] = [ballot._replace(decision=spans) for ballot, spans in zip(ballots[:20], truth, strict=False)]
    found = by_annotator(Consensus(ballots, KINDS["spans"][0]))
    assert [found[who]["weak"] for who in (0, 1)] == [False, True]


@pytest.mark.parametrize("people", [2, 3])
def test_coders_who_err_often_on_few_classes_are_not_taken_to_be_always_wrong(people):
    rng = np.random.default_rng(0)
    truth = rng.choice(3, (200, 1), p=[0.6, 0.3, 0.1])
    given = (truth + rng.choice(3, (200, people), p=[0.7, 0.15, 0.15])) % 3
    ballots = [Ballot(tuple(Vote(who, NAMES[code]) for who, code in enumerate(codes))) for codes in given]
    found = Consensus(ballots, CLASSES).accuracies
    assert [found[who].accuracy for who in range(people)] == pytest.approx([0.7] * people, abs=0.1)


def test_equal_coders_are_not_named():
    for seed in range(5):
        _, ballots, opinions = job([0.2, 0.2], size=400, seed=seed)
        assert not any(one["weak"] for one in by_annotator(Consensus(ballots, CLASSES, opinions)).values())


@pytest.mark.parametrize("kind", KINDS)
def test_records_settle_disagreements_of_every_kind(kind):
    control, label = KINDS[kind]
    truth, ballots, _ = job([0.03, 0.03, 0.4], size=400, shared=1, label=label)
    found = by_annotator(consensus := Consensus(ballots, control))
    assert share_right(consensus, truth) > 0.8
    assert [found[who]["weak"] for who in range(3)] == [False, False, True]


def test_one_own_answer_outweighs_two_kept_suggestions():
    _, ballots, _ = job([0.1] * 3, size=300, shared=1)
    kept = Ballot((Vote(0, "a", suggested="a"), Vote(1, "a", suggested="a"), Vote(2, "b", suggested="a")))
    own = Ballot((Vote(0, "a"), Vote(1, "a"), Vote(2, "b")))
    consensus = Consensus([kept, own, *ballots], CLASSES)
    assert [verdict.label for verdict in consensus.verdicts[:2]] == ["b", "a"]
    found = by_annotator(consensus)
    assert [(found[who]["kept_wrong_suggestions"], found[who]["wrong_suggestions"]) for who in (0, 2)] == [
        (1, 1),
        (0, 0),
    ]


def test_without_a_record_a_single_label_is_doubted_but_never_overruled():
    truth, ballots, opinions = job([0.1, 0.1], shared=0)
    consensus = Consensus(ballots, CLASSES, opinions)
    assert {(one.label == one.likeliest == one.answers[0], one.source) for one in consensus.verdicts} == {
        (True, "person")
    }
    assert "weighing" not in vars(consensus)
    assert all(one["accuracy"] is None for one in by_annotator(consensus).values())
    due = [place for place, doubt in doubts(consensus).items() if doubt.is_due]
    assert np.mean([consensus.verdicts[place].label != truth[place] for place in due]) > 0.2


def test_only_the_single_labels_of_someone_who_errs_are_outvoted_and_each_is_queued():
    truth, ballots, opinions = job([0, 0.4], model=0.9)
    consensus = Consensus(ballots, CLASSES, opinions)
    doubted, verdicts = doubts(consensus), consensus.verdicts
    outvoted = [place for place, one in enumerate(verdicts) if len(one.answers) == 1 and one.label != one.answers[0]]
    assert len(outvoted) > 100 and {ballots[place].votes[0].annotator for place in outvoted} == {1}
    for place in outvoted:
        one = verdicts[place]
        assert (one.source, one.is_disputed, doubted[place].is_due) == ("model", True, True)
        assert (one.by_people.label, one.by_people.source, one.own) == (one.answers[0], "person", one.answers[0])
    wrong = {kind: np.mean(np.array([getattr(one, kind) for one in verdicts]) != truth) for kind in ("label", "own")}
    assert wrong["label"] < 0.7 * wrong["own"]


def test_a_careful_person_keeps_every_label_against_a_model_that_is_sure():
    truth, ballots, opinions = job([0, 0])
    sure = [
        one._replace(label=name, probabilities=np.where(np.array(NAMES) == name, 1 - 7e-6, 1e-6))
        for one, name in zip(opinions, ["a"] * 8 + truth[8:], strict=True)
    ]
    assert [one.label for one in Consensus(ballots, CLASSES, sure).verdicts] == truth


def test_the_model_does_not_doubt_whether_a_follow_up_question_applies():
    class FollowUp(Choices):
        empty = "a"

    _, ballots, opinions = job([0.4, 0.4], model=0.9)
    consensus = Consensus(ballots, FollowUp("c", "", CLASSES.scale), opinions)
    errors = [place for place, doubt in doubts(consensus).items() if not doubt.is_disagreement]
    outvoted = [(one.label, one.by_people.label) for one in consensus.verdicts if one.outvoted]
    assert errors and outvoted and not any("a" in pair for pair in outvoted)
    assert not any("a" in (opinions[place].label, ballots[place].plain) for place in errors)


def test_a_second_look_at_labels_that_seemed_wrong_gives_nobody_a_record():
    truth, ballots, opinions = job([0.03], shared=0)
    ballots = [
        Ballot((Vote(1, true), *one.votes)) if one.votes[0].label != true else one
        for one, true in zip(ballots, truth, strict=True)
    ]
    consensus = Consensus(ballots, CLASSES, opinions)
    assert min(consensus.checked.values()) > 20 and not consensus.is_checked_fairly and not consensus.accuracies
    assert all(one.likeliest == one.own for one in consensus.verdicts if len(one.answers) == 1)


def test_the_interval_holds_for_people_who_make_the_same_mistakes():
    """Half of the texts are hard, and each of those has one wrong answer that tempts everyone."""
    rng, (truth, ballots, opinions) = np.random.default_rng(0), job([0, 0])
    is_hard = rng.random(len(truth)) < 0.5

    def answer(vote, hard):
        return vote._replace(label=NAMES[NAMES.index(vote.label) - 1]) if hard and rng.random() < 0.4 else vote

    ballots = [Ballot(tuple(answer(v, hard) for v in one.votes)) for one, hard in zip(ballots, is_hard, strict=True)]
    for one in by_annotator(Consensus(ballots, CLASSES, opinions)).values():
        assert 0.65 < one["low"] < 0.8 < one["high"] and not one["weak"]


@pytest.mark.parametrize(("confusing", "pairs"), [((0, 1, 2), [["a", "b"]]), ((2,), [])])
def test_a_pair_is_the_codebooks_fault_only_if_several_people_confuse_it(confusing, pairs):
    rng = np.random.default_rng(1)

    def confused(vote):
        return (
            vote._replace(label="b")
            if vote.label == "a" and vote.annotator in confusing and rng.random() < 0.4
            else vote
        )

    _, ballots, opinions = job([0.02] * 3, shared=1)
    consensus = Consensus([Ballot(tuple(map(confused, each.votes))) for each in ballots], CLASSES, opinions)
    assert [pair["classes"] for pair in confused_pairs(consensus, str)] == pairs
    assert by_annotator(consensus)[2]["confusions"][0] | {"count": 0} == {"gave": "b", "final": "a", "count": 0}
