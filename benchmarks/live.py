"""A Label Studio of its own for a benchmark, and projects in it."""

import os
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ato.studio.api.client import Project, Studio
from benchmarks.corpora import labelled
from tests import servers
from tests.reviews import STARS, rating

REQUEST_TASKS = 5000


@contextmanager
def own_studio(is_mended: bool = False) -> Iterator[tuple[Studio, Path]]:
    """A fresh server and ATO_HOME, both named in the environment, and a folder for other files.

    If it `is_mended`, it is the server of `ato up`.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        server = servers.start_studio(folder / "studio", is_mended=is_mended)
        os.environ.update(LABEL_STUDIO_URL=server.url, LABEL_STUDIO_API_KEY=server.login.api_key, ATO_HOME=name)
        try:
            yield Studio.from_environment(), folder
        finally:
            server.stop()


def rated_texts(corpus: Path) -> list[tuple[str, int]]:
    """The texts of a corpus whose labels are one to five stars."""
    texts, stars, _ = labelled(corpus)
    return list(zip(texts, map(int, stars), strict=True))


def rated_project(studio: Studio, rated: Sequence[tuple[str, int]], n_labelled: int) -> Project:
    """A project in which the first tasks have their rating as an annotation."""
    project = Project(studio.post("/api/projects/", {"title": secrets.token_hex(4), "label_config": STARS}))
    tasks = [
        {"data": {"text": text}, "annotations": [{"result": rating(stars), "lead_time": 9}] * (number < n_labelled)}
        for number, (text, stars) in enumerate(rated)
    ]
    for start in range(0, len(tasks), REQUEST_TASKS):
        studio.post(f"/api/projects/{project.id}/import", tasks[start : start + REQUEST_TASKS])
    return project
