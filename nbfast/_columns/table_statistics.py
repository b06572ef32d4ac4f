"""The statistics of a whole table: those of each column, by its kind."""

from dataclasses import dataclass
from typing import Self, TypeGuard

import numpy as np

from .. import _core
from .._input.categories import Categories
from .._input.column import Column
from .._input.table import DictTable, Table, is_unnamed
from .._statistics.base import ClassChange
from .._statistics.batch import Batch
from .._statistics.subtraction import fading, not_learnt, subtracted
from .._storage.values import Reader, Writer, check
from .._util.numbers import LARGEST
from .._util.types import Floats, Key, Unchecked
from .categorical import Categorical
from .identifiers import warn_of_telling_identifier
from .inference import infer_kind, is_review_due
from .kind import ColumnKind
from .kinds import IGNORE, KINDS, declared_kinds
from .numeric import NumericKind
from .recounting import recounted, reviewed


@dataclass(frozen=True)
class TableStatistics:
    """What `MixedNB` keeps of its rows."""

    weights: Floats
    columns: dict[Key, ColumnKind | None]  # in the table's order. None is a column that is ignored

    @property
    def features(self) -> int:
        """The number of columns, the ignored ones included."""
        return len(self.columns)

    @property
    def keys(self) -> tuple[Key, ...]:
        """The columns' names, or their positions if they have none."""
        return tuple(self.columns)

    @classmethod
    def of(cls, batch: Batch[Table], declaration: Unchecked, earlier: Self | None) -> Self:
        """Count the batch alone. Columns keep the kinds that they had `earlier`, and `declaration` is `columns`."""
        table = batch.X
        before = {} if earlier is None else earlier.columns
        keys = tuple(table.keys) if earlier is None else keys_after(earlier.keys, table)
        declared = declared_kinds(declaration, keys, may_come_later=isinstance(table, DictTable) and not batch.is_whole)
        was_ignored = {key for key, column in before.items() if column is None}
        wanted = [j for j, key in enumerate(keys) if declared.get(j, IGNORE if key in was_ignored else None) != IGNORE]
        counted: dict[Key, ColumnKind | None] = dict.fromkeys(keys)
        for j, column in zip(wanted, table.select(keys, wanted, batch.estimator_name, set(wanted)), strict=True):
            counted[keys[j]] = _count(batch.with_rows(column), declared.get(j), before.get(keys[j]))
        return cls(batch.class_weights(), counted)

    def without_idle_kinds(self, declaration: Unchecked) -> Self:
        """Return the statistics with each undeclared column that has no value as categories, which refuse nothing."""
        idle = {key for key, column in self.columns.items() if column is not None and not column.weights.any()}
        if not idle:
            return self
        idle -= {self.keys[at] for at in declared_kinds(declaration, self.keys, may_come_later=True)}
        no_values = Categorical(Categories(()), np.zeros((len(self.weights), 0)), is_guessed=True)
        return type(self)(self.weights, self.columns | dict.fromkeys(idle, no_values))

    def has_gaps(self, column: ColumnKind) -> bool:
        """Return whether some rows have no value in a column."""
        family = _core.ColumnFamily(self.weights, column.weights[:, None], 0)
        family.refresh()
        return bool(family.has_gaps[0])

    def __add__(self, other: Self) -> Self:
        """Add the columns by name. One that only one side has is missing from the other side's rows."""
        columns = dict(self.columns)
        for key, theirs in other.columns.items():
            try:
                columns[key] = _add(columns[key], theirs) if key in columns else theirs
            except ValueError as error:
                raise ValueError(f"Column {key!r} {error}") from None
        return type(self)(self.weights + other.weights, columns)

    def __sub__(self, other: Self) -> Self:
        weights = subtracted(self.weights, other.weights)
        columns = dict(self.columns)
        for key, theirs in other.columns.items():
            if theirs is not None and theirs.weights.any():
                if (ours := columns.get(key)) is None or type(ours) is not type(theirs):
                    raise not_learnt(f"The value in column {key!r}")
                try:
                    columns[key] = ours - theirs
                except ValueError as error:
                    raise ValueError(f"Column {key!r}: {error}") from None
        for key, column in columns.items():
            if column is not None and (column.weights > weights + _core.RESIDUE * self.weights).any():
                raise not_learnt(f"A row without a value in column {key!r}")
        return type(self)(weights, columns)

    def decayed(self, factor: float) -> Self:
        """Return the statistics with the weight of every row multiplied by a factor."""
        columns = {key: None if column is None else column.decayed(factor) for key, column in self.columns.items()}
        return type(self)(self.weights * fading(self.weights, factor), columns)

    def by_class(self, change: ClassChange) -> Self:
        """Return the statistics with a change applied to each column's tables."""
        columns = {key: None if column is None else column.by_class(change) for key, column in self.columns.items()}
        return type(self)(change(self.weights), columns)

    def write(self, writer: Writer) -> None:
        """Hand over each column's details, and all their tables side by side as one, to be saved."""
        described = []
        tables = [np.zeros((len(self.weights), 0))]
        for position, column in enumerate(self.columns.values()):
            part = Writer()
            table = tables[0] if column is None else column.stored(part)
            details = writer.add_part(f"column{position}", part)
            described.append({"kind": kind_name(column), "width": table.shape[1], **details})
            tables.append(table)
        writer.details |= {"keys": writer.value(list(self.columns), "A column's name"), "columns": described}
        writer.table("columns", np.hstack(tables))

    @classmethod
    def read(cls, reader: Reader, weights: Floats) -> Self:
        """Take back what `write` saved."""
        keys = read_keys(reader)
        described = reader.details["columns"]
        widths = [details["width"] for details in described]
        check(all(type(width) is int and width >= 0 for width in widths), "a column's width is no size")
        whole = reader.table("columns", len(weights), sum(widths), low=-LARGEST)
        columns: dict[Key, ColumnKind | None] = dict.fromkeys(keys)
        for position, table in enumerate(np.split(whole, np.cumsum(widths), axis=1)[:-1] if widths else []):
            if described[position]["kind"] != IGNORE:
                with reader.part(f"column{position}", described[position]) as part:
                    columns[keys[position]] = KINDS[part.details["kind"]].restored(part, table)
        return cls(weights, columns)


