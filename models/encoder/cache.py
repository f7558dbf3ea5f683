"""Where sentence vectors are kept: a file for each model, with each vector under the key of its text."""

import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from hashlib import blake2b

from ato.runtime.settings import home

MOST_CHARACTERS = 4096


def key_of(text: str) -> bytes:
    return blake2b(text[:MOST_CHARACTERS].encode(errors="replace"), digest_size=16).digest()


def forget_vectors(keys: Collection[bytes]) -> None:
    """Much of a text can be worked out from its vector. A cache that is damaged is reported by whoever uses it."""
    for path in home().glob("vectors-*.sqlite") if keys else ():
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path, timeout=60)) as cache, cache:
            cache.execute("PRAGMA secure_delete = ON")
            cache.executemany("DELETE FROM vectors WHERE digest = ?", ([key] for key in keys))
