from dataclasses import replace

import pytest

from ato.analysis.simulation.experiment import Experiment
from ato.analysis.simulation.folder import Folder
from ato.analysis.simulation.plan import Protocol
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale

PROTOCOL = Protocol("anchor", 6, None, start=20, end=27, step=3, candidates=30, test_size=50, delta=0.5, seed=0)
EXPERIMENT = Experiment(["one", "two"], [1.0, 2.0], Scale(Kind.NUMBER), PROTOCOL)
JOB, RESULT = ("random", 0), {"steps": []}


@pytest.fixture
def begun(tmp_path):
    with Folder.open(tmp_path, EXPERIMENT, restart=False) as folder:
        folder.save(JOB, RESULT)
        folder.write("results.csv", b"earlier")
    return tmp_path


def test_a_finished_run_is_found_again_unless_its_file_is_cut_short(begun):
    with Folder.open(begun, EXPERIMENT, restart=False) as folder:
        assert (folder.load(JOB), folder.load(("random", 1))) == (RESULT, None)
        next(begun.glob("runs-*/*")).write_text('{"steps"')
        assert folder.load(JOB) is None


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"texts": ["one", "too"]}, "the texts, labels, codebook or pre-labels"),
        ({"labels": [2.0, 1.0]}, "the texts, labels, codebook or pre-labels"),
        ({"scale": Scale(Kind.DATE)}, "the texts, labels, codebook or pre-labels"),
        ({"protocol": replace(PROTOCOL, test_size=51, seed=1)}, "--test-size, --seed"),
        ({"protocol": replace(PROTOCOL, n_topics=None)}, "--topics"),
    ],
)
def test_other_data_or_options_are_refused_or_start_afresh(begun, change, named):
    other = replace(EXPERIMENT, **change)
    with pytest.raises(AtoError, match=f"differs in {named}. .*--restart"), Folder.open(begun, other, restart=False):
        pass
    assert (begun / "results.csv").read_text() == "earlier"
    (begun / "notes.txt").write_text("mine")
    with Folder.open(begun, other, restart=True) as folder:
        assert folder.load(JOB) is None
    assert {path.name for path in begun.iterdir()} - {".lock"} == {"notes.txt"}


def test_somebody_else_s_results_are_not_overwritten(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(AtoError, match="not this simulation's"), Folder.open(tmp_path, EXPERIMENT, restart=False):
        pass


def test_two_simulations_cannot_share_a_folder(tmp_path):
    with (
        Folder.open(tmp_path, EXPERIMENT, restart=False),
        pytest.raises(AtoError, match="Another simulation"),
        Folder.open(tmp_path, EXPERIMENT, restart=True),
    ):
        pass
