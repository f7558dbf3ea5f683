"""Annotation by topic order. Each name is imported at its first use, so that `import ato` costs nothing."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ato.analysis.saved_model import load
    from ato.corpus.documents import read_documents
    from ato.corpus.errors import AtoError
    from ato.models.text_estimators import TextClassifier, TextRegressor
    from ato.ordering import order

__version__ = "0.2.0"
__all__ = ["AtoError", "TextClassifier", "TextRegressor", "load", "order", "read_documents"]

_MODULES = {
    "AtoError": "corpus.errors",
    "TextClassifier": "models.text_estimators",
    "TextRegressor": "models.text_estimators",
    "load": "analysis.saved_model",
    "order": "ordering",
    "read_documents": "corpus.documents",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'ato' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ato.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
