"""What `AutoNB` keeps of its rows: its columns' bins and categories, a network's counts, and the fitted weights."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from .._columns.categorical import read_categories
from .._columns.kinds import IGNORE, KINDS
from .._columns.numeric import NumericKind, read_mark
from .._columns.table_statistics import read_keys
from .._statistics.network import Marginals, Network
from .._storage.values import MODERATE, Reader, Writer, check
from .._util.numbers import LARGEST
from .._util.types import Codes, Floats, Key
from .encoding import CodedColumn

STRUCTURES = ["naive", "tree", "averaged"]


@dataclass(frozen=True)
class TunedNetwork:
    """These statistics do not add up, since the bins, the structure and the weights were chosen for their own rows."""

    weights: Floats
    keys: tuple[Key, ...]  # of all the table's columns
    columns: tuple[CodedColumn, ...]  # those in use, the binned ones first
    edges: tuple[Floats, ...]  # of each binned column
    marginal_counts: Floats
    structure: str
    network: Network
    counts: Floats  # (slots, classes)
    term_weights: Floats  # one for each term, or the one temperature of an averaged network
    offsets: Floats  # of each class, from its log prior

    @property
    def features(self) -> int:
        """The number of columns, the ignored ones included."""
        return len(self.keys)

    @property
    def marginals(self) -> Marginals:
        """The counts of each column by itself."""
        return Marginals(self.network.sizes, self.marginal_counts)

    def write(self, writer: Writer) -> None:
        """Hand over the columns, the network and the weights, to be saved."""
        described: list[dict[str, object]] = [{"kind": IGNORE}] * len(self.keys)
        for position, kind, categories, mark in self.columns:
            values = None if categories is None else list(categories.values)
            described[position] = {"kind": kind, "categories": values, "decimal_mark": mark}
        writer.details |= {"keys": writer.value(list(self.keys), "A column's name"), "columns": described}
        writer.details |= {"structure": self.structure, "groups": self.network.groups}
        writer.tensor("sizes", self.network.sizes.astype(np.int32))
        writer.tensor("children", self.network.children.astype(np.int32))
        writer.tensor("parents", self.network.parents.astype(np.int32))
        writer.table("edges", np.concatenate([[], *self.edges]))
        writer.table("marginals", self.marginal_counts)
        writer.table("counts", self.counts)
        writer.table("term_weights", self.term_weights)
        writer.table("class_offsets", self.offsets)

    @classmethod
    def read(cls, reader: Reader, weights: Floats) -> Self:
        """Take back what `write` saved."""
        keys, columns, classes = read_keys(reader), _read_columns(reader), len(weights)
        sizes = reader.whole_numbers("sizes", max(1, len(columns)), 1, 1 << 30)  # with no column there is a stand-in
        check(columns or sizes[0] == 1, "there are codes but no columns")
        edges = _read_edges(reader, columns, sizes)
        children = reader.whole_numbers("children", None, 0, len(sizes) - 1)
        parents = reader.whole_numbers("parents", len(children), -1, len(columns) - 1)
        network, structure = Network(sizes, children, parents, reader.size("groups")), reader.details["structure"]
        check(structure in STRUCTURES and len(children), "the structure is unknown")
        check((structure == "averaged") == (network.groups > 0), "the structure does not fit its groups")
        marginals = reader.table("marginals", int(sizes.sum(dtype=np.int64)) + len(sizes), classes, high=MODERATE)
        counts = reader.table("counts", network.layout.slots, classes, high=MODERATE)
        term_weights = reader.table("term_weights", 1 if network.groups else len(children), high=MODERATE)
        offsets = reader.table("class_offsets", classes, low=-MODERATE, high=MODERATE)
        return cls(weights, keys, columns, edges, marginals, structure, network, counts, term_weights, offsets)


def _read_columns(reader: Reader) -> tuple[CodedColumn, ...]:
    """Return the columns in use, the binned ones first."""
    columns = []
    for position, details in enumerate(reader.details["columns"]):
        if details["kind"] != IGNORE:
            is_binned = issubclass(KINDS[details["kind"]], NumericKind) and details["categories"] is None
            categories = None if is_binned else read_categories(details)
            columns.append(CodedColumn(position, details["kind"], categories, read_mark(details)))
    # In a fit, columns of numbers with one value and gaps stand among the categorical ones, in the table's order.
    return tuple(sorted(columns, key=lambda column: column.categories is not None))


def _read_edges(reader: Reader, columns: tuple[CodedColumn, ...], sizes: Codes) -> tuple[Floats, ...]:
    """Return the edges of each binned column, after checking the sizes of the others against their categories."""
    cuts = []
    for column, size in zip(columns, sizes.tolist(), strict=False):
        if column.categories is None:
            cuts.append(size - 1)
        else:
            check(size == max(1, len(column.categories)), "the sizes are not those of the categories")
    all_edges = reader.table("edges", sum(cuts), low=-LARGEST)
    edges = tuple(all_edges[start:end] for start, end in pairwise(np.cumsum([0, *cuts])))
    check(all((own[1:] > own[:-1]).all() for own in edges), "a column's bin edges are not in order")
    return edges
