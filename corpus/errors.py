"""The one error that users see."""

import importlib
import traceback
from types import ModuleType


class AtoError(ValueError):
    """A fault that the user can correct. Its message is one line: the cause, then the fix."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise AtoError(f'{module} is not installed. In the ato checkout, run: pip install ".[{extra}]"') from error


def told(error: Exception) -> str:
    """What a log or another machine may be told of an error. An unforeseen one's message could quote a document."""
    if isinstance(error, AtoError | OSError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"Unexpected {type(error).__name__} in {frame.name} ({frame.filename}, line {frame.lineno})."
