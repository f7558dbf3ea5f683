"""Progress bars on standard error. They are off until a command turns them on, and quick work shows none."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 1.5

_shown = threading.Event()
_running: list[object] = []


def show(shown: bool = True) -> None:
    (_shown.set if shown else _shown.clear)()


@contextmanager
def quietly() -> Iterator[None]:
    """For a trial of something that tells of its findings when it is done in earnest."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(before)


@contextmanager
def step(description: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
    """Name a piece of work. The block gets a function to call with each count of items done."""
    if not _shown.is_set():
        yield lambda count: None
        return
    from tqdm import tqdm

    pause = 0.2 if sys.stderr.isatty() else 5.0
    layout = None if total else "{desc}: {elapsed}"
    ended = threading.Event()
    with tqdm(
        desc=description,
        total=total,
        bar_format=layout,
        delay=QUIET_SECONDS,
        miniters=0,
        mininterval=0,
        smoothing=0,
        leave=False,
        position=0,
    ) as bar:

        def draw() -> None:
            ended.wait(QUIET_SECONDS)
            while not ended.is_set():
                # Steps nest, and the innermost has the line.
                if _running[-1] is ended:
                    bar.update(0)
                ended.wait(pause)

        def advance(count: int) -> None:
            bar.n += count

        drawer = threading.Thread(target=draw, daemon=True)
        _running.append(ended)
        drawer.start()
        try:
            yield advance
        finally:
            ended.set()
            drawer.join()
            _running.remove(ended)
