"""Who gets a lane."""

from collections.abc import Sequence
from dataclasses import dataclass

from ato.corpus.errors import AtoError
from ato.projects.reorder.options import ReorderOptions
from ato.projects.reorder.snapshot import Snapshot
from ato.studio.api import members

MOST_GUESSED = 12
NAME_THEM = "Name each annotator with --annotator EMAIL."


@dataclass(frozen=True)
class Team:
    """Addresses by rising user id; empty where there are no lanes."""

    emails: dict[int, str]
    is_named: bool = False


def why_lanes(snapshot: Snapshot) -> str | None:
    """Why Label All Tasks cannot keep the order in this project."""
    if snapshot.project.fields["maximum_annotations"] > 1:
        return "With overlap above 1, Label All Tasks serves half-done tasks first, at random."
    if members.shuffles_ranks(snapshot.studio):
        return "This edition of Label Studio serves ranked tasks at random once a project has two members."
    return None


def standing_team(snapshot: Snapshot) -> Team:
    """Those who have lanes now, without any who have left the organisation."""
    if snapshot.note is None or not snapshot.lane_views:
        return Team({})
    emails = members.read_emails(snapshot.studio)
    return Team({user: emails[user] for user in snapshot.note.team if user in emails}, snapshot.note.is_named)


def settle_team(snapshot: Snapshot, wishes: ReorderOptions) -> Team:
    if wishes.lanes is False or not (wishes.lanes or wishes.team or snapshot.lane_views or why_lanes(snapshot)):
        return Team({})
    emails = members.read_emails(snapshot.studio)
    standing = standing_team(snapshot)
    if wishes.team:
        users = _named(emails, wishes.team)
    elif standing.is_named and standing.emails:
        users = set(standing.emails)
    else:
        users = _guessed(snapshot, emails, set(standing.emails), wishes.annotators)
    if wishes.annotators not in (None, len(users)):
        raise AtoError(f"--annotators is {wishes.annotators}, but {len(users)} people would get lanes. {NAME_THEM}")
    return Team({user: emails[user] for user in sorted(users)}, bool(wishes.team) or standing.is_named)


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
