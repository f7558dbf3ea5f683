"""The one table inside a zip file."""

import logging
import zipfile
from pathlib import Path, PurePosixPath

from ato.corpus.errors import AtoError
from ato.corpus.formats.endings import TABLE_ENDINGS
from ato.corpus.tables.names import listed, quoted

MOST_UNPACKED_BYTES = 2**31
# Real tables shrink to a tenth or so. A small archive that unpacks to a huge file would fill the memory.
MOST_GROWTH = 200
SMALL_BYTES = 2**24
_SCRAMBLED = 0b1100001  # The format's flags for a password, strong encryption and patched data.

_log = logging.getLogger(__name__)


def find_table(path: Path) -> str:
    """The name of the only table, or else of the only .txt file. Nothing is ever unpacked to disk."""
    damaged = AtoError(f"{path} is cut short or is not a zip file. Copy or download it again.")
    try:
        with zipfile.ZipFile(path) as archive:
            files = [file for file in archive.infolist() if _is_users_file(file.filename)]
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise damaged from error
    tables = [file for file in files if file.filename.lower().endswith(TABLE_ENDINGS)]
    tables = tables or [file for file in files if file.filename.lower().endswith(".txt")]
    if len(tables) != 1:
        names = listed([file.filename for file in tables or files]) or "nothing"
        raise AtoError(
            f"{path} must hold exactly one table, and holds {names}. "
            "Unzip it, and give one table or a folder of text files."
        )
    table = tables[0]
    if table.flag_bits & _SCRAMBLED or table.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise AtoError(f"{path} has a password or an unusual compression. Unzip it, and give the file inside.")
    if table.header_offset < 0:
        raise damaged
    if table.file_size > min(MOST_UNPACKED_BYTES, max(SMALL_BYTES, MOST_GROWTH * path.stat().st_size)):
        raise AtoError(
            f"{path} unpacks to {table.file_size:,} bytes, which is over 2 GiB or {MOST_GROWTH} times its own size. "
            "If you trust it, unzip it and give the file inside."
        )
    if others := [file.filename for file in files if file is not table]:
        _log.info("%s: only %s is read, not %s.", path, quoted(table.filename), listed(others))
    return table.filename


def _is_users_file(name: str) -> bool:
    """Not a folder, nor what macOS and Office leave beside a file."""
    is_hidden = any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(name).parts)
    return not (is_hidden or name.endswith("/"))
