"""The data frames of pandas, polars and Arrow, as tables."""

from abc import abstractmethod
from collections.abc import Callable, Hashable

import numpy as np

from .._util.types import Array, Foreign
from .column import ArrayColumn, ArrowColumn, Column, PandasColumn, PolarsColumn
from .libraries import arrow_column, index_keys, is_instance, pandas_blocks
from .matrix import ConvertedRows, Dense, Matrix
from .table import Table

NUMPY_NAMES = {"bool", "float32", "float64", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}
OTHER_NAMES = {"boolean": "bool", "float": "float32", "double": "float64"}
# Each block costs a microsecond or so for each column, so a wide frame is cut into tall ones.
WIDE, FEWEST_WIDE_ROWS = 128, 2048


class Frame(Table):
    """A table whose library can hand over a block of numeric rows at once."""

    @abstractmethod
    def native_column(self, position: int) -> Foreign:
        """Return a column in the library's own type."""

    @abstractmethod
    def type_names(self) -> set[str]:
        """Return the library's names for the columns' types."""

    @abstractmethod
    def block(self, rows: slice, dtype: type) -> Array:
        """Return some rows of numeric columns, with NaN for nulls. `dtype` is the float to use if types differ."""

    def matrix(self) -> Matrix:
        names = {name.lower().removesuffix("[pyarrow]") for name in self.type_names()}
        names = {OTHER_NAMES.get(name, name) for name in names}
        if not names <= NUMPY_NAMES:
            return super().matrix()
        is_float32 = "float32" in names and np.result_type(*names) == np.float32
        dtype = np.float32 if is_float32 else np.float64
        return self._in_blocks(lambda rows: self.block(rows, dtype), is_float32)

    def _in_blocks(self, block: Callable[[slice], Array], is_float32: bool) -> Matrix:
        """Return the matrix whose rows a function hands over."""
        if len(self.keys) > WIDE and self.rows <= FEWEST_WIDE_ROWS:
            return Dense(block(slice(0, self.rows)).astype(np.float32 if is_float32 else np.float64, copy=False))
        matrix = ConvertedRows((self.rows, len(self.keys)), block, is_float32)
        matrix.fewest_rows = FEWEST_WIDE_ROWS if len(self.keys) > WIDE else 1
        return matrix


class PandasFrame(Frame):
    """A pandas data frame."""

    def __init__(self, frame: Foreign) -> None:
        super().__init__(len(frame), index_keys(frame.columns))
        self.frame = frame
        self.has_unique_names = frame.columns.is_unique

    def native_column(self, position: int) -> Foreign:
        key = self.keys[position]
        by_name = type(key) is str and self.has_unique_names  # which takes half the time
        return self.frame[key] if by_name else self.frame.iloc[:, position]

    def column(self, position: int, name: Hashable) -> Column:
        series = self.native_column(position)
        if isinstance(series.dtype, np.dtype):
            return ArrayColumn(name, series.to_numpy())
        array = series.array
        arrow = arrow_column(array)
        return PandasColumn(name, array) if arrow is None else ArrowColumn(name, arrow)

    def type_names(self) -> set[str]:
        return set(map(str, set(self.frame.dtypes)))

    def matrix(self) -> Matrix:
        try:
            blocks = pandas_blocks(self.frame)
        except AttributeError:
            return super().matrix()
        if not all(type(values) is np.ndarray and values.dtype.kind in "biuf" for _, values in blocks):
            return super().matrix()
        if len(blocks) == 1 and blocks[0][0] == list(range(len(self.keys))):
            return Dense(blocks[0][1].T)
        is_float32 = np.result_type(*{values.dtype for _, values in blocks}) == np.float32

        def block(rows: slice) -> Array:
            """Gather some rows."""
            columns = np.empty((len(self.keys), rows.stop - rows.start), np.float32 if is_float32 else np.float64)
            for positions, values in blocks:
                columns[positions[0] if len(positions) == 1 else positions] = values[:, rows]
            return columns.T

        return self._in_blocks(block, is_float32)

    def block(self, rows: slice, dtype: type) -> Array:
        part = self.frame if rows.stop - rows.start == self.rows else self.frame.iloc[rows]
        # Left to itself, pandas makes objects of a mixture with booleans or nullable numbers.
        return np.asarray(part.to_numpy(dtype, na_value=np.nan))


class PolarsFrame(Frame):
    """A polars data frame."""

    def __init__(self, frame: Foreign) -> None:
        super().__init__(frame.height, frame.columns)
        self.frame = frame

    def native_column(self, position: int) -> Foreign:
        return self.frame.to_series(position)

    def column(self, position: int, name: Hashable) -> Column:
        return PolarsColumn(name, self.native_column(position))

    def type_names(self) -> set[str]:
        return set(map(str, set(self.frame.dtypes)))

    def block(self, rows: slice, dtype: type) -> Array:
        return np.asarray(self.frame[rows].to_numpy())


class ArrowFrame(Frame):
    """A pyarrow table."""

    def __init__(self, table: Foreign) -> None:
        super().__init__(table.num_rows, table.column_names)
        self.table = table

    def native_column(self, position: int) -> Foreign:
        return self.table.column(position)

    def column(self, position: int, name: Hashable) -> Column:
        return ArrowColumn(name, self.native_column(position))

    def type_names(self) -> set[str]:
        return set(map(str, set(self.table.schema.types)))

    def block(self, rows: slice, dtype: type) -> Array:
        return np.array([column.to_numpy() for column in self.table[rows].columns], dtype).T


def as_frame(X: Foreign) -> Frame | None:
    """Return X as a table if it is a data frame, and otherwise None."""
    if is_instance(X, "pandas", "DataFrame"):
        return PandasFrame(X)
    if is_instance(X, "polars", "DataFrame"):
        return PolarsFrame(X)
    if is_instance(X, "polars", "Series") and hasattr(X.dtype, "fields"):
        return PolarsFrame(X.struct.unnest())
    if is_instance(X, "pyarrow", "Table", "RecordBatch", "RecordBatchReader"):
        import pyarrow

        return ArrowFrame(X if isinstance(X, pyarrow.Table) else pyarrow.table(X))
    if hasattr(type(X), "columns"):  # as an array, it would lose its names
        if hasattr(type(X), "collect") or hasattr(type(X), "compute"):
            raise TypeError(f"X is a lazy {type(X).__name__}. Collect it first.")
        raise TypeError(f"X is a {type(X).__module__}.{type(X).__name__}. Convert it to pandas, polars or Arrow.")
    return None
