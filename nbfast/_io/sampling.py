"""Draws a sample of bounded size from the partitions of a Dask collection, for a model whose statistics do not add up.

The rare classes stay whole, and the others get equal numbers of rows. Weights give each class its true total again.
"""

from collections import Counter
from typing import NamedTuple

import dask
import numpy as np

from .._input.classes import encode_classes, plain
from .._input.pairing import as_weights, check_length
from .._util.types import Array, Floats, Foreign, Label
from .partitions import in_order_of_rows

MOST_ROWS = 2_000_000
MOST_VALUES = 1 << 28  # 2 GB of numbers


class Sample(NamedTuple):
    """The arguments of a fit."""

    X: Foreign
    y: Array
    sample_weight: Floats | None


class _Labelled(NamedTuple):
    """The labels of one partition's rows."""

    classes: Array
    labels: Array  # positions among the classes
    weights: Floats

    @classmethod
    def of(cls, number: int, X: Foreign, y: Foreign, sample_weight: Foreign) -> "_Labelled":
        """Read and check them. `number` is the partition's."""
        try:
            classes, labels = encode_classes(in_order_of_rows(y, X, "y"))
            check_length(labels, X.shape[0])
            weights = as_weights(in_order_of_rows(sample_weight, X, "sample_weight"), len(labels))
        except ValueError as error:
            raise ValueError(f"In partition {number}: {error}") from None
        return cls(classes, labels, np.ones(len(labels)) if weights is None else weights)


def sample_of(parts: list[tuple[Foreign, ...]], columns: int) -> Sample:
    """Return a sample of some partitions, each with its labels and weights. They are read twice."""
    rows: Counter[Label] = Counter()
    totals: Counter[Label] = Counter()
    for own_rows, own_totals in dask.compute(*(dask.delayed(_count)(*job) for job in _numbered(parts))):
        rows.update(own_rows)
        totals.update(own_totals)
    if not +rows:
        raise ValueError("X has no rows, or every sample weight is zero, so there is nothing to fit.")
    most = _most_of_a_class(sorted(rows.values()), min(MOST_ROWS, MOST_VALUES // columns))
    chances = dask.delayed({label: most / max(count, most) for label, count in rows.items()}, traverse=False)
    drawn = [one for one in dask.compute(*(dask.delayed(_draw)(chances, *job) for job in _numbered(parts))) if one]
    y = np.concatenate([one.y for one in drawn])
    weights = np.concatenate([one.sample_weight for one in drawn])
    classes, labels = np.unique(y, return_inverse=True)
    weights *= (np.array([totals[label] for label in plain(classes)]) / np.bincount(labels, weights))[labels]
    return Sample(_stacked([one.X for one in drawn]), y, None if (weights == 1).all() else weights)


def _numbered(parts: list[tuple[Foreign, ...]]) -> list[tuple[Foreign, ...]]:
    """Put each partition's number before its parts."""
    return [(number, *part) for number, part in enumerate(parts)]


def _most_of_a_class(ascending: list[int], room: int) -> float:
    """Return the number of rows to cut the larger classes down to, so that all classes together fill the room."""
    for done, rows in enumerate(ascending):
        if rows * (len(ascending) - done) > room:
            return max(room / (len(ascending) - done), 1)
        room -= rows
    return ascending[-1]


def _count(number: int, X: Foreign, y: Foreign, sample_weight: Foreign) -> tuple[dict[Label, int], dict[Label, float]]:
    """Return a partition's rows that have any weight, and that weight, by label."""
    if not X.shape[0] and not len(y):
        return {}, {}
    classes, labels, weights = _Labelled.of(number, X, y, sample_weight)
    rows, totals = (np.bincount(labels, own).tolist() for own in (weights > 0, weights))
    return dict(zip(plain(classes), rows, strict=True)), dict(zip(plain(classes), totals, strict=True))


def _draw(chances: dict[Label, float], number: int, X: Foreign, y: Foreign, sample_weight: Foreign) -> Sample | None:
    """Return the rows of a partition that are drawn, each by its label's chance."""
    if not X.shape[0]:
        return None
    classes, labels, weights = _Labelled.of(number, X, y, sample_weight)
    by_row = np.array([chances[label] for label in plain(classes)])[labels]
    rows = np.flatnonzero((np.random.default_rng(number).random(len(labels)) < by_row) & (weights > 0))
    return Sample(X.iloc[rows] if hasattr(X, "iloc") else X[rows], classes[labels[rows]], weights[rows])


def _stacked(tables: list[Foreign]) -> Foreign:
    """Return some partitions as one table. Columns of a category type keep it, also if their categories differ."""
    if not hasattr(tables[0], "iloc"):
        return np.concatenate(tables)
    from dask.dataframe.dispatch import concat

    return concat(tables, ignore_index=True)
