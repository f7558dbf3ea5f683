"""The project settings that an order needs, and how to put them back."""

from ato.projects.reorder.snapshot import Snapshot
from ato.studio.queue.carriers import UNCERTAINTY, UNIFORM, UNSHOWN

SKIPS_RETURN = "REQUEUE_FOR_ME"
SKIPS_PASS_ON = "REQUEUE_FOR_OTHERS"

Settings = dict[str, str]


def current(snapshot: Snapshot) -> Settings:
    return {name: snapshot.project.fields[name] or "" for name in ("sampling", "model_version", "skip_queue")}


def before_order(snapshot: Snapshot) -> Settings:
    """The settings without ato's changes. Any that the admin has changed since are theirs, and stay."""
    now, note = current(snapshot), snapshot.note
    if note is None:
        return now
    ours = {"sampling": UNCERTAINTY, "model_version": note.version, "skip_queue": SKIPS_RETURN}
    return now | {name: value for name, value in note.before.items() if name in ours and now[name] == ours[name]}


def undoing(snapshot: Snapshot) -> Settings:
    """The changes that `--undo` makes."""
    now, restored = current(snapshot), before_order(snapshot)
    version = restored["model_version"]
    if now["model_version"] in snapshot.backends:
        # A backend may have been connected since, and it must go on suggesting.
        restored["model_version"] = now["model_version"]
    elif version != now["model_version"] and version not in snapshot.versions.keys() | snapshot.backends.keys():
        restored["model_version"] = ""
    if snapshot.note and (restored["sampling"], restored["model_version"]) == (UNCERTAINTY, snapshot.note.version):
        # These would go on following the ranks. Before there were any, they served tasks at random.
        restored["sampling"] = UNIFORM
    return differing(restored, now)


def with_order(snapshot: Snapshot, version: str, has_lanes: bool) -> Settings:
    wanted = before_order(snapshot)
    if version != UNSHOWN:
        wanted |= {"sampling": UNCERTAINTY, "model_version": version}
    if has_lanes and wanted["skip_queue"] == SKIPS_PASS_ON:
        # No other lane has a skipped task, so it has to come back to the one who skipped it.
        wanted["skip_queue"] = SKIPS_RETURN
    return wanted


def differing(settings: Settings, others: Settings) -> Settings:
    return {name: value for name, value in settings.items() if others[name] != value}
