"""Fitted objects on disk, as arrays and JSON in one .npz file. Nothing is pickled."""

import importlib
import json
import zipfile
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ato.corpus.errors import AtoError
from ato.runtime.atomic import replacing

FORMAT = 2
RELEASED_TOPICS = "ato.ordering.space:TopicSpace"
"""The one thing of format 1 that is still read: a queue's groups are numbered by these topics."""

Arrays = dict[str, np.ndarray]


class UnreadableModel(AtoError):
    """The file is missing, damaged or of another format. Models are a cache, so callers rebuild it."""


def save(path: Path, model: object) -> None:
    """Write plain values, arrays, sparse matrices and this package's own objects, nested in any way."""
    arrays: Arrays = {}
    manifest = json.dumps({"format": FORMAT, "model": _flatten(model, arrays)})
    arrays["manifest"] = np.frombuffer(manifest.encode(), dtype=np.uint8)
    with replacing(path, private=True) as file:
        np.savez(file, allow_pickle=False, **arrays)


def load(path: Path) -> Any:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            manifest = json.loads(arrays["manifest"].tobytes())
            model = manifest["model"]
            if manifest["format"] == 1 and isinstance(model, dict) and model.get("class") == RELEASED_TOPICS:
                model["fields"]["keys"] = ["vocabulary", "distributions", "idf", "axes"]
            elif manifest["format"] != FORMAT:
                raise ValueError(f"it has format {manifest['format']}, not {FORMAT}")
            return _restore(model, arrays)
    except (OSError, EOFError, ValueError, KeyError, AttributeError, ImportError, zipfile.BadZipFile) as error:
        raise UnreadableModel(f"Cannot read the model {path}: {error}.") from error


def _flatten(value: Any, arrays: Arrays) -> Any:
    kind = type(value)
    if value is None or kind in (str, int, float, bool):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if kind is list:
        return [_flatten(item, arrays) for item in value]
    if kind is tuple:
        return {"tuple": _flatten(list(value), arrays)}
    if kind is dict:
        return {"keys": _flatten(list(value), arrays), "values": _flatten(list(value.values()), arrays)}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": _flatten(value.tolist(), arrays)}
        name = str(len(arrays))
        arrays[name] = value
        return {"array": name}
    if sparse.issparse(value):
        rows = sparse.csr_array(value)
        return {"sparse": _flatten((rows.data, rows.indices, rows.indptr), arrays), "shape": rows.shape}
    name = f"{kind.__module__}:{kind.__name__}"
    if not name.startswith("ato."):
        raise TypeError(f"a {name} cannot be stored: keep its arrays instead")
    if isinstance(value, tuple):
        return {"class": name, "items": _flatten(list(value), arrays)}
    if isinstance(value, Enum):
        return {"class": name, "member": value.value}
    fields = {k: v for k, v in vars(value).items() if not isinstance(getattr(kind, k, None), cached_property)}
    return {"class": name, "fields": _flatten(fields, arrays)}


def _restore(node: Any, arrays: Arrays) -> Any:
    if isinstance(node, list):
        return [_restore(item, arrays) if isinstance(item, list | dict) else item for item in node]
    if not isinstance(node, dict):
        return node
    if "tuple" in node:
        return tuple(_restore(node["tuple"], arrays))
    if "keys" in node:
        return dict(zip(_restore(node["keys"], arrays), _restore(node["values"], arrays), strict=True))
    if "objects" in node:
        return np.fromiter(_restore(node["objects"], arrays), object)
    if "array" in node:
        return arrays[node["array"]]
    if "sparse" in node:
        return sparse.csr_array(_restore(node["sparse"], arrays), shape=tuple(node["shape"]))
    kind = _own_class(node["class"])
    if "items" in node and issubclass(kind, tuple):
        return kind(*_restore(node["items"], arrays))
    if "member" in node:
        return kind(node["member"])
    model = object.__new__(kind)
    vars(model).update(_restore(node["fields"], arrays))
    return model


def _own_class(name: str) -> Any:
    module, _, attribute = name.partition(":")
    kind = getattr(importlib.import_module(module), attribute) if module.startswith("ato.") else None
    if not isinstance(kind, type) or kind.__module__ != module:
        raise ValueError(f"{name} is not one of ato's classes")
    return kind
