"""The peer of `ato order`: it only tokenises and runs 100 sweeps of tomotopy's LDA with 80 topics, on all cores.

python -m benchmarks.peer_order FILE.jsonl
"""

import json
import re
import sys
import warnings
from pathlib import Path

import tomotopy
from stopwordsiso import stopwords

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    stop, word = stopwords("en"), re.compile(r"[^\W\d_]{2,}")
    model = tomotopy.LDAModel(k=80, min_df=6, seed=0)
    with Path(sys.argv[1]).open(encoding="utf-8") as lines:
        for line in lines:
            if words := [found for found in word.findall(json.loads(line)["text"].lower()) if found not in stop]:
                model.add_doc(words)
    model.train(100)
