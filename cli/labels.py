"""`ato labels`."""

import shlex
from collections.abc import Iterator
from typing import Annotated

import typer

from ato.cli import options, printing
from ato.runtime.json_types import Json

app = typer.Typer()

Names = list[str] | None


@app.command()
def labels(
    project: options.Project,
    pairs: Annotated[
        Names, typer.Option("--map", metavar="OLD=NEW", help="Count the label OLD as NEW. May be repeated.")
    ] = None,
    dismiss: Annotated[Names, typer.Option(metavar="OLD", help="Leave the label OLD out. May be repeated.")] = None,
    dismiss_rest: Annotated[
        bool, typer.Option("--dismiss-rest", help="Leave out every old label that is not mapped.")
    ] = False,
    forget: Annotated[Names, typer.Option(metavar="OLD", help="Take back what was decided about OLD.")] = None,
    control: Annotated[
        str | None, typer.Option("--label", metavar="NAME", help="The control, if several have the same old label.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the labels that the label config no longer allows, and map or dismiss them.

    A control gets no suggestions while it has such labels. What you decide holds for suggestions, predictions, exports
    and reports, on every machine. No annotation is changed.
    """
    from ato.projects.annotations.renaming import Renaming

    renaming = Renaming(*options.open_project(project), control)
    if pairs or dismiss or forget or dismiss_rest:
        renaming.change(pairs or (), dismiss or (), forget or (), dismiss_rest)
        renaming.save()
    found = renaming.summary()
    printing.result(found, _lines(found), as_json)


def _lines(found: Json) -> Iterator[str]:
    rows = [
        (each["control"], old, f"undecided (annotations: {count:,})")
        for each in found["outdated"]
        for old, count in each["counts"].items()
    ]
    rows += [(each["control"], each["old"], each["new"] or "nothing (dismissed)") for each in found["mappings"]]
    if rows:
        yield from printing.table(("control", "old label", "counts as"), rows)
        yield ""
    if not found["outdated"]:
        yield "Every label is allowed by the label config" + (", mapped or dismissed." if rows else ".")
        return
    command, old = f"ato labels --project {found['project']}", rows[0][1]
    yield "A control gets no suggestions while it has undecided labels. For each, run one of:"
    yield f"  {command} --map {shlex.quote(f'{old}=NEW')}"
    yield f"  {command} --dismiss {shlex.quote(old)}"
    yield "--dismiss-rest dismisses all that are left."
