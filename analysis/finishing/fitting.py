"""The model behind a goal, fitted in the same way for a live project and for a simulation."""

from dataclasses import dataclass

import numpy as np

from ato.analysis.finishing.goal import Goal, Project, Question
from ato.analysis.finishing.state import State
from ato.corpus.codebook import Codebook
from ato.models.calibration.forecast import Forecast
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import learn


@dataclass(frozen=True)
class Fitter:
    """Give one to `step` as its model.

    Attributes:
        features: A row for each document of the project, in its order.
        codebooks: By the question's name.
    """

    corpus: CorpusFeatures
    features: Features
    codebooks: dict[str, Codebook] | None = None
    model: str = "auto"

    def forecasts(self, project: Project, state: State) -> dict[str, Forecast]:
        return {question.name: self._forecast(question, project, state) for question in project.questions}

    def likeness(self, goal: Goal, project: Project, state: State) -> np.ndarray:
        forecast = self._forecast(project.questions[0], project, state)
        return np.asarray(forecast.probabilities)[:, forecast.choices.index(goal.find)]

    def _forecast(self, question: Question, project: Project, state: State) -> Forecast:
        known = np.array([answer is not None for answer in question.answers])
        labels = [answer for answer in question.answers if answer is not None]
        # Chosen documents are the hard ones, so only the random ones show how sure the model may be of the rest.
        fair = project.among(state.random)[known] if state.chosen else None
        learner = learn(
            self.corpus,
            self.features[known],
            labels,
            question.scale,
            model=self.model,
            unassisted=fair,
            seed=state.seed,
        )
        if known.all() or not known.any():
            return learner.held_out if known.all() else learner.forecast(self.features)
        return Forecast.gather([learner.held_out, learner.forecast(self.features[~known])], [known, ~known])
