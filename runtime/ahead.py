"""Reading from the server while other work goes on."""

import threading
from collections.abc import Iterable, Iterator
from queue import Queue
from typing import Any, TypeVar

Item = TypeVar("Item")


def read_ahead(items: Iterable[Item], most: int = 0) -> Iterator[Item]:
    """Start on the items at once, in a thread that stays at `most` so many ahead, and holds up no Ctrl-C."""
    ready: Queue[tuple[Any, BaseException | None]] = Queue(most)

    def read() -> None:
        try:
            for item in items:
                ready.put((item, None))
            ready.put((None, StopIteration()))
        except Exception as error:
            ready.put((None, error))

    def take() -> Item:
        item, error = ready.get()
        if error:
            raise error
        return item

    threading.Thread(target=read, daemon=True).start()
    return iter(take, ready)
