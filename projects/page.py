"""The label config that `ato up` and `ato import` give a project."""

import logging
from dataclasses import dataclass

from ato.corpus.errors import AtoError
from ato.studio.api.client import Project
from ato.studio.config import LabelConfig
from ato.studio.page import writing
from ato.studio.page.question import FLAGS, Question
from ato.studio.page.topic_line import is_in, switched, with_topic_line

FIVE_STARS = (
    'Annotators are asked for one to five stars. To ask something else, run this again with --classes "a,b,c", '
    '--codebook FILE, --scale 1-7 or --entities "a,b", '
    "and perhaps --multi and --question TEXT."
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PageOptions:
    """What the flags say of the page. `label_config` is the user's own XML."""

    question: Question
    label_config: str | None = None

    def __post_init__(self) -> None:
        if self.label_config is not None and self.question != Question():
            raise AtoError(
                f"--label-config is the whole page. Leave out either it, or {FLAGS}, --multi and --question."
            )

    def xml(self) -> str | None:
        """None if nothing was asked for. A new project then gets five stars, and another keeps its page."""
        if self.question == Question():
            return self.label_config
        return with_topic_line(writing.config_for(self.question))


def config_of_existing(project: Project, xml: str | None, topic_line: bool | None) -> str:
    """A project keeps its config, unless it has none, or ato wrote it and `xml` can take its place with no loss."""
    kept = project.fields["label_config"] or "<View/>"
    if xml is not None:
        old, new = project.config, LabelConfig.parse(xml)
        if not project.fields["task_number"] and (old.misread or not old.data_keys):
            return switched(xml, topic_line)
        if _can_replace(project, xml, new):
            if switched(xml, False).split() != switched(kept, False).split():
                log.info("The page of project %d is written anew. Annotators see it after a reload.", project.id)
                kept = switched(xml, is_in(kept))
        elif _asked(new) != _asked(old):
            raise AtoError(
                f"Project {project.id} has another label config, and keeps it. Change it in Label Studio under "
                f"Settings > Labeling Interface, leave out --label-config, {FLAGS}, or give a new --title."
            )
    if topic_line and not is_in(kept) and project.fields["task_number"]:
        log.info("For the tasks that are there to name their topic, run: ato reorder --project %d", project.id)
    return switched(kept, topic_line)


def _can_replace(project: Project, xml: str, new: LabelConfig) -> bool:
    kept, fields = project.fields["label_config"] or "", project.fields
    # Five stars are what is left when the answers are not named, as in a run with --question alone.
    if not (writing.is_untouched(kept) and writing.is_untouched(xml)) or (
        writing.asks_for_stars(xml) and not writing.asks_for_stars(kept)
    ):
        return False
    if not fields["total_annotations_number"] and not fields["total_predictions_number"]:
        return True
    now = {(control.name, control.scale.kind): set(control.scale.choices) for control in new.controls}
    return new.answer_names == project.config.answer_names and all(
        set(control.scale.choices) <= now.get((control.name, control.scale.kind), set())
        and (not control.scale.is_numeric or control in new.controls)
        for control in project.config.controls
    )


def _asked(config: LabelConfig) -> object:
    """Five stars are the same question, whether they are a Rating or chosen by digit."""
    scales = {control.name: control.scale for control in config.controls}
    return config.texts, config.fields, config.answer_names, dict(config.answer_scales) | scales
