"""The live form of `MixedNB`: a counter for each kind of column."""

from collections.abc import Set
from dataclasses import replace
from typing import Any, cast

import numpy as np

from .. import _core
from .._columns.kind import ColumnKind, Counter
from .._columns.kinds import declared_kinds
from .._columns.own_counter import OwnCounter
from .._columns.table_statistics import TableStatistics
from .._input.classes import plain
from .._input.encoders import CellEncoder
from .._input.small_frames import OPENERS
from .._input.table import is_unnamed
from .._plan.plan import Plan
from .._plan.schema import TableFeature, TableSchema
from .._serving.scorers import scorer_for
from .._util.types import Floats, Key, Unchecked
from .model import AnyModel, Outline


class LiveTable(_core.LiveModel):
    """Begins as a copy of a model. `weights` is a copy of its classes', which the `prior` follows."""

    def __init__(self, model: AnyModel, weights: Floats, prior: _core.Prior, declaration: Unchecked, name: str) -> None:
        self.keys: tuple[Key, ...] = model.statistics.keys
        self.positions = {key: position for position, key in enumerate(self.keys)}
        self.empty_model = replace(model, statistics=None)
        self.prior = prior
        self.estimator_name = name
        declared = {self.keys[at] for at in declared_kinds(declaration, self.keys, may_come_later=True)}
        guessed = self.positions.keys() - declared
        self.counters = _counters(model, weights, guessed)
        reader = self._reader(model.statistics, guessed)
        super().__init__(
            plain(model.classes),
            _core.Counts(weights, [counter.family for counter in self.counters], prior),
            reader=reader,
            frames=_core.TableFrames(OPENERS, reader, self.keys),
            row_cost=1 + sum(counter.row_cost for counter in self.counters),
        )

    def _reader(self, statistics: TableStatistics, guessed: Set[Key]) -> _core.RowReader:
        """Return the reader of the rows that are learnt. It declines a new key, which would add a column."""
        encoders: dict[Key, CellEncoder] = {}
        for counter in self.counters:
            for key, encoder in zip(counter.keys, counter.encoders(), strict=True):
                has_kind = key not in guessed or cast(ColumnKind, statistics.columns[key]).weights.any()
                encoders[key] = encoder if has_kind else _OnlyGaps(encoder)
        positions = [self.positions[key] for key in encoders]
        may_lack_keys = [not is_unnamed(self.keys)] * len(encoders)
        ignored = [key for key in self.keys if key not in encoders]
        return _core.RowReader(
            list(encoders), positions, len(self.keys), list(encoders.values()), may_lack_keys, ignored
        )

    def new_scorer(self) -> _core.Scorer:
        """Return a scorer for the families' arrays as they are laid out now."""
        blocks = []
        features = []
        width = 0
        for counter in self.counters:
            counter.family.first_scored = width
            had_gaps = dict(zip(counter.keys, counter.family.has_gaps.tolist(), strict=False))  # a date has three
            for block, encoders in counter.parts():
                blocks.append(block)
                features += [TableFeature(self.positions[key], encoders[key], had_gaps[key]) for key in encoders]
                width += block.features
        schema = TableSchema(self.keys, tuple(features), self.estimator_name)
        plan = Plan(self.empty_model.classes, self.prior.bias, tuple(blocks), schema, self.prior.fallback)
        return scorer_for(plan, self.counts)

    def outline(self) -> AnyModel:
        """Return the model with only the outline of its statistics."""
        return self._with(Outline(self.counts.weights.copy(), len(self.keys), self.keys))

    def snapshot(self) -> AnyModel:
        """Return a fixed copy of the model as it is now."""
        columns: dict[Key, ColumnKind | None] = dict.fromkeys(self.keys)
        for counter in self.counters:
            columns.update(zip(counter.keys, counter.statistics(), strict=True))
        return self._with(TableStatistics(self.counts.weights.copy(), columns))

    def _with(self, statistics: Any) -> AnyModel:
        """Return the fixed model that has these statistics."""
        return replace(self.empty_model, statistics=statistics)


def _counters(model: AnyModel, weights: Floats, guessed: Set[Key]) -> list[Counter]:
    """Return the counters of all the columns that are not ignored."""
    groups: dict[tuple[type[Counter], object], dict[Key, ColumnKind]] = {}
    for key, column in model.statistics.columns.items():
        if column is not None:
            counter = column.counter or OwnCounter
            groups.setdefault((counter, None if counter.is_shared else key), {})[key] = column
    return [counter(columns, weights, model.settings.smoothing, guessed) for (counter, _), columns in groups.items()]


class _OnlyGaps(CellEncoder):
    """Reads a column that has had no value. It declines the first, from which the general path infers its kind."""

    def __init__(self, encoder: CellEncoder) -> None:
        self.gap = np.full(1 if encoder.reader is None else encoder.reader.width, np.nan)

    @property
    def reader(self) -> _core.CalledReader:
        gap = self.gap
        return _core.CalledReader(len(gap), lambda value: gap if value is None else None)
