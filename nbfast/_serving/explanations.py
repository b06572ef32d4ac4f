"""Why a model chose the labels of a whole batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import index
from typing import NamedTuple, overload

import numpy as np

from .. import _core
from .._input import parameters as check
from .._input.classes import plain
from .._input.column import objects
from .._util.cached import cached_property
from .._util.html import html_table
from .._util.types import Array, Codes, Floats, Foreign, Key, Label
from .explanation import LISTED, Explanation, caption_of
from .push_plot import plot_pushes

PLOTTED_ROWS = 1000


class Entries(NamedTuple):
    """The log-odds of some rows' features, as the arrays of a CSR matrix."""

    bounds: Array
    features: Codes
    odds: Floats

    @classmethod
    def joined(cls, parts: Sequence[tuple[Array, ...]]) -> "Entries":
        """Put together the (lengths, features, odds) of one run of rows after another."""
        lengths, features, odds = (np.concatenate(arrays) for arrays in list(zip(*parts, strict=True))[:3])
        return cls(np.append(0, lengths.cumsum()), features, odds)

    def span(self, row: int) -> slice:
        """Return where a row's entries stand."""
        return slice(self.bounds[row], self.bounds[row + 1])


def of_entries(
    labels: Sequence[Label],
    contest: np.void,
    names: list[Key],
    odds: Floats,
    *,
    unknown: Sequence[Key] = (),
    values: dict[Key, object] | None = None,
) -> Explanation:
    """Return the explanation of a row from its contest and its entries. `unknown` are its parts that are no feature."""
    label, against, _, baseline, is_impossible, _ = contest.item()
    if is_impossible:
        return Explanation(labels[label], labels[against], baseline, {}, [*names, *unknown])
    contributions = _core.largest_first(names, odds.tolist())
    return Explanation(labels[label], labels[against], baseline, contributions, list(unknown), values or {})


