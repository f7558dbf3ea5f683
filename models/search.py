"""Ranking a corpus by likeness to one rare class: a linear SVM, as in continuous active learning."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ato.models.features import CorpusFeatures, Features

VIEW_WEIGHTS = {"words": 1.0, "phrases": 0.5, "subject": 0.3, "regions": 1.0, "encoder": 1.0, "hint": 0.3}
BACKGROUND = 200
PENALTY = 0.5
FADING = 5


def rank_by_likeness(
    corpus: CorpusFeatures,
    features: Features,
    passages: Sequence[tuple[str, float]],
    members: np.ndarray,
    others: np.ndarray,
    unlabelled: np.ndarray,
) -> np.ndarray:
    """A score for each row of `features`. All are zero if nothing is known of the class.

    Args:
        features: They may have the view "hint": a column that is one where another model says "member".
        passages: Texts about the class, each with the labels that it is worth. They fade as members are found.
        members, others: The labelled rows.
        unlabelled: The other rows, in random order. The first few stand in for the corpus, as if they were not members:
            the labelled others are all near misses, and teach nothing of what is plainly far from the class.
    """
    from sklearn.svm import LinearSVC

    rows = np.concatenate([members, others, unlabelled[:BACKGROUND]])
    if len(rows) == len(members) or not (len(members) or passages):
        return np.zeros(len(features))
    roots = {name: np.sqrt(weight) for name, weight in VIEW_WEIGHTS.items() if name in features.views}
    told = corpus.transform([text for text, _ in passages] or [""]).views | {"hint": np.ones((len(passages), 1))}
    blocks = [
        [root * sparse.csr_array(views[name][picked]) for name, root in roots.items()]
        for views, picked in ((told, slice(len(passages))), (features.views, rows))
    ]
    design = sparse.csr_matrix(sparse.block_array(blocks))
    design.indices, design.indptr = design.indices.astype(np.int32), design.indptr.astype(np.int32)
    worth = [weight * FADING / (FADING + len(members)) for _, weight in passages]
    is_member = np.arange(design.shape[0]) < len(passages) + len(members)
    svm = LinearSVC(C=PENALTY, dual=True, tol=0.01, random_state=0)
    svm.fit(design, is_member, np.append(worth, np.ones(len(rows))))
    weights = np.split(svm.coef_[0].astype(np.float32), np.cumsum([block.shape[1] for block in blocks[0]])[:-1])
    scores = (root * (features.views[name] @ part) for (name, root), part in zip(roots.items(), weights, strict=True))
    return sum(scores, np.zeros(len(features)))
