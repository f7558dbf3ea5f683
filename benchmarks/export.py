"""`ato export` beside the bare API calls that it needs: python -m benchmarks.export CORPUS [--tasks N]."""

from itertools import cycle, islice
from pathlib import Path

import typer

from ato.studio.api.client import ANNOTATION_FIELDS, Studio
from benchmarks.live import own_studio, rated_project, rated_texts
from benchmarks.timing import run, seconds_of
from tests.servers import ATO

PAGE = 1000


def bare(studio: Studio, project_id: int, n_tasks: int) -> None:
    """List the tasks with their annotations, and do nothing with them."""
    include = ",".join(["id", "data", "meta", "annotations", *ANNOTATION_FIELDS])
    for page, _ in enumerate(range(0, n_tasks, PAGE), 1):
        studio.get("/api/tasks/", project=project_id, fields="all", include=include, page=page, page_size=PAGE)


def main(corpus: Path, tasks: int = 50_000) -> None:
    """The corpus, with labels of one to five stars, is repeated until it fills a project. Every task is annotated."""
    with own_studio() as (studio, folder):
        project = rated_project(studio, list(islice(cycle(rated_texts(corpus)), tasks)), tasks)
        floor = seconds_of(bare, studio, project.id, tasks)
        cost = run(ATO, "export", "--project", project.id, "-o", folder / "times.csv")
    print(f"bare calls {floor:.1f} s; ato export {cost}, {cost.seconds / floor:.2f} times as long")


if __name__ == "__main__":
    typer.run(main)
