import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ato.corpus import tokens
from ato.corpus.tokens import tokenise


def documents(found):
    return [[found.words[word] for word in found.ids[start:stop]] for start, stop in pairwise(found.starts)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t buy it: 4K, 'cheap'!", "don't buy it 4k cheap"),
        ("Die GRÖSSE der Straße", "die grösse der straße"),
        ("l'homme", "l homme"),
        ("cafe\u0301 ｃａｆé", "café café"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("می\u200cخواهم بروم", "می\u200cخواهم بروم"),
        ("这本书。好iPad", "这 这本 本 本书 书 好 ipad"),
        ("東京のホテル", "東 東京 京 の ホテル"),
        ("ง่ายมา ก", "ง่า ง่าย าย ายม ยม ยมา มา ก"),
        ("good👍👍", "good 👍 👍"),
        ("a\ud800b\x00c", "a b c"),
        (" \n…", ""),
    ],
)
def test_any_script_is_cut_without_a_setting(text, words):
    assert documents(tokenise([text])) == [words.split()]


@given(st.lists(st.text("abAB1 ,_\n")))
def test_plain_text_gives_its_runs_of_letters(texts):
    found = tokenise(texts)
    assert documents(found) == [re.findall("[ab1]+", text.lower()) for text in texts]
    assert len(set(found.words)) == len(found.words)


@given(st.lists(st.text() | st.text("a'书ง่ホİ\u0301 ")))
def test_a_text_is_cut_alike_whatever_surrounds_it(texts):
    alone = [documents(tokenise([text]))[0] for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "CHUNK_CHARACTERS", 20)
        together = tokenise(texts)
    assert documents(together) == alone
