"""The one file lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ato.corpus.errors import AtoError


class Busy(AtoError):
    """Another process holds the lock."""


@contextmanager
def locked(path: Path, busy: str, wait: float = 0) -> Iterator[None]:
    """Hold a lock that the system frees when its process dies. `busy` is the error after `wait` seconds without it."""
    lock = FileLock(path)
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise Busy(busy) from None
    try:
        yield
    finally:
        lock.release()
