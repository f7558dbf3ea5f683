"""Made-up sentences in which people and towns are marked."""

import random

from ato.corpus.spans import Span

SYLLABLES = ["ba", "do", "ki", "lu", "mer", "nor", "pa", "ris", "ta", "vel", "zo", "fen"]
FORMS = [
    "Yesterday {person} moved to {town} for work.",
    "The train from {town} was late, said {person}.",
    "We asked {person} about the harbour.",
    "Nobody in {town} remembers such a winter.",
    "Rain is likely later in the week.",
    "Prices at the market rose again.",
]
ENDS = ["", " So they say.", " It was cold.", " That is all we know.", " More follows soon."]
CONFIG = """<View><Text name="text" value="$text"/>
<Labels name="names" toName="text"><Label value="person"/><Label value="town"/></Labels></View>"""


def sentences(count, seed=0):
    """Pairs of a text and its spans. Nearly every name is new."""
    rng = random.Random(seed)

    def name():
        return "".join(rng.choices(SYLLABLES, k=3)).title()

    for _ in range(count):
        names = {"person": f"{name()} {name()}", "town": name() + rng.choice(["burg", "ford"])}
        text = rng.choice(FORMS).format(**names) + rng.choice(ENDS) + rng.choice(ENDS)
        found = [Span(at, at + len(words), label) for label, words in names.items() if (at := text.find(words)) >= 0]
        yield text, tuple(sorted(found))


def cell(spans):
    return [span._asdict() for span in spans]


def result(text, spans, name="names"):
    values = [{"start": start, "end": end, "text": text[start:end], "labels": [label]} for start, end, label in spans]
    return [{"from_name": name, "to_name": "text", "type": "labels", "value": value} for value in values]
