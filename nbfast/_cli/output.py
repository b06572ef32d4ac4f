"""Writes what the command says. Users' text becomes no formula in a spreadsheet, and no control code in a terminal."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from .._util.html import short
from .._util.types import Floats, Foreign

FORMULA_SIGNS = tuple("=+-@\t\r")
SIGNED_NUMBER = re.compile(r"[+-][\d.,]+(e[+-]\d+)?")
NEEDS_QUOTES = re.compile('[",\r\n]')
WHOLE = 1 << 30  # a width that cuts nothing


def say(text: object) -> None:
    """Write one line to standard error."""
    print(short(" ".join(str(text).splitlines()), 1000), file=sys.stderr)


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table for people, after a blank line."""
    from tabulate import tabulate

    print("", tabulate([list(map(short, row)) for row in rows], head, disable_numparse=True), sep="\n")


def write_json_lines(columns: dict[str, Foreign]) -> None:
    """Write one object for each row."""
    cells = [_figures(own, "null") if isinstance(own, np.ndarray) else _each(_as_json, own) for own in columns.values()]
    fields = ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in columns)
    sys.stdout.write("".join(map(f"{{{fields}}}\n".__mod__, zip(*cells, strict=True))))


def write_csv(columns: dict[str, Foreign], *, with_header: bool) -> None:
    """Write rows as CSV. Joining ready cells is several times as fast as the csv module."""
    as_cell = _as_shown_cell if sys.stdout.isatty() else _as_cell
    if with_header:
        print(",".join(map(as_cell, columns)))
    cells = [_figures(own, "") if isinstance(own, np.ndarray) else _each(as_cell, own) for own in columns.values()]
    print("\n".join(map(",".join, zip(*cells, strict=True))))


def _figures(values: Floats, missing: str) -> list[str]:
    """Return probabilities or log-odds with six decimals. Infinity is spelt so that JSON's readers take it."""
    text = "%.6f," * len(values) % tuple(values.tolist())
    return text.replace("nan", missing).replace("inf", "1e999").split(",")[:-1]


def _each(convert: Callable[[object], str], values: list[Foreign]) -> list[str]:
    """Convert values, and each distinct string only once."""
    if set(map(type, values)) != {str}:
        return list(map(convert, values))
    converted = {value: convert(value) for value in set(values)}
    return list(map(converted.__getitem__, values))


def _as_json(value: object) -> str:
    """Return a value as JSON, which has no NaN."""
    return "null" if isinstance(value, float) and math.isnan(value) else json.dumps(value, default=str)


def _as_cell(value: object) -> str:
    """Return a value as a cell that a spreadsheet only shows."""
    text = "" if value is None else str(value)
    if text.startswith(FORMULA_SIGNS) and not SIGNED_NUMBER.fullmatch(text):
        text = "'" + text
    if NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""').replace("\r\n", "\n") + '"'  # Windows would write two returns
    return text


def _as_shown_cell(value: object) -> str:
    """Return a cell for a terminal."""
    return short(_as_cell(value), WHOLE)
