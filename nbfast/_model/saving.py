"""A model as the bytes of its file. restoring.py reads them back."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import IO, TypeAlias

from .._storage.container import pack, when_not_in_use, write_atomically
from .._storage.values import Writer
from .._util.types import Parameters
from .model import AnyModel

File: TypeAlias = str | os.PathLike[str] | IO[bytes]
NOT_BINARY = "Expected a path or a binary file object, such as open(path, 'rb') or io.BytesIO(data)."


def write_to(file: File, data: bytes) -> None:
    """Replace the file at a path in one step, or write to a file object, which stays open."""
    if isinstance(file, str | os.PathLike):
        write_atomically(Path(file), data)
    elif isinstance(file, io.TextIOBase) or not hasattr(file, "write"):
        raise TypeError(NOT_BINARY)
    else:
        file.write(data)


def read_from(file: File) -> bytes:
    """Return the content of the file at a path, or the rest of a file object, which stays open."""
    if isinstance(file, str | os.PathLike):
        return when_not_in_use(Path(file).read_bytes)
    if isinstance(file, io.TextIOBase) or not hasattr(file, "read"):
        raise TypeError(NOT_BINARY)
    return file.read()


def to_bytes(
    kind: str,
    model: AnyModel,
    parameters: Parameters,
    store: Callable[[AnyModel, Writer], None],
    rule: Parameters | None,
    objects: list[object] | None = None,
) -> bytes:
    """Return the file for an estimator's name, model and present parameters, and for any `Decision`'s rule.

    `store` hands over the statistics. In a pickle, the values that are not plain data go to `objects`.
    """
    writer = Writer(objects)

    def as_json(values: Parameters, subject: str) -> dict[str, object]:
        """Return named values as JSON. An error calls each the given subject."""
        return {name: writer.value(value, f"The {subject} {name!r}") for name, value in values.items()}

    writer.table("class_weights", model.statistics.weights)
    store(model, writer)
    document: dict[str, object] = {
        "kind": kind,
        "parameters": as_json(parameters, "parameter"),
        "parameters_at_fit": as_json(model.settings.parameters(), "parameter"),
        "classes": writer.value(model.classes, "classes_"),
        "feature_names": None if model.names is None else model.names.tolist(),
        "assigned": as_json(model.assigned, "attribute"),
        "statistics": writer.details,
    }
    if rule is not None:
        document["decision"] = as_json(rule, "parameter")
    return pack(document, writer.tensors)
