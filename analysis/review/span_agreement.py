"""How far people agree on spans. There is no count of the places that nobody marked, so it is F1 and not alpha."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from ato.analysis.agreement import FEWEST_TASKS, RESAMPLES
from ato.corpus.spans import Spans
from ato.runtime.json_types import Json


def span_agreement(tasks: Sequence[Sequence[Spans]]) -> Json | None:
    """The share of one person's spans that another marked too, in all and by label. Each task has each one's spans.

    `exact` needs the same ends and label, and `overlapping` the same label and any overlap. The 95% interval is that
    of `exact`. None if too few tasks have a span.
    """
    tasks = sorted(sorted(answers) for answers in tasks if len(answers) > 1 and any(answers))
    if len(tasks) < FEWEST_TASKS:
        return None
    names = sorted({span.label for answers in tasks for spans in answers for span in spans})
    counts = np.zeros((3, len(tasks), len(names) + 1))
    marked = Counter(span.label for answers in tasks for spans in answers for span in spans)
    for row, answers in enumerate(tasks):
        for own, other in permutations(answers, 2):
            for span in own:
                touches = any(
                    one.label == span.label and one.start < span.end and span.start < one.end for one in other
                )
                counts[:, row, names.index(span.label)] += np.array([1, span in other, touches]) / (len(answers) - 1)
    counts[:, :, -1] = counts.sum(axis=2)
    # A Bayesian bootstrap of the tasks, with room for one more span on which people agree, or do not.
    rng = np.random.default_rng(0)
    draws = np.array([rng.exponential(size=len(tasks)) @ counts[:2] for _ in range(RESAMPLES)])
    unseen = rng.exponential(size=(RESAMPLES, 1))
    lows = np.quantile(draws[:, 1] / (draws[:, 0] + unseen), 0.025, axis=0)
    highs = np.quantile((draws[:, 1] + unseen) / (draws[:, 0] + unseen), 0.975, axis=0)
    total, exact, touching = counts.sum(axis=1)
    columns = np.array([exact / total, lows, highs, touching / total]).T.tolist()
    *lines, whole = (dict(zip(("exact", "low", "high", "overlapping"), line, strict=True)) for line in columns)
    by_label = [{"label": name, "spans": marked[name], **line} for name, line in zip(names, lines, strict=True)]
    return {"n_tasks": len(tasks), "spans": marked.total(), **whole, "by_label": by_label}
