"""Which projects have news that no job has read yet.

Each has a mark, an empty file. So a burst of events is one mark, every process sees it, and it outlives a crash.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ato.backend.store import server_folder

TAKEN = "~"


class Pending:
    def __init__(self, server: str) -> None:
        self.folder = server_folder(server) / "pending"

    def mark(self, uid: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / uid).open("a").close()

    def waiting(self) -> dict[str, int]:
        """Each project that needs a job, with a stamp that changes when it needs a new one at once.

        The stamp is 0 where a job has taken the mark and not finished: it is running, or it failed or died.
        """
        stamps: dict[str, int] = {}
        with suppress(FileNotFoundError), os.scandir(self.folder) as entries:
            for entry in entries:
                if entry.name.endswith(TAKEN):
                    stamps.setdefault(entry.name.removesuffix(TAKEN), 0)
                else:
                    with suppress(FileNotFoundError):
                        stamps[entry.name] = entry.stat().st_mtime_ns
        return stamps

    @contextmanager
    def taken(self, uid: str) -> Iterator[bool]:
        """Take the mark, if there is one, for a job that holds the project's lock. It stays if the job fails."""
        taken = self.folder / f"{uid}{TAKEN}"
        with suppress(FileNotFoundError):
            (self.folder / uid).replace(taken)
        yield taken.exists()
        taken.unlink(missing_ok=True)

    def renew(self, uid: str) -> None:
        """After a job: a mark that came while it ran needs another."""
        with suppress(FileNotFoundError):
            os.utime(self.folder / uid)
