"""Where sentence vectors are kept: a file for each model, with each vector under the key of its text."""

import sqlite3
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from hashlib import blake2b
from os import cpu_count

from ato.corpus.errors import AtoError
from ato.runtime import progress
from ato.runtime.settings import home

MOST_CHARACTERS = 4096
SAVED_TOGETHER = 256


def key_of(text: str) -> bytes:
    return blake2b(text[:MOST_CHARACTERS].encode(errors="replace"), digest_size=16).digest()


def vectors_of(texts: Sequence[str], model: str, encode: Callable[[str], bytes]) -> list[bytes]:
    """Each text's vector, from the file that has this model's name or else from `encode`, on all cores."""
    path, keys = home() / f"vectors-{model}.sqlite", list(map(key_of, texts))
    try:
        with closing(sqlite3.connect(path, timeout=60)) as cache:
            vectors = _through(cache, dict(zip(keys, texts, strict=True)), encode)
    except sqlite3.DatabaseError as error:
        raise AtoError(f"Cannot use the encoder's cache ({error}). Delete {path} and try again.") from error
    return [vectors[key] for key in keys]


def _through(cache: sqlite3.Connection, texts: dict[bytes, str], encode: Callable[[str], bytes]) -> dict[bytes, bytes]:
    cache.execute("PRAGMA synchronous = OFF")
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)")
    query = "SELECT vector FROM vectors WHERE digest = ?"
    vectors = {key: row[0] for key in texts for row in cache.execute(query, [key])}
    if not (missing := [key for key in texts if key not in vectors]):
        return vectors
    encode("")  # loads the model once, before the threads want it
    with progress.step("Encoding", len(missing)) as advance, ThreadPoolExecutor(cpu_count()) as threads:
        for start in range(0, len(missing), SAVED_TOGETHER):
            block = missing[start : start + SAVED_TOGETHER]
            found = dict(zip(block, threads.map(encode, [texts[key] for key in block]), strict=True))
            with cache:
                cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", found.items())
            vectors |= found
            advance(len(block))
    return vectors


def forget_vectors(keys: Collection[bytes]) -> None:
    """Much of a text can be worked out from its vector. A cache that is damaged is reported by whoever uses it."""
    for path in home().glob("vectors-*.sqlite") if keys else ():
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path, timeout=60)) as cache, cache:
            cache.execute("PRAGMA secure_delete = ON")
            cache.executemany("DELETE FROM vectors WHERE digest = ?", ([key] for key in keys))
