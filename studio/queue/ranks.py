"""A task's place in the queue, packed into a prediction's score.

Uncertainty sampling serves the task with the lowest score first, and a task's lowest score is the one that counts.
So a new order needs nothing deleted: it is written in a later band, whose scores lie below all earlier ones.
"""

import math
from typing import NamedTuple, Self

FIRST_EXPONENT = 64
CEILING = 2.0**-FIRST_EXPONENT
"""Ranks lie below any confidence that a model would state, so they are told apart and never overtaken."""

# A double has 52 bits of fraction, spent on the fields below. Each further exponent holds one generation of bands.
FRACTION_BITS = 52
GENERATIONS = 900
BANDS_IN_GENERATION = 2**8
POSITIONS = 2**30
BATCH_MARKS = 2**4
TOPICS = 2**10


class Rank(NamedTuple):
    """`batch_mark` only tells neighbouring batches apart."""

    band: int
    position: int
    batch_mark: int
    topic: int

    @property
    def score(self) -> float:
        generation, within = divmod(self.band, BANDS_IN_GENERATION)
        fraction = (BANDS_IN_GENERATION - 1 - within) * POSITIONS + self.position
        fraction = (fraction * BATCH_MARKS + self.batch_mark) * TOPICS + self.topic
        return math.ldexp(2**FRACTION_BITS + fraction, -FRACTION_BITS - 1 - FIRST_EXPONENT - generation)

    @classmethod
    def of(cls, score: float | None) -> Self | None:
        """None for an ordinary score."""
        if score is None or not 0 < score < CEILING:
            return None
        mantissa, exponent = math.frexp(score)
        rest, topic = divmod(int(math.ldexp(mantissa - 0.5, FRACTION_BITS + 1)), TOPICS)
        rest, batch_mark = divmod(rest, BATCH_MARKS)
        within, position = divmod(rest, POSITIONS)
        return cls((1 - FIRST_EXPONENT - exponent) * BANDS_IN_GENERATION - 1 - within, position, batch_mark, topic)
