"""The values of cells: what they mean, and how JSON, and so Label Studio, can hold them."""

import base64
import json
import math
import re
from datetime import date, time
from decimal import Decimal
from typing import Any

from ato.corpus.errors import AtoError
from ato.runtime import limits
from ato.runtime.json_types import Json

# Storage keys and uploads may hold spaces; a web address followed by words is a text that starts with a link.
_URL = re.compile(
    r"\s*(?:(?:[a-z][a-z0-9+.-]{1,20}://|www\.)\S+"
    r"|(?:(?:s3|gs|azure-blob|azure-spi|file)://|/data/(?:upload/|local-files/)|/storage-data/|/tasks/\d+/)[^\n]*\S"
    r"|https?://[^\s/]+/[^\n]{1,300}\.(?:txt|html?|md|json|pdf)"
    r"|data:[\w/+.-]+;base64,\S+)\s*",
    re.IGNORECASE,
)
_BROKEN = re.compile("[\0\ud800-\udfff]")
BLANKS = frozenset(
    {"", "n/a", "n.a.", "na", "nan", "nat", "null", "<na>", "#n/a", "\\n", "-", "--", "–", "—", "?", ".", "(blank)"}
    | {"unlabelled", "unlabeled", "#value!", "#ref!", "#div/0!", "#name?", "#null!", "#num!", "#spill!", "#calc!"}
    | {"#nv", "#n/d", "#n/b"}
)
"""What people and programs put in a cell that has no value, in lower case."""
TOO_DEEP = f"is nested more than {limits.NESTING} levels deep. Flatten it."
TOO_LONG = f"has a cell of more than {limits.CELL_CHARACTERS:,} characters. Split it into shorter documents."


def plain(value: Any) -> Any:
    """The nearest JSON value: NaN is null, a time is ISO 8601 text, a decimal keeps its digits as text."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes):
        return _from_bytes(value)
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def _from_bytes(value: bytes) -> str:
    """Some Parquet writers store text as bytes; anything else travels as base64."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return base64.b64encode(value).decode()


def as_text(value: Any) -> str:
    """The value as one cell of text: nothing for null, JSON for all but a string."""
    value = plain(value)
    if value is None:
        return ""
    if type(value) in (str, int, float):
        return str(value)
    return json.dumps(value, ensure_ascii=False)


def is_url(value: object) -> bool:
    """Whether the whole value is a web address, a cloud storage key or a path in Label Studio's own storage."""
    return isinstance(value, str) and _URL.fullmatch(value) is not None


def is_sendable(value: Json | list[Any], depth: int = 0) -> bool:
    """Whether a row is free of lone surrogates and NULs, either of which breaks a Label Studio project.

    A value past the limits raises an error whose message lacks its subject, the row.
    """
    if depth > limits.NESTING:
        raise AtoError(TOO_DEEP)
    sendable = True
    for item in ("".join(value), *value.values()) if type(value) is dict else value:
        if type(item) is str:
            if len(item) > limits.CELL_CHARACTERS:
                raise AtoError(TOO_LONG)
            if "\0" in item or (not item.isascii() and _BROKEN.search(item)):
                sendable = False
        elif type(item) is dict or type(item) is list:
            sendable &= is_sendable(item, depth + 1)
    return sendable


def mended(value: Any) -> Any:
    """A JSON value with U+FFFD in place of each lone surrogate and NUL."""
    if isinstance(value, str):
        return _BROKEN.sub("\ufffd", value)
    if isinstance(value, dict):
        return {mended(key): mended(item) for key, item in value.items()}
    return [mended(item) for item in value] if isinstance(value, list) else value
