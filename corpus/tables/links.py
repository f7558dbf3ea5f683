"""Telling a link to a document from the document."""

import re

# Storage keys and uploads may hold spaces; a web address followed by words is a text that starts with a link.
_URL = re.compile(
    r"\s*(?:(?:[a-z][a-z0-9+.-]{1,20}://|www\.)\S+"
    r"|(?:(?:s3|gs|azure-blob|azure-spi|file)://|/data/(?:upload/|local-files/)|/storage-data/|/tasks/\d+/)[^\n]*\S"
    r"|https?://[^\s/]+/[^\n]{1,300}\.(?:txt|html?|md|json|pdf)"
    r"|data:[\w/+.-]+;base64,\S+)\s*",
    re.IGNORECASE,
)


def is_url(value: object) -> bool:
    """Whether the whole value is a web address, a cloud storage key or a path in Label Studio's own storage."""
    return isinstance(value, str) and _URL.fullmatch(value) is not None
