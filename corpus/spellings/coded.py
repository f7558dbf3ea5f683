"""Classes that a codebook declares. A cell may spell one by its name or its code."""

from collections import Counter
from typing import Any

from ato.corpus.codebook import Codebook, Entry
from ato.corpus.scale import Kind, Label
from ato.corpus.spellings.classes import ClassSpelling, ListSpelling, as_list, usual_mark
from ato.corpus.spellings.column import Column, Reading
from ato.corpus.tables.names import quoted


def read(column: Column, codebook: Codebook, kind: Kind | None) -> Reading:
    """Unless `kind` says which, the answers are multi-label if any cell lists classes."""
    found: dict[str, list[Entry]] = {}
    is_multi = kind is Kind.MULTI
    for text in column.counts:
        if entry := codebook.find(text):
            found[text] = [entry]
            continue
        found[text], unknown = codebook.find_all(text)
        if unknown:
            fault = f"has {quoted(unknown[0])}, which is" if found[text] else "is"
            raise column.fault(
                text,
                f"{fault} not in the codebook. Correct it, add it to the codebook or, if it means no label, "
                "name it with --unlabelled.",
            )
        if kind is Kind.CLASS and len(found[text]) != 1:
            raise column.fault(text, "is not one class. Give --kind multi.")
        is_multi |= kind is None and (len(found[text]) != 1 or as_list(text) is not None)
    originals = _originals(column, codebook, found)
    if not is_multi:
        labels: dict[str, Label] = {text: entries[0].label for text, entries in found.items()}
        return Reading(codebook.scale(), labels, ClassSpelling(originals))
    labels = {text: tuple(sorted(entry.label for entry in entries)) for text, entries in found.items()}
    if lists := [text for text in found if as_list(text) is not None]:
        spelling = ListSpelling(originals, "", isinstance(column.originals[lists[0]], str))
    else:
        spelling = ListSpelling(originals, usual_mark(text for text in found if len(found[text]) > 1), True)
    return Reading(codebook.scale(multi=True), labels, spelling)


def _originals(column: Column, codebook: Codebook, found: dict[str, list[Entry]]) -> dict[str, Any]:
    """How to write each class: as the column mostly does or, if it has none yet, as the column writes the others."""
    by_name = Codebook.from_names(entry.name for entry in codebook.classes)
    is_coded: Counter[bool] = Counter()
    for text, entries in found.items():
        if entries:
            is_named = by_name.find_all(text)[0] or entries[0].name in text
            is_coded[not is_named] += column.counts[text]
    originals: dict[str, Any] = {}
    for entry in codebook.classes if is_coded[True] > is_coded[False] else ():
        is_number = entry.code.isdecimal() and not column.is_text
        originals[entry.label] = int(entry.code) if is_number else entry.code or entry.label
    rising = reversed(column.counts.most_common())
    return originals | {used.label: column.originals[text] for text, _ in rising if (used := codebook.find(text))}
