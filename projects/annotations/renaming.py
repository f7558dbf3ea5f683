"""`ato labels`: say what the labels that a config no longer allows should count as. No annotation is changed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict

from ato.corpus.errors import AtoError
from ato.corpus.tables.names import folded, listed, quoted
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.answers import kinds, submissions
from ato.studio.answers.outdated import Outdated, read_renames, write_renames
from ato.studio.answers.questions import Questions
from ato.studio.api.client import ANNOTATED, Project, Studio
from ato.studio.controls.control import Control, spelled
from ato.studio.controls.labels import Labels
from ato.studio.controls.registry import TAG_NAMES


class Renaming:
    """One project's mappings. Nothing is stored before `save`, so a mistake in one of several changes stores none."""

    def __init__(self, studio: Studio, project: Project, control: str | None = None) -> None:
        self._studio, self._project = studio, project
        self._controls = {each.name: each for each in chosen_controls(project, control)}
        self._renames = read_renames(studio, project)
        with progress.step("Reading labels"):
            tasks = studio.tasks(project.id, submissions.FIELDS, [ANNOTATED])
            self._submissions = [each for task in tasks for each in submissions.read_submissions(task)]

    def outdated(self) -> list[Outdated]:
        questions = Questions(self._project.config, self._renames)
        for submission in self._submissions:
            questions.note(submission)
        return [each for each in questions.outdated if each.control in self._controls]

    def change(
        self, pairs: Sequence[str], dismissed: Sequence[str], forgotten: Sequence[str], dismiss_rest: bool
    ) -> None:
        """Each pair is OLD=NEW. A label that is mapped or dismissed already may be decided anew."""
        for old in forgotten:
            del self._renames[self._owner(old, self._renames).name][old]
        known = {name: list(self._renames.get(name, ())) for name in self._controls}
        for each in self.outdated():
            known[each.control] += each.counts
        for pair in pairs:
            old, new = _split(pair, {old for names in known.values() for old in names})
            control = (owner := self._owner(old, known)).naming
            if isinstance(owner, Labels) and old in map(kinds.stand_in, kinds.KINDS):
                raise AtoError(f"{quoted(old)} stands for answers that mark no spans. Give --dismiss {quoted(old)}.")
            if (label := control.from_cell(new)) is None:
                raise AtoError(f"The control {quoted(control.name)} does not allow {quoted(new)}. {_allowed(control)}")
            self._renames.setdefault(control.name, {})[old] = control.parts(control.value(label))
        for old in dismissed:
            self._renames.setdefault(self._owner(old, known).name, {})[old] = []
        for each in self.outdated() if dismiss_rest else ():
            self._renames.setdefault(each.control, {}).update({old: [] for old in each.counts})

    def save(self) -> None:
        write_renames(self._studio, self._project, {name: own for name, own in self._renames.items() if own})

    def summary(self) -> Json:
        mappings = [
            {"control": name, "old": old, "new": spelled(parts) if parts else None}
            for name in self._controls
            for old, parts in self._renames.get(name, {}).items()
        ]
        return {"project": self._project.id, "outdated": list(map(asdict, self.outdated())), "mappings": mappings}

    def _owner(self, old: str, known: Mapping[str, Collection[str]]) -> Control:
        owners = [name for name in self._controls if old in known.get(name, ())]
        if len(owners) > 1:
            raise AtoError(f"Several controls have the label {quoted(old)}. Give --label one of: {listed(owners)}.")
        if not owners:
            names = [each for name in self._controls for each in known.get(name, ())]
            others = f"Give one of: {listed(names)}." if names else "There is none."
            raise AtoError(f"{quoted(old)} is not an old label that this option can change. {others}")
        return self._controls[owners[0]]


def chosen_controls(project: Project, name: str | None) -> list[Control]:
    """The one that --label names, or all."""
    controls = project.config.controls
    if not controls:
        raise AtoError(
            f"Project {project.id} has no {TAG_NAMES} that is shown for every task: one with visibleWhen or perRegion "
            f"does not count. Add one or, for its answers as a table, run: ato export --project {project.id} -o FILE"
        )
    wanted = [control for control in controls if name is None or folded(control.name) == folded(name)]
    if not wanted:
        names = listed([control.name for control in controls])
        raise AtoError(f"Project {project.id} has no control {quoted(name)}. Give --label one of: {names}.")
    return wanted


def _split(pair: str, known: Collection[str]) -> tuple[str, str]:
    """A label may itself hold an equals sign."""
    splits = [(pair[:at], pair[at + 1 :]) for at, character in enumerate(pair) if character == "="]
    if not splits:
        raise AtoError(f"{quoted(pair)} does not say what the label becomes. Write it as --map OLD=NEW.")
    splits += [(old.strip(), new) for old, new in splits]
    return next((split for split in splits if split[0] in known), splits[0])


def _allowed(control: Control) -> str:
    if names := [spelled([choice]) for choice in control.scale.choices]:
        return f"Give one of: {listed(names)}."
    return "Give a value between its min and max."
