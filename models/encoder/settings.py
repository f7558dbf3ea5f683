"""How a sentence encoder's makers say it must be used: the prefix before a text, and the pooling of its tokens."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ato.runtime.json_types import Json

POOLING, PROMPTING, MODEL = "1_Pooling/config.json", "config_sentence_transformers.json", "config.json"
SETTINGS_FILES = POOLING, PROMPTING, MODEL
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len": lambda tokens: tokens.sum(axis=0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, axis=0, weights=np.arange(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}
PROMPTS = ("classification", "clustering", "document", "passage")
"""In order of preference. A query's prompt is for questions, which our documents are not."""

CARD_PREFIXES = {r"(?<![a-z0-9])e5-(small|base|large)(?!.*instruct)": "query: ", "nomic-embed-text": "classification: "}
"""Families that name their prefix only in their model card."""


@dataclass(frozen=True)
class EncoderSettings:
    """The defaults are for a model that says nothing.

    Attributes:
        poolings: Keys of `POOLINGS`. The results of several are joined.
        pools_prefix: Whether the prefix's tokens count in the pooling.
    """

    poolings: tuple[str, ...] = ("mean",)
    prefix: str = ""
    pools_prefix: bool = True

    @classmethod
    def read(cls, files: dict[str, Json], name: str) -> Self:
        """From those of `SETTINGS_FILES` that the model has, as sentence-transformers writes them."""
        pooling, config, names = files.get(POOLING, {}), files.get(PROMPTING, {}), f"{name} {source_of(files)}"
        switched_on = [key.partition("pooling_mode_")[2] for key, is_on in pooling.items() if is_on]
        modes = pooling.get("pooling_mode") or list(filter(None, switched_on))
        modes = [re.sub("_tokens?$", "", mode) for mode in ([modes] if isinstance(modes, str) else modes)]
        if unknown := set(modes) - POOLINGS.keys():
            raise ValueError(f"it pools by {unknown.pop()}")
        prompts = {task.lower(): prompt for task, prompt in (config.get("prompts") or {}).items()}
        prefixes = [prefix for family, prefix in CARD_PREFIXES.items() if re.search(family, names.lower())]
        default = prompts.get((config.get("default_prompt_name") or "").lower())
        prefix = next(filter(None, [default, *prefixes, *map(prompts.get, PROMPTS)]), "")
        return cls(tuple(modes) or cls.poolings, str(prefix), not prefix or bool(pooling.get("include_prompt", True)))

    def pool(self, tokens: np.ndarray, n_prefix: int) -> np.ndarray:
        """One vector from those of a text's tokens, of which the first `n_prefix` come before the text itself."""
        own = tokens if self.pools_prefix else tokens[min(n_prefix, len(tokens) - 1) :]
        return np.concatenate([POOLINGS[mode](tokens if mode == "cls" else own) for mode in self.poolings])


def source_of(files: dict[str, Json]) -> str:
    """The name of the model that this one was made from."""
    return str(files.get(MODEL, {}).get("_name_or_path", ""))
