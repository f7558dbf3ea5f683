"""Whether each task is getting the labels that it needs, whatever the settings say."""

from collections.abc import Collection, Iterator, Sequence

from ato.corpus.errors import AtoError
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.status.checks import Check, reordering
from ato.projects.status.doubts import doubtful_tasks
from ato.runtime.json_types import Json
from ato.studio.answers import outdated, submissions
from ato.studio.answers.questions import Questions
from ato.studio.answers.submissions import Origin, Submission
from ato.studio.api.members import read_emails, recent_annotators
from ato.studio.queue.lanes import SKIPS_COUNT, SKIPS_RETURN

MOST_NAMED = 5


def check_outcomes(snapshot: Snapshot) -> Iterator[Check]:
    studio, project = snapshot.studio, snapshot.project
    try:
        project.config.require_text()
    except AtoError as error:
        fix = "Correct the config, then import the file with it: ato import FILE --title NEW --label-config XML"
        yield Check("text", "fault", str(error), fix)
    renames = outdated.read_renames(studio, project)
    questions = Questions(project.config, renames)
    overlabelled, unfinished, machine_made = [], [], []
    for task in doubtful_tasks(studio, project, renames):
        read = submissions.read_submissions(task)
        for submission in read:
            questions.note(submission)
        machine_made += [task["id"] for submission in read if submission.origin is Origin.FROM_CARRIER]
        if _has_too_many(read, task["overlap"]):
            overlabelled.append(task["id"])
        if not task["is_labeled"]:
            unfinished.append(task)
    yield _check_extra_labels(snapshot, overlabelled)
    yield _check_stranded(snapshot, unfinished)
    yield _check_machine_made(snapshot, machine_made)
    if found := questions.outdated:
        yield Check("outdated labels", "fault", " ".join(map(str, found)), outdated.advice(project.id))


def _has_too_many(read: Sequence[Submission], overlap: int) -> bool:
    """Labels that came with the task were not served by the queue, and a marked ground truth settles it."""
    given = (each for each in read if each.origin not in (Origin.SKIPPED, Origin.FROM_CARRIER))
    people = [each.annotator for each in given if not each.came_with_task]
    is_settled = any(each.is_ground_truth for each in read)
    return not is_settled and len(people) > min(overlap, len(set(people)))


def _check_extra_labels(snapshot: Snapshot, tasks: Sequence[int]) -> Check:
    if not tasks:
        return Check("extra labels", "ok", "No task has more labels than it needs.")
    detail = f"{_named(tasks)} too many labels, or two from one person."
    cure = "have people press Label All Tasks"
    if snapshot.has_lanes:
        cure = f"have all keep to their lane, or run ato reorder --project {snapshot.project.id} --no-lanes"
    fix = (
        f"If the overlap was higher when they were labelled, keep the labels: all count. Otherwise {cure}. "
        f"Then delete each extra label, starting at {_link(snapshot, tasks[0])}"
    )
    return Check("extra labels", "fault", detail, fix)


def _check_stranded(snapshot: Snapshot, unfinished: Sequence[Json]) -> Check:
    name, fields = "stranded tasks", snapshot.project.fields
    members = read_emails(snapshot.studio)
    needed = max([fields["maximum_annotations"], *(task["overlap"] for task in unfinished)])
    if needed > len(members) and fields["task_number"] > fields["finished_task_number"]:
        detail = f"Tasks need labels from {needed} people, and there are {len(members)} members."
        return Check(name, "fault", detail, "Invite more people, on Label Studio's Organization page.")

    def beyond(users: Collection[int], skip_queue: str) -> list[int]:
        return [task["id"] for task in unfinished if not any(_may_get(user, task, skip_queue) for user in users)]

    if tasks := beyond(members, fields["skip_queue"]):
        fix = f"Open each and delete its skips or doubled labels, starting at {_link(snapshot, tasks[0])}"
        if tasks != beyond(members, snapshot.skip_queue):
            fix = reordering(snapshot.project)
        return Check(name, "fault", f"{_named(tasks)} too few labels, and Label All Tasks serves them to nobody.", fix)
    skipped = {task["id"] for task in unfinished if any(each["was_cancelled"] for each in task["annotations"])}
    at_work = recent_annotators(snapshot.studio, snapshot.project) if skipped else ()
    if tasks := [task for task in beyond(at_work, fields["skip_queue"]) if task in skipped]:
        detail = f"{_named(tasks)} too few labels, and everyone at work here has skipped or labelled them."
        return Check(name, "note", detail, "Ask another member to press Label All Tasks.")
    return Check(name, "ok", "Every unfinished task can be served to someone.")


def _may_get(user: int, task: Json, skip_queue: str) -> bool:
    """As Label All Tasks decides it: some annotations rule the user out, and some use up one of the task's places."""
    taken = 0
    for annotation in task["annotations"]:
        is_own, is_skip = annotation["completed_by"] == user, annotation["was_cancelled"]
        if is_own and not (is_skip and skip_queue == SKIPS_RETURN):
            return False
        counts = not is_skip or skip_queue == SKIPS_COUNT or (skip_queue == SKIPS_RETURN and not is_own)
        taken += counts and not annotation["ground_truth"]
    return taken < task["overlap"]


def _check_machine_made(snapshot: Snapshot, tasks: Sequence[int]) -> Check:
    """`tasks` has one entry for each annotation."""
    if not tasks:
        return Check("empty annotations", "ok", "Label Studio has made none from ato's ranks.")
    detail = (
        f"{_named(sorted(set(tasks)))} annotations with no answer, {len(tasks):,} in all, that count as labels. "
        "Create Annotations From Predictions made them from ato's ranks."
    )
    fix = f"Run: ato clear-ranks --project {snapshot.project.id} --annotations"
    return Check("empty annotations", "fault", detail, fix)


def _named(tasks: Sequence[int]) -> str:
    """The start of a sentence, such as "2 tasks (7, 9) have"."""
    ids = ", ".join(map(str, tasks[:MOST_NAMED])) + (", ..." if len(tasks) > MOST_NAMED else "")
    return f"1 task ({ids}) has" if len(tasks) == 1 else f"{len(tasks):,} tasks ({ids}) have"


def _link(snapshot: Snapshot, task: int) -> str:
    return f"{snapshot.studio.page_url(snapshot.project.id)}?task={task}"
