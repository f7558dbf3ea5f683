"""The tenth of the tasks that gets no suggestion, so that some labels are neither swayed nor chosen by a model."""

from collections.abc import Sequence
from hashlib import blake2b


def held_out(task_id: int) -> bool:
    """A hash decides, so every process agrees, and the choice has no pattern that turns in a queue could meet."""
    return int.from_bytes(blake2b(str(task_id).encode(), digest_size=8).digest()) % 10 == 0


def blind_sample(unassisted: Sequence[bool], is_held_out: Sequence[bool], imported: Sequence[bool]) -> list[bool]:
    """Of labels in the order of their making, those that could not have had a suggestion whatever their text.

    Once suggestions have begun, any other task without one is a task that the model was unsure of, or thought empty.
    Another model's pre-labels, which show on held-out tasks too, are no such beginning.
    """
    assisted = [place for place, own in enumerate(unassisted) if not own]
    theirs_until = max((place for place in assisted if is_held_out[place]), default=-1)
    begun = next((place for place in assisted if place > theirs_until), len(unassisted))
    return [own and (place < begun or is_held_out[place] or imported[place]) for place, own in enumerate(unassisted)]
