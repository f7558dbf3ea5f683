"""From a project's labelled tasks to its model. Nothing here calls Label Studio."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ato.backend.options import Options
from ato.backend.training.corpus import ProjectCorpus
from ato.backend.training.gate import Gate, Trial
from ato.backend.training.label_cache import Example
from ato.backend.training.lessons import Lessons
from ato.backend.training.suggestions import ANSWERED, ProjectModel
from ato.corpus.scale import Kind, Label, Scale
from ato.models.features import Features
from ato.models.learning import LEAST_CALIBRATION_LABELS, Learner
from ato.models.quality import LEAST_TEXTS, Quality
from ato.models.resemblance.adjusting import compare, is_one_sided
from ato.models.resemblance.comparison import Comparison
from ato.runtime.fingerprints import fingerprint
from ato.studio.answers.outdated import Outdated
from ato.studio.answers.prelabels import best_version, prelabel
from ato.studio.config import LabelConfig
from ato.studio.controls.control import NONE, Control

WHETHER = Scale(Kind.CLASS, (ANSWERED, NONE))
LEAST_SHARE_EMPTY = 0.02
"""Fewer empty answers than this would change no suggestion, and are not worth a learner."""
COMPARED_AGAIN_AFTER = 0.05
"""The labelled tasks are compared with the others whenever their number has changed by this share."""
MOST_UNSAMPLED = 0.1
"""The corpus's sample speaks for the unlabelled tasks only while no larger share of them has come since its draw."""


@dataclass(frozen=True)
class Syllabus:
    """All that a project's model is learnt from, but its corpus.

    Attributes:
        examples: In the order of labelling.
        other_models: How many predictions each has stored in the project.
        outdated: A control with such labels is not learnt.
        in_import_order: The queue is served in the batches of its import.
    """

    config: LabelConfig
    options: Options
    examples: list[Example]
    other_models: Mapping[str, int]
    outdated: list[Outdated]
    in_import_order: bool

    @property
    def labelled(self) -> int:
        return len({task for control in self.config.controls for task in self.known(control)})

    def known(self, control: Control) -> set[int]:
        """The tasks that the control learns from."""
        return {each.task for each in (*self.answered(control), *self.asked(control))}

    def answered(self, control: Control) -> list[Example]:
        return [each for each in self.examples if control.name in each.labels]

    def asked(self, control: Control) -> list[Example]:
        """Nothing, unless the control is a rating, number or date that is often left empty."""
        asked = [each for each in self.examples if control.name in each.labels or control.name in each.left_empty]
        is_often = sum(control.name in each.left_empty for each in asked) >= LEAST_SHARE_EMPTY * len(asked)
        return asked if is_often else []

    def source(self, control: Control) -> str | None:
        """The other model whose answers are learnt from."""
        if not self.other_models:
            return None
        return best_version(control, [each.prelabels for each in self.examples], self.other_models)

    def version(self, corpus: ProjectCorpus) -> str:
        """The same for the same lessons, however often a label was changed and changed back."""
        controls = self.config.controls
        facts = [
            [(each.text, each.labels.get(control.name), each.unassisted, each.prelabels) for each in examples]
            for control in controls
            for examples in (self.answered(control), self.asked(control))
        ]
        settings = corpus.name, self.config, self.options, self.outdated, [*map(self.source, controls)]
        return f"ato-{self.labelled}-{fingerprint((settings, facts))}"


