"""The tenth of the tasks that never gets a suggestion, so that there are always labels that no model swayed."""

from hashlib import blake2b


def held_out(task_id: int) -> bool:
    """A hash decides, so every process agrees, and the choice has no pattern that turns in a queue could meet."""
    return int.from_bytes(blake2b(str(task_id).encode(), digest_size=8).digest()) % 10 == 0
