"""The tenth of the tasks that gets no suggestion, so that some labels are neither swayed nor chosen by a model."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import accumulate
from operator import itemgetter

STRAY = 5


def held_out(task_id: int) -> bool:
    """A hash decides, so every process agrees, and the choice has no pattern that turns in a queue could meet."""
    return int.from_bytes(blake2b(str(task_id).encode(), digest_size=8).digest()) % 10 == 0


def blind_sample(unassisted: Sequence[bool], is_held_out: Sequence[bool], imported: Sequence[bool]) -> list[bool]:
    """Of labels in the order of their making, those that could not have had a suggestion whatever their text.

    Once suggestions have begun, any other task without one is a task that the model was unsure of, or thought empty.
    Another model's pre-labels, which show on held-out tasks too, are no such beginning. One suggestion after more
    than STRAY held-out tasks with none is no sign of those: its task was drawn for double coding while on a screen.
    """
    assisted = [place for place, own in enumerate(unassisted) if not own]
    since = range(assisted[0] if assisted else len(unassisted), len(unassisted))
    drawn = [place for place in since if is_held_out[place]]
    leads = accumulate(-1 if unassisted[place] else STRAY for place in drawn)
    _, theirs_until = max([(0, -1), *zip(leads, drawn, strict=True)], key=itemgetter(0))
    begun = next((place for place in assisted if place > theirs_until), len(unassisted))
    return [own and (place < begun or is_held_out[place] or imported[place]) for place, own in enumerate(unassisted)]
