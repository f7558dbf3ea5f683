"""The one error that users see."""

import importlib
from types import ModuleType


class AtoError(ValueError):
    """A fault that the user can mend. Its message is one line: the cause, then the fix."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise AtoError(f'{module} is not installed. In the ato checkout, run: pip install ".[{extra}]"') from error
