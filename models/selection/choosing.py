"""The next documents of a live project, by the strategies that the simulator compares."""

import logging
from collections.abc import Sequence

import numpy as np

from ato.corpus import progress
from ato.corpus.scale import Label, Scale
from ato.models.selection.corpora import TextCorpus
from ato.models.selection.names import WITHOUT_MODEL, check_strategy
from ato.models.selection.situation import Situation
from ato.models.selection.strategies import STRATEGIES

FEWEST_LABELS = 20
FEWEST_CANDIDATES = 2000
CANDIDATES_PER_PICK = 5

log = logging.getLogger(__name__)


def choose(
    texts: Sequence[str],
    labels: Sequence[Label | None],
    scale: Scale,
    *,
    strategy: str,
    model: str = "auto",
    count: int,
    seed: int = 0,
) -> np.ndarray:
    """The places in `texts` of up to `count` documents whose label is None, the best first.

    A strategy that needs a model looks at a random 2,000 of them, or five for each pick if that is more. It gives way
    to a random choice until there are 20 labels that are not all alike.
    """
    check_strategy(strategy, model, scale.kind)
    rng = np.random.default_rng(seed)
    is_open = np.array([label is None for label in labels], dtype=bool)
    labelled, candidates = np.flatnonzero(~is_open), rng.permutation(np.flatnonzero(is_open))
    known = [label for label in labels if label is not None]
    if strategy not in WITHOUT_MODEL:
        candidates = candidates[: max(FEWEST_CANDIDATES, CANDIDATES_PER_PICK * count)]
        if len(known) < FEWEST_LABELS or len(set(known)) < 2:
            log.info("%s needs %d labels, not all alike. Until then the choice is random.", strategy, FEWEST_LABELS)
            strategy = "random"
    if not len(candidates):
        return candidates
    with progress.step(f"Choosing by {strategy}"):
        situation = Situation(TextCorpus(texts, scale, model, seed=seed), labelled, known, candidates, rng)
        return candidates[STRATEGIES[strategy](situation, count)]
