"""Which cells of a codebook's file hold the names, codes, descriptions, examples and parents."""

import logging
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ato.corpus.errors import AtoError
from ato.corpus.formats import delimited, lines, streams
from ato.corpus.spellings.classes import as_list
from ato.corpus.tables.names import folded, listed, printable, quoted
from ato.corpus.tables.reading import open_input, read_input
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text
from ato.runtime.json_types import Json

_CLASS = "(?:label|class(?:es)?|category|categories|topic|theme|area|tag|intent|entity|type)s?"
_OWNER = f"(?:(?:sub|minor)?(?:{_CLASS}|code))?"
# In the order in which a heading is tried. A "class" is the name, unless another column is finer.
_ROLES = {
    "parent": f"(?:parent|major|main|super|broader|toplevel){_OWNER}(?:name|id)?|group|family|domain",
    "code": f"(?:sub|minor)?(?:{_CLASS})?(?:code|id|number|no|nr)|abbreviation|abbr|key|value",
    "name": f"{_OWNER}(?:name|title)s?|(?:sub|minor|child){_CLASS}|child|codelabel",
    "class": _CLASS,
    "description": f"{_OWNER}(?:short|brief|full|long)?(?:description|definition|desc|meaning|hint|explanation)s?"
    "|whentouse|inclusion(?:criteria)?|guidelines?|instructions?",
    "examples": r"(?:typical|anchor)?(?:example|sample|keyword)s?(?:text|quote|sentence)?s?\d*",
}
_HEADINGS = 'Put a row above the classes that names the columns: "name", and perhaps "code", "description", '
_HEADINGS += '"examples" and "parent".'
_TITLE_ROWS = 5
_LONGEST_NAME = 200
_LONGEST_SHORT_DESCRIPTION = 60

_log = logging.getLogger(__name__)


def read_rows(source: Path | Table) -> list[tuple[str, Json]]:
    """The place of each row, and the fields of its `Entry`."""
    table = source if isinstance(source, Table) else _read(source)
    if not table.rows:
        return []
    columns = _columns(table)
    cells = {role: list(zip(*map(table.values, names), strict=True)) for role, names in columns.items()}
    rows, parent = [], ""
    for index in range(len(table.rows)):
        row = {role: values[index] for role, values in cells.items()}
        name, code, own = (_line(row.get(role, [""])[0]) for role in ("name", "code", "parent"))
        # A wide class beside its narrow ones is often written once, or in merged cells.
        parent = own or (parent if _role(columns.get("parent", [""])[0]) == "class" else "")
        if not (name or own or code):
            if any(_line(cell) for values in row.values() for cell in values):
                raise AtoError(f"{table.where(index)} has no name. Give it one, or remove the row.")
            continue
        if len(name) > _LONGEST_NAME:
            raise AtoError(f"{table.where(index)}: {quoted(name)} is too long for the name of a class. {_HEADINGS}")
        fields = {
            "name": name or own or code,
            "code": code,
            "description": " ".join(filter(None, map(_line, row.get("description", ())))),
            "examples": tuple(example for cell in row.get("examples", ()) for example in _examples(cell)),
            "parents": (parent,) if parent and name else (),
        }
        rows.append((table.where(index), fields))
    return rows


def _read(path: Path) -> Table:
    source, reader = open_input(path)
    source = replace(source, advice='Save the codebook as UTF-8: in Excel, as "CSV UTF-8" or as .xlsx.')
    if reader is lines:
        top = delimited.first_lines(source)[:_TITLE_ROWS]
        if not any(sum(map(bool, map(_role, re.split("[\t,;|]", line)))) > 1 for line in top):
            return _without_heading(_lines(source))
        reader = delimited
    table = read_input(source, reader)
    if len(table.columns) > 1 or table.names_from != "first row" or _role(table.columns[0]):
        return table
    table = read_input(replace(source, header=False), reader)
    first = table.rows[0]
    if _without_heading(table).rows[0] is first:
        name = quoted(first[table.columns[0]])
        _log.warning('%s: the first row, %s, is taken as a class. If it is a heading, make it "name".', path, name)
    return table


def _lines(source: streams.Input) -> Table:
    found = {number: line for number, line in enumerate(source.lines(), 1) if line.strip()}
    for number, line in found.items():
        if "\t" in line.strip():
            raise AtoError(f"{source.path}, line {number} has several columns. {_HEADINGS}")
    rows = [{"name": re.sub(r"^\s*[-*•]\s+", "", line)} for line in found.values()]
    return Table(source.path, ["name"], rows, list(found), "line")


