"""spaCy's recogniser, trained from scratch. It runs in spaCy's own environment, and so imports nothing of ato.

Reads {"train": rows, "test": texts} from standard input, and prints the test's spans and the training's CPU seconds.
"""

import json
import random
import sys
import time

import spacy
from spacy.training import Example
from spacy.util import filter_spans, fix_random_seed, minibatch

EPOCHS, BATCH, DROPOUT = 20, 8, 0.2


def main() -> None:
    job = json.load(sys.stdin)
    fix_random_seed(0)
    reader = spacy.blank("en")
    reader.add_pipe("ner")
    examples = []
    for row in job["train"]:
        marked = reader.make_doc(row["text"])
        spans = (
            marked.char_span(one["start"], one["end"], one["label"], alignment_mode="expand") for one in row["spans"]
        )
        marked.ents = filter_spans([span for span in spans if span])
        examples.append(Example(reader.make_doc(row["text"]), marked))
    started = time.process_time()
    optimiser = reader.initialize(lambda: examples)
    for _ in range(EPOCHS):
        random.shuffle(examples)
        for batch in minibatch(examples, BATCH):
            reader.update(batch, sgd=optimiser, drop=DROPOUT)
    seconds = time.process_time() - started
    found = [[[one.start_char, one.end_char, one.label_] for one in text.ents] for text in reader.pipe(job["test"])]
    json.dump({"spans": found, "seconds": seconds}, sys.stdout)


if __name__ == "__main__":
    main()
