"""The command's DATA: chooses a reader by the file's name, and finds the columns that are wanted."""

import glob
import gzip
import sys
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import TypeAlias, cast

from .._util.types import Foreign
from .csv_tables import ROWS_AT_ONCE, csv_batches, plain_name
from .lines import blocks, texts_and_labels

PARQUET = ".parquet", ".pq"
JSON = ".jsonl", ".ndjson", ".json"
TABLES = ".csv", ".tsv", *PARQUET, *JSON
NO_STRINGS = "boolean", "bigint", "ubigint", "hugeint", "double", "list", "struct", "map"  # DuckDB's types

Columns: TypeAlias = dict[str, Foreign]  # each is an Arrow array or a list


@dataclass
class Data:
    """A file or a pipe."""

    path: str  # or "-" for standard input
    encoding: str
    first_row: int = 0  # of the batch that is in use

    @property
    def suffix(self) -> str:
        return Path(self.path.lower().removesuffix(".gz")).suffix

    def has_lines(self, *, may_be_lines: bool) -> bool:
        """Return whether it has one text on each line, and is no table."""
        return may_be_lines and self.suffix not in TABLES

    def batches(self, wanted: Collection[str], *, may_be_lines: bool) -> Iterator[Columns]:
        """Yield the rows. Lines give the columns `text` and `label`."""
        if self.has_lines(may_be_lines=may_be_lines):
            batches: Iterator[Columns] = map(texts_and_labels, self._text())
        elif self.suffix in PARQUET:
            batches = self._parquet_batches()
        elif self.suffix in JSON:
            batches = self._json_batches()
        else:
            batches = csv_batches(self._text(), wanted)
        for columns in batches:
            yield _renamed(columns, wanted)
            self.first_row += len(next(iter(columns.values())))
        if not self.first_row:
            raise ValueError(f"{self.path} has no rows.")

    def whole(self, wanted: Collection[str], *, may_be_lines: bool) -> Columns:
        """Return all the rows."""
        batches = list(self.batches(wanted, may_be_lines=may_be_lines))
        self.first_row = 0
        return {name: _joined([batch[name] for batch in batches]) for name in batches[0]}

    def _text(self) -> Iterator[str]:
        """Yield blocks of whole lines."""
        opener = gzip.open if self.path.lower().endswith(".gz") else open
        with nullcontext(sys.stdin.buffer) if self.path == "-" else opener(self.path, "rb") as file:
            try:
                yield from blocks(cast(BufferedIOBase, file), self.encoding)
            except UnicodeError:
                hint = "Name its --encoding, such as cp1252 or utf-16"
                raise ValueError(f"Cannot read {self.path}: it is no text in {self.encoding}. {hint}.") from None
            except (LookupError, EOFError, OSError, zlib.error) as error:
                raise ValueError(f"Cannot read {self.path}: {error}") from None

    def _parquet_batches(self) -> Iterator[Columns]:
        """Yield the rows of a Parquet file."""
        import pyarrow.parquet

        try:
            with pyarrow.parquet.ParquetFile(self.path, pre_buffer=False) as file:
                yield from map(_by_name, file.iter_batches(ROWS_AT_ONCE))
        except (pyarrow.ArrowException, OSError) as error:
            raise ValueError(f"Cannot read {self.path}: {error}") from None

    def _json_batches(self) -> Iterator[Columns]:
        """Yield the rows of a JSON file. Strings stay as written, since DuckDB would drop the zones of dates."""
        import duckdb

        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
                database.execute("SET enable_progress_bar = false")
                # A folder's name such as a=1 must add no column.
                read = partial(
                    database.read_json, glob.escape(str(Path(self.path).absolute())), hive_partitioning=False
                )
                guessed = read(sample_size=-1)
                types = {
                    name: str(kind) if kind.id in NO_STRINGS else "VARCHAR"
                    for name, kind in zip(guessed.columns, guessed.types, strict=True)
                }
                yield from map(_by_name, read(columns=types).to_arrow_reader(ROWS_AT_ONCE))
        except (duckdb.Error, OSError) as error:
            cause = str(error).partition("\n\n")[0]  # the rest is about DuckDB's own options
            raise ValueError(f"Cannot read {self.path}: {cause}") from None


def _by_name(batch: Foreign) -> Columns:
    """Return the columns of an Arrow batch."""
    return dict(zip(batch.schema.names, batch.columns, strict=True))


def _renamed(columns: Columns, wanted: Collection[str]) -> Columns:
    """Give a wanted name that is absent to the one other column that spells it in another way."""
    absent = [name for name in wanted if name not in columns]
    spellings: dict[str, list[str]] = {}
    for name in columns.keys() - wanted:
        spellings.setdefault(plain_name(name), []).append(name)
    meant = {found[0]: name for name in absent if len(found := spellings.get(plain_name(name), [])) == 1}
    return {meant.get(name, name): values for name, values in columns.items()}


def _joined(parts: Sequence[Foreign]) -> Foreign:
    """Return a column's batches as one."""
    if isinstance(parts[0], list):
        return [cell for part in parts for cell in part]
    import pyarrow

    return pyarrow.chunked_array(parts)


def column(columns: Columns, name: str) -> Foreign:
    """Return a column that a user names."""
    if name not in columns:
        raise ValueError(f"There is no column {name!r}. The columns are {', '.join(map(repr, columns))}.")
    return columns[name]


def cells(values: Foreign) -> list[Foreign]:
    """Return a column as a list."""
    return values if isinstance(values, list) else list(values.to_pylist())
