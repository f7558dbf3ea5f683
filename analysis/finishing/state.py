"""What must be remembered from one step to the next."""

import base64
import json
import zlib
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from ato.corpus.errors import AtoError
from ato.corpus.scale import Label
from ato.runtime.json_types import Json

FORMAT = 1


@dataclass(frozen=True)
class Frozen:
    """The model's labels for some documents at one moment, packed into about three bytes for each.

    Attributes:
        deltas: For each question, how near is right; None for classes and tags.
    """

    packed: str
    deltas: dict[str, float | None]

    @staticmethod
    def pack(ids: np.ndarray, labels: dict[str, list[Label]], confidence: dict[str, np.ndarray]) -> str:
        percents = {name: np.rint(100 * chances).astype(int).tolist() for name, chances in confidence.items()}
        text = json.dumps([np.diff(ids, prepend=0).tolist(), labels, percents], separators=(",", ":"))
        return base64.b64encode(zlib.compress(text.encode())).decode()

    @cached_property
    def _unpacked(self) -> Any:
        return json.loads(zlib.decompress(base64.b64decode(self.packed)))

    @cached_property
    def ids(self) -> np.ndarray:
        return np.cumsum(self._unpacked[0], dtype=np.int64)

    @cached_property
    def labels(self) -> dict[str, list[Label]]:
        return {
            name: [tuple(label) if isinstance(label, list) else label for label in labels]
            for name, labels in self._unpacked[1].items()
        }

    @cached_property
    def confidence(self) -> dict[str, np.ndarray]:
        return {name: np.array(percents) / 100 for name, percents in self._unpacked[2].items()}


@dataclass(frozen=True)
class Audit(Frozen):
    """The pool of documents that were left when an audit began. Its sample is the start of their random order.

    Attributes:
        find: For a search, its class. No labels are frozen then: each is "not that class".
        size: How many documents are asked for.
        risk: The chance that its bound is wrong.
        right, wrong: The ids of the sample's verdicts. They outlast an edit or a deletion.
        followed: In a search, how many of the wrong ones the model has since looked for more of.
    """

    find: str | None
    size: int
    risk: float
    right: list[int] = field(default_factory=list)
    wrong: list[int] = field(default_factory=list)
    followed: int = 0


@dataclass(frozen=True)
class State:
    """Start with `State(seed)`, and keep one for the project's life, whatever becomes of the goal.

    Attributes:
        seed: Decides every random draw, so a step that is repeated after a kill draws the same documents.
        subject: What counted as wrong at the last step. An audit is of one subject only.
        tries: How many audits have begun. Each has less risk to spend than the one before.
        queued: The ids that have been asked for and were unlabelled at the last step, in the order of their batches.
        random: The ids of the first, random batch.
        chosen: How many documents the model has chosen.
        searched: The ids that a search chose most recently, oldest first.
        trial: What the model said of the last batch that it chose. The labels show whether it is too sure.
        left: The last forecast of how many labels the project will have at the end: likely, and with no more learning.
    """

    seed: int = 0
    subject: str = ""
    tries: int = 0
    queued: list[int] = field(default_factory=list)
    random: list[int] = field(default_factory=list)
    chosen: int = 0
    searched: list[int] = field(default_factory=list)
    trial: Frozen | None = None
    left: list[int] = field(default_factory=list)
    audit: Audit | None = None

    def to_json(self) -> Json:
        return {"format": FORMAT} | asdict(self)

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        facts = dict(stored)
        if facts.pop("format", None) != FORMAT:
            raise AtoError("A newer version of ato set this project's goal. Upgrade ato to go on with it.")
        trial, audit = facts.pop("trial"), facts.pop("audit")
        return cls(**facts, trial=Frozen(**trial) if trial else None, audit=Audit(**audit) if audit else None)

    def shuffled(self, ids: np.ndarray, draw: int) -> np.ndarray:
        """The places of `ids` in a random order, by a hash (SplitMix64) that no library's upgrade can change."""
        keys: np.ndarray = np.full(len(ids), self.seed % 2**64, dtype=np.uint64)
        for part in (np.uint64(draw % 2**32), ids.astype(np.uint64)):
            keys = (keys + part + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
            keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            keys ^= keys >> np.uint64(31)
        return np.argsort(keys, kind="stable")
