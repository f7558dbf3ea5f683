"""Timing a whole process or a call, and printing the results."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ato.cli import printing

UNITS_IN_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10

# A child's peak starts from the size of the process that forked it, so a small one in between does the forking.
LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
os.write(int(sys.argv[1]), f"{time.perf_counter() - started} {usage.ru_maxrss} {status}".encode())
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.{1 if self.seconds > 10 else 2}f} s, {self.megabytes:,.0f} MB"


def run(*command: object, fails: bool = False, times: int = 1) -> Cost:
    """The quickest of some runs. The program is given by its full path."""
    return min(_once([str(word) for word in command], fails) for _ in range(times))


def timed(work: Callable[..., Any], *arguments: Any, times: int = 1) -> tuple[Any, float]:
    """The result, and the wall seconds of the quickest of some calls."""
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        result = work(*arguments)
        seconds.append(time.perf_counter() - started)
    return result, min(seconds)


def seconds_of(work: Callable[..., Any], *arguments: Any) -> float:
    return timed(work, *arguments)[1]


def peak_megabytes() -> float:
    """Of this process."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / UNITS_IN_MEGABYTE


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(*printing.table(header, rows), "", sep="\n", flush=True)


def _once(command: list[str], fails: bool) -> Cost:
    with tempfile.TemporaryFile() as report:
        launcher = [sys.executable, "-S", "-c", LAUNCHER, str(report.fileno())]
        done = subprocess.run([*launcher, *command], capture_output=True, text=True, pass_fds=[report.fileno()])
        seconds, peak, status = os.pread(report.fileno(), 100, 0).split()
    if bool(int(status)) != fails:
        raise RuntimeError(f"{' '.join(command)}\n{done.stderr[-2000:]}")
    return Cost(float(seconds), int(peak) / UNITS_IN_MEGABYTE)
