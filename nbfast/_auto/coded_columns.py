"""How a fitted `AutoNB` reads its table: the columns in use, and the bins or categories of their features."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from .._columns.categorical import read_categories
from .._columns.kinds import IGNORE, KINDS
from .._columns.numeric import NumericKind
from .._columns.table_statistics import read_keys
from .._columns.text import read_counts
from .._input.categories import Categories
from .._input.dates import PARTS, DateEncoder
from .._input.encoders import CategoryEncoder, Encoder
from .._input.notation import PLAIN, Notation
from .._input.tokens import Tokenization
from .._plan.text_terms import TextEncoder
from .._storage.notations import read_notation
from .._storage.values import Reader, Writer, check
from .._text.counts import TokenCounts
from .._text.plan import fixed_tokens
from .._util.numbers import LARGEST
from .._util.types import Array, Codes, Floats, Key
from .tally import Tally, read_tallies, write_tallies

WORDS_AND_PAIRS = Tokenization("unicode", (1, 2), (), lowercase=True)  # as `TextNB` has by default


class CodedColumn(NamedTuple):
    """A column in use. Unless it has categories, its features are numbers that are cut into bins."""

    position: int
    kind: str
    categories: Categories | None = None
    notation: Notation = PLAIN
    text: TokenCounts | None = None
    tally: Tally | None = None  # an older file has none

    @property
    def width(self) -> int:
        """The number of its features."""
        if self.text is not None:
            return len(self.text.weights)
        return len(PARTS) + 1 if self.kind == "datetime" else 1

    @property
    def encoder(self) -> Encoder:
        """The encoder that reads the column at prediction."""
        if self.kind == "datetime":
            return DateEncoder(self.notation.date_order, with_instant=True)
        if self.text is not None:
            formula = self.text.formula(self.text.store(WORDS_AND_PAIRS), "corrected")
            return TextEncoder(fixed_tokens(WORDS_AND_PAIRS, self.text, formula, may_be_dense=False), is_centred=True)
        kind = KINDS[self.kind]
        numbers = kind.encoder(self.notation) if issubclass(kind, NumericKind) else None
        if self.categories is not None:
            return CategoryEncoder(self.categories, numbers)
        assert numbers is not None
        return numbers

    @property
    def is_flag(self) -> bool:
        """Whether its only categories are one value and the gap."""
        return self.categories is not None and len(self.categories) <= 2 and None in self.categories.codes


@dataclass(frozen=True)
class CodedColumns:
    """All of a table's columns. If none is in use, one feature that is always missing stands in."""

    keys: tuple[Key, ...]  # of the ignored ones too
    columns: tuple[CodedColumn, ...]  # those in use, the binned ones first
    sizes: Codes  # each feature's number of codes, which is also its code for a missing value
    edges: tuple[Floats, ...]  # of each binned feature

    @property
    def positions(self) -> Array:
        """The position of each feature's column in the table."""
        return np.array([column.position for column in self.columns for _ in range(column.width)], np.intp)

    @property
    def features_by_column(self) -> list[range]:
        """The features of each column in use."""
        ends = accumulate((column.width for column in self.columns), initial=0)
        return [range(start, end) for start, end in pairwise(ends)]

    @property
    def text_firsts(self) -> list[int]:
        """The first feature of each text column."""
        placed = zip(self.columns, self.features_by_column, strict=True)
        return [own[0] for column, own in placed if column.text is not None]

    def write(self, writer: Writer) -> None:
        """Hand over the columns, to be saved."""
        described: list[dict[str, object]] = [{"kind": IGNORE}] * len(self.keys)
        for position, kind, categories, notation, text, _ in self.columns:
            part = Writer()
            if text is not None:
                part.table("weights", text.weights)
                text.write(part)
            values = None if categories is None else list(categories.values)
            described[position] = {"kind": kind, "categories": values, **notation._asdict()}
            if categories is not None and categories.joined:
                described[position]["spellings"] = dict(categories.joined)
            described[position] |= writer.add_part(f"column{position}", part)
        writer.details |= {"keys": writer.value(list(self.keys), "A column's name"), "columns": described}
        writer.tensor("sizes", self.sizes.astype(np.int32))
        writer.table("edges", np.concatenate([[], *self.edges]))
        if tallies := [column.tally for column in self.columns if column.tally is not None]:
            writer.details["has_tallies"] = True
            write_tallies(writer, tallies)

    @classmethod
    def read(cls, reader: Reader, classes: int) -> Self:
        """Take back what `write` saved."""
        keys = read_keys(reader)
        described = enumerate(reader.details["columns"])
        columns = [_read_column(reader, j, classes) for j, details in described if details["kind"] != IGNORE]
        columns.sort(key=lambda column: column.categories is not None)
        if reader.details.get("has_tallies"):
            known = [column.categories for column in columns]
            tallies = read_tallies(reader, [None if own is None else len(own) - (None in own.codes) for own in known])
            columns = [column._replace(tally=tally) for column, tally in zip(columns, tallies, strict=True)]
        sizes = reader.whole_numbers("sizes", max(1, sum(column.width for column in columns)), 1, 1 << 30)
        check(columns or sizes[0] == 1, "there are codes but no columns")
        counted = [max(1, len(column.categories)) for column in columns if column.categories is not None]
        binned = len(sizes) - len(counted) if columns else 0
        check(not columns or sizes[binned:].tolist() == counted, "the sizes are not those of the categories")
        ends = np.cumsum([0, *(sizes[:binned] - 1).tolist()])
        all_edges = reader.table("edges", int(ends[-1]), low=-LARGEST)
        edges = tuple(all_edges[start:end] for start, end in pairwise(ends))
        check(all((own[1:] > own[:-1]).all() for own in edges), "a column's bin edges are not in order")
        return cls(keys, tuple(columns), sizes, edges)


@dataclass(frozen=True)
class CodedStatistics:
    """What all of `AutoNB`'s structures keep. They do not add up, since they were chosen for their own rows."""

    weights: Floats
    coded: CodedColumns

    @property
    def features(self) -> int:
        """The number of columns, the ignored ones included."""
        return len(self.coded.keys)

    @property
    def keys(self) -> tuple[Key, ...]:
        """The columns' names, or their positions if they have none."""
        return self.coded.keys


def _read_column(reader: Reader, position: int, classes: int) -> CodedColumn:
    """Return one stored column that is in use."""
    details = reader.details["columns"][position]
    if details["kind"] == "text":
        with reader.part(f"column{position}", details) as part:
            text = read_counts(part, part.table("weights", classes), WORDS_AND_PAIRS, is_corrected=True)
        return CodedColumn(position, "text", text=text)
    is_binned = details["kind"] == "datetime" or (details["kind"] != "categorical" and details["categories"] is None)
    categories = None if is_binned else read_categories(details)
    if categories is not None and (spellings := details.get("spellings")):
        check(all(type(code) is int and 0 <= code < len(categories) for code in spellings.values()), "a code is absent")
        categories = Categories(categories.values, tuple(spellings.items()))
    return CodedColumn(position, details["kind"], categories, read_notation(details))
