"""Shows a fitted model in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np

from .._columns.kind import Distribution
from .._columns.kinds import IGNORE
from .._input.dates import ORDER_NAMES
from .._input.notation import PLAIN, Notation
from .._input.times import TIME_UNITS
from .._util.html import html_table
from .._util.types import Array, Floats, Key, Label

MOST_COLUMNS, MOST_ROWS, MOST_CLASSES = 40, 25, 12


def summary_html(title: str, labels: Sequence[Label], weights: Floats, features: int, details: str) -> str:
    """Return a model's size and its largest classes, beside some details that are HTML already."""
    rows = [[labels[at], float(weights[at])] for at in np.argsort(-weights, kind="stable")[:MOST_CLASSES].tolist()]
    caption = f"{title}: {len(labels):,} classes, {features:,} features, {weights.sum():,.0f} rows"
    tables = html_table(caption, ["class", "rows"], rows) + details
    return f'<div style="display:flex;flex-wrap:wrap;gap:1em 2em;align-items:start">{tables}</div>'


def importances_html(keys: Sequence[Key] | Array, importances: Floats) -> str:
    """Return a table of the features that count most."""
    strongest = np.argsort(-importances, kind="stable")[:MOST_CLASSES].tolist()
    return html_table(
        "strongest features", ["feature", "importance"], [[keys[at], float(importances[at])] for at in strongest]
    )


def readings_html(kinds: Mapping[Key, str], notations: Mapping[Key, Notation]) -> str:
    """Return a table of how each column was read. Those that were left out come first, so that none is cut off."""
    keys = sorted(kinds, key=lambda key: kinds[key] != IGNORE)
    rows: list[list[object]] = [[key, _reading(kinds[key], notations.get(key, PLAIN))] for key in keys[:MOST_COLUMNS]]
    if len(keys) > MOST_COLUMNS:
        rows.append([f"({len(keys) - MOST_COLUMNS:,} more)", "see column_kinds_"])
    return html_table("columns", ["column", "read as"], rows)


def _reading(kind: str, notation: Notation) -> str:
    """Return a column's kind with its notation, in words."""
    words = ["left out" if kind == IGNORE else kind]
    if notation.unit:
        words.append(f"times as {notation.unit}, in seconds" if notation.unit in TIME_UNITS else f"in {notation.unit}")
    if notation.decimal_mark == ",":
        words.append("with decimal commas")
    if notation.date_order:
        words.append(f"written as {ORDER_NAMES[notation.date_order]}")
    return "; ".join(words)


def words_html(by_label: Mapping[Label, Iterable[str]]) -> str:
    """Return a table of the words that speak most for each class."""
    return html_table(
        "strongest words", ["class", "words"], [[label, ", ".join(own)] for label, own in by_label.items()]
    )


def distributions_html(labels: Sequence[Label], prior: Floats, by_caption: Mapping[str, Distribution]) -> str:
    """Return a small table for the prior and one for each column."""
    head = ["", *labels[:MOST_CLASSES]]
    more = f", for the first {MOST_CLASSES} classes" if len(labels) > MOST_CLASSES else ""
    tables = [html_table(f"prior{more}", head, [["P", *prior[:MOST_CLASSES].tolist()]])]
    for caption, (_, _, headings, table) in islice(by_caption.items(), MOST_COLUMNS):
        numbers = table[:MOST_CLASSES, :MOST_ROWS].T.tolist()
        rows = [[heading, *row] for heading, row in zip(headings, numbers, strict=False)]
        if len(headings) > MOST_ROWS:
            rows.append([f"({len(headings) - MOST_ROWS:,} more)"])
        tables.append(html_table(caption, head, rows))
    if len(by_caption) > MOST_COLUMNS:
        tables.append(f"<p>{len(by_caption) - MOST_COLUMNS:,} more columns are in tables_.</p>")
    return "".join(tables)
