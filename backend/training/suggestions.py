"""A project's fitted model, and the predictions that it gives Label Studio."""

from dataclasses import dataclass

from ato.backend.training.holdout import held_out
from ato.models.features import CorpusFeatures
from ato.models.learning import Learner
from ato.runtime.json_types import Json
from ato.studio.config import LabelConfig
from ato.studio.controls.control import Control
from ato.studio.texts import task_text


@dataclass(frozen=True)
class ProjectCorpus:
    """What is learned from a project's texts alone.

    Attributes:
        name: Differs for each fit; a model is of use only with the corpus of its own `corpus_name`.
        recipe: A digest of the settings that it was fitted with.
        size, last_task: How many tasks it was fitted on, and the highest id among them.
    """

    name: str
    recipe: str
    size: int
    last_task: int
    features: CorpusFeatures


@dataclass(frozen=True)
class ProjectModel:
    version: str
    corpus_name: str
    config: LabelConfig
    learners: dict[Control, Learner]
    min_confidence: float

    def earned(self, config: LabelConfig) -> dict[Control, Learner]:
        """The learners that may suggest under the config as it is now, which can be newer than this model."""
        if config.texts != self.config.texts:
            return {}
        current = {control: self.learners[control] for control in config.controls if control in self.learners}
        return {control: learner for control, learner in current.items() if learner.quality.earned}

    def predictions(self, corpus: ProjectCorpus, config: LabelConfig, tasks: list[Json]) -> list[Json | None]:
        """A prediction for each task, or None where there is to be no suggestion."""
        learners = self.earned(config)
        texts = {i: task_text(config, task) for i, task in enumerate(tasks) if not held_out(task.get("id", 0))}
        texts = {i: text for i, text in texts.items() if text.strip()}
        found: dict[int, Json] = {}
        if learners and texts:
            features = corpus.features.transform(list(texts.values()))
            for control, learner in learners.items():
                for i, suggestion in zip(texts, learner.suggest(features), strict=True):
                    if suggestion.confidence >= self.min_confidence and suggestion.label != ():
                        prediction = found.setdefault(i, {"model_version": self.version, "score": 1.0, "result": []})
                        prediction["result"].append(control.write(suggestion.label))
                        prediction["score"] = min(prediction["score"], float(suggestion.confidence))
        return [found.get(i) for i in range(len(tasks))]
