"""Wall time and peak memory of a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ato.cli import printing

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


def seconds_of(work, *arguments) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(*printing.table(header, rows), "", sep="\n", flush=True)


def _once(command: list[str], fails: bool) -> Cost:
    with tempfile.TemporaryFile() as report:
        launcher = [sys.executable, "-S", "-c", LAUNCHER, str(report.fileno())]
        done = subprocess.run([*launcher, *command], capture_output=True, text=True, pass_fds=[report.fileno()])
        seconds, peak, status = os.pread(report.fileno(), 100, 0).split()
    if bool(int(status)) != fails:
        raise RuntimeError(f"{' '.join(command)}\n{done.stderr[-2000:]}")
    return Cost(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))
