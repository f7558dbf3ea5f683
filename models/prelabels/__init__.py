"""Another model's answers: how they are blended with what the text says, and how good they are."""

from ato.models.prelabels.quality import PrelabelQuality

__all__ = ["PrelabelQuality"]
