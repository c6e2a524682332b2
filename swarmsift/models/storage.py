"""A fitted model as bytes, without pickle: a JSON outline on the first line, then the NumPy arrays that it numbers.

Reading builds nothing but plain values, this package's own dataclasses and named tuples, and the listed parts of
scikit-learn. Whatever another version wrote is refused, and the model is then fitted again from its training rows.
"""

import dataclasses
import importlib
import io
import json
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from .contract import Model
from .registry import models

_FORMAT = 1  # raise it when a stored field changes its meaning and keeps its name
_TRUSTED_BY_US = [  # what `cart` and `knn` need beyond the types that skops trusts by itself
    "numpy.pad",
    "operator.methodcaller",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.neighbors._base.sort_graph_by_row_values",
    "sklearn.tree._tree.Tree",
]


class UnreadableModel(Exception):
    """There is none, or another version stored it."""


@cache
def _versions() -> list[Any]:
    return [_FORMAT, metadata.version("swarmsift"), metadata.version("scikit-learn")]


def _field_names(kind: type) -> list[str] | None:
    """None unless it is one of our dataclasses or named tuples."""
    if not kind.__module__.startswith("swarmsift."):
        return None
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return list(getattr(kind, "_fields", ())) or None


def _outline(value: Any, arrays: list[np.ndarray]) -> Any:
    """`value` as JSON can hold it. Its arrays are added to `arrays`."""
    kind = type(value)
    if (names := _field_names(kind)) is not None:
        fields = {name: _outline(getattr(value, name), arrays) for name in names}
        return {"record": [kind.__module__, kind.__name__], "fields": fields}
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [_outline(item, arrays) for item in value]
        case tuple():
            return {"tuple": _outline(list(value), arrays)}
        case dict():
            return {"dict": _outline([list(pair) for pair in value.items()], arrays)}
        case np.ndarray():
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case Model():
            return {"model": [value.tasks[0], value.name]}
    import skops.io  # slow to load, and needed only by the models that scikit-learn fits

    return {"estimator": _outline(np.frombuffer(skops.io.dumps(value), np.uint8), arrays)}


def _record(module: str, name: str, fields: dict[str, Any]) -> Any:
    kind = getattr(importlib.import_module(module), name) if module.startswith("swarmsift.") else object
    if _field_names(kind) != list(fields):
        raise UnreadableModel
    return kind(**fields)


def _rebuilt(outline: Any, arrays: list[np.ndarray]) -> Any:
    match outline:
        case list():
            return [_rebuilt(item, arrays) for item in outline]
        case {"record": [module, name], "fields": fields}:
            return _record(module, name, {field: _rebuilt(value, arrays) for field, value in fields.items()})
        case {"tuple": items}:
            return tuple(_rebuilt(items, arrays))
        case {"dict": pairs}:
            return dict(_rebuilt(pairs, arrays))
        case {"array": number}:
            return arrays[number]
        case {"model": [task, name]}:
            return models(task)[name]
        case {"estimator": content}:
            import skops.io

            return skops.io.loads(_rebuilt(content, arrays).tobytes(), trusted=_TRUSTED_BY_US)
    return outline


def to_bytes(fitted: Any) -> bytes:
    arrays: list[np.ndarray] = []
    header = {"versions": _versions(), "outline": _outline(fitted, arrays), "n_arrays": len(arrays)}
    out = io.BytesIO()
    out.write(json.dumps(header).encode() + b"\n")
    for array in arrays:
        np.save(out, array, allow_pickle=False)
    return out.getvalue()


def from_bytes(content: bytes) -> Any:
    """Raises UnreadableModel."""
    file = io.BytesIO(content)
    header = json.loads(file.readline() or "{}")
    if header.get("versions") != _versions():
        raise UnreadableModel
    arrays = [np.load(file, allow_pickle=False) for _ in range(header["n_arrays"])]
    try:
        return _rebuilt(header["outline"], arrays)
    except (ImportError, AttributeError) as error:  # a class has moved
        raise UnreadableModel from error
