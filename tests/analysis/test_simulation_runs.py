import json
from dataclasses import replace

import numpy as np
import pytest

from ato.analysis.simulation.experiment import Experiment
from ato.analysis.simulation.plan import Protocol
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale
from ato.models.selection import names
from ato.models.selection.corpora import TextCorpus
from ato.models.selection.strategies import STRATEGIES
from tests.reviews import SUBJECTS, reviews

ROWS = reviews(200)
PROTOCOL = Protocol("anchor", 6, None, start=20, end=27, step=3, candidates=30, test_size=50, delta=0.5, seed=0)
STARS = Scale(Kind.RATING, (1.0, 2.0, 3.0, 4.0, 5.0))
EXPERIMENT = Experiment([row["text"] for row in ROWS], [float(row["stars"]) for row in ROWS], STARS, PROTOCOL)
ORDERS = ["order-thesis", "order-default"]


def scores(result, name="pr2"):
    return [step[name] for step in result["steps"]]


@pytest.mark.parametrize(
    ("model", "treatments"),
    [
        ("anchor", [*(name for name in STRATEGIES if not names.misfit(name, "anchor", Kind.RATING)), *ORDERS]),
        ("auto", ["entropy", "least-confidence", "variance", "top-topic"]),
    ],
)
def test_no_treatment_sees_a_test_label_or_an_unrevealed_one(model, treatments):
    """Every label that had not been revealed by the last choice is changed, and the choices stay the same."""
    honest = replace(EXPERIMENT, protocol=replace(PROTOCOL, model=model))
    changed = replace(honest, labels=list(honest.labels))
    for treatment in treatments:
        first = honest.run(treatment, 0)
        revealed = set(first["labelled"][: PROTOCOL.sizes[-2]])
        changed.labels[:] = [label if row in revealed else label % 5 + 1 for row, label in enumerate(honest.labels)]
        second = changed.run(treatment, 0)
        assert second["labelled"] == first["labelled"], treatment
        assert scores(second) != scores(first)


def test_revealed_labels_do_change_the_choices():
    changed = replace(EXPERIMENT, labels=[label % 5 + 1 for label in EXPERIMENT.labels])
    assert changed.run("variance", 0)["labelled"] != EXPERIMENT.run("variance", 0)["labelled"]


def test_treatments_share_a_run_s_test_set_and_first_labels_and_runs_do_not():
    test, first, pool = EXPERIMENT.split(1)
    assert sorted([*test, *first, *pool]) == list(range(200))
    assert set(test) != set(EXPERIMENT.split(2)[0])
    results = [EXPERIMENT.run(treatment, 1) for treatment in ["random", "top-topic", "longest", *ORDERS]]
    assert len({scores(result)[0] for result in results}) == 1
    assert len({tuple(result["labelled"]) for result in results}) == 5
    for result in results:
        assert result["labelled"][:20] == first.tolist()
        assert len(set(result["labelled"][20:]) & set(pool)) == 7
        assert scores(result, "n_labels") == [20, 23, 26, 27]


def test_each_step_is_a_new_fit_on_the_labels_so_far(monkeypatch):
    EXPERIMENT.run("random", 0)
    fit, fitted = TextCorpus.fit, []
    monkeypatch.setattr(TextCorpus, "fit", lambda *given: fitted.append(given[1].tolist()) or fit(*given))
    labelled = EXPERIMENT.run("top-topic", 0)["labelled"]
    assert fitted == [labelled[:size] for size in PROTOCOL.sizes]


def test_the_whole_pool_can_be_labelled_and_the_model_learns_from_it():
    experiment = replace(EXPERIMENT, protocol=replace(PROTOCOL, start=2, end=150, step=30, n_topics=12))
    result = experiment.run("topic-composition", 0)
    assert len(set(result["labelled"])) == 150
    assert scores(result)[0] < 0.5 < scores(result)[-1]


@pytest.mark.parametrize("treatment", ORDERS)
def test_a_queue_order_serves_subjects_in_runs(treatment):
    experiment = replace(EXPERIMENT, protocol=replace(PROTOCOL, end=120, step=100, candidates=100))

    def switches(name):
        subjects = np.array([ROWS[row]["subject"] for row in experiment.run(name, 0)["labelled"][20:]])
        return np.mean(subjects[1:] != subjects[:-1])

    assert switches(treatment) < 0.7 * switches("random")


def test_an_experiment_comes_through_json_whole_but_not_to_another_version():
    multi = replace(EXPERIMENT, labels=[(row["subject"],) for row in ROWS], scale=Scale(Kind.MULTI, tuple(SUBJECTS)))
    sent = json.loads(json.dumps(multi.to_json()))
    assert Experiment.from_json(sent) == multi
    with pytest.raises(AtoError, match="Install the same"):
        Experiment.from_json(sent | {"version": "0.0"})
