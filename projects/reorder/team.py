"""Who gets a lane in a live project, and whether lanes for them can finish it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ato.corpus.errors import AtoError
from ato.projects.reorder.snapshot import Snapshot
from ato.studio.api import members
from ato.studio.queue.lanes import SKIPS_RETURN

if TYPE_CHECKING:
    from ato.projects.reorder.options import ReorderOptions

MOST_GUESSED = 12
NAME_THEM = "Name each annotator with --annotator EMAIL."


@dataclass(frozen=True)
class Team:
    """Addresses by rising user id; empty where there are no lanes. `refusal` says why standing ones cannot stay."""

    emails: dict[int, str]
    is_named: bool = False
    refusal: str | None = None


def why_lanes(snapshot: Snapshot) -> str | None:
    """Why Label All Tasks keeps only part of the order in this project."""
    if snapshot.project.fields["maximum_annotations"] > 1:
        return "With overlap above 1, Label All Tasks serves half-done tasks first, at random."
    if not members.is_community(snapshot.studio) and len(members.read_emails(snapshot.studio)) > 1:
        return "This edition of Label Studio serves ranked tasks at random once a project has two members."
    return None


def why_not_lanes(snapshot: Snapshot, users: Collection[int]) -> str | None:
    """Why lanes for these users cannot finish the project."""
    count = len(users)
    if snapshot.skip_queue == SKIPS_RETURN:
        return f"The project's skip_queue is {SKIPS_RETURN}, so a lane would serve a task to someone who labelled it."
    short = [
        task.overlap
        for task_id, task in snapshot.tasks.items()
        if count + sum(user not in users for user in set(snapshot.visitors[task_id].labelled)) < task.overlap
    ]
    if short:
        return f"{len(short):,} tasks need labels from {max(short)} people, and lanes for {count} cannot finish them."
    return None


def standing_team(snapshot: Snapshot) -> Team:
    """Those who have lanes now, without any who have left the organisation."""
    if snapshot.order is None or not snapshot.order.team:
        return Team({})
    emails = members.read_emails(snapshot.studio)
    return Team({user: emails[user] for user in snapshot.order.team if user in emails}, snapshot.order.is_named)


def choose_team(snapshot: Snapshot, options: "ReorderOptions") -> Team:
    is_asked = options.lanes or options.team
    if options.lanes is False or not (is_asked or snapshot.has_lanes):
        return Team({})
    emails = members.read_emails(snapshot.studio)
    standing = standing_team(snapshot)
    if options.team:
        users = _named(emails, options.team)
    elif standing.is_named and standing.emails:
        users = set(standing.emails)
    else:
        users = _guessed(snapshot, emails, set(standing.emails), options.annotators)
    if options.annotators not in (None, len(users)):
        raise AtoError(f"--annotators is {options.annotators}, but {len(users)} people would get lanes. {NAME_THEM}")
    if refusal := why_not_lanes(snapshot, users):
        if not is_asked:
            return Team({}, refusal=refusal)
        advice = "" if snapshot.skip_queue == SKIPS_RETURN else ", or name more people with --annotator EMAIL"
        raise AtoError(f"{refusal} Use --no-lanes and have everyone press Label All Tasks{advice}.")
    return Team({user: emails[user] for user in sorted(users)}, bool(options.team) or standing.is_named)


def _named(emails: dict[int, str], names: Sequence[str]) -> set[int]:
    users = {email.lower(): user for user, email in emails.items()}
    for name in names:
        if name.strip().lower() not in users:
            raise AtoError(f"Label Studio has no member {name!r}. Invite them first, or correct --annotator.")
    return {users[name.strip().lower()] for name in names}


def _guessed(snapshot: Snapshot, emails: dict[int, str], standing: set[int], count: int | None) -> set[int]:
    """Those at work in the project; before two have started, all the admin's colleagues as well."""
    working = (standing | members.recent_annotators(snapshot.studio, snapshot.project)) & emails.keys()
    colleagues = working | (emails.keys() - {members.own_id(snapshot.studio)}) or set(emails)
    if count is not None:
        return next((users for users in (working, colleagues, set(emails)) if len(users) == count), colleagues)
    if standing or len(working) > 1:
        return working
    if len(colleagues) > MOST_GUESSED:
        raise AtoError(f"Too few labels show which of the {len(emails)} members need a lane. {NAME_THEM}")
    return colleagues
