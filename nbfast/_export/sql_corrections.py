"""The correction tables in SQL. A row that has an unknown value also takes a slower subquery, which averages cells."""

from collections.abc import Sequence

import numpy as np
from sqlglot import exp

from .. import _core
from .._plan.corrected import CorrectionTables
from .._util.types import Array
from .sql_query import Query
from .sql_terms import Term, case, cast, chain, packed, picked, product, total, unpacked, written

MOST_MASK_BITS = 62


def corrections(
    query: Query, tables: CorrectionTables, used: Array, read: Sequence[Term], is_unknown: Sequence[Term]
) -> list[Term]:
    """Return the sum of the cells for each output, given the byte of each used input and whether it is unknown."""
    places = used.searchsorted(tables.inputs)
    sizes = [int(tables.bytes[one].max()) + 1 for one in used]
    cells = []
    for own_places, answers in zip(places.tolist(), tables.answers, strict=True):
        bits = [_answer(read[at], own[: sizes[at]]) for at, own in zip(own_places, answers, strict=True)]
        placed_bits = [product(bit, 1 << level) for level, bit in enumerate(bits)]
        cells.append(query.name(chain(exp.BitwiseOr, placed_bits)))  # a sum would be checked for overflow
    is_open = query.name(chain(exp.Or, is_unknown))
    all_cells = query.name(case([(is_open, _as_text([total(cell, 100) for cell in cells]))], None))
    unknowns = query.name(case([(is_open, _as_text([cast(flag, "INT") for flag in is_unknown]))], None))
    changes = _changes(query, tables, places, all_cells, unknowns)
    sums = []
    for output, change in enumerate(changes):
        placed = zip(tables.cells[:, :, output], cells, strict=True)
        found = [picked(own, cell, "INT", query.dialect) for own, cell in placed]
        change = exp.Coalesce(this=case([(is_open, change)], None), expressions=[written(0)])
        sums.append(product(cast(total(*found, change), "DOUBLE"), 1 / _core.CELL_SCALE))
    return sums


def _answer(byte: Term, answers: Array) -> Term:
    """Return 1 or 0 for a test, given its answer for each byte."""
    changes = (np.flatnonzero(answers[1:] != answers[:-1]) + 1).tolist()
    if not changes:
        return int(answers[0])
    if len(changes) == 1:
        return cast(chain(exp.LT if answers[0] else exp.GTE, [byte, changes[0]]), "INT")
    if len(answers) > MOST_MASK_BITS:
        return unpacked(*packed(answers.astype(int)), byte, "INT")
    mask = cast(sum(1 << place for place in np.flatnonzero(answers).tolist()), "BIGINT")
    return cast(chain(exp.BitwiseAnd, [chain(exp.BitwiseRightShift, [mask, byte]), 1]), "INT")


def _as_text(numbers: Sequence[Term]) -> exp.Expression:
    """Pack whole numbers that all have as many digits."""
    return chain(exp.DPipe, [cast(number, "TEXT") for number in numbers])


def _changes(
    query: Query, tables: CorrectionTables, places: Array, all_cells: exp.Expression, unknowns: exp.Expression
) -> list[exp.Expression]:
    """Return a subquery for each output, which adds up how each table's mean cell differs from the row's own cell.

    The cells that a row might be in are its own with each subset of its open bits flipped.
    """
    count, depth = places.shape
    numbers = query.constant_table(["n"], [[written(number)] for number in range(1 << depth)])
    subsets = query.constant_table(
        ["open_bits", "flips"],
        exp.select("a.n", "b.n").from_(f"{numbers} AS a").join(f"{numbers} AS b", on="a.n & b.n = b.n AND a.n > 0"),
    )
    columns = {"weights": tables.cell_weights.astype(int)}
    columns |= {f"cells{output}": tables.cells[:, :, output] for output in range(tables.cells.shape[2])}
    texts = {name: packed(own.ravel()) for name, own in columns.items()}
    rows = []
    for table in range(count):
        own = [text.name[table * width << depth : (table + 1) * width << depth] for text, width in texts.values()]
        rows.append([*map(written, [table, *places[table].tolist()]), *map(exp.Literal.string, own)])
    levels = [f"input{level}" for level in range(depth)]
    constants = query.constant_table(["place", *levels, *columns], rows)

    def field(name: str, cell: Term) -> exp.Expression:
        """Return a cell's weight or value in the table at hand."""
        return unpacked(exp.column(name, "t"), texts[name][1], cell, "DOUBLE")

    def summed(term: Term) -> exp.Expression:
        """Return a sum over the rows."""
        return exp.Sum(this=written(term))

    flags = [unpacked(unknowns, 1, exp.column(name, "t"), "INT") for name in levels]
    open_bits = total(*(product(flag, 1 << level) for level, flag in enumerate(flags)))
    own_cell = total(unpacked(all_cells, 3, exp.column("place", "t"), "INT"), -100)
    flips = exp.column("flips", "s")
    cell = chain(exp.Sub, [chain(exp.BitwiseOr, [own_cell, flips]), chain(exp.BitwiseAnd, [own_cell, flips])])
    weight = total(field("weights", cell), 1e-20)  # cells without rows are all 0
    changes: list[exp.Expression] = []
    for name in list(columns)[1:]:
        difference = chain(exp.Sub, [field(name, cell), field(name, own_cell)])
        mean = chain(exp.Div, [summed(product(weight, difference)), summed(weight)])
        by_table = exp.select(mean.as_("change")).from_(f"{constants} AS t")
        by_table = by_table.join(f"{subsets} AS s", on=exp.column("open_bits", "s").eq(open_bits)).group_by("t.place")
        changes.append(exp.select(summed(exp.column("change", "m"))).from_(by_table.subquery("m")).subquery())
    return changes
