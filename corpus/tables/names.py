"""Column names as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from ato.corpus.tables.nested import UNDEFINED

_LISTED = 12
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def folded(name: str) -> str:
    """A name without its case, spaces, underscores and hyphens."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", unicodedata.normalize("NFKC", printable(name)).casefold())


SURE_TEXT_NAMES = frozenset({"text", UNDEFINED})
TEXT_NAMES = SURE_TEXT_NAMES | {
    "abstract", "article", "body", "comment", "content", "document", "fulltext", "message", "paragraph", "passage",
    "post", "review", "reviewtext", "sentence", "tweet", "utterance",
    "texte", "texto", "testo", "tekst", "текст", "κείμενο", "نص", "النص",
    "文本", "内容", "正文", "本文", "テキスト", "텍스트",
}  # fmt: skip


def names_text(cells: Sequence[object]) -> bool:
    """Whether any of these is a name that text columns often have."""
    return any(isinstance(cell, str) and len(cell) < 40 and folded(cell) in TEXT_NAMES for cell in cells)


def printable(line: str) -> str:
    """Users' text must not move a terminal's cursor, break the line or turn the rest of it around."""
    return _UNPRINTABLE.sub(" ", line)


def shortened(value: object) -> str:
    text = " ".join(printable(str(value)).split())
    return text if len(text) <= 40 else f"{text[:37]}..."


def quoted(value: object) -> str:
    """A user's value, short and on one line, for a message."""
    return f'"{shortened(value)}"'


def listed(names: Sequence[str]) -> str:
    """The first few names. Those that start alike are given whole, so that each can be typed."""
    starts = Counter(map(shortened, names))
    shown = [
        quoted(name) if starts[shortened(name)] == 1 else f'"{printable(str(name)[:300])}"' for name in names[:_LISTED]
    ]
    return ", ".join(shown) + (f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else "")


def added_names(added: Sequence[str], present: Collection[str], prefix: str = "ato_") -> dict[str, str]:
    """A name for each added column that no other column has, even where case is ignored."""
    taken, names = {name.casefold() for name in present}, {name: name for name in added}
    for name in added:
        while names[name].casefold() in taken or (names[name] != name and names[name] in names):
            names[name] = prefix + names[name]
    return names
