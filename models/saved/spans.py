"""A tagger of spans in a saved model."""

from typing import Any

import numpy as np

from ato.corpus.counts import Vocabulary
from ato.corpus.scale import Kind, Scale
from ato.models.learning import Forecaster
from ato.models.saved.answers import unpack_choices
from ato.models.saved.archive import field, require
from ato.models.saved.coding import MOST_DENSE_COLUMNS, Packer, Unpacker
from ato.models.spans.chances import SpanChances
from ato.models.spans.memory import Memory
from ato.models.spans.tagger import Scorer, Tagger
from ato.models.spans.words import Lexicon
from ato.runtime.json_types import Json

# The keys of the format, with their types and sizes: `c` is the number of labels.
LEXICON = {"words": "words v", "vectors": "floats w d", "habits": "integers w 2"}
SCORER = {"keys": "integers k", "weights": "floats r c", "offsets": "floats c"}
MEMORY = {"keys": "integers p"} | dict.fromkeys(("labels", "marked", "unmarked", "lower"), "integers q")
CHANCES = {"of_span": "floats 8", "of_label": "floats 3", "of_whole": "floats 3", "cut": "number"}


def pack_tagger(tagger: Any, chances: Any, packer: Packer) -> Json:
    words = packer.constants({"words": Vocabulary(tagger.lexicon.words)})
    return {
        "kind": Kind.SPANS,
        "choices": list(chances.choices),
        "lexicon": packer.attributes(tagger.lexicon, LEXICON) | words,
        "finder": packer.attributes(tagger.finder, SCORER),
        "namer": packer.attributes(tagger.namer, SCORER),
        "memory": packer.attributes(tagger.memory, MEMORY),
        "chances": packer.attributes(chances, CHANCES),
    }


def unpack_tagger(data: Any, unpacker: Unpacker) -> tuple[Forecaster, Scale]:
    def unpack(name: str, keys: dict[str, str], **sizes: int) -> dict[str, Any]:
        return unpacker.constants(field(data, name, dict), keys, sizes)

    choices = unpack_choices(data, {str})
    parts = unpack("lexicon", LEXICON)
    lexicon = Lexicon(parts["words"].words, 2, parts["vectors"], parts["habits"])
    size, width = lexicon.vectors.shape
    require(size == len(lexicon.words) + 1 and width <= MOST_DENSE_COLUMNS // 16, "the lexicon")
    finder, namer = Scorer(**unpack("finder", SCORER, c=5)), Scorer(**unpack("namer", SCORER, c=len(choices)))
    for scorer, n_vectors in ((finder, 1), (namer, 3)):
        require(len(scorer.weights) == len(scorer.keys) + n_vectors * width, "the number of weights")
    memory = Memory(**unpack("memory", MEMORY))
    require(len(memory.labels) == len(memory.keys) + 1 and np.min([memory.marked, memory.unmarked]) >= 0, "the memory")
    tagger: Any = Tagger(lexicon, finder, namer, memory)
    chances: Any = SpanChances(choices, **unpack("chances", CHANCES))
    return Forecaster(tagger, chances), Scale(Kind.SPANS, choices)
