"""The model behind a goal, fitted in the same way for a live project and for a simulation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import cast

import numpy as np

from ato.analysis.finishing.goal import Goal, Project, Question
from ato.analysis.finishing.state import State
from ato.corpus.codebook import Codebook
from ato.corpus.scale import Label
from ato.models.calibration.forecast import Forecast
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import Learner, learn
from ato.models.quality import LEAST_TEXTS
from ato.models.resemblance.adjusting import adjusted, compare, is_one_sided
from ato.models.resemblance.comparison import MOST_UNLABELLED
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
        imported: The documents whose labels came with them.
    """

    corpus: CorpusFeatures
    features: Features
    codebooks: Mapping[str, Codebook] = field(default_factory=dict)
    model: str = "auto"
    imported: frozenset[int] = frozenset()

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
        is_random, one_sided = project.among(state.random), self._one_sided(question, project, state.seed)
        # Chosen documents are the hard ones, so only the random ones show how sure the model may be of the rest.
        is_typical = is_random if state.chosen else ~one_sided
        learner = self._learn(question, np.flatnonzero(known), state.seed, is_typical[known], one_sided[known].tolist())
        if known.all() or not known.any():
            return learner.held_out if known.all() else learner.forecast(self.features)
        if is_random[known].sum() < LEAST_TEXTS <= known.sum():
            others = self._sample(~known, state.seed)
            found = compare(learner, question.scale, self.features[known], others, state.seed)
            learner = adjusted(learner, found, question.scale, int(np.sum(~known)))
        # Forecasting every row is quicker than copying the features of most.
        return Forecast.gather([learner.held_out, learner.forecast(self.features)[~known]], [known, ~known])

    def _one_sided(self, question: Question, project: Project, seed: int) -> np.ndarray:
        """Marks the imported labels, if they lack answers that the other documents seem to need."""
        imported = project.among(self.imported) & [answer is not None for answer in question.answers]
        if not imported.any():
            return imported
        rows, others = np.flatnonzero(imported), self._sample(~imported, seed)
        model_of = partial(self._learn, question, seed=seed)
        return imported & is_one_sided(model_of, rows, self.features, others, question.scale, seed)

    def _sample(self, among: np.ndarray, seed: int) -> Features:
        return self.features[np.random.default_rng(seed).permutation(np.flatnonzero(among))[:MOST_UNLABELLED]]

    def _learn(
        self,
        question: Question,
        rows: np.ndarray,
        seed: int,
        unassisted: np.ndarray | None = None,
        one_sided: list[bool] | None = None,
    ) -> Learner:
        return learn(
            self.corpus,
            self.features[rows],
            [cast(Label, question.answers[row]) for row in rows],
            question.scale,
            model=self.model,
            codebook=self.codebooks.get(question.name),
            unassisted=unassisted,
            one_sided=one_sided,
            with_intervals=False,
            seed=seed,
        )
