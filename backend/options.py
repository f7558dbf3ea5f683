"""How a project's suggestions are made: `ato serve` gives the defaults, and `ato connect` a project's own."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from ato.corpus.errors import AtoError
from ato.models.registry import check_model
from ato.runtime import limits
from ato.runtime.json_types import Json

LIKELY = 0.5
"""A suggestion that is less likely than this is more often a trap than a help."""
TYPES: dict[str, tuple[type, ...]] = {
    "model": (str,),
    "encoder": (str,),
    "topics": (int,),
    "min_confidence": (int, float),
    "seed": (int,),
}


@dataclass(frozen=True)
class Options:
    model: str = "auto"
    encoder: str | None = None
    topics: int | None = None
    min_confidence: float = LIKELY
    seed: int = 0

    def __post_init__(self) -> None:
        check_model(self.model)
        has_fit_topics = self.topics is None or 1 <= self.topics <= limits.TOPICS
        if not has_fit_topics or not 0 <= self.min_confidence <= 1 or self.seed < 0:
            raise AtoError(f"topics must be 1 to {limits.TOPICS}, min_confidence 0 to 1, and seed not negative.")

    def overridden(self, extra_params: Any) -> "Options":
        """With a project's own options on top."""
        return Options(**asdict(self) | own_options(extra_params))


def own_options(extra_params: Any) -> Json:
    """The options in a backend's "extra params" in Label Studio, which are an object or its JSON text."""
    try:
        own = json.loads(extra_params or "{}") if isinstance(extra_params, str) else extra_params or {}
        own = {name: value for name, value in own.items() if value is not None}
        if all(type(value) in TYPES[name] for name, value in own.items()):
            return own
    except (ValueError, AttributeError, KeyError, RecursionError):
        pass
    raise AtoError(
        f"The backend's extra params must be a JSON object with some of: {', '.join(TYPES)}. "
        "Correct them under Settings > Model."
    )
