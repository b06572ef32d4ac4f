"""Shows a fitted model in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np

from .._columns.kind import Distribution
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
