"""Counts a column that began as categories again, as the kind that it has turned out to be.

Its values and their counts are all there, so that gives the statistics of a fit that had known the kind all along.
"""

import numpy as np

from .._input.column import ArrayColumn, objects
from .._statistics.batch import Batch
from .._util.types import Array
from .categorical import Categorical
from .inference import infer_kind
from .kind import ColumnKind
from .kinds import KINDS


class _FormerCategories(ArrayColumn):
    """Some of a column's categories as text. An error goes on from the column's name, and names no row."""

    def __init__(self, counted: Categorical, codes: Array) -> None:
        super().__init__(None, objects(map(str, counted.categories.values))[codes])

    def error_about_row(self, row: int, complaint: object) -> ValueError:
        return ValueError(f"began as categories, and holds {self.values[row][:60]!r}, {complaint}.")


def reviewed(counted: Categorical) -> ColumnKind:
    """Return a column as the kind that its values now show."""
    size = len(counted.categories)
    repeats = int(np.clip(counted.weights.sum() - size, 0, 2 * size))  # more would tell nothing more
    kind = KINDS[infer_kind(_FormerCategories(counted, np.pad(np.arange(size), (0, repeats))))]
    return counted if kind is Categorical else recounted(counted, kind, None)


def recounted(counted: Categorical, kind: type[ColumnKind], beside: ColumnKind | None) -> ColumnKind:
    """Return a column as another kind, read as any other rows `beside` it were."""
    labels, codes = counted.counts.nonzero()
    column = _FormerCategories(counted, codes)
    batch = Batch(column, labels.astype(np.int32), counted.counts[labels, codes], len(counted.counts), "", False)
    return kind.count(batch, beside, is_declared=False)
