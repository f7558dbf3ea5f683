"""The one way that ato compiles a numeric loop."""

import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, keep the machine code on disk, and release the GIL while it runs.

    Every new combination of argument types (dtype, layout, read-only) compiles again, and so does every numpy
    function called inside. To keep the first run short, allocate outside the kernel and write plain loops.
    Sums may be reordered so that they vectorise; division by zero follows numpy.
    """
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
    return cast(Function, compiler(function))


@functools.cache
def _announce() -> None:
    log.info("Compiling ato's numeric code. This takes a few seconds, once.")


class _Announcer(event.Listener):
    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("ato."):
            _announce()

    def on_end(self, ended: event.Event) -> None:
        """Nothing is said at the end."""


event.register("numba:compile", _Announcer())
