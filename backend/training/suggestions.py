"""A project's fitted model, and the predictions that it gives Label Studio."""

from dataclasses import dataclass, field

from ato.backend.training.corpus import ProjectCorpus
from ato.backend.training.gate import Verdict
from ato.corpus.scale import Kind, Label
from ato.models.features import Features
from ato.models.learning import Learner
from ato.runtime.json_types import Json
from ato.studio.answers.prelabels import prelabel, read_prelabels
from ato.studio.config import LabelConfig
from ato.studio.controls.control import Control
from ato.studio.meta import takes_a_suggestion
from ato.studio.queue.carriers import is_blind
from ato.studio.spans import result_for, text_for
from ato.studio.texts import task_text

ANSWERED = "answered"


@dataclass(frozen=True)
class ProjectModel:
    """A learner for each control that has labels, none of them outdated.

    Attributes:
        whether: For a rating, number or date that is often left empty, a second learner says whether it is answered.
        sources: The version of another model whose answers the control's learner takes advice from.
    """

    version: str
    corpus_name: str
    config: LabelConfig
    min_confidence: float
    learners: dict[Control, Learner] = field(default_factory=dict)
    whether: dict[Control, Learner] = field(default_factory=dict)
    sources: dict[Control, str] = field(default_factory=dict)
    verdicts: dict[Control, Verdict] = field(default_factory=dict)

    def earned(self, config: LabelConfig) -> dict[Control, Learner]:
        """The learners that may suggest under the config as it is now, which can be newer than this model."""
        if config.texts != self.config.texts:
            return {}
        allowed = {control for control, verdict in self.verdicts.items() if verdict.on and control in self.learners}
        return {control: self.learners[control] for control in config.controls if control in allowed}

    def prelabels(self, control: Control, tasks: list[Json]) -> list[Label | None] | None:
        """The other model's answer for each task, from its predictions. None if the learner has no use for them."""
        source = self.sources.get(control)
        return [prelabel(read_prelabels(task), control, source) for task in tasks] if source else None

    def chances_of_an_answer(self, control: Control, features: Features) -> list[float]:
        if control not in self.whether:
            return [1.0] * len(features)
        return [(each.probabilities or {})[ANSWERED] for each in self.whether[control].suggest(features)]

    def predictions(self, corpus: ProjectCorpus, config: LabelConfig, tasks: list[Json]) -> list[Json | None]:
        """A prediction for each task, or None where there is to be no suggestion. "None" is suggested by silence."""
        learners = self.earned(config)
        texts = {i: task_text(config, task) for i, task in enumerate(tasks) if takes_a_suggestion(task)}
        texts = {i: text for i, text in texts.items() if text.strip() and not is_blind(tasks[i].get("predictions"))}
        found: dict[int, Json] = {}
        if learners and texts:
            features = corpus.features.transform(list(texts.values()))
            for control, learner in learners.items():
                chances = self.chances_of_an_answer(control, features)
                theirs = self.prelabels(control, [tasks[i] for i in texts])
                seen = features.with_prelabels(theirs)
                if control.scale.kind is Kind.SPANS:
                    seen = seen.with_texts([text_for(config, control, tasks[i]) for i in texts])
                offers = learner.forecast(seen).offers()
                for i, own, chance in zip(texts, offers, chances, strict=True):
                    label, confidence = self._sure(control, own, chance)
                    if label != control.empty and (result := result_for(config, control, label, tasks[i])):
                        prediction = found.setdefault(i, {"model_version": self.version, "score": 1.0, "result": []})
                        prediction["result"] += result
                        prediction["score"] = min(prediction["score"], confidence)
        # Any prediction takes the place of the config's default answers.
        for prediction in found.values():
            suggested = {item["from_name"] for item in prediction["result"]}
            prediction["result"] += [item for item in config.default_result() if item["from_name"] not in suggested]
            prediction["result"] = config.marked(prediction["result"])
        return [found.get(i) for i in range(len(tasks))]

    def _sure(self, control: Control, offers: list[tuple[Label, float]], answered: float) -> tuple[Label, float]:
        """What is sure enough to suggest, and how sure its weakest part is. `answered` is the chance of any answer."""
        sure = {guess: chance * answered for guess, chance in offers if chance * answered >= self.min_confidence}
        if not sure or answered < 0.5:
            return control.empty, 0.0
        return tuple(sure) if control.scale.kind is Kind.SPANS else next(iter(sure)), min(sure.values())
