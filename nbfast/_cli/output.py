"""Writes what the command says. Users' text becomes no formula in a spreadsheet, and no control code in a terminal."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Sequence

from .._util.html import short
from .._util.types import Foreign

FORMULA_SIGNS = tuple("=+-@\t\r")
SIGNED_NUMBER = re.compile(r"[+-][\d.,]+")
WHOLE = 1 << 30  # a width that cuts nothing


def say(text: object) -> None:
    """Write one line to standard error."""
    print(short(" ".join(str(text).splitlines()), 1000), file=sys.stderr)


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table for people, after a blank line."""
    from tabulate import tabulate

    print("", tabulate([list(map(short, row)) for row in rows], head, disable_numparse=True), sep="\n")


def write_json_lines(columns: dict[str, list[Foreign]]) -> None:
    """Write one object for each row."""
    rows = zip(*columns.values(), strict=True)
    sys.stdout.writelines(json.dumps(dict(zip(columns, row, strict=True)), default=str) + "\n" for row in rows)


def write_csv(columns: dict[str, list[Foreign]], *, with_header: bool) -> None:
    """Write rows as CSV."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    if with_header:
        writer.writerow(_as_text(list(columns)))
    writer.writerows(zip(*map(_as_text, columns.values()), strict=True))


def _as_text(values: list[Foreign]) -> list[Foreign]:
    """Return cells that a spreadsheet and a terminal only show."""
    if set(map(type, values)) <= {float, int}:
        return values
    is_shown = sys.stdout.isatty()

    def safe(text: str) -> str:
        """Mend one cell. Before Python 3.13, the csv module would leave a lone carriage return without quotes."""
        is_formula = text.startswith(FORMULA_SIGNS) and not SIGNED_NUMBER.fullmatch(text)
        text = "'" * is_formula + text.replace("\r\n", "\n").replace("\r", "\n")
        return short(text, WHOLE) if is_shown else text

    texts = ["" if value is None else str(value) for value in values]
    mended = {text: safe(text) for text in set(texts)}
    return [mended[text] for text in texts]
