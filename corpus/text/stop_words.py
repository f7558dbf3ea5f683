"""The words of a corpus that say nothing about its subjects."""

import functools

import numpy as np

from ato.corpus.tokens import Tokens, is_alphabetic, normalise

LEAST_SHARE = 0.03
"""English's list is always used, and another's if it covers this share of the tokens beyond those already stopped."""

COINCIDENCES = 4
"""A list's most used words are no evidence for its language: a corpus about cars is not French."""

# The ISO list for English holds subject words ("computer", "research", "state"), so English has its own.
ENGLISH = """
the an this that these those each every either neither some any no none all both few many much more most less least
other others another such same own several enough lot lots
me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
it its itself they them their theirs themselves one ones someone anyone everyone somebody anybody everybody nobody
something anything everything nothing thing things who whom whose which what whatever whoever whichever
be am is are was were been being have has had having do does did doing done will would shall should can could may
might must ought cannot get gets got getting gotten go goes going went gone make makes made making say says said let
i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's he'd he'll she's she'd she'll it's it'd it'll
they're they've they'd they'll that's there's here's what's who's let's isn't aren't wasn't weren't haven't hasn't
hadn't don't doesn't didn't won't wouldn't can't couldn't shouldn't ain't n't im ive dont doesnt didnt cant ll ve re
about above across after against along among around as at before behind below beside besides between beyond by despite
down during except for from in inside into near of off on onto out outside over per since than through throughout till
to toward towards under until up upon via with within without
and but or nor so yet because although though while whereas whether if unless once when whenever where wherever why how
not yes also too very quite rather really just only even still already again ever never always often sometimes almost
now then here there thus hence therefore however otherwise instead anyway else perhaps maybe probably actually etc
away back well thereof therein thereby herein hereby whereby http https www com
"""


def find_stop_words(tokens: Tokens) -> np.ndarray:
    """Mark which of `tokens.words` are numbers, lone letters or function words of a language in the corpus."""
    index = {word: number for number, word in enumerate(tokens.words)}
    uses = np.bincount(tokens.ids, minlength=len(index))
    stop = np.array([word.isdigit() or (len(word) == 1 and is_alphabetic(word)) for word in index], dtype=bool)
    lists = [np.array([index[word] for word in index.keys() & words], dtype=int) for words in _lists()]
    stop[lists[0]] = True
    while True:
        covered = [np.sort(uses[members[~stop[members]]])[:-COINCIDENCES].sum() for members in lists]
        best = int(np.argmax(covered))
        if covered[best] <= LEAST_SHARE * len(tokens.ids):
            return stop
        stop[lists[best]] = True


@functools.cache
def _lists() -> list[set[str]]:
    import stopwordsiso

    languages = sorted(stopwordsiso.langs() - {"en"})
    return [set(normalise(text).split()) for text in [ENGLISH, *map(" ".join, map(stopwordsiso.stopwords, languages))]]