def read_keys(reader: Reader) -> tuple[Key, ...]:
    """Return the names of a stored table's columns, after checking that each has a known kind."""
    keys = tuple(reader.value(reader.details["keys"]))
    described = reader.details["columns"]
    check(len(set(keys)) == len(keys) == len(described), "the columns repeat, or lack kinds")
    check(all(details["kind"] in (*KINDS, IGNORE) for details in described), "a column's kind is unknown")
    return keys


def kind_name(column: ColumnKind | None) -> str:
    """Return a column's kind as users write it."""
    return IGNORE if column is None else column.name


def keys_after(known: tuple[Key, ...], table: Table) -> tuple[Key, ...]:
    """Return a model's keys after one more batch. Dicts add their new keys, unless the model's have no names."""
    if not known:
        return tuple(table.keys)
    is_foreign = is_unnamed(known) and set(known).isdisjoint(table.keys)
    return tuple(dict.fromkeys([*known, *table.keys])) if isinstance(table, DictTable) and not is_foreign else known


def _count(batch: Batch[Column], declared: str | None, earlier: ColumnKind | None) -> ColumnKind:
    """Count one column as the kind that is declared, or else that its earlier values gave it, or else its own."""
    if earlier is not None and not earlier.weights.any():
        earlier = None
    kind = KINDS[declared or (infer_kind(batch.X) if earlier is None else earlier.name)]
    if batch.is_whole and not declared and issubclass(kind, NumericKind) and batch.X.type == "number":
        warn_of_telling_identifier(batch.X.name, batch.X.raw_numbers(), batch.labels)
    return kind.count(batch, earlier if type(earlier) is kind else None, is_declared=declared is not None)


def _add(ours: ColumnKind | None, theirs: ColumnKind | None) -> ColumnKind | None:
    """Add the statistics of one column. An error's message goes on from the column's name."""
    if ours is None and theirs is None:
        return None
    if ours is not None and theirs is not None:
        if not (ours.weights.any() and theirs.weights.any()):  # the kind of a column without values means nothing
            return ours if ours.weights.any() else theirs
        if _is_guess(ours) and _is_guess(theirs):
            total = ours + theirs
            return reviewed(total) if is_review_due(len(ours.categories), len(total.categories)) else total
        if type(ours) is type(theirs):
            return ours + theirs
        if _is_guess(ours):
            return recounted(ours, type(theirs), theirs) + theirs
        if _is_guess(theirs):
            return ours + recounted(theirs, type(ours), ours)
    raise ValueError(
        f"was {kind_name(ours)!r} and cannot become {kind_name(theirs)!r}. Declare it in `columns`, and fit anew."
    )


def _is_guess(column: ColumnKind) -> TypeGuard[Categorical]:
    """Return whether a column is categories only because its values so far have looked so."""
    return isinstance(column, Categorical) and column.is_guessed
