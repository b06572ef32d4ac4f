"""A text model for serving alone: its strongest weights in 8 bits each, and none of its counts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from .. import _core
from .._storage.values import MODERATE, Reader, Writer, check
from .._util.types import Array, Codes, Floats
from .cells import Cells, records
from .corpus import Features
from .counts import NO_THETA, TokenCounts, Tuning, checked_vocabulary, read_weighting, write_weighting

LEVELS = 127  # of each sign. They are spaced as squares, since most weights are small
USUAL_FEATURES = 50_000  # that are kept if no size is asked for


@dataclass(frozen=True)
class CompactWeights(TokenCounts):
    """Each cell holds its lift in place of a count. The nodes are in the order of `_in_order`."""

    constants: Floats = field(kw_only=True)  # as the full model's formula had them
    largest: float = field(kw_only=True)  # the lift of the highest level

    def check_can_change(self) -> None:
        raise ValueError("A compact model has no counts, so it cannot change. Change the full model, and compact that.")

    def formula(
        self,
        store: _core.CellStore,
        model: str,
        class_prior: Floats | None = None,
        *,
        calibrate: bool = False,
        order: Codes | None = None,
    ) -> _core.Formula:
        return _core.Formula(store, "compact", self.tuning, None, calibrate, NO_THETA, 1, None, self.constants)

    def write(self, writer: Writer) -> None:
        """Hand over the model, to be saved. A table's zeros take a bit each, so most numbers are made to be 0."""
        text, parts = self.known.vocabulary.export()
        tokens = int(np.count_nonzero(parts[:, 0] < 0))
        writer.tensor("tokens", text)
        writer.table("token_sizes", parts[:tokens, 1].astype(float))
        writer.table("prefix_steps", np.diff(parts[tokens:, 0], prepend=0).astype(float))
        writer.table("last_tokens", parts[tokens:, 1].astype(float))
        writer.tensor("is_feature", np.packbits(self.known.is_feature))
        writer.table("further_cells", np.diff(self.counts.starts) - 1.0)
        writer.table("cell_labels", self.counts.cells["label"].astype(float))
        writer.tensor("cell_levels", _levels(self.counts.cells["count"], self.largest))
        writer.table("constants", self.constants)
        write_weighting(writer, self.weighting)
        writer.details["compact"] = {"tokens": tokens, "ngrams": len(parts) - tokens, "largest": self.largest}
        writer.details |= {"alpha": self.tuning.alpha, "temperature": self.tuning.temperature}

    @classmethod
    def read(cls, reader: Reader, weights: Floats, *, is_corrected: bool) -> Self:
        """Take back what `write` saved."""
        own = Reader({}, reader.details["compact"])
        tokens, ngrams, largest = own.size("tokens"), own.size("ngrams"), own.number("largest", 0, MODERATE)
        text = reader.tensor("tokens", np.uint8)
        sizes = reader.table("token_sizes", tokens, high=text.size)
        steps, lasts = (reader.table(name, ngrams, high=tokens + ngrams) for name in ("prefix_steps", "last_tokens"))
        check(steps.sum() <= tokens + ngrams, "an n-gram points outside the vocabulary")
        parts = np.column_stack([np.append(np.full(tokens, -1), steps.cumsum()), np.append(sizes, lasts)])
        known = Features(checked_vocabulary(text, parts.astype(np.int32)), reader.bits("is_feature", len(parts)))
        starts = np.append(0, (reader.table("further_cells", len(known), high=len(weights) - 1) // 1 + 1).cumsum())
        levels = reader.tensor("cell_levels", np.int8)
        check(levels.shape == (starts[-1],), "its cells lack their weights")
        cells = records(_lifts(levels, largest), reader.table("cell_labels", len(levels), high=len(weights) - 1))
        constants = reader.table("constants", 5, len(weights), low=-np.inf, high=MODERATE)
        check(np.isfinite(constants[-1]).all() and (constants.max(axis=1) > -np.inf).all(), "no class is possible")
        return cls(
            Cells(weights, starts.astype(np.uint32), cells).checked(),
            known,
            read_weighting(reader, len(known), is_corrected=is_corrected),
            Tuning(reader.number("alpha", 0, 1e300), reader.number("temperature", 1 / MODERATE, MODERATE)),
            constants=constants,
            largest=largest,
        )


def compacted(
    counted: TokenCounts, formula: _core.Formula, max_bytes: int | None, size_of: Callable[[CompactWeights], int]
) -> CompactWeights:
    """Return the weights that are worth the most, and whose file has at most so many bytes.

    A weight is worth its size times the root of its feature's count. By either alone, up to 2.8 points are lost.
    """
    columns, labels, lifts = formula.cell_lifts()
    lifts = _centred(lifts, counted.counts)
    is_compact = isinstance(counted, CompactWeights)  # whose counts are gone, with its rare words
    totals = np.ones(counted.features) if is_compact else counted.counts.feature_totals()
    is_allowed = np.ones(len(lifts), bool) if is_compact else ~_is_rare(counted, totals)[columns]
    largest = float(np.abs(lifts[is_allowed]).max(initial=0))
    levels = _levels(lifts * is_allowed, largest)
    useful = np.flatnonzero(levels)
    ranked = useful[np.argsort(-np.abs(lifts[useful]) * np.sqrt(totals[columns[useful]]), kind="stable")]

    def with_cells(kept: Array) -> CompactWeights:
        """Return the model of some of the cells."""
        cells = records(_lifts(levels[kept], largest), labels[kept])
        counts = Cells.gathered(counted.weights, columns[kept], cells, counted.features)
        whole = CompactWeights(
            counts, counted.known, counted.weighting, counted.tuning, constants=formula.constants, largest=largest
        )
        return _in_order(whole.selected(np.diff(counts.starts) > 0))

    if max_bytes is None:
        places = np.sort(np.unique(columns[ranked], return_index=True)[1])  # of each feature's best cell
        return with_cells(ranked[np.isin(columns[ranked], columns[ranked[places[:USUAL_FEATURES]]])])
    best = with_cells(ranked[:0])
    if size_of(best) > max_bytes:
        raise ValueError(f"max_bytes must be at least {size_of(best):,} for this model's classes and parameters.")
    fitting = 0
    too_many = min(len(ranked), max_bytes) + 1  # a cell takes over a byte
    tried = too_many - 1
    while too_many - fitting > 1 + fitting // 200:
        if size_of(model := with_cells(ranked[:tried])) <= max_bytes:
            best, fitting = model, tried
        else:
            too_many = tried
        tried = (fitting + too_many) // 2
    return best


def _is_rare(counted: TokenCounts, totals: Floats) -> Array:
    """Return whether each feature shows what only one text had: it is such a word or piece, or has such a word."""
    known = counted.known
    if (idf := counted.weighting.idf) is not None:
        is_single = idf == idf.max()
    else:
        is_single = totals < 1.001 * (1 if counted.corrections is None else counted.corrections.unit)
    orders = known.vocabulary.orders()
    if orders[known.nodes].min(initial=1) > 1:  # no word has a count of its own
        return np.asarray(is_single)
    is_rare = np.zeros(len(orders), bool)
    is_rare[known.nodes] = is_single
    parts = known.vocabulary.export()[1]
    for order in range(2, orders.max(initial=1) + 1):
        is_rare[orders == order] = is_rare[parts[orders == order]].any(axis=1)
    return is_rare[known.nodes]


def _centred(lifts: Floats, counts: Cells) -> Floats:
    """Take the median off each feature that has a cell in every class. That changes no odds, and saves a cell."""
    classes = len(counts.weights)
    cells = counts.starts[:-1][np.diff(counts.starts) == classes, None] + np.arange(classes)
    centred = lifts.copy()
    centred[cells] -= np.sort(lifts[cells], axis=1)[:, (classes - 1) // 2, None]
    return centred


def _levels(lifts: Floats, largest: float) -> Array:
    """Return the nearest level to each lift."""
    return np.asarray(np.rint(LEVELS * np.sign(lifts) * np.sqrt(np.abs(lifts) / (largest or 1))), np.int8)


def _lifts(levels: Array, largest: float) -> Floats:
    """Return the lift of each level."""
    roots = levels / LEVELS
    return np.asarray(largest * roots * np.abs(roots))


def _in_order(model: CompactWeights) -> CompactWeights:
    """Put the tokens first, and the n-grams in the order of their prefixes. Their numbers are then small."""
    text, parts = model.known.vocabulary.export()
    orders = model.known.vocabulary.orders()
    nodes = np.flatnonzero(orders == 1)  # the old number of each
    numbers = np.zeros(len(parts), np.int32)  # the reverse
    for order in range(2, orders.max(initial=1) + 1):
        numbers[nodes] = np.arange(len(nodes))
        own = np.flatnonzero(orders == order)
        parts[own] = numbers[parts[own]]
        nodes = np.append(nodes, own[parts[own, 0].argsort(kind="stable")])
    known = Features(_core.Vocabulary(text, parts[nodes]), model.known.is_feature[nodes])
    columns = model.known.columns_of(nodes[known.is_feature].astype(np.int32))
    idf = None if model.weighting.idf is None else model.weighting.idf[columns].astype(np.float32).astype(np.float64)
    return replace(
        model, counts=model.counts.selected(columns), known=known, weighting=model.weighting._replace(idf=idf)
    )
