"""What the two estimators for tables share."""

from typing import ClassVar

import numpy as np

from .._input.column import objects
from .._input.reader import as_table
from .._input.table import Table
from .._model.attributes import Fitted
from .._model.model import AnyModel, SettingsT, StatisticsT
from .._util.types import Array, Row, TableLike, Unchecked
from .base import NaiveBayes


def _string_names(model: AnyModel) -> Array | None:
    """Return the columns' names if every one is a string."""
    keys = model.statistics.keys
    return np.array(keys, object) if all(isinstance(key, str) for key in keys) else None


def _cleared_names(attribute: Fitted[Array], model: AnyModel, value: Unchecked) -> Array | None:
    """Accept None, as SHAP assigns, or the names as they were. Clearing only hides them, and columns still match."""
    if value is not None and not np.array_equal(value, objects(model.statistics.keys)):
        raise ValueError("feature_names_in_ can be cleared with None, but a table's columns cannot be renamed.")
    return None if value is None else _string_names(model)


class TableNB(NaiveBayes[StatisticsT, SettingsT]):
    """An estimator that takes columns of any type. Its statistics have their `keys`."""

    _input_tags: ClassVar = {"allow_nan": True, "string": True, "dict": True}

    n_features_in_ = Fitted[int](lambda model: model.statistics.features, is_outlined=True)
    feature_names_in_ = Fitted[Array](_string_names, _cleared_names, is_outlined=True)

    @staticmethod
    def _read(X: TableLike | Row, *, one_row: bool = False) -> Table:
        return as_table(X, one_row=one_row)


def refuse_blank_labels(classes: Array) -> None:
    """Raise if a label is blank text, which is how a table's file leaves one out."""
    if classes.dtype.kind == "U" and not all(label.strip() for label in classes.tolist()):
        raise ValueError("Input y contains a blank label, which is a missing one. Every row needs a label.")
