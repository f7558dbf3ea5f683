import pytest

from ato.analysis.finishing import planning
from ato.projects.finish import run


@pytest.fixture
def same_draws_and_small_batches(monkeypatch):
    monkeypatch.setattr(planning, "FEWEST_RANDOM", 14)
    monkeypatch.setattr(planning, "SMALLEST_BATCH", 10)
    monkeypatch.setattr(planning, "SMALLEST_AUDIT", 20)
    monkeypatch.setattr(run.secrets, "randbits", lambda _: 0)
