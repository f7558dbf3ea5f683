"""When to mention the recommended encoder."""

from ato.corpus.scale import Scale
from ato.models.encoder import RECOMMENDED
from ato.models.features import CorpusFeatures

HINT_CLASSES, HINT_LABELS, HINT_WORDS = 5, 20, 100
ENGLISH = {"the", "to", "and", "of", "for", "is"}


def encoder_hint(corpus: CorpusFeatures, scale: Scale, n_labels: int, model: str) -> str | None:
    """A line on it, where it would help: English subjects, with few labels for each."""
    if corpus.encoder or model != "auto" or scale.is_numeric or len(scale.choices) < HINT_CLASSES:
        return None
    common = set(corpus.words.words[:HINT_WORDS])
    if n_labels >= HINT_LABELS * len(scale.choices) or len(common & ENGLISH) <= len(ENGLISH) / 2:
        return None
    return f"With so few labels for each class, --encoder {RECOMMENDED} is likely to do better. It downloads 23 MB."
