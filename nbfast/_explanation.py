"""Why a model chose one label over another."""

import math
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from ._html import html_table, short

SHOWN = 15


class Evidence(NamedTuple):
    """What a model says about one row, as log-odds of one class against another."""

    baseline: float
    terms: Iterable[tuple[Hashable, Any, float]]  # feature, its value or None, log-odds
    skipped: Iterable[Hashable] = ()
    parents: Mapping[Hashable, Hashable] = {}


@dataclass(frozen=True, repr=False)
class Explanation:
    """`baseline` plus the values of `contributions` is log P(label) - log P(against).

    Attributes
    ----------
    label, against
        The prediction, and the class that it is compared with.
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
    """

    label: Any
    against: Any
    baseline: float
    contributions: dict[Any, float]
    skipped: list[Any]
    values: dict[Any, Any] = field(default_factory=dict)
    parents: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, label: Any, against: Any, evidence: Evidence) -> "Explanation":
        odds: dict[Hashable, float] = {}
        values = {}
        for feature, value, term in evidence.terms:
            odds[feature] = odds.get(feature, 0.0) + term  # a frame may repeat a name
            if value is not None:
                values[feature] = value
        ordered = dict(sorted(odds.items(), key=lambda item: -abs(item[1])))
        return cls(
            label, against, float(evidence.baseline), ordered, list(evidence.skipped), values, dict(evidence.parents)
        )

    @property
    def log_odds(self) -> float:
        """log P(label) - log P(against)"""
        return self.baseline + sum(self.contributions.values())

    def __repr__(self) -> str:
        rows = self._rows(SHOWN)
        width = max(_width(name) for name, _ in rows)
        longest = _longest(rows)
        lines = [self._title()]
        for name, odds in rows:
            bar = ("+" if odds > 0 else "-") * round(20 * min(1, abs(odds) / longest))
            lines.append(f"  {name}{' ' * (width - _width(name))} {_number(odds):>10}  {bar}".rstrip())
        return "\n".join(lines + self._skipped_lines())

    def _repr_html_(self) -> str:
        rows = [(name, _number(odds)) for name, odds in self._rows(SHOWN)]
        return html_table(". ".join([self._title(), *self._skipped_lines()]), ["", "log-odds"], rows)

    def plot(self, ax: Any = None, top: int = SHOWN) -> Any:
        """Draw the `top` contributions, the rest and the baseline as bars, and return matplotlib's axes."""
        rows = self._rows(top)
        if ax is None:
            try:
                from matplotlib import pyplot
            except ImportError as error:
                raise ImportError("plot() needs matplotlib: pip install matplotlib") from error
            ax = pyplot.subplots(figsize=(9, 1.3 + 0.3 * len(rows)), layout="constrained")[1]
        longest = _longest(rows)
        lengths = [odds if math.isfinite(odds) else math.copysign(1.2 * longest, odds) for _, odds in rows]
        colours = ["#0072B2" if odds > 0 else "#D55E00" for odds in lengths[:-1]] + ["#888888"]
        bars = ax.barh(range(len(rows)), lengths, color=colours)
        as_typed = {"parse_math": False, "usetex": False}
        ax.bar_label(bars, [_number(odds) for _, odds in rows], padding=3, fontsize="small", **as_typed)
        ax.set_yticks(range(len(rows)), [name for name, _ in rows], **as_typed)
        ax.set_ylim(len(rows) - 0.4, -0.6)
        ax.use_sticky_edges = False
        ax.margins(x=0.15)
        ax.axvline(0, color="black", linewidth=0.8)
        ax.spines[["top", "right"]].set_visible(False)
        ax.set_title(self._title(), fontsize="medium", loc="right", **as_typed)
        ax.set_xlabel(f"← {short(self.against, 22)}      log-odds      {short(self.label, 22)} →", **as_typed)
        return ax

    def _title(self) -> str:
        return f"{short(self.label, 30)} against {short(self.against, 30)}: log-odds {_number(self.log_odds)}"

    def _rows(self, top: int) -> list[tuple[str, float]]:
        rows = [(self._name(feature), odds) for feature, odds in islice(self.contributions.items(), top)]
        if rest := list(self.contributions.values())[top:]:
            rows.append((f"({len(rest):,} more)", sum(rest)))
        return [*rows, ("(baseline)", self.baseline)]

    def _name(self, feature: Hashable) -> str:
        given = f", given {self._with_value(self.parents[feature])}" if feature in self.parents else ""
        return self._with_value(feature) + given

    def _with_value(self, feature: Hashable) -> str:
        name = short(f"column {feature}" if isinstance(feature, int) else feature, 32)
        return f"{name} = {short(self.values[feature], 22)}" if feature in self.values else name

    def _skipped_lines(self) -> list[str]:
        names = [short(feature, 32) for feature in self.skipped[:SHOWN]] + ["…"] * (len(self.skipped) > SHOWN)
        return [f"Skipped: {', '.join(names)}"] if names else []


def _longest(rows: list[tuple[str, float]]) -> float:
    return max((abs(odds) for _, odds in rows if math.isfinite(odds)), default=0) or 1


def _number(odds: float) -> str:
    return f"{odds:+.3f}" if abs(odds) < 1e5 else f"{odds:+.2e}"


def _width(text: str) -> int:
    """In the cells of a terminal."""
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else not unicodedata.combining(char) for char in text)