def _without_heading(table: Table) -> Table:
    """One column of names, without its heading. Only below a title or a remark is "Class" not a class itself."""
    names = [_line(row[table.columns[0]]) for row in table.rows[:-1][:_TITLE_ROWS]]
    for index, name in enumerate(names):
        is_apart = int(table.numbers[index]) > int(table.numbers[0]) + index and index < 3
        is_on_top = is_apart or all(above.startswith(("#", "```")) for above in names[:index])
        if is_on_top and re.fullmatch(f"{_OWNER}(?:names?)?|codes", folded(name).rstrip(":")):
            _log.info("%s: %s is taken as a heading, not as a class.", table.where(index), quoted(name))
            table.rows, table.numbers = table.rows[index + 1 :], table.numbers[index + 1 :]
            break
    return table


def _role(heading: str) -> str | None:
    plain = re.sub(r"\(.*\)|[.:*]", "", folded(heading))
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, plain)), None)


def _columns(table: Table) -> dict[str, list[str]]:
    """The columns of each role."""
    used = [column for column in table.fields if any(map(_line, table.values(column)))]
    if len(used) == 1:
        return {"name": used}
    roles: dict[str, list[str]] = {role: [column for column in used if _role(column) == role] for role in _ROLES}
    others = [column for column in used if not _role(column)]
    if others == used:
        raise AtoError(f"{table.path} has the columns {listed(used)}, and ato cannot tell what they hold. {_HEADINGS}")
    wide = roles.pop("class")
    # An id beside the code only numbers the rows.
    roles["code"] = sorted(roles["code"], key=lambda column: "code" not in folded(column))[:1]
    codes = [_line(cell) for column in roles["code"] for cell in table.values(column)]
    are_words = bool(codes) and not any(re.search(r"\d", code) for code in codes)
    if not roles["name"] and wide and not (are_words and _repeats(table, wide[0]) and len(set(codes)) == len(codes)):
        roles["name"] = [wide.pop(min(reversed(range(len(wide))), key=lambda place: _repeats(table, wide[place])))]
    for column in wide:
        role = "parent" if _repeats(table, column) else "code"
        roles[role] = roles[role] or [column]
    if not roles["name"]:
        roles["name"] = _guess_names(table, roles, others, are_words)
    roles["name"], roles["parent"] = roles["name"][-1:], roles["parent"][-1:]
    if unread := [column for column in used if not any(column in names for names in roles.values())]:
        _log.info("%s: left out, as no name, code, description, examples or parent: %s.", table.path, listed(unread))
    return {role: names for role, names in roles.items() if names}


def _guess_names(table: Table, roles: dict[str, list[str]], others: list[str], codes_are_words: bool) -> list[str]:
    """With no heading for the names: the one column left, or what numbered codes stand for, or the codes."""
    texts = [_line(cell) for column in roles["description"][:1] for cell in table.values(column)]
    if len(others) == 1 and not _repeats(table, others[0]):
        _log.info("%s: the names of the classes are taken from the column %s.", table.path, quoted(others[0]))
        return others
    if roles["code"] and (codes_are_words or not others):
        is_short = all(texts) and 0 < max(map(len, texts), default=0) <= _LONGEST_SHORT_DESCRIPTION
        is_name = is_short and not codes_are_words and not _repeats(table, roles["description"][0])
        return [roles["description" if is_name else "code"].pop(0)]
    raise AtoError(
        f'{table.path} has no column "name", only {listed(table.fields)}. Give the classes\' column that name.'
    )


def _repeats(table: Table, column: str) -> bool:
    """Whether some rows share a value, or have none."""
    return len(set(map(folded, map(_line, table.values(column)))) - {""}) < len(table.rows)


def _line(cell: Any) -> str:
    whole = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
    return " ".join(printable(as_text(whole)).split())


def _examples(cell: Any) -> list[str]:
    text = as_text(cell).strip()
    parts = as_list(text) or re.split(next((mark for mark in (r"[\r\n]", r"\|") if re.search(mark, text)), ";"), text)
    return [example for part in parts if (example := re.sub(r"^[-*•] ", "", _line(part)))]
