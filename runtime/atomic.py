"""Files that are either whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path`, with its permissions, only if the block ends well."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        old = path.stat() if path.exists() and not private else None
        mode = 0o600 if private or old else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if old:
                _take_over(draft, old)
            yield file
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _take_over(draft: Path, old: os.stat_result) -> None:
    mode = old.st_mode & 0o777
    if draft.stat().st_gid != old.st_gid:
        try:
            os.chown(draft, -1, old.st_gid)
        except OSError:
            # What the old group was allowed is not for ours.
            mode &= ~0o070
    # Some file systems, such as that of a USB stick, keep no permissions.
    with suppress(OSError):
        draft.chmod(mode)
