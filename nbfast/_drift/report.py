"""What `drift` returns."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._util.cached import cached_property
from .._util.html import html_table, short
from .._util.plots import AS_TYPED, COLOURS, GREY, bar_axes
from .._util.types import Array, Foreign, Key
from .changes import excesses

LISTED = 15
HEAD = "column", "missing", "unseen", "shift", "largest change", "training", "now", ""


class ColumnDrift(NamedTuple):
    """One column of new rows. A figure is None where it does not apply, or where the model cannot say."""

    missing: float | None  # the share of the rows
    unseen: float | None  # the share of the categories or words present that training never had
    shift: float | None  # from 0 to 1: about the share of the values that have moved


class Drift(Mapping[Key, ColumnDrift]):
    """How new rows differ from training. `report[column]` has the shares `missing` and `unseen`, and a `shift`.

    Attributes
    ----------
    drifted : list
        The columns whose change is both large and beyond chance, in the table's order.
    rows : int
    note : str
        What the model cannot report, and why. As a rule it is empty.

    Examples
    --------
    >>> model = nbfast.MixedNB().fit([{"plan": "free"}, {"plan": "team"}] * 50, ["left", "stayed"] * 50)
    >>> report = model.drift([{"plan": "free"}, {"plan": "business"}] * 50)
    >>> report.drifted, report["plan"].unseen
    (['plan'], 0.5)
    """

    def __init__(self, keys: Sequence[Key], records: Array, rows: int, note: str = "") -> None:
        self._keys = keys
        self._records = records  # (columns, 3): the changes in the missing share, the unseen share and the values
        self._excesses = excesses(records)
        self.drifted = [keys[position] for position in np.flatnonzero((self._excesses > 1).any(axis=1)).tolist()]
        self.rows = rows
        self.note = note

    @cached_property
    def _positions(self) -> dict[Key, int]:
        """The position of each column."""
        return {key: position for position, key in enumerate(self._keys)}

    def __getitem__(self, key: Key) -> ColumnDrift:
        missing, unseen, values = self._records[self._positions[key]]
        figures = map(float, (missing["now"], unseen["now"], values["size"]))
        return ColumnDrift(*(None if math.isnan(figure) else figure for figure in figures))

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def _largest(self, top: int) -> list[tuple[Key, np.void, bool]]:
        """Return the columns that have changed most, each with its largest change and whether it has drifted."""
        largest = self._excesses.max(axis=1)
        return [
            (self._keys[at], self._records[at, self._excesses[at].argmax()], bool(largest[at] > 1))
            for at in np.argsort(-largest, kind="stable")[:top].tolist()
        ]

    def _title(self) -> str:
        """Return the verdict in one line."""
        return f"{len(self.drifted):,} of {len(self):,} columns have drifted, in {self.rows:,} rows"

    def _lines(self) -> list[list[str]]:
        """Return the cells of the table that people see."""
        return [
            [short(key, 40), *map(_share, self[key]), short(change["name"], 40), *_sides(change), "drifted" * has_moved]
            for key, change, has_moved in self._largest(LISTED)
        ]

    def __repr__(self) -> str:
        lines = [list(HEAD), *self._lines()]
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        aligned = ["  ".join(map("{:{}{}}".format, line, "<>>><>><", widths)).rstrip() for line in lines]
        rest = f"and {len(self) - LISTED:,} that have changed less" if len(self) > LISTED else ""
        return "\n".join(filter(None, [self._title(), *aligned, rest, self.note]))

    def _repr_html_(self) -> str:
        """Return the table that a notebook shows."""
        return html_table(f"{self._title()}. {self.note}".strip(), HEAD, self._lines())

    def plot(self, ax: Foreign = None, top: int = 10) -> Foreign:
        """Draw each column's largest change, training beside now, on a scale of its own. It needs matplotlib.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, in a new figure.
        top : int, default 10
            How many columns to show, those that have changed most first.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> report = nbfast.GaussianNB().fit([[1.0], [2.0]], ["a", "b"]).drift([[3.0]])
        >>> len(report.plot(Figure().subplots()).patches)
        2
        """
        shown = self._largest(top)
        ax = bar_axes(ax, [f"{short(key, 30)}: {short(change['name'], 30)}" for key, change, _ in shown])
        for row, (_, change, has_moved) in enumerate(shown):
            sides = np.nan_to_num([change["before"], change["now"]])
            lengths = sides if _is_share(change) else sides / (np.abs(sides).max() or 1)
            bars = ax.barh([row - 0.2, row + 0.2], lengths, 0.38, color=[GREY, COLOURS[has_moved]])
            ax.bar_label(bars, _sides(change), padding=3, fontsize=7)
        ax.set_xticks([])
        ax.spines["bottom"].set_visible(False)
        ax.set_xlabel("grey: training     blue: now     orange: now, and drifted")
        ax.set_title(self._title(), **AS_TYPED)
        return ax


def _is_share(change: np.void) -> bool:
    """Return whether a change is from one share to another."""
    return change["name"] not in ("mean", "deviation")


def _share(share: float | None) -> str:
    """Return a share as people read it."""
    return "-" if share is None or math.isnan(share) else f"{share:.1%}"


def _sides(change: np.void) -> list[str]:
    """Return a figure as it was in training and as it is now."""
    return [_share(change[side]) if _is_share(change) else f"{change[side]:.4g}" for side in ("before", "now")]
