"""The annotated tasks that may have something wrong with them. The server finds those far faster than it lists all."""

import json
import re
from collections.abc import Iterable, Iterator

from ato.corpus.scale import Kind
from ato.runtime.json_types import Json
from ato.studio.answers import submissions
from ato.studio.answers.outdated import Renames
from ato.studio.api.client import ANNOTATED, UNFINISHED, Project, Studio, where
from ato.studio.api.members import counts_people
from ato.studio.codebooks import NO_TAG
from ato.studio.controls.control import DEFAULT_ID, Control, spelled
from ato.studio.controls.registry import BY_TAG

FIELDS = ("is_labeled", "overlap", *submissions.FIELDS)
FEW_ANNOTATIONS = 300
# A pattern goes in the address, which proxies limit.
LONGEST_PATTERN = 2000
# PostgreSQL gives a task's results as an array of texts, with a backslash before each quote.
QUOTE = r'\\?"'


def doubtful_tasks(studio: Studio, project: Project, renames: Renames) -> Iterator[Json]:
    """Each once. If any label may be outdated, they are all the annotated tasks, so that the labels can be counted."""
    is_small = project.fields["total_annotations_number"] <= FEW_ANNOTATIONS
    if is_small or any(_may_be_outdated(studio, project, control, renames) for control in project.config.controls):
        yield from studio.tasks(project.id, FIELDS, [ANNOTATED])
        return
    seen = set()
    for doubt in _doubts(studio, project):
        for task in studio.tasks(project.id, FIELDS, doubt):
            if task["id"] not in seen:
                seen.add(task["id"])
                yield task


def _doubts(studio: Studio, project: Project) -> Iterator[list[Json]]:
    """Filters for the tasks that are begun, that have more labels than they need, and that have a carrier's answer."""
    yield [UNFINISHED, ANNOTATED]
    _, (fullest,) = studio.top_tasks(project.id, "total_annotations", ["total_annotations"])
    if fullest["total_annotations"] > 1 and not counts_people(studio):
        yield [where("total_annotations", "greater", 1)]
    for count in range(2, fullest["total_annotations"] + 1):
        yield [where("total_annotations", "equal", count), where("overlap", "less", count)]
    yield [where("total_annotations", "greater", 0), _results("equal", "[]")]
    if defaults := project.config.default_result():
        yield [_results("equal", json.dumps(defaults))]
        yield [_results("contains", DEFAULT_ID), where("avg_lead_time", "empty", True)]


def _may_be_outdated(studio: Studio, project: Project, control: Control, renames: Renames) -> bool:
    """Whether some answer to the control is not plainly one that it allows."""
    scale, mapped = control.naming.scale, renames.get(control.name, {})
    names = [spelled([choice]) for choice in scale.choices]
    names += [name for name, parts in mapped.items() if not parts or control.naming.label(parts) is not None]
    if control.tag == "rating":
        allowed = rf"({'|'.join(map(re.escape, ['0', *names]))})[,}}]"
    elif control.tag in ("choices", "labels"):
        name = f"{QUOTE}({_any_of([*names, NO_TAG] if scale.kind is Kind.MULTI else names)}){QUOTE}"
        allowed = rf"\[({name}(, )?)*\]" if scale.kind is Kind.MULTI else rf"\[{name}\]"
    elif scale.is_numeric and scale.low is None and scale.high is None:
        allowed = ""
    else:
        return True
    from_name = f"{QUOTE}from_name{QUOTE}: {QUOTE}{re.sub(r'[^A-Za-z0-9_]+', '.+', control.name)}{QUOTE}"
    item = r"\{(?=[^{}]*(\{[^{}]*\}[^{}]*)*" + from_name + r")[^{}]*\{[^{}]*"
    # A span has a text too, but only free text is a list.
    others = "|".join(tag for tag in (*BY_TAG, "labels", f"text(?={QUOTE}: \\[)") if tag != control.tag)
    pattern = f"{item}{QUOTE}[a-z]*({control.tag}{QUOTE}: (?!{allowed})|({others}){QUOTE}: )"
    return len(pattern) > LONGEST_PATTERN or bool(studio.count_tasks(project.id, [_results("regex", pattern)]))


def _any_of(names: Iterable[str]) -> str:
    """SQLite holds letters beyond ASCII as escapes, and PostgreSQL as they are."""
    return "|".join({re.escape(each): None for name in names for each in (name, json.dumps(name)[1:-1])})


def _results(operator: str, value: str) -> Json:
    return where("annotations_results", operator, value, "String")
