"""Every strategy of the two papers, by name."""

import numpy as np

from ato.models.selection import uncertainty
from ato.models.selection.context import Strategy, highest
from ato.models.selection.diversity import DISTANCES, REPRESENTATIONS, Diverse, top_topic
from ato.models.selection.names import DIVERSE

STRATEGIES: dict[str, Strategy] = {
    "random": highest(lambda context: np.zeros(len(context.candidates))),
    "shortest": highest(lambda context: -context.corpus.lengths[context.candidates]),
    "longest": highest(lambda context: context.corpus.lengths[context.candidates]),
    "entropy": highest(uncertainty.entropy),
    "least-confidence": highest(uncertainty.doubt),
    "committee": highest(uncertainty.disagreement),
    "variance": highest(uncertainty.variance),
    "binned-highest-variance": uncertainty.within_bins(+1),
    "binned-lowest-variance": uncertainty.within_bins(-1),
    "balanced-centroid": Diverse(top_topic, "balanced", DISTANCES["jsd"]),
}
STRATEGIES |= {
    name: Diverse(REPRESENTATIONS[representation], comparison, DISTANCES[distance])
    for name, (representation, comparison, distance) in DIVERSE.items()
}
