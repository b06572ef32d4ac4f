"""Shows a table model's distributions in a notebook."""

from collections.abc import Mapping, Sequence
from itertools import islice

from .._columns.kind import Distribution
from .._util.html import html_table
from .._util.types import Floats, Label

MOST_COLUMNS, MOST_ROWS, MOST_CLASSES = 40, 25, 12


def distributions_html(labels: Sequence[Label], prior: Floats, by_caption: Mapping[str, Distribution]) -> str:
    """Return a small table for the prior and one for each column, side by side."""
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
    return f'<div style="display:flex;flex-wrap:wrap;gap:1em 2em;align-items:start">{"".join(tables)}</div>'
