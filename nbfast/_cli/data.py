"""The command's DATA: chooses a reader by the file's name, and finds the columns that are wanted."""

import glob
import gzip
import sys
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import TypeAlias, cast

from .._util.types import Foreign
from .csv_tables import ROWS_AT_ONCE, csv_batches, plain_name
from .lines import blocks, texts_and_labels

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

    def has_lines(self, *, is_for_text: bool) -> bool:
        """Return whether it has one text on each line, and is no table."""
        return is_for_text and (self.path == "-" or self.suffix == ".txt")

    def batches(self, wanted: Collection[str], *, is_for_text: bool) -> Iterator[Columns]:
        """Yield the rows. Lines give the columns `text` and `label`."""
        if self.has_lines(is_for_text=is_for_text):
            batches: Iterator[Columns] = map(texts_and_labels, self._text())
        elif self.suffix in (".parquet", ".jsonl", ".ndjson"):
            batches = self._typed_batches()
        else:
            batches = csv_batches(self._text(), wanted)
        for columns in batches:
            yield _renamed(columns, wanted)
            self.first_row += len(next(iter(columns.values())))
        if not self.first_row:
            raise ValueError(f"{self.path} has no rows.")

    def whole(self, wanted: Collection[str], *, is_for_text: bool) -> Columns:
        """Return all the rows."""
        batches = list(self.batches(wanted, is_for_text=is_for_text))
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

    def _typed_batches(self) -> Iterator[Columns]:
        """Yield the rows of Parquet or JSON lines. A folder's name such as a=1 must add no column."""
        import duckdb

        name = glob.escape(str(Path(self.path).absolute()))
        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
                database.execute("SET enable_progress_bar = false")
                if self.suffix == ".parquet":
                    table = database.read_parquet(name, hive_partitioning=False)
                else:
                    table = database.read_json(
                        name, hive_partitioning=False, format="newline_delimited", sample_size=-1
                    )
                # A column of mixed types is JSON, whose strings would keep their quotes.
                plain = [f"#{n} ->> '$'" if str(kind) == "JSON" else f"#{n}" for n, kind in enumerate(table.types, 1)]
                for batch in table.project(", ".join(plain)).to_arrow_reader(ROWS_AT_ONCE):
                    yield dict(zip(table.columns, batch.columns, strict=True))
        except (duckdb.Error, OSError) as error:
            cause = str(error).partition("\n\n")[0]  # the rest is about DuckDB's own options
            raise ValueError(f"Cannot read {self.path}: {cause}") from None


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
