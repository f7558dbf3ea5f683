"""The project settings that an order needs, and how to put them back.

A project shows the predictions of one model version only, so the carriers must share it with any pre-labels.
"""

from ato.corpus.errors import AtoError
from ato.projects.reorder.snapshot import Snapshot
from ato.studio.api.client import Project, Studio
from ato.studio.queue.carriers import COPYING, UNCERTAINTY, UNIFORM, UNSHOWN, VERSION, pre_labels_of, source

Settings = dict[str, str]


def current(snapshot: Snapshot) -> Settings:
    return {name: snapshot.project.fields[name] or "" for name in ("sampling", "model_version", "skip_queue")}


def for_order(snapshot: Snapshot, version: str) -> tuple[Settings, Settings]:
    """The changes that ranks of this version need, and the first settings to remember."""
    now, first = current(snapshot), snapshot.order.before if snapshot.order else {}
    if version == UNSHOWN:
        return for_undo(snapshot), first
    wanted = {"sampling": UNCERTAINTY, "model_version": version}
    return _differing(wanted, now), {name: now[name] for name in wanted} | first


def for_undo(snapshot: Snapshot) -> Settings:
    """The changes that bring back the first settings. One that the admin has chosen since is theirs, and stays."""
    now, order = current(snapshot), snapshot.order
    if order is None or not order.before:
        return {}
    sampling = order.before["sampling"] if now["sampling"] == UNCERTAINTY else now["sampling"]
    # Nobody chooses an empty version: Label Studio clears it as a side effect.
    version = now["model_version"] or order.version
    if version.startswith(COPYING):
        version = source(version)
    elif version in (order.version, VERSION) and version not in snapshot.backends:
        version = order.before["model_version"]
    if version not in snapshot.versions and version not in snapshot.backends:
        version = ""
    if (sampling, version) == (UNCERTAINTY, order.version):
        # These would go on following the ranks. Before there were any, they served tasks at random.
        sampling = UNIFORM
    return _differing({"sampling": sampling, "model_version": version}, now)


def carrier_version(snapshot: Snapshot) -> str:
    """A live backend's title; else `ato`, with the name of any stored predictions that are showing."""
    ours = snapshot.order.version if snapshot.order and snapshot.order.version != UNSHOWN else VERSION
    shown = snapshot.shown_version or ours
    if shown in snapshot.backends or shown == VERSION:
        return shown
    if shown.startswith(COPYING):
        has_pre_labels = source(shown) in snapshot.versions or _scores(snapshot, shown)
        return shown if has_pre_labels else VERSION
    is_showing = snapshot.project.fields["show_collab_predictions"] and shown in snapshot.versions
    return COPYING + shown if is_showing and shown not in (ours, UNSHOWN) else VERSION


def obstacle(snapshot: Snapshot, version: str) -> tuple[str, str] | None:
    """Why Label All Tasks cannot follow carriers of this version without harm to the pre-labels, and what to do."""
    if version in snapshot.backends and snapshot.backends[version]["model_version"] == version:
        # Label Studio never asks a backend about a task that has a prediction of the version that it reports.
        return (
            f"The backend {version!r} gives its title as its model version, so ranks would silence it.",
            "Rename it under Settings > Model",
        )
    if (titles := _tabs_by_score(snapshot)) and has_scored_pre_labels(snapshot, version):
        return (
            f"The tab {titles[0]!r} filters or sorts by Prediction score, and ranks take the place of that score.",
            "Take the score out of that tab",
        )
    return None


def rival_predictions(snapshot: Snapshot, version: str) -> tuple[str, str] | None:
    """An obstacle too, but one that takes reading every prediction."""
    own = (each for task in snapshot.tasks.values() for each in task.predictions if each["model_version"] == version)
    if rivals := sum(each["score"] is None or each["score"] <= 0 for each in own):
        return (
            f"{rivals} predictions of the version {version!r} have no score above 0, so they would jump the queue.",
            "Give them scores",
        )
    return None


def _tabs_by_score(snapshot: Snapshot) -> list[str]:
    tabs = (view["data"] or {} for view in snapshot.views)
    return [tab.get("title", "") for tab in tabs if "predictions_score" in f"{tab.get('filters')}{tab.get('ordering')}"]


def has_scored_pre_labels(snapshot: Snapshot, version: str) -> bool:
    return any(_scores(snapshot, version))


def version_for_pre_labels(studio: Studio, project: Project) -> str:
    """The model version that the project can be given, to show uploaded pre-labels and keep its order."""
    snapshot = Snapshot(studio, project)
    version = snapshot.shown_version if snapshot.follows_ranks else VERSION
    if version != VERSION and not version.startswith(COPYING):
        raise AtoError(
            f"The project shows the pre-labels of the backend {version!r}, and its order is stored under that name. "
            f"Run ato reorder --project {project.id} --undo first."
        )
    return version


def _scores(snapshot: Snapshot, version: str) -> list[float | None]:
    return [each["score"] for own in snapshot.predictions.values() for each in pre_labels_of(own, version)]


def _differing(settings: Settings, others: Settings) -> Settings:
    return {name: value for name, value in settings.items() if others[name] != value}
