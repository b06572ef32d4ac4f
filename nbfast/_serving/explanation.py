"""Why a model chose one label over another."""

import math
import unicodedata
from dataclasses import dataclass, field
from itertools import islice

from .._input import parameters as check
from .._util.html import html_table, short
from .._util.plots import AS_TYPED, COLOURS, GREY, bar_axes
from .._util.types import Foreign, Key, Label

LISTED = 15  # features in a table or a plot


@dataclass(frozen=True, repr=False)
class Explanation:
    """`baseline` plus the values of `contributions` is log P(label) - log P(against).

    Attributes
    ----------
    label, against
        The class that the numbers speak for, which by default is the prediction, and the one it is compared with.
    baseline : float
        The log-odds before any listed feature is seen: the prior's, plus the class offsets of a tuned model.
    contributions : dict
        Each feature's log-odds, largest magnitude first. A positive one speaks for `label`.
    skipped : list
        The features that were missing or unknown.
    values : dict
        The row's value of each contributing feature.
    parents : dict
        For each feature whose term depends on a second one, as in `AutoNB`'s tree, that second feature.
    words : dict
        For each column of text, its strongest words with their log-odds in the column's own text model.

    Examples
    --------
    >>> model = nbfast.MixedNB().fit([{"plan": "free"}, {"plan": "team"}], ["left", "stayed"])
    >>> why = model.explain({"plan": "team"})
    >>> why.label, why.baseline, why.contributions
    ('stayed', 0.0, {'plan': 0.693...})
    """

    label: Label
    against: Label
    baseline: float
    contributions: dict[Key, float]
    skipped: list[Key]
    values: dict[Key, object] = field(default_factory=dict)
    parents: dict[Key, Key] = field(default_factory=dict)
    words: dict[Key, dict[str, float]] = field(default_factory=dict)

    @property
    def log_odds(self) -> float:
        """The baseline plus all contributions, which is log P(label) - log P(against)."""
        return self.baseline + sum(self.contributions.values())

    def __repr__(self) -> str:
        rows = self._rows(LISTED)
        width = max(_width(name) for name, _ in rows)
        longest = _longest(rows)
        lines = [self._title()]
        for name, odds in rows:
            bar = ("+" if odds > 0 else "-") * round(20 * min(1, abs(odds) / longest))
            lines.append(f"  {name}{' ' * (width - _width(name))} {_number(odds):>10}  {bar}".rstrip())
        return "\n".join(lines + self._skipped_lines())

    def _repr_html_(self) -> str:
        """Return the table that a notebook shows."""
        rows = [(name, _number(odds)) for name, odds in self._rows(LISTED)]
        return html_table(". ".join([self._title(), *self._skipped_lines()]), ["", "log-odds"], rows)

    def plot(self, ax: Foreign = None, top: int = LISTED) -> Foreign:
        """Draw the contributions and the baseline as bars. It needs matplotlib.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, in a new figure.
        top : int, default 15
            The features that get a bar of their own. The rest share one.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> why = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).explain([2, 1])
        >>> len(why.plot(Figure().subplots()).patches)
        3
        """
        rows = self._rows(top and check.at_least_one("top", top))
        ax = bar_axes(ax, [name for name, _ in rows])
        longest = _longest(rows)
        lengths = [odds if math.isfinite(odds) else math.copysign(1.2 * longest, odds) for _, odds in rows]
        colours = [COLOURS[0] if odds > 0 else COLOURS[1] for odds in lengths[:-1]] + [GREY]
        bars = ax.barh(range(len(rows)), lengths, color=colours)
        ax.bar_label(bars, [_number(odds) for _, odds in rows], padding=3, fontsize="small", **AS_TYPED)
        ax.margins(x=0.15)
        ax.set_title(self._title(), fontsize="medium", loc="right", **AS_TYPED)
        ax.set_xlabel(f"← {short(self.against, 22)}      log-odds      {short(self.label, 22)} →", **AS_TYPED)
        return ax

    def _title(self) -> str:
        """Return the line that names both classes and the log-odds."""
        return f"{short(self.label, 30)} against {short(self.against, 30)}: log-odds {_number(self.log_odds)}"

    def _rows(self, top: int) -> list[tuple[str, float]]:
        """Return a caption and log-odds for each of the top features, for the rest, and for the baseline."""
        rows = [(self._name(feature), odds) for feature, odds in islice(self.contributions.items(), top)]
        if rest := list(self.contributions.values())[top:]:
            rows.append((f"({len(rest):,} more)", sum(rest)))
        return [*rows, ("(baseline)", self.baseline)]

    def _name(self, feature: Key) -> str:
        """Return a feature's caption: its name and value, and those of any parent."""
        given = f", given {self._with_value(self.parents[feature])}" if feature in self.parents else ""
        return self._with_value(feature) + given

    def _with_value(self, feature: Key) -> str:
        """Return the name with the feature's value or its strongest words, if it has either."""
        name = caption_of(feature)
        if words := self.words.get(feature):
            signed = [("+" if odds > 0 else "-") + short(word, 14) for word, odds in islice(words.items(), 3)]
            return f"{name}: {', '.join(signed)}"
        return f"{name} = {short(self.values[feature], 22)}" if feature in self.values else name

    def _skipped_lines(self) -> list[str]:
        """Return a line that names the skipped features, or no line if there are none."""
        names = [short(feature, 32) for feature in self.skipped[:LISTED]] + ["…"] * (len(self.skipped) > LISTED)
        return [f"Skipped: {', '.join(names)}"] if names else []


def caption_of(feature: Key) -> str:
    """Return a feature's name or position as one short line."""
    return short(f"column {feature}" if isinstance(feature, int) else feature, 32)


def _longest(rows: list[tuple[str, float]]) -> float:
    """Return the largest finite magnitude among some rows, which sets the scale of their bars."""
    longest = max((abs(odds) for _, odds in rows if math.isfinite(odds)), default=0)
    return longest if longest > 1e-9 else 1  # rounding alone must not draw a bar


def _number(odds: float) -> str:
    """Format log-odds with a sign."""
    return f"{odds:+.3f}" if abs(odds) < 1e5 else f"{odds:+.2e}"


def _width(text: str) -> int:
    """Return how many cells of a terminal a text takes."""
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else not unicodedata.combining(char) for char in text)
