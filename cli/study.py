"""`ato study`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ato.cli import options, printing

if TYPE_CHECKING:
    from ato.analysis.study.design import Groups, Paired
    from ato.analysis.study.power import Needs

app = typer.Typer()
study = typer.Typer(help="Measure what topic order saves your team, by experiment.", no_args_is_help=True)
app.add_typer(study, name="study")

Annotators = Annotated[
    int, typer.Option("--annotators", metavar="N", min=2, max=1000, help="How many people take part.")
]
Title = Annotated[str | None, typer.Option("--title", metavar="T", help="The title of the study's own project.")]
Survey = Annotated[bool, typer.Option("--survey", help="Ask each person at the end how a change of topic felt.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say how many labels are needed, and create nothing.")]


@study.command()
def paired(
    project: options.Project,
    annotators: Annotators,
    size: Annotated[int, typer.Option(metavar="N", min=2, help="Timed documents in each block.")] = 40,
    practice: Annotated[int, typer.Option(metavar="N", min=0, help="Practice documents before each block.")] = 5,
    method: options.Method = "default",
    survey: Survey = False,
    title: Title = None,
    topics: options.Topics = None,
    dry_run: DryRun = False,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Give each annotator a block in random order and a block in topic order (the thesis's chapter 5)."""
    from ato.analysis.study.design import Paired

    design = Paired(annotators, size, practice, method)
    _set_up(project, design, dry_run, as_json, title=title, with_survey=survey, n_topics=topics, seed=seed)


@study.command()
def groups(
    project: options.Project,
    annotators: Annotators,
    groups: Annotated[int, typer.Option(metavar="N", min=2, help="Topic groups for each annotator.")] = 5,
    size: Annotated[int, typer.Option(metavar="N", min=2, help="Documents in each group.")] = 16,
    method: options.Method = "default",
    survey: Survey = False,
    title: Title = None,
    topics: options.Topics = None,
    dry_run: DryRun = False,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Give each annotator a few topic groups, to time the label after each change (the thesis's chapter 4)."""
    from ato.analysis.study.design import Groups

    design = Groups(annotators, size, groups, method)
    _set_up(project, design, dry_run, as_json, title=title, with_survey=survey, n_topics=topics, seed=seed)


@study.command()
def check(project: options.Project, as_json: options.AsJson = False) -> None:
    """Show each person's list of documents (their seat): its link, its progress, and whether they kept its order."""
    from ato.analysis.report.wording import seat_progress, seat_warnings
    from ato.projects.study import check_study

    seats = check_study(*options.open_project(project))
    counted = {True: "yes", False: "NO", None: "-"}
    rows = [
        [
            seat["seat"],
            seat["annotator"] or "-",
            seat_progress(seat),
            seat["slips"],
            counted[seat["counted"]],
            seat["url"],
        ]
        for seat in seats
    ]
    lines = [
        *printing.table(["seat", "annotator", "done", "slips", "counted", "link"], rows),
        "A slip is a step out of the assigned order. A seat counts with one slip, or with one in every ten documents.",
        *seat_warnings(seats),
    ]
    printing.result({"seats": seats}, lines, as_json)


def _set_up(project: int, design: "Paired | Groups", dry_run: bool, as_json: bool, **choices: Any) -> None:
    from ato.ordering.options import check_options

    check_options(method=design.method, n_topics=choices["n_topics"])
    from ato.projects.study import create_study, plan_study
    from ato.studio.api.views import BUTTON

    studio, found = options.open_project(project)
    plan = plan_study(studio, found, design, **choices)
    data, lines = asdict(plan.needs), _power_lines(plan.needs, design.annotators)
    if not dry_run:
        made, links = create_study(studio, plan)
        data |= {"project": made.id, "seats": [{"seat": number, "url": url} for number, url in enumerate(links, 1)]}
        lines += [
            "",
            f"The study is project {made.id}. It has a seat, a list of documents, for each person.",
            "Give each person one link, in the order in which they start:",
            *(f"  Seat {number}: {url}" for number, url in enumerate(links, 1)),
            f'They choose "{BUTTON}", under the arrow beside "Label All Tasks". The plain button breaks the order.',
            f"Follow it with: ato study check --project {made.id}",
            f"Read the result with: ato report --project {made.id} -o study.html",
        ]
    printing.result(data, lines, as_json)


def _power_lines(needs: "Needs", annotators: int) -> list[str]:
    basis = "your team's lead times" if needs.spread_measured else "an assumption, as the project has few lead times"
    longer = f", or --size {needs.size_needed} with {annotators} annotators" if needs.size_needed else ""
    return [
        f"With {annotators} annotators and {needs.labels:,} labels, the chance of showing a true 13% saving is "
        f"about {min(needs.power, 0.99):.0%}.",
        f"An 80% chance takes at least {needs.labels_needed:,} labels "
        f"from {needs.annotators_needed} annotators{longer}.",
        f"This rests on how much one person's times vary: by {needs.spread:.2f} in log seconds, from {basis}.",
    ]
