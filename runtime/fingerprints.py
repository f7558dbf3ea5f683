"""Short names for values. Some are stored, in orders and in the folder of `ato up`, so the recipe must not change."""

from hashlib import blake2b


def fingerprint(value: object, size: int = 4) -> str:
    """Twice `size` hex digits, from the value's `repr`."""
    return blake2b(repr(value).encode(), digest_size=size).hexdigest()
