import logging
import os
import shlex
import subprocess
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from ato.cli.main import app
from ato.corpus.errors import AtoError
from tests.servers import ATO

IS_ANOTHER_PROGRAM = "ATO_TEST_PROGRAM" in os.environ


@pytest.fixture
def command(caplog):
    """Run a command without the second that a new process takes. Gives its `out`, and all else that it `said`.

    With `ok=None` it may succeed or fail.
    """
    caplog.set_level(logging.INFO, "ato")

    def run(*arguments, ok=True):
        words = list(map(str, arguments))
        if IS_ANOTHER_PROGRAM:
            done = subprocess.run([ATO, *words], capture_output=True, text=True)
            code, said = done.returncode, done.stderr
        else:
            caplog.clear()
            done = CliRunner().invoke(app, words)
            if not isinstance(done.exception, AtoError | SystemExit | None):
                raise done.exception
            code, said = done.exit_code, "\n".join([*caplog.messages, done.stderr, str(done.exception or "")])
        assert ok in (None, code == 0), done.stdout + said
        return SimpleNamespace(out=done.stdout, said=said)

    return run


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    """Run a command line in the test's folder."""
    monkeypatch.chdir(tmp_path)
    return lambda line, ok=True: command(*shlex.split(line), ok=ok)
