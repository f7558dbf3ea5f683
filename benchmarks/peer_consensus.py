"""crowd-kit's Dawid-Skene and cleanlab, for `benchmarks.consensus`. It runs in their Python, and needs no ato.

python benchmarks/peer_consensus.py CASES.npz ANSWERS.npz
"""

import sys
import warnings

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator
from cleanlab.rank import get_label_quality_scores
from crowdkit.aggregation import DawidSkene
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict


def dawid_skene(votes: np.ndarray) -> np.ndarray:
    task, worker = np.nonzero(votes >= 0)
    table = pd.DataFrame({"task": task, "worker": worker, "label": votes[task, worker]})
    return DawidSkene().fit_predict(table).sort_index().to_numpy(dtype=int)


def crowdlab(votes: np.ndarray, chances: np.ndarray) -> np.ndarray:
    options = {"return_detailed_quality": False, "return_annotator_stats": False, "verbose": False}
    found = get_label_quality_multiannotator(np.where(votes >= 0, votes, np.nan), chances, **options)
    return found["label_quality"]["consensus_label"].to_numpy(dtype=int)


def suspects(texts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A ranking, the likeliest error first, for each of two models and each of cleanlab's three scores."""
    terms, codes = TfidfVectorizer(sublinear_tf=True).fit_transform(texts), np.unique(labels, return_inverse=True)[1]
    models = (LogisticRegression(C=strength, max_iter=200) for strength in (1, 10))
    forecasts = [cross_val_predict(model, terms, codes, cv=5, method="predict_proba") for model in models]
    methods = ("self_confidence", "normalized_margin", "confidence_weighted_entropy")
    return np.array([np.argsort(get_label_quality_scores(codes, p, method=m)) for p in forecasts for m in methods])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cases, answers = np.load(sys.argv[1]), {}
    for name in cases.files:
        if name.startswith("votes"):
            answers[name] = np.array([dawid_skene(cases[name]), crowdlab(cases[name], cases["chances"])])
        elif name.startswith("labels"):
            answers[name] = suspects(cases["texts"], cases[name])
    np.savez(sys.argv[2], **answers)
