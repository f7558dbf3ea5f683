"""SetFit as the peer of `ato predict`. It runs in an environment of its own, and so imports nothing of ato.

python -P benchmarks/peer_setfit.py IN.jsonl OUT.jsonl

It learns from the rows that have a `label`, and gives the others a `prediction`.
"""

import json
import sys
import tempfile
from pathlib import Path

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ITERATIONS = 20
HEAD = {"C": 100, "max_iter": 1000}
"""The default head is far less accurate with many classes."""


def main(source: Path, target: Path) -> None:
    with source.open(encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    names = sorted({row["label"] for row in rows} - {None})
    taught = [{"text": row["text"], "label": names.index(row["label"])} for row in rows if row["label"] is not None]
    model = SetFitModel.from_pretrained(ENCODER, head_params=HEAD)
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(folder, num_iterations=ITERATIONS, save_strategy="no", report_to="none")
        Trainer(model, settings, Dataset.from_list(taught)).train()
    unlabelled = [row for row in rows if row["label"] is None]
    for row, code in zip(unlabelled, model.predict([row["text"] for row in unlabelled]).tolist(), strict=True):
        row["prediction"] = names[code]
    target.write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
