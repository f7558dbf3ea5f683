"""One change to a project's order at a time, among the processes that share ATO_HOME."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ato.backend.store import Store
from ato.runtime import progress

WAIT_SECONDS = 3600


@contextmanager
def taking_turns(store: Store, wait: float = WAIT_SECONDS) -> Iterator[None]:
    with ExitStack() as stack:
        with progress.step("Waiting for another reorder of this project"):
            stack.enter_context(store.lock("reorder", wait))
        yield
