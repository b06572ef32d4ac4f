"""Writes a plan as one SQL query. sqlglot quotes the names and values, and spells it in each dialect."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import numpy as np

try:
    import sqlglot
    from sqlglot import exp
except ImportError as error:
    raise ImportError('to_sql needs sqlglot: pip install "nbfast[sql]"') from error

from .._input import parameters as check
from .._plan.corrected import CorrectionTables
from .._plan.plan import Plan
from .._plan.rule import ActionRule
from .._util.numbers import LARGEST
from .._util.types import Array, Floats, Unchecked
from .graph import Graph, Operand, Operation, Values
from .program import of_one_type, outputs_of
from .sql_corrections import corrections
from .sql_query import SOURCE, Query, quoted
from .sql_terms import LONGEST_CHAIN, Term, case, cast, chain, picked, product, total, written

LONGEST_CASE, LONGEST_PACKED = 64, 512  # Longer lists become tables that are joined.
OPERATIONS: dict[Operation, Callable[..., Term]] = {
    "add": total,
    "subtract": lambda one, other: (
        chain(exp.Sub, [one, other]) if isinstance(other, exp.Expression) else total(one, -other)
    ),
    "multiply": product,
    "divide": lambda one, other: chain(exp.Div, [cast(one, "DOUBLE"), other]),
    "greater": lambda *terms: chain(exp.GT, terms),
    "at least": lambda *terms: chain(exp.GTE, terms),
    "equal": lambda *terms: chain(exp.EQ, terms),
    "and": lambda *terms: chain(exp.And, terms),
    "where": lambda condition, one, other: case([(condition, one)], other),
    "is missing": lambda term: chain(exp.Is, [term, exp.Null()]),
    "floor": lambda term: exp.Floor(this=written(term)),
    "exp": lambda term: exp.Exp(this=cast(term, "DOUBLE")),
    "log": lambda term: exp.Ln(this=cast(term, "DOUBLE")),
}


def to_sql(plan: Plan, rule: ActionRule | None, table: Unchecked, dialect: Unchecked, keep: Unchecked) -> str:
    """Return the query that scores a table."""
    dialect = check.choice("dialect", dialect, [known.value for known in sqlglot.Dialects if known.value])
    parts = table.split(".") if isinstance(table, str) else table
    if not (_are_names(parts) and 1 <= len(parts) <= 3):
        raise check.invalid("table", "a name such as 'customers' or 'sales.customers', or a list of its parts", table)
    kept = [keep] if isinstance(keep, str) else keep
    if not _are_names(kept):
        raise check.invalid("keep", "a list of column names", keep)
    names = [*kept, "label", *(f"p_{label}" for label in plan.labels)]
    if len(set(names)) < len(names):
        raise ValueError(f"The query would have two columns named {next(n for n in names if names.count(n) > 1)!r}.")

    graph = SqlGraph(dialect)
    chances, preferences, answers = outputs_of(plan, rule, graph, reads_any_as_text=True)
    is_best = preferences >= preferences.max().named()
    literals: list[Unchecked] = [exp.convert(answer) for answer in of_one_type(answers)]
    label = case(list(zip(is_best.content, literals, strict=True)), None)
    results = [*(graph.query.name(_column(name)) for name in kept), label, *map(written, chances.content)]
    return graph.query.text(parts, list(zip(names, results, strict=True)))


def _are_names(names: Unchecked) -> bool:
    """Return whether something is a list of texts that are not empty."""
    return isinstance(names, list | tuple) and all(isinstance(name, str) and name for name in names)


def _column(name: str) -> exp.Column:
    """Return a column of the user's table. Without the table's name, SQLite would take an absent one for text."""
    return exp.Column(this=quoted(name), table=exp.to_identifier(SOURCE))


class SqlGraph(Graph):
    """The content of its values is an array of terms."""

    def __init__(self, dialect: str) -> None:
        self.query = Query(dialect)

    def _values(self, terms: Sequence[Term] | Sequence[Sequence[Term]] | Array | Term) -> Values:
        """Return the values that some terms are."""
        content = np.array(terms, object)
        return Values(self, content.shape, content)

    def numbers(self, names: Sequence[str]) -> Values:
        """NaN and infinity fail the comparison, and become NULL."""
        numbers = [cast(_column(name), "DOUBLE") for name in names]
        return self._values([case([(chain(exp.LTE, [exp.Abs(this=x), LARGEST]), x)], None) for x in numbers]).named()

    def seconds(self, name: str) -> Values:
        seconds: exp.Expression = exp.TimeToUnix(this=_column(name))
        if self.query.dialect == "sqlite":  # for which sqlglot has no spelling
            seconds = exp.Anonymous(this="STRFTIME", expressions=[exp.Literal.string("%s"), _column(name)])
        return self._values([cast(seconds, "DOUBLE")]).named()

    def text_code(self, name: str, codes: Mapping[str, int]) -> Values:
        text = exp.Coalesce(this=exp.Trim(this=cast(_column(name), "TEXT")), expressions=[exp.Literal.string("")])
        keys = {exp.Literal.string(key): code for key, code in codes.items() if key == key.strip(" ")}
        return self._code(self.query.name(text), list(keys.items()), -1)

    def number_code(self, number: Values, codes: Mapping[float, int], default: int) -> Values:
        return self._code(cast(number.content[0], "DOUBLE"), list(codes.items()), default)

    def _code(self, key: exp.Expression, codes: Sequence[tuple[Term, int]], default: int) -> Values:
        """Return the code of a key."""
        if len(codes) > LONGEST_CASE:
            (code,) = self._join(key, codes)
            return self._values([exp.Coalesce(this=code, expressions=[written(default)])]).named()
        return self._values([case(codes, default, key) if codes else default]).named()

    def _join(self, key: exp.Expression, rows: Sequence[Sequence[Term]]) -> list[exp.Expression]:
        """Return the other fields of the row that begins with a key."""
        fields = [f"field{number}" for number in range(len(rows[0]))]
        table = self.query.constant_table(fields, [list(map(written, row)) for row in rows])
        join = exp.Join(this=exp.table_(table), side="LEFT", on=exp.column(fields[0], table).eq(key))
        return [self.query.name(exp.column(field, table), join) for field in fields[1:]]

    def constants(self, numbers: Floats) -> Values:
        return self._values([cast(number, "DOUBLE") for number in numbers.tolist()])

    def apply(self, operation: Operation, *operands: Operand) -> Values:
        arrays = [one.content if isinstance(one, Values) else np.asarray(one).astype(object) for one in operands]
        return self._values(np.frompyfunc(OPERATIONS[operation], len(arrays), 1)(*arrays))

    def take(self, values: Values, places: Array) -> Values:
        return self._values(values.content[places])

    def joined(self, parts: Sequence[Values]) -> Values:
        return self._values(np.concatenate([part.content for part in parts]))

    def reshape(self, values: Values, shape: tuple[int, ...]) -> Values:
        return self._values(values.content.reshape(shape))

    def reduce(self, values: Values, how: Literal["sum", "max"]) -> Values:
        reduced = [(total if how == "sum" else _largest)(*own) for own in values.content.reshape(len(values), -1).T]
        return self.reshape(self._values(reduced), values.shape[1:])

    def times_matrix(self, vector: Values, matrix: Floats) -> Values:
        return (vector.upright() * matrix).sum()

    def bins(self, numbers: Values, edges: Sequence[Floats]) -> Values:
        return self._values([_bin(number, own.tolist(), 0) for number, own in zip(numbers.content, edges, strict=True)])

    def look_up(self, codes: Values, tables: Sequence[Array]) -> Values:
        return self._values(
            [self._row(cast(code, "INT"), own) for code, own in zip(codes.content, tables, strict=True)]
        )

    def _row(self, code: exp.Expression, table: Array) -> list[Term]:
        """Return the row of a table that a code picks."""
        kind = "DOUBLE" if table.dtype.kind == "f" or table.dtype.itemsize > 1 else "INT"
        if len(table) > LONGEST_PACKED and table.any():
            return [cast(one, kind) for one in self._join(code, [[n, *row] for n, row in enumerate(table.tolist())])]
        return [picked(own, code, kind, self.query.dialect) if own.any() else 0 for own in table.T]

    def corrections(self, tables: CorrectionTables, used: Array, read: Values, is_unknown: Values) -> Values:
        return self._values(corrections(self.query, tables, used, read.content, is_unknown.content))

    def named(self, values: Values) -> Values:
        def name(term: Term) -> Term:
            """Name a term, unless it is a number or has a name."""
            is_simple = not isinstance(term, exp.Expression) or isinstance(term, exp.Column)
            return term if is_simple else self.query.name(written(term))

        return self._values(np.frompyfunc(name, 1, 1)(values.content))


def _largest(*terms: Term) -> Term:
    """Return the largest of some terms. Engines limit a function's arguments."""
    if len(terms) > LONGEST_CHAIN:
        return _largest(*(_largest(*terms[at : at + LONGEST_CHAIN]) for at in range(0, len(terms), LONGEST_CHAIN)))
    return exp.Greatest(this=written(terms[0]), expressions=list(map(written, terms[1:]))) if terms[1:] else terms[0]


def _bin(number: Term, edges: list[float], first: int) -> Term:
    """Return `first` plus the number of edges below a number, by a search that cuts them in four each time."""
    step = len(edges) // 4 + 1
    bins = [
        _bin(number, edges[at : at + step - 1], first + at) if step > 1 else first + at
        for at in range(0, len(edges) + 1, step)
    ]
    pairs = [(chain(exp.LTE, [number, edge]), own) for edge, own in zip(edges[step - 1 :: step], bins, strict=False)]
    return case(pairs, bins[-1]) if pairs else bins[-1]
