"""A simulation's folder. Each finished run is a file, so a killed simulation goes on where it stopped."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from ato.analysis.simulation.experiment import Experiment
from ato.analysis.simulation.plan import Job
from ato.corpus.errors import AtoError
from ato.runtime.atomic import replacing
from ato.runtime.json_types import Json
from ato.runtime.locks import locked

OWN_FILES = RESULTS, CURVES, VERDICT, MARK = "results.csv", "curves.png", "verdict.txt", "simulation.json"
FLAGS = {"data": "the texts, labels, codebook or pre-labels", "version": "ato's version", "n_topics": "--topics"}


class Folder:
    def __init__(self, path: Path, identity: Json) -> None:
        self.path, self._identity = path, identity
        # Named by all that decides a result, so that no other simulation's run can be taken for one of these.
        self._runs = path / f"runs-{_digest(identity)[:16]}"

    @classmethod
    @contextmanager
    def open(cls, path: Path, experiment: Experiment, *, restart: bool) -> Iterator[Self]:
        """Hold the folder. One with other results in it is refused, or with `restart` cleared of them."""
        if path.exists() and not path.is_dir():
            raise AtoError(f"{path} is a file. Give -o a folder.")
        sent = experiment.to_json()
        identity = {"version": sent["version"], "data": _digest(sent["data"]), **sent["protocol"]}
        with _held(path):
            folder, earlier = cls(path, identity), _read(path / MARK)
            if restart:
                cls(path, earlier or identity)._clear()
            elif conflict := folder._conflict(earlier):
                raise AtoError(f"{path} holds {conflict}. Give another -o, or --restart to replace it.")
            yield folder

    def load(self, job: Job) -> Json | None:
        return _read(self.path / self._name(job))

    def save(self, job: Job, result: Json) -> None:
        if not (self.path / MARK).exists():
            self.write(MARK, json.dumps(self._identity, indent=2).encode())
        self._runs.mkdir(exist_ok=True)
        self.write(self._name(job), json.dumps(result).encode())

    def write(self, name: str, content: bytes) -> None:
        with replacing(self.path / name) as file:
            file.write(content)

    def _conflict(self, earlier: Json | None) -> str | None:
        if earlier is None:
            taken = [name for name in OWN_FILES if (self.path / name).exists()]
            return f"a {taken[0]} that is not this simulation's" if taken else None
        changed = [name for name, value in self._identity.items() if earlier.get(name) != value]
        flags = ", ".join(FLAGS.get(name, f"--{name.replace('_', '-')}") for name in changed)
        return f"a simulation that differs in {flags}" if changed else None

    def _clear(self) -> None:
        for file in [*self._runs.glob("*"), *(self.path / name for name in OWN_FILES)]:
            file.unlink(missing_ok=True)
        if self._runs.exists():
            self._runs.rmdir()

    def _name(self, job: Job) -> str:
        return f"{self._runs.name}/{job[0]}-{job[1]}.json"


@contextmanager
def _held(path: Path) -> Iterator[None]:
    """Lock the folder. A new one is removed again if nothing was put in it."""
    is_new, lock_file = not path.exists(), path / ".lock"
    path.mkdir(parents=True, exist_ok=True)
    try:
        with locked(lock_file, f"Another simulation is writing to {path}. Wait for it, or give another -o."):
            yield
    finally:
        if is_new and set(path.iterdir()) <= {lock_file}:
            lock_file.unlink(missing_ok=True)
            path.rmdir()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _read(path: Path) -> Json | None:
    """None for a file that is missing or cut short."""
    try:
        found = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return found if isinstance(found, dict) else None
