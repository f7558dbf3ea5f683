"""The model behind a goal, fitted in the same way for a live project and for a simulation."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ato.analysis.finishing.goal import Goal, Project, Question
from ato.analysis.finishing.state import State
from ato.corpus.codebook import Codebook
from ato.models.calibration.forecast import Forecast
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import learn
from ato.models.search import rank_by_likeness
from ato.models.stack.seeds import passages_of

SEED_WORDS = 4.0
"""How many labels they are worth: more than the class's name, which may be only "yes"."""


@dataclass(frozen=True)
class Fitter:
    """Give one to `step` as its model.

    Attributes:
        features: A row for each document of the project, in its order. They may come `with_prelabels`.
        codebooks: By the question's name.
    """

    corpus: CorpusFeatures
    features: Features
    codebooks: Mapping[str, Codebook] = field(default_factory=dict)
    model: str = "auto"

    def forecasts(self, project: Project, state: State) -> dict[str, Forecast]:
        return {question.name: self._forecast(question, project, state) for question in project.questions}

    def likeness(self, goal: Goal, project: Project, state: State) -> np.ndarray:
        question = project.questions[0]
        choices = list(dict.fromkeys([goal.find, *question.scale.choices, ""]))
        entry = passages_of(choices, self.codebooks.get(question.name))[0]
        passages = [(passage.text, passage.weight) for passage in entry]
        passages += [(goal.seed_words, SEED_WORDS)] if goal.seed_words else []
        features = self.features
        if (theirs := features.views.get("prelabels")) is not None:
            hints = np.array([[goal.is_found(answer)] for answer in theirs], dtype=np.float32)
            features = Features(features.views | {"hint": hints})
        unlabelled = np.flatnonzero(~project.labelled)
        unlabelled = unlabelled[state.shuffled(project.numbers[unlabelled], -1 - state.chosen)]
        found = project.members(goal.find)
        others = np.flatnonzero(project.labelled & ~found)
        return rank_by_likeness(self.corpus, features, passages, np.flatnonzero(found), others, unlabelled)

    def _forecast(self, question: Question, project: Project, state: State) -> Forecast:
        known = np.array([answer is not None for answer in question.answers])
        labels = [answer for answer in question.answers if answer is not None]
        # Chosen documents are the hard ones, so only the random ones show how sure the model may be of the rest.
        is_random = project.among(state.random)[known] if state.chosen else None
        learner = learn(
            self.corpus,
            self.features[known],
            labels,
            question.scale,
            model=self.model,
            codebook=self.codebooks.get(question.name),
            unassisted=is_random,
            with_intervals=False,
            seed=state.seed,
        )
        if known.all() or not known.any():
            return learner.held_out if known.all() else learner.forecast(self.features)
        # Forecasting every row is quicker than copying the features of most.
        return Forecast.gather([learner.held_out, learner.forecast(self.features)[~known]], [known, ~known])
