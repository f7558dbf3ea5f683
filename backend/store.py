"""What is kept of a project under ATO_HOME. Backends and workers of one Label Studio share these files."""

import json
from contextlib import AbstractContextManager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

from ato.runtime import settings
from ato.runtime.atomic import replacing
from ato.runtime.json_types import Json
from ato.runtime.locks import locked
from ato.studio.api.client import UID, Project


def server_folder(server: str) -> Path:
    name = blake2b(server.lower().replace("//localhost", "//127.0.0.1").encode(), digest_size=6).hexdigest()
    return settings.home() / "projects" / name


class Store:
    """One project's folder. `uid` is its id and creation time, so a reused id starts afresh."""

    def __init__(self, server: str, uid: str) -> None:
        self.uid = Project.uid_of(uid)
        self.project_id = int(uid.partition(".")[0])
        self.folder = server_folder(server) / uid

    def path(self, name: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def lock(self, work: str, wait: float = 0) -> AbstractContextManager[None]:
        busy = f"Another {work} of this project is running. Wait for it to end, then run this again."
        return locked(self.path(f"{work}.lock"), busy, wait)

    def read(self, name: str) -> Json:
        """A small record; empty if it is missing or damaged."""
        try:
            return json.loads((self.folder / f"{name}.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return {}

    def write(self, name: str, record: Json) -> None:
        with replacing(self.path(f"{name}.json"), private=True) as file:
            file.write(json.dumps(record).encode())

    def load(self, name: str) -> Any:
        """A fitted object; None if it is missing, damaged or of another format, and so has to be rebuilt."""
        from ato.models import storage

        try:
            return storage.load(self.folder / f"{name}.npz")
        except storage.UnreadableModel:
            return None

    def save(self, name: str, model: object) -> None:
        from ato.models import storage

        storage.save(self.path(f"{name}.npz"), model)

    def delete(self, *names: str) -> None:
        """These fitted objects."""
        for name in names:
            (self.folder / f"{name}.npz").unlink(missing_ok=True)

    def forget_words(self) -> None:
        """Delete all that was fitted to the project's documents."""
        for path in self.folder.glob("*.npz"):
            path.unlink(missing_ok=True)

    def stamp(self, name: str) -> tuple[int, int, int] | None:
        """Changes whenever the fitted object's file does."""
        try:
            status = (self.folder / f"{name}.npz").stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size


def stored_projects(server: str) -> list[Store]:
    """Those of one Label Studio that have a folder, the latest changed first."""
    changed = {}
    for folder in server_folder(server).glob("*.*"):
        if UID.fullmatch(folder.name):
            with suppress(FileNotFoundError):
                changed[folder.name] = folder.stat().st_mtime
    return [Store(server, uid) for uid in sorted(changed, key=changed.__getitem__, reverse=True)]