@dataclass(frozen=True, eq=False, repr=False)
class Explanations(Sequence[Explanation]):
    """What `explain_many` returns: an `Explanation` for each row, and the same numbers as arrays.

    It keeps its own copy of all that it needs, so it stays the same when the rows or the model change.

    Attributes
    ----------
    labels, against : arrays of shape (rows,)
        The class that each row's numbers speak for, and the one that it is compared with.
    baselines, log_odds : arrays of shape (rows,)
        A row's baseline and its contributions add up to its log-odds.
    contributions : array of shape (rows, columns)
        Each column's log-odds, or 0 where it is skipped. For sparse counts and for texts, use `top`.
    columns : list
        The name or position of each column of `contributions`.

    Examples
    --------
    >>> model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
    >>> many = model.explain_many([[2, 1], [0, 1]])
    >>> many.labels.tolist(), many.contributions.round(2).tolist(), many[1].against
    (['a', 'b'], [[2.77, -1.39], [0.0, 1.39]], 'a')
    """

    _classes: Array
    _records: Array  # each row's contest, and the `odds` of its columns unless there are entries
    _names: Callable[[Codes], list[Key]]  # of some features
    _explain: Callable[[int], Explanation]  # one row
    _given_entries: Entries | None = None

    @cached_property
    def labels(self) -> Array:
        return self._classes.take(self._records["label"])

    @cached_property
    def against(self) -> Array:
        return self._classes.take(self._records["against"])

    @cached_property
    def baselines(self) -> Floats:
        return self._records["baseline"].copy()

    @cached_property
    def log_odds(self) -> Floats:
        return self._records["log_odds"].copy()

    @cached_property
    def contributions(self) -> Floats:
        return self._dense_odds().copy()

    @cached_property
    def columns(self) -> list[Key]:
        return self._names(np.arange(self._dense_odds().shape[1], dtype=np.int32))

    def __len__(self) -> int:
        return len(self._records)

    @overload
    def __getitem__(self, row: int) -> Explanation: ...
    @overload
    def __getitem__(self, row: slice) -> list[Explanation]: ...
    def __getitem__(self, row: int | slice) -> Explanation | list[Explanation]:
        if isinstance(row, slice):
            return list(map(self._explain, range(len(self))[row]))
        if not -len(self) <= index(row) < len(self):
            raise IndexError(f"There is no row {row} among {len(self):,}.")
        return self._explain(index(row) % len(self))

    def top(self, k: int, positive: bool = False) -> tuple[Array, Floats]:
        """Give the k strongest reasons of each row.

        Parameters
        ----------
        k : int
            A row with fewer features that add anything is filled up with None and 0.
        positive : bool, default False
            Give only those that speak for the row's label, and none that speak against it.

        Returns
        -------
        names, contributions : arrays of shape (rows, k)
            The largest magnitude first.

        Examples
        --------
        >>> model = nbfast.TextNB(ngram_range=(1, 1)).fit(["free prize", "lunch"], ["spam", "ham"])
        >>> model.explain_many(["a prize", "hello"]).top(1)[0].tolist()
        [['prize'], [None]]
        """
        bounds, features, odds = self._entries()
        places = _core.largest_in_rows(odds.clip(min=0) if positive else odds, bounds, check.at_least_one("k", k))
        if not len(odds):
            return np.full(places.shape, None), np.zeros(places.shape)
        found = np.where(places < 0, -1, features[places])
        is_used = np.zeros(found.max() + 2, bool)  # its last place is for -1
        is_used[found] = True
        used = np.flatnonzero(is_used[:-1]).astype(np.int32)
        names = np.full(len(is_used), None)
        names[used] = objects(self._names(used))
        return names.take(found), np.where(places < 0, 0, odds[places])

    def plot(self, ax: Foreign = None, top: int = LISTED) -> Foreign:
        """Draw which way the values of the strongest features push one class. It needs matplotlib.

        Each dot is a row. Numbers are coloured from low to high, and the values that push hardest are written out. The
        class is the rows' `label` if they share one, and otherwise the one that most of them are compared with.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, in a new figure.
        top : int, default 15
            The features that get a bar.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> many = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).explain_many([[2, 1], [0, 1]])
        >>> [name.get_text() for name in many.plot(Figure().subplots()).get_yticklabels()]
        ['column 0', 'column 1']
        """
        label, rows = self._rows_about_one_class()
        shown = [self[row] for row in rows[:: len(rows) // PLOTTED_ROWS + 1].tolist()]
        features = self._names(self._strongest(check.at_least_one("top", top)))
        return plot_pushes(ax, self._title(), plain(self._classes)[label], features, shown)

    def __reduce__(self) -> tuple[object, ...]:
        """Describe every row now, since the compiled model does not go along."""
        features = np.unique(self._entries().features)
        names = partial(names_among, features, objects(self._names(features)))
        return type(self), (self._classes, self._records, names, list(self).__getitem__, self._given_entries)

    def __repr__(self) -> str:
        return f"<{self._title()}>"

    def _repr_html_(self) -> str:
        """Return the table that a notebook shows: what the strongest features add to the average row."""
        chosen = self._strongest(LISTED)
        _, features, odds = self._entries()
        pros, cons = (np.bincount(features, side)[chosen] / len(self) for side in (odds.clip(min=0), odds.clip(max=0)))
        names = map(caption_of, self._names(chosen))
        rows = [(name, f"{pro:+.3f}", f"{con:+.3f}") for name, pro, con in zip(names, pros, cons, strict=True)]
        return html_table(self._title(), ["mean log-odds", "for the label", "against it"], rows)

    def _title(self) -> str:
        """Return the line that says how many rows there are."""
        return f"Explanations of {len(self):,} row{'s' * (len(self) != 1)}"

    def _dense_odds(self) -> Floats:
        """Return the log-odds of every row and column."""
        if self._given_entries is not None:
            raise AttributeError("Texts and sparse counts have too many features for a table of all. Use top(k).")
        odds: Floats = self._records["odds"]
        return odds

    def _entries(self) -> Entries:
        """Return the log-odds as entries, also where the rows are dense."""
        if self._given_entries is not None:
            return self._given_entries
        rows, width = self._dense_odds().shape
        features = np.tile(np.arange(width, dtype=np.int32), rows)
        return Entries(np.arange(rows + 1, dtype=np.int64) * width, features, self._dense_odds().ravel())

    def _rows_about_one_class(self) -> tuple[int, Array]:
        """Return the class that a plot is about, and the rows that compare it with another."""
        labels = self._records["label"]
        rivals = self._records["against"]
        label = int(labels[0] if (labels == labels[0]).all() else np.bincount(rivals).argmax())
        return label, np.flatnonzero((labels == label) | (rivals == label))

    def _strongest(self, top: int) -> Codes:
        """Return the features whose log-odds are largest over all rows."""
        _, features, odds = self._entries()
        sizes = np.abs(odds)
        longest = sizes.max(where=np.isfinite(sizes), initial=1)
        totals = np.bincount(features, sizes.clip(max=longest))  # an infinite one counts as the largest finite one
        return np.argsort(-totals, kind="stable")[: min(top, np.count_nonzero(totals))].astype(np.int32)


def names_among(features: Codes, names: Array, some: Codes) -> list[Key]:
    """Return the names of some features, given those of sorted ones that include them."""
    return list(names[features.searchsorted(some)])
