import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ATO = Path(sys.executable).with_name("ato")


@pytest.fixture(autouse=True)
def ato_home(tmp_path_factory, monkeypatch):
    """No test sees the developer's own settings or models."""
    for name in [name for name in os.environ if name.startswith(("ATO_", "LABEL_STUDIO_"))]:
        monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ATO_HOME", str(home))
    return home


@pytest.fixture
def ato():
    """Run the installed command; a failure fails the test unless `ok=False`, which demands one clear line."""

    def run(*arguments, ok=True):
        done = subprocess.run([ATO, *map(str, arguments)], capture_output=True, text=True)
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
