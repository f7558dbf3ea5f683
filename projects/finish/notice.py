"""Telling annotators that the goal is met, in Label Studio itself.

A project with no sampling method serves no new task, so even a page that is open says that none is left. Tasks that
are on a screen, half done or postponed are still served. The instructions say why, and hold the settings to restore:
one request changes all of it, so a kill leaves nothing half done.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio
from ato.studio.queue.carriers import UNCERTAINTY

# The server strips most attributes from instructions, but keeps a class.
NOTICE = re.compile(r'<div class="ato-done ato-(\w+) ato-(\w+)">.*?</div>\s*', re.DOTALL)

log = logging.getLogger(__name__)


def is_closed(project: Project) -> bool:
    return not project.fields["sampling"] and NOTICE.search(_instructions(project)) is not None


def announce(studio: Studio, project: Project) -> None:
    """Label Studio saves a new title only with a sampling chosen, so a queue that has a notice may be open again."""
    if NOTICE.search(instructions := _instructions(project)):
        if project.fields["sampling"]:
            studio.update_project(project.id, sampling=None)
        return
    sampling, shown = (project.fields["sampling"] or UNCERTAINTY).replace(" ", "_"), project.fields["show_instruction"]
    notice = (
        f'<div class="ato-done ato-{sampling} ato-{shown}"><h3>This project is done. Thank you!</h3>'
        "<p>The team has met its goal, so the remaining tasks need no label. Everything that you submitted is kept."
        f"</p><p>For the admin: <code>ato finish --project {project.id} -o FILE</code> writes the data set, and "
        f"<code>ato finish --project {project.id} --drop</code> opens the queue again.</p></div>\n"
    )
    studio.update_project(project.id, sampling=None, expert_instruction=notice + instructions, show_instruction=True)


def withdraw(studio: Studio, project: Project) -> Project:
    """Take any notice down, and open the queue again."""
    own = settings_before(project)
    if not own and project.fields["sampling"]:
        return project
    # The admin may have taken the notice out of the instructions.
    own = own or {"sampling": UNCERTAINTY}
    studio.update_project(project.id, **own)
    return studio.project(project.id)


@contextmanager
def set_aside(studio: Studio, project: Project) -> Iterator[None]:
    """For a change of the settings that the notice holds. A queue that was closed is closed again afterwards."""
    if not settings_before(project):
        yield
        return
    withdraw(studio, project)
    try:
        yield
    finally:
        announce(studio, studio.project(project.id))
    log.info(
        "The queue stays closed, since a goal was met. To open it, run: ato finish --project %d --drop", project.id
    )


def settings_before(project: Project) -> Json:
    """The settings that a notice has replaced, as they were. Empty if there is no notice."""
    if not (notice := NOTICE.search(instructions := _instructions(project))):
        return {}
    return {
        "sampling": notice[1].replace("_", " "),
        "expert_instruction": NOTICE.sub("", instructions),
        "show_instruction": notice[2] == "True",
    }


def _instructions(project: Project) -> str:
    return project.fields["expert_instruction"] or ""
