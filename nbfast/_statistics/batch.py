"""Training rows with their labels and weights, checked and ready to be counted."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from .._util.types import Codes, Floats
from .base import Statistics

Rows = TypeVar("Rows", covariant=True)
OtherRows = TypeVar("OtherRows")


@dataclass(slots=True)
class Batch(Generic[Rows]):
    """The rows of one call to `fit`, `partial_fit` or their kin, or of one of Dask's partitions."""

    X: Rows
    labels: Codes  # positions among the classes. Rows past the last label are not counted
    weights: Floats | None  # None if all are 1
    classes: int
    estimator_name: str  # for error messages
    is_whole: bool = True  # these are all the rows that the model will see
    first_part: Statistics | None = None  # of Dask's first partition, which fixes the columns' kinds for the others
    is_unlearnt: bool = False  # the rows are to be taken out of the model
    is_one_row: bool = False  # it came by itself, and so needs no names

    def with_rows(self, X: OtherRows) -> "Batch[OtherRows]":
        """Return the batch with its rows in another form, such as one of their columns."""
        return Batch(X, self.labels, self.weights, self.classes, self.estimator_name, self.is_whole)

    def class_weights(self) -> Floats:
        """Return the total weight of each class's rows."""
        return np.bincount(self.labels, self.weights, self.classes).astype(np.float64)

    def row_weights(self) -> Floats:
        """Return the weight of each row."""
        return np.ones(len(self.labels)) if self.weights is None else self.weights
