"""The next documents of a live project, by the strategies that the simulator compares."""

import logging
from collections.abc import Sequence

import numpy as np

from ato.corpus.codebook import Codebook
from ato.corpus.scale import Label, Scale
from ato.models.selection.context import Context
from ato.models.selection.corpora import TextCorpus
from ato.models.selection.names import WITHOUT_MODEL, check_strategy
from ato.models.selection.strategies import STRATEGIES
from ato.runtime import progress

FEWEST_LABELS = 20
FEWEST_CANDIDATES = 2000
CANDIDATES_PER_PICK = 5
CORPUS_SAMPLE = 20_000
"""The unlabelled texts that the vocabulary and topics are learnt from."""

log = logging.getLogger(__name__)


def choose(
    texts: Sequence[str],
    labels: Sequence[Label | None],
    scale: Scale,
    *,
    strategy: str,
    model: str = "auto",
    count: int,
    encoder: str | None = None,
    codebook: Codebook | None = None,
    seed: int = 0,
) -> np.ndarray:
    """The places in `texts` of up to `count` documents whose label is None, the best first.

    A strategy that needs a model looks at a random 2,000 of them, or five for each pick if that is more. It gives way
    to a random choice until there are 20 labels that are not all alike.
    """
    check_strategy(strategy, model, scale.kind)
    rng = np.random.default_rng(seed)
    is_open = np.array([label is None for label in labels], dtype=bool)
    unlabelled = rng.permutation(np.flatnonzero(is_open))
    known = [label for label in labels if label is not None]
    n_candidates = len(unlabelled)
    if strategy not in WITHOUT_MODEL:
        n_candidates = min(n_candidates, max(FEWEST_CANDIDATES, CANDIDATES_PER_PICK * count))
        if len(known) < FEWEST_LABELS or len(set(known)) < 2:
            log.info("%s needs %d labels, not all alike. Until then the choice is random.", strategy, FEWEST_LABELS)
            strategy = "random"
    if not n_candidates:
        return unlabelled
    rows = np.append(unlabelled[: max(n_candidates, CORPUS_SAMPLE)], np.flatnonzero(~is_open))
    corpus = TextCorpus([texts[row] for row in rows], scale, model, encoder=encoder, seed=seed, codebook=codebook)
    context = Context(corpus, np.arange(len(rows) - len(known), len(rows)), known, np.arange(n_candidates), rng)
    with progress.step(f"Choosing by {strategy}"):
        return rows[STRATEGIES[strategy](context, count)]
