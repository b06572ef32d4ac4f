"""Keeps a column in a live model by its kind's own `count` and `terms`, where the kind has no compiled counter."""

from collections.abc import Mapping, Set
from functools import partial

import numpy as np

from .. import _core
from .._input.column import ArrayColumn, Column, objects
from .._input.encoders import ABSENT, CellEncoder, Encoder
from .._plan.given import Given
from .._statistics.batch import Batch
from .._util.types import Codes, Floats, Key, Unchecked
from .kind import ColumnKind, Counter, Part, Smoothing


class OwnCounter(Counter):
    """Each change makes new statistics for the column, and each answer hands in the terms of its value."""

    row_cost = 1

    family: _core.OtherColumn

    def __init__(
        self, columns: Mapping[Key, ColumnKind], weights: Floats, smoothing: Smoothing, guessed: Set[Key]
    ) -> None:
        super().__init__(columns, weights, smoothing, guessed)
        ((key, statistics),) = columns.items()
        self.family = _core.OtherColumn(weights, statistics, partial(_changed, key, key not in guessed))
        self.terms = _Terms(key, self.family, weights, smoothing)

    def encoders(self) -> list[CellEncoder]:
        return [KeptCells(self.family.keeper)]

    def parts(self) -> list[Part]:
        return [Part(Given(self.family.classes), {self.keys[0]: self.terms})]

    def statistics(self) -> list[ColumnKind]:
        return [self.family.statistics]


def _changed(
    key: Key,
    is_declared: bool,
    statistics: ColumnKind,
    cells: list[Unchecked],
    labels: Codes,
    weights: Floats,
    is_unlearnt: bool,
) -> ColumnKind | None:
    """Return a column's statistics with or without some cells, or None to leave them to the general path."""
    batch = Batch(ArrayColumn(key, objects(cells)), labels, weights, len(statistics.weights), "", is_whole=False)
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            counted = statistics.count(batch, statistics, is_declared=is_declared)
            changed = statistics - counted if is_unlearnt else statistics + counted
    except ValueError:
        return None
    return changed if changed.is_moderate else None


class KeptCells(CellEncoder):
    """Hands each cell to the family as it is."""

    def __init__(self, keeper: _core.CellKeeper) -> None:
        self.keeper = keeper

    @property
    def reader(self) -> _core.CellKeeper:
        return self.keeper


class _Terms(Encoder):
    """Gives a value's term in each class, under the statistics as they are now."""

    def __init__(self, key: Key, family: _core.OtherColumn, weights: Floats, smoothing: Smoothing) -> None:
        self.key = key
        self.family = family
        self.weights = weights
        self.smoothing = smoothing

    @property
    def reader(self) -> _core.CalledReader:
        return _core.CalledReader(len(self.weights), self._of_cell)

    def column(self, column: Column) -> Floats:
        terms: Floats = self.family.statistics.terms(column, self.weights, self.smoothing)
        return terms.T

    def _of_cell(self, value: Unchecked) -> Floats | None:
        """Return one cell's terms, or None to have its error raised with its row."""
        try:
            return self.column(ArrayColumn(self.key, objects([value])))[:, 0]
        except ValueError:
            return None

    def displayed(self, encoded: float, cell: Unchecked) -> object:
        return ABSENT if cell is None else cell