class Teacher:
    """Keeps the labelled texts' features between fits, so that a refit costs only what the news costs."""

    def __init__(self, corpus: ProjectCorpus) -> None:
        self.corpus = corpus
        self._features = corpus.features.transform([])
        self._rows: dict[str, int] = {}
        self._gates: dict[str, Gate] = {}
        self._compared: dict[Control, tuple[int, bool, float, dict[str, float]]] = {}
        self._one_sided: dict[Control, tuple[list[int], bool]] = {}

    def teach(
        self, syllabus: Syllabus, version: str, trials: Mapping[str, Trial] | None
    ) -> tuple[ProjectModel, dict[str, Trial]]:
        """The model and, by control name, what has become of `trials`. With None, no suggestion is earned."""
        options = syllabus.options
        model = ProjectModel(version, self.corpus.name, syllabus.config, options.min_confidence)
        judged = {}
        for control in syllabus.config.controls:
            lessons, source = self.lessons(syllabus, control), syllabus.source(control)
            # Before the first label, the classes' names or another model may still have something to say.
            is_untested = not syllabus.examples and (lessons.codebook or source)
            if any(each.control == control.name for each in syllabus.outdated) or not (lessons or is_untested):
                continue
            model.learners[control] = learner = lessons.learn()
            if source:
                model.sources[control] = source
            if asked := syllabus.asked(control):
                labels: list[Label] = [ANSWERED if control.name in each.labels else NONE for each in asked]
                model.whether[control] = self._lessons(syllabus, control, asked, labels, lambda _: WHETHER).learn()
            if trials is not None:
                before = trials.get(control.name, Trial())
                trial = self.gate(syllabus, control, lessons.one_sided).judge(
                    lessons, learner, before, options.min_confidence
                )
                model.verdicts[control], judged[control.name] = trial.verdict, trial
        return model, judged

    def quality(self, syllabus: Syllabus, n_tasks: int, control: Control, learner: Learner) -> Quality:
        """The learner's, with what holds for the tasks that have no label."""
        known = syllabus.known(control)
        is_other, count = ~np.isin(self.corpus.sampled, list(known)), max(n_tasks - len(known), 1)
        is_sample_stale = n_tasks - len(self.corpus.tasks) > MOST_UNSAMPLED * count
        if is_sample_stale or min(len(learner.held_out), is_other.sum()) < LEAST_TEXTS:
            return learner.quality
        own = self.own_sample(syllabus, control)
        texts = own or [each.text for each in syllabus.examples if each.task in known]
        if abs(len(texts) - self._compared.get(control, (0,))[0]) > COMPARED_AGAIN_AFTER * len(texts):
            labelled, others, seed = self._features_of(texts), self.corpus.sample[is_other], syllabus.options.seed
            # The sample has no texts for a tagger to read.
            found = (
                Comparison(labelled, others, seed)
                if own or control.scale.kind is Kind.SPANS
                else compare(learner, control.scale, labelled, others, seed)
            )
            self._compared[control] = len(texts), found.alike, found.copies, found.in_doubt
        return learner.quality.on_unlabelled(count, *self._compared[control][1:])

    def own_sample(self, syllabus: Syllabus, control: Control) -> list[str]:
        """The texts that people labelled, once they are enough to take the place of one-sided imported ones."""
        known = syllabus.known(control)
        own = [each.text for each in syllabus.examples if each.task in known and not each.imported]
        return own if len(own) >= LEAST_CALIBRATION_LABELS and self.lessons(syllabus, control).one_sided else []

    def lessons(self, syllabus: Syllabus, control: Control) -> Lessons:
        examples = syllabus.answered(control)
        labels = [each.labels[control.name] for each in examples]
        lessons = self._lessons(syllabus, control, examples, labels, control.scale_for)
        source, features, model = syllabus.source(control), lessons.features, syllabus.options.model
        theirs = [prelabel(each.prelabels, control, source) for each in examples] if source else None
        codebook = None if control.scale.is_numeric else syllabus.config.codebook(control.name)
        if control.scale.kind is Kind.SPANS:
            # There is one tagger, whichever --model the other controls have.
            texts = [each.own_texts.get(control.name, each.text) for each in examples]
            features, model = features.with_texts(texts), "auto"
        lessons = replace(lessons, features=features, codebook=codebook, model=model)
        one_sided = self._imported_are_one_sided(syllabus, control, lessons)
        return replace(lessons, features=features.with_prelabels(theirs), one_sided=one_sided)

    def _imported_are_one_sided(self, syllabus: Syllabus, control: Control, lessons: Lessons) -> bool:
        """It goes by the imported labels alone, so it is worked out once, and later labels do not change it."""
        rows = np.flatnonzero([each.imported for each in lessons.examples])
        tasks = [lessons.examples[row].task for row in rows]
        if self._one_sided.get(control, (None,))[0] != tasks:
            imported = {each.task: each.text for each in syllabus.examples if each.imported}
            others = self.corpus.sample[~np.isin(self.corpus.sampled, list(imported))]
            found = is_one_sided(lessons.learn, rows, lessons.features, others, control.scale, lessons.seed)
            if found and len(rows) < len(imported):
                # A control that only some texts call for has unlike texts, however fairly the import was sampled.
                found = not Comparison(self._features_of(list(imported.values())), others, lessons.seed).alike
            self._one_sided[control] = tasks, found
        return self._one_sided[control][1]

    def gate(self, syllabus: Syllabus, control: Control, one_sided: bool) -> Gate:
        config, options = syllabus.config, replace(syllabus.options, min_confidence=0)
        codebook, source = config.codebook(control.name), syllabus.source(control)
        recipe = fingerprint((control, config.texts, codebook, source, options, one_sided))
        if control.name not in self._gates or self._gates[control.name].recipe != recipe:
            self._gates[control.name] = Gate(recipe, control.empty)
        return self._gates[control.name]

    def _lessons(
        self,
        syllabus: Syllabus,
        control: Control,
        examples: list[Example],
        labels: list[Label],
        scale_for: Callable[[Sequence[Label]], Scale],
    ) -> Lessons:
        corpus, features = self.corpus.features, self._features_of([each.text for each in examples])
        seed, in_order = syllabus.options.seed, syllabus.in_import_order
        return Lessons(control.name, examples, labels, features, corpus, scale_for, seed, in_order)

    def _features_of(self, texts: list[str]) -> Features:
        if new := [text for text in dict.fromkeys(texts) if text not in self._rows]:
            self._features = Features.concatenate([self._features, self.corpus.features.transform(new)])
            self._rows |= {text: row for row, text in enumerate(new, len(self._rows))}
        return self._features[[self._rows[text] for text in texts]]
