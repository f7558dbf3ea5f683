"""The peer of `--find`: ASReview's default model. Run it with a Python that has `asreview`.

python benchmarks/peer_search.py SEARCH.json

The file has `texts`, `members` (0 or 1 for each), `known` (the rows labelled at the start), `batch` and `enough`.
It prints how many labels it took to find `enough` members.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from asreview import ActiveLearningCycle
from asreview.models.models import get_ai_config

if __name__ == "__main__":
    search = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    members, known = np.array(search["members"]), search["known"]
    cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
    features = cycle.transform(pd.DataFrame({"title": "", "abstract": search["texts"]}))
    while members[known].sum() < search["enough"]:
        cycle.fit(features[known], members[known])
        ranked = cycle.rank(features)
        known += ranked[~np.isin(ranked, known)][: search["batch"]].tolist()
    print(np.searchsorted(members[known].cumsum(), search["enough"]) + 1)
