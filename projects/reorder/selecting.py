"""`--select`: the next batch by a strategy, from the project's labels."""

from ato.backend.training.label_cache import LabelCache
from ato.corpus.errors import AtoError
from ato.models.selection.names import check_strategy
from ato.projects.reorder.snapshot import Snapshot
from ato.runtime import progress
from ato.studio.api.client import Project
from ato.studio.controls.control import Control


def question_for(project: Project, strategy: str, model: str) -> Control:
    """The control whose labels guide the choice: the config's first."""
    if not project.config.controls:
        raise AtoError("--select needs a Rating, Number, DateTime or Choices in the label config. Leave it out.")
    control = project.config.controls[0]
    check_strategy(strategy, model, control.scale.kind)
    return control


def choose_tasks(snapshot: Snapshot, strategy: str, model: str, count: int, seed: int) -> set[int]:
    from ato.models.selection.choosing import choose

    control = question_for(snapshot.project, strategy, model)
    mirror = LabelCache(snapshot.studio, snapshot.project)
    with progress.step("Reading labels"):
        mirror.update()
    known = [
        example
        for task, example in sorted(mirror.examples.items())
        if control.name in example.labels and task not in snapshot.tasks
    ]
    candidates = list(snapshot.tasks)
    texts = [*(task.text for task in snapshot.tasks.values()), *(example.text for example in known)]
    labels = [*(None for _ in candidates), *(example.labels[control.name] for example in known)]
    picks = choose(texts, labels, control.scale, strategy=strategy, model=model, count=count, seed=seed)
    return {candidates[pick] for pick in picks}
