"""Lays named expressions out as one query: a chain of steps, each of which passes on only what is still needed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlglot import exp

# These would copy an expression into each of its uses, unless its step is materialized. They also limit its columns.
MOST_COLUMNS = {"postgres": 1600, "sqlite": 2000}
SOURCE = "source"  # the alias of what each step reads


class Named(NamedTuple):
    """A column of a step."""

    expression: exp.Expression
    step: int
    reads: set[str]
    join: exp.Join | None


def quoted(name: str) -> exp.Identifier:
    """Return a name that is taken exactly as it is."""
    return exp.to_identifier(name, quoted=True)


class Query:
    """Collects the columns, and the tables of constants that they read."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.named: dict[str, Named] = {}
        self.constant_tables: list[exp.CTE] = []

    def name(self, expression: exp.Expression, join: exp.Join | None = None) -> exp.Column:
        """Return a column that holds an expression, which may read a joined table."""
        reads = self._reads([expression] if join is None else [expression, join])
        name = f"_v{len(self.named)}"
        self.named[name] = Named(expression, 1 + max((self.named[one].step for one in reads), default=0), reads, join)
        return exp.column(name)

    def constant_table(self, columns: Sequence[str], content: Sequence[Sequence[exp.Expression]] | exp.Select) -> str:
        """Add a table with the given rows, or those of a query, and return its name."""
        name = f"nbfast_table_{len(self.constant_tables)}"
        if not isinstance(content, exp.Select):
            alias = exp.TableAlias(this=exp.to_identifier("given"))
            values = exp.Values(expressions=[exp.Tuple(expressions=list(row)) for row in content], alias=alias)
            content = exp.Select(expressions=[exp.Star()]).from_(values, copy=False)
        self.constant_tables.append(self._common_table(name, content, columns))
        return name

    def text(self, table: Sequence[str], results: Sequence[tuple[str, exp.Expression]]) -> str:
        """Return the query that gives some named results for each row of a table, whose name has up to three parts."""
        last_steps = self._last_steps(results)
        joins: defaultdict[int, dict[int, exp.Join]] = defaultdict(dict)
        columns: defaultdict[int, list[exp.Expression]] = defaultdict(list)
        for name, (expression, step, _, join) in self.named.items():
            if name in last_steps:
                columns[step].append(exp.Alias(this=expression, alias=exp.to_identifier(name)))
                joins[step] |= {} if join is None else {id(join): join}
                for later in range(step + 1, last_steps[name]):
                    columns[later].append(exp.column(name))
        source = exp.Table(**dict(zip(("this", "db", "catalog"), map(quoted, reversed(table)), strict=False)))
        steps = []
        for step in sorted(columns):
            if len(columns[step]) > (most := MOST_COLUMNS.get(self.dialect, len(columns[step]))):
                raise ValueError(f"The query needs {len(columns[step]):,} columns, and {self.dialect} allows {most:,}.")
            select = exp.Select(expressions=columns[step], joins=list(joins[step].values()))
            steps.append(self._common_table(f"nbfast_step_{step}", select.from_(source.as_(SOURCE), copy=False)))
            source = exp.table_(steps[-1].alias)
        select = exp.Select(
            expressions=[exp.Alias(this=expression, alias=quoted(name)) for name, expression in results]
        )
        select.from_(source.as_(SOURCE), copy=False).set("with_", exp.With(expressions=self.constant_tables + steps))
        return select.sql(self.dialect)

    def _last_steps(self, results: Sequence[tuple[str, exp.Expression]]) -> dict[str, int]:
        """Return the last step that reads each column that the results need. They are a step themselves."""
        needed = self._reads(expression for _, expression in results)
        last_steps = dict.fromkeys(needed, 1 + max(self.named[name].step for name in needed))
        for name, (_, step, reads, _) in reversed(self.named.items()):
            if name in last_steps:
                last_steps |= {one: max(step, last_steps.get(one, 0)) for one in reads}
        return last_steps

    def _reads(self, expressions: Iterable[exp.Expression]) -> set[str]:
        """Return the named columns that some expressions read."""
        columns = (column for expression in expressions for column in expression.find_all(exp.Column))
        return {column.name for column in columns if not column.table and column.name in self.named}

    def _common_table(self, name: str, select: exp.Select, columns: Sequence[str] = ()) -> exp.CTE:
        """Return one part of the WITH clause."""
        alias = exp.TableAlias(this=exp.to_identifier(name), columns=list(map(exp.to_identifier, columns)))
        return exp.CTE(this=select, alias=alias, materialized=self.dialect in MOST_COLUMNS or None)
