"""Commands run in the test's own process, which spares each the time to load numpy."""

import json
import logging
import os
import secrets
import subprocess
from logging.handlers import BufferingHandler

from typer.testing import CliRunner

from ato.cli.main import app
from ato.corpus.errors import AtoError

OTHER_PROGRAM = os.environ.get("ATO_TEST_PROGRAM")


def run(*arguments):
    """Whether the command succeeded, what it printed, and its messages."""
    arguments = list(map(str, arguments))
    if OTHER_PROGRAM:
        done = subprocess.run([OTHER_PROGRAM, *arguments], capture_output=True, text=True)
        return done.returncode == 0, done.stdout, done.stderr
    log, handler = logging.getLogger("ato"), BufferingHandler(1000)
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return done.exit_code == 0, done.stdout, "\n".join(record.getMessage() for record in handler.buffer)
    except AtoError as error:
        return False, "", str(error)
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def imported(file, *flags):
    """The result of `ato import`, with its messages under `said`. Without a target it makes a new project."""
    ok, printed, said = run("import", file, *_target(flags), *flags, "--json")
    assert ok, said
    return json.loads(printed) | {"said": said}


def refused(file, *flags):
    ok, printed, said = run("import", file, *_target(flags), *flags)
    assert not ok, printed
    return said


def _target(flags):
    return [] if {"--project", "--title"} & set(flags) else ["--title", secrets.token_hex(6)]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def tasks_of(studio, done, *more):
    return list(studio.tasks(done["project"], ["data", "meta", *more]))


def data_of(studio, done):
    """By the rows' ids."""
    return sorted((task["data"] for task in tasks_of(studio, done)), key=lambda data: data["id"])
