"""What the order can be asked for."""

from ato.corpus.errors import AtoError
from ato.corpus.tables.names import quoted
from ato.runtime import limits

METHODS = ("default", "thesis")


def check_options(
    *,
    method: str,
    n_topics: int | None = None,
    batch_size: int | None = None,
    annotators: int = 1,
    encoder: str | None = None,
) -> None:
    if method not in METHODS:
        raise AtoError(f"There is no method {quoted(method)}. Give --method one of: {', '.join(METHODS)}.")
    if method == "thesis" and encoder is not None:
        raise AtoError("The thesis's order uses no encoder. Leave out --encoder or --method thesis.")
    for flag, number in {"--topics": n_topics, "--batch-size": batch_size, "--annotators": annotators}.items():
        if number is not None and number < 1:
            raise AtoError(f"{flag} is {number}. Give it 1 or more.")
    if n_topics is not None and n_topics > limits.TOPICS:
        raise AtoError(f"{n_topics:,} topics are too many to order by. Give --topics at most {limits.TOPICS}.")
