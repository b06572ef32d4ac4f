"""Reads CSV in batches, with every cell as it is written.

This is Python's reader, in its strict mode. Where a line is uneven or a quote is left open, the faster readers lose
rows silently: DuckDB's takes the file for one column, and Arrow's joins the lines. Neither answers a pipe as it comes.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice, pairwise

from .._util.types import Foreign

ROWS_AT_ONCE = 1 << 15
MOST_TITLES = 30
UNNAMED = "unnamed_"  # and its position, for a column without a header
LONGEST_CELL = 1 << 26  # characters. It bounds what an open quote can swallow
SEPARATORS = "\t;|,"  # a tie goes to the first, as names are likelier to hold the last
NO_SEPARATOR = "\x1f"  # a spreadsheet may leave commas without quotes, so a single column is not split
QUOTED = '"[^"]*"'
RECORD = re.compile(f"(?:{QUOTED}|[^\r\n])+")  # a line, which goes on where a cell is wrapped


def plain_name(name: str) -> str:
    """Return what a column's name has in common with its other spellings, as in `PaymentDay` and `payment_day`."""
    return re.sub(r"[\s_]", "", name).casefold()


def csv_batches(blocks: Iterator[str], wanted: Collection[str]) -> Iterator[dict[str, Foreign]]:
    """Yield the columns of the rows that have come so far. The `wanted` names tell the header from titles."""
    csv.field_size_limit(LONGEST_CELL)
    first = next(blocks, "")
    start = _header_start(first, wanted)
    arrived = 0

    def lines() -> Iterator[str]:
        """Hand the lines over, and count those that need no waiting."""
        nonlocal arrived
        for block in chain([first[start:]], blocks):
            some = io.StringIO(block, newline="").readlines()
            arrived += len(some)
            yield from some

    reader = csv.reader(lines(), delimiter=_separator(first[start:]), strict=True)
    try:
        names = _names(next(reader, []))
        width = len(names)
        cells: list[str] = []
        for row in reader:
            if len(row) == width and any(row):
                cells += row
            elif "".join(row).strip():
                raise csv.Error(f"the header has {width} cells, and it has {len(row)}")
            elif width == 1:  # a blank line is then an empty cell
                cells.append("")
            if cells and (reader.line_num == arrived or len(cells) >= ROWS_AT_ONCE * width):
                yield {name: _compact(cells[at::width]) for at, name in enumerate(names)}
                cells = []
    except csv.Error as error:
        hint = "A cell with a separator needs quotes around it, and a quote inside those is written twice"
        line = first.count("\n", 0, start) + reader.line_num
        raise ValueError(f"Line {line} is not CSV: {error}. {hint}.") from None


def _header_start(text: str, wanted: Collection[str]) -> int:
    """Return where the header begins.

    It names a wanted column, fills more cells than any title above it, and is as wide as the row below it.
    """
    names = set(map(plain_name, wanted))
    records = [record for record in islice(RECORD.finditer(text), MOST_TITLES + 2) if record[0].strip()]
    widest = 1
    for record, below in pairwise(records):
        separator = _separator(record[0])
        cells, cells_below = (_cells(line[0], separator) for line in (record, below))
        filled = [name for name in map(plain_name, cells) if name]
        if names.intersection(filled) and len(filled) > widest and len(cells) == len(cells_below):
            return record.start()
        widest = max(widest, len(filled))
    return records[0].start() if records else 0


def _cells(record: str, separator: str) -> list[str]:
    """Return the cells of a record, even one that is no proper CSV."""
    return next(csv.reader(record.splitlines(), delimiter=separator))


def _separator(text: str) -> str:
    """Return the commonest separator of the header, with which the text begins."""
    header = RECORD.match(text)
    return max(NO_SEPARATOR + SEPARATORS, key=re.sub(QUOTED, "", header[0] if header else "").count)


def _names(header: list[str]) -> list[str]:
    """Return a name for each column, and refuse one that stands twice."""
    names = [cell.strip() or f"{UNNAMED}{position}" for position, cell in enumerate(header)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"The header has several columns named {twice[0]!r}.")
    return names


def _compact(cells: list[str]) -> Foreign:
    """Return cells as an Arrow array, which takes a fraction of a list's memory."""
    import pyarrow

    return pyarrow.array(cells, pyarrow.large_string())
