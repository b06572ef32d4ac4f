"""HTML for notebooks, in which users' names and values stay text."""

from collections.abc import Iterable, Sequence
from html import escape


def html_table(caption: str, head: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return a table in HTML, with every cell and the caption escaped."""
    lines = [_row("th", head), *(_row("td", row) for row in rows)]
    # The two classes keep MathJax from typesetting what lies between dollar signs.
    opening = '<table class="tex2jax_ignore mathjax_ignore"><caption style="caption-side:top;text-align:left">'
    return f"{opening}{escape(caption)}</caption>{''.join(lines)}</table>"


def _row(tag: str, cells: Sequence[object]) -> str:
    """Return one row of cells, each escaped and between the given tags."""
    return "<tr>" + "".join(f"<{tag}>{escape(short(cell, 130))}</{tag}>" for cell in cells) + "</tr>"


def short(value: object, width: int = 60) -> str:
    """Return a value as one line of printable text. A long one loses its middle, as names often differ at the end."""
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    if len(text) > width:
        text = text[: width // 2] + "…" + text[-((width - 1) // 2) :]
    return "".join(char if char.isprintable() or char in "\u200c\u200d" else repr(char)[1:-1] for char in text)
