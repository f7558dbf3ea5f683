"""The CoNLL layout: a token and its tags on each line, and an empty line after each sentence."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ato.corpus.errors import AtoError
from ato.corpus.formats import streams
from ato.corpus.tables.names import names_text, quoted
from ato.corpus.tables.table import Table
from ato.runtime.json_types import Json

_TAG = re.compile(r"O|([BIESLUM])[-_](\S.*)")
_TOKEN_NUMBER = re.compile(r"\d+([-.]\d+)?")
_UNSPACED = "[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"
_NO_SPACE = re.compile(rf".*(?:[(\[]\n|\n(?:[.,;:!?%)\]]|'s|n't)$|{_UNSPACED}\n|\n{_UNSPACED})")
"""Matches two tokens, with a line break between them, that running text writes together."""
_LOOK_AT = 2000

_log = logging.getLogger(__name__)

Sentence = tuple[int, list[list[str]]]


def is_conll(source: streams.Input, sample: Sequence[str]) -> bool:
    """For a file with another ending. Without tags for spans it could be a table, and so is refused."""
    tokens = [line.split() for line in sample if line.strip() and not line.startswith(("#", "-DOCSTART-"))]
    breaks = sum(bool(line.strip()) and not after.strip() for line, after in pairwise(sample))
    widths = Counter(map(len, tokens))
    if not breaks or len(tokens) < 3 * breaks or widths[1] or max(widths.values()) < 0.95 * len(tokens):
        return False
    if all(any(map(_TAG.fullmatch, cells[1:])) for cells in tokens):
        return True
    if sum("\t" in line for line in sample) >= len(tokens) and breaks > 2 and not names_text(tokens[0]):
        raise AtoError(
            f"{source.path} seems to have one token a line. If so, give it the ending .conll. "
            "If it is a table, remove its empty lines."
        )
    return False


def read(source: streams.Input) -> Table:
    """A row for each sentence, with `text` and, if there are tags such as B-PER, `spans`."""
    sentences = list(_sentences(source))
    sample = [cells for _, lines in sentences for cells in lines if len(cells) > 1][:_LOOK_AT]
    is_numbered = bool(sample) and all(len(cells) > 2 and _TOKEN_NUMBER.fullmatch(cells[0]) for cells in sample)
    columns = range(1 + is_numbered, min(map(len, sample), default=0))
    tagged = [at for at in columns if 2 * sum(bool(_TAG.fullmatch(cells[at])) for cells in sample) > len(sample)]
    # Chunks come before entities, and nested entities after the outer ones.
    column = max(reversed(tagged), key=lambda at: _is_for_entities(sample, at), default=None)
    if column is not None and is_numbered:
        column = next(at for at in tagged if _is_for_entities(sample, at) == _is_for_entities(sample, column))
    tags = [cells[column] for cells in sample if cells[column] != "O"] if column is not None else []
    has_prefixes = 2 * sum(bool(_TAG.fullmatch(tag)) for tag in tags) > len(tags)
    rows = [_row(source, sentence, int(is_numbered), column, has_prefixes) for sentence in sentences]
    layout = "" if column is None else f', with the tags of its column {column + 1} in the column "spans"'
    _log.info("%s is read as CoNLL, one document a sentence%s.", source.path, layout)
    names = ["text"] if column is None else ["text", "spans"]
    return Table(source.path, names if rows else [], rows, [number for number, _ in sentences], "line", "nowhere")


def _is_for_entities(sample: list[list[str]], column: int) -> bool:
    return not any(cells[column] in ("B-NP", "I-NP") for cells in sample)


def _sentences(source: streams.Input) -> Iterator[Sentence]:
    start, lines = 0, list[list[str]]()
    for number, line in enumerate(source.lines(), 1):
        cells = [cell.strip() for cell in line.strip().split("\t")] if "\t" in line.strip() else line.split()
        if not cells or cells[0] == "-DOCSTART-":
            if lines:
                yield start, lines
            lines = []
        elif lines or not (line.startswith("#") and not _TAG.fullmatch(cells[-1]) and len(cells) > 1):
            start = start if lines else number
            lines.append(cells)
    if lines:
        yield start, lines


def _row(
    source: streams.Input, sentence: Sentence, token_column: int, tag_column: int | None, has_prefixes: bool
) -> Json:
    """A sentence whose lines have only their tokens is unlabelled."""
    start, lines = sentence
    is_tagged = tag_column is not None and any(len(cells) > tag_column for cells in lines)
    pieces, spans, length, is_open = [""], list[Json](), 0, False
    for number, cells in enumerate(lines, start):
        if len(cells) <= max(token_column, (tag_column or 0) if is_tagged else 0):
            raise AtoError(f"{source.path}, line {number}: {quoted(cells[0])} has no tag. Add one, such as O.")
        # CoNLL-U lists a contraction and then its parts.
        if token_column and not cells[0].isdigit():
            continue
        token = cells[token_column]
        gap = "" if not length or _NO_SPACE.match(f"{pieces[-1]}\n{token}") else " "
        pieces += [gap, token]
        length += len(gap) + len(token)
        tag = cells[tag_column] if tag_column is not None and is_tagged else "O"
        if not (found := _TAG.fullmatch(tag)) and has_prefixes:
            raise AtoError(
                f"{source.path}, line {number}: {quoted(tag)} is no tag like O or B-PER. Correct it or, if the line "
                "is a heading, remove it."
            )
        role, name = found.groups() if found else ("I", tag)
        if name and is_open and role in "IMEL" and spans[-1]["label"] == name:
            spans[-1]["end"] = length
        elif name:
            spans.append({"start": length - len(token), "end": length, "label": name})
        is_open = bool(name) and role in "BIM"
    return {"text": "".join(pieces)} | ({} if tag_column is None else {"spans": spans if is_tagged else None})
