"""Draws which way each feature's values push one class, over the rows of a batch."""

from collections.abc import Sequence

import numpy as np

from .._input.cells import is_number
from .._util.html import short
from .._util.plots import AS_TYPED, COLOURS, GREY, bar_axes
from .._util.types import Floats, Foreign, Key, Label
from .explanation import Explanation, caption_of


def plot_pushes(ax: Foreign, title: str, label: Label, features: Sequence[Key], rows: Sequence[Explanation]) -> Foreign:
    """Draw a strip of dots for each feature. Each row compares the label with another class, either way round."""
    ax = bar_axes(ax, list(map(caption_of, features)))
    sizes = [abs(odds) for row in rows for odds in row.contributions.values()]
    longest = max(filter(np.isfinite, sizes), default=0) or 1  # an infinite one is drawn there
    has_numbers = False
    for place, feature in enumerate(features):
        having = [row for row in rows if feature in row.contributions]
        if having:
            odds = np.array([row.contributions[feature] * (1 if row.label == label else -1) for row in having])
            values = [row.values.get(feature) for row in having]
            has_numbers |= _draw_strip(ax, place, odds.clip(-longest, longest), values)
    if has_numbers:
        keys = [ax.scatter([], [], color=colour, s=20) for colour in COLOURS]
        ax.legend(keys, ["low value", "high value"], frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    ax.margins(x=0.25)
    ax.set_title(title, fontsize="medium", loc="right")
    ax.set_xlabel(f"← against      log-odds of {short(label, 22)}      for →", **AS_TYPED)
    return ax


def _draw_strip(ax: Foreign, place: int, odds: Floats, values: Sequence[object]) -> bool:
    """Draw one feature's dots, and write the values at both ends. Return whether any value is a number."""
    from matplotlib.colors import to_rgb

    numbers = np.array([value if is_number(value) else np.nan for value in values], np.float64)
    is_numeric = ~np.isnan(numbers)
    distinct, ranks = np.unique(numbers[is_numeric], return_inverse=True)
    heights = (ranks / max(1, len(distinct) - 1))[:, None]
    colours = np.tile(to_rgb(GREY), (len(odds), 1))
    colours[is_numeric] = (1 - heights) * to_rgb(COLOURS[0]) + heights * to_rgb(COLOURS[1])
    spread = np.random.default_rng(0).uniform(-0.3, 0.3, len(odds))  # so that equal values do not hide each other
    ax.scatter(odds, place + spread, c=colours.clip(0, 1), s=9, linewidths=0, alpha=0.7)
    for row, side, shift in (int(odds.argmin()), "right", -5), (int(odds.argmax()), "left", 5):
        if values[row] is not None and (shift > 0 or odds.min() < odds.max()):
            ax.annotate(
                short(values[row], 20), (odds[row], place), (shift, 0), textcoords="offset points", ha=side,
                va="center", fontsize="small", **AS_TYPED,
            )  # fmt: skip
    return bool(is_numeric.any())
