"""A search forecasts its cost from what it has found itself."""

from types import SimpleNamespace

import numpy as np

from ato.analysis.finishing.goal import Goal, Project, Question
from ato.analysis.finishing.state import State
from ato.analysis.finishing.step import step
from ato.corpus.scale import Kind, Scale


def test_one_member_labelled_beforehand_gives_no_forecast_and_no_warning():
    question = Question("label", Scale(Kind.CLASS, ("other", "rare")), ["rare", "other", *[None] * 2000])
    model = SimpleNamespace(likeness=lambda goal, project, state: np.zeros(len(project)))
    first = step(Goal(find="rare", recall=0.9), State(), Project(np.arange(2002), [question]), model)
    assert first.queue and (first.labels_left, first.warning) == (None, None)
