import zlib

import pytest

from ato.models.encoder.cache import MOST_CHARACTERS
from ato.models.encoder.gist import FILLERS, MOST_WORDS, gist

REVIEW = "I bought it for the kitchen, and it isn’t “quiet” at all: not in the 3.5 hours that it runs 😡 "


def test_a_long_english_text_loses_its_fillers_but_no_denial():
    assert gist(REVIEW * 4) == " ".join(["bought kitchen isn’t quiet not 3.5 hours runs 😡"] * 4)
    assert len(gist(REVIEW * 40).split()) == MOST_WORDS


@pytest.mark.parametrize(
    "text",
    [REVIEW, "", "Der Kessel in der Küche ist also nicht leise. " * 200, "水壶很吵。" * 2000, "the " * 99, "- " * 99],
    ids=["short", "empty", "German", "Chinese", "fillers", "marks"],
)
def test_any_other_text_is_read_as_it_stands(text):
    assert gist(text) == text[:MOST_CHARACTERS]


def test_the_fillers_are_those_that_saved_models_were_trained_with():
    assert zlib.crc32(" ".join(sorted(FILLERS)).encode()) == 1998402618
