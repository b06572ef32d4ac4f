"""Reads a file or a pipe in batches. DuckDB reads the tables, and a CSV file's cells stay as they are written."""

import glob
import io
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast

from .._util.types import Foreign

ROWS_AT_ONCE = 1 << 15
BYTES_AT_ONCE = 1 << 20
LABEL_MARK = "__label__"
UNEVEN = "Check that every line has as many cells as the first, and pass --skip for lines above the header."

Columns: TypeAlias = dict[str, Foreign]  # each is an Arrow array or a list


class Data(NamedTuple):
    """The command's DATA."""

    path: str  # or "-" for a pipe
    encoding: str
    skip: int  # lines above a CSV file's header

    def has_lines(self, *, is_for_text: bool) -> bool:
        """Return whether it has one text on each line, and is no table."""
        return is_for_text and (self.path == "-" or self.path.lower().endswith(".txt"))

    def batches(self, *, is_for_text: bool) -> Iterator[Columns]:
        """Yield the rows. Lines give the columns `text` and `label`."""
        with ExitStack() as stack:
            file = sys.stdin.buffer if self.path == "-" else stack.enter_context(open(self.path, "rb"))
            if self.has_lines(is_for_text=is_for_text):
                yield from map(_labelled, _lines(cast(io.BufferedReader, file)))
                return
            path = Path(self.path)
            if self.path == "-":  # DuckDB cannot read a pipe on every platform
                path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "pipe.csv"
                with path.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
            yield from self._table(path)

    def _table(self, path: Path) -> Iterator[Columns]:
        """Yield a table's rows."""
        import duckdb

        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
                database.execute("SET enable_progress_bar = false")
                relation = self._relation(database, path)
                # A column of mixed types is JSON, whose strings would keep their quotes.
                plain = [f"#{n}" + " ->> '$'" * (str(kind) == "JSON") for n, kind in enumerate(relation.types, 1)]
                for batch in relation.project(", ".join(plain)).to_arrow_reader(ROWS_AT_ONCE):
                    yield dict(zip(relation.columns, batch.columns, strict=True))
        except (duckdb.Error, OSError) as error:
            cause = str(error).partition("\n\n")[0]  # the rest is about DuckDB's own options
            raise ValueError(f"Cannot read {self.path}: {cause}") from None

    def _relation(self, database: Foreign, path: Path) -> Foreign:
        """Choose the reader by the file's name. A folder's name such as a=1 must add no column."""
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        name = glob.escape(str(path.absolute()))
        if suffix == ".parquet":
            return database.read_parquet(name, hive_partitioning=False)
        if suffix in (".jsonl", ".ndjson"):
            return database.read_json(name, hive_partitioning=False, format="newline_delimited", sample_size=-1)
        # DuckDB guesses only the separator. Left to guess these, it can drop rows as comments or titles.
        fixed = {"quotechar": '"', "escapechar": '"', "comment": "", "header": True, "skiprows": self.skip}
        return database.read_csv(name, hive_partitioning=False, all_varchar=True, encoding=self.encoding, **fixed)

    def whole(self, *, is_for_text: bool) -> Columns:
        """Return all the rows."""
        batches = list(self.batches(is_for_text=is_for_text))
        if not batches:
            raise ValueError(f"{self.path} has no rows.")
        return {name: _joined([batch[name] for batch in batches]) for name in batches[0]}


def _joined(parts: Sequence[Foreign]) -> Foreign:
    """Return a column's batches as one."""
    if isinstance(parts[0], list):
        return [cell for part in parts for cell in part]
    import pyarrow

    return pyarrow.chunked_array(parts)


def _lines(file: io.BufferedReader) -> Iterator[list[str]]:
    """Yield the whole lines that have come so far, so that a pipe gets its answers at once."""
    begun: list[bytes] = []
    while chunk := file.read1(BYTES_AT_ONCE):
        ended, newline, rest = chunk.rpartition(b"\n")
        if newline:
            yield b"".join([*begun, ended]).decode("utf-8-sig").split("\n")
            begun = []
        begun.append(rest)
    if any(begun):
        yield [b"".join(begun).decode("utf-8-sig")]


def _labelled(lines: list[str]) -> Columns:
    """Take fastText's label off the front of each line that has one."""
    labels: list[str | None] = [None] * len(lines)
    texts = [line.removesuffix("\r") for line in lines]
    for row, line in enumerate(texts):
        if line.startswith(LABEL_MARK):
            first, texts[row] = [*line.split(maxsplit=1), ""][:2]
            if texts[row].startswith(LABEL_MARK):
                raise ValueError(f"A line has several labels, and a model takes one: {line[:60]!r}")
            labels[row] = first.removeprefix(LABEL_MARK)
    return {"text": texts, "label": labels}


def column(columns: Columns, name: str) -> Foreign:
    """Return a column that a user names."""
    if name not in columns:
        hint = "Pass --skip for lines above the header." if len(columns) > 1 else UNEVEN
        raise ValueError(f"There is no column {name!r}. The columns are {', '.join(map(repr, columns))}. {hint}")
    return columns[name]


def cells(values: Foreign) -> list[Foreign]:
    """Return a column as a list."""
    return values if isinstance(values, list) else list(values.to_pylist())
