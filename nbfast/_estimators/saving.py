"""A model as the bytes of its file. _io/loading.py reads them back."""

from collections.abc import Callable

from .._storage.container import pack
from .._storage.values import Writer
from .._util.types import Parameters
from .model import AnyModel


def to_bytes(kind: str, model: AnyModel, parameters: Parameters, store: Callable[[AnyModel, Writer], None]) -> bytes:
    """Return the file for an estimator's name, model and present parameters. `store` hands over the statistics."""
    writer = Writer()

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
    return pack(document, writer.tensors)
