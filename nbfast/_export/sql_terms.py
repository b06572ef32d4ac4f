"""Builds single SQL expressions. A *term* is one of sqlglot's, or a plain number."""

from collections.abc import Sequence
from typing import TypeAlias

from sqlglot import exp

from .._util.types import Array

Term: TypeAlias = exp.Expression | float
LONGEST_CHAIN = 24  # of one operator. Longer ones are nested, as each link adds to the depth that engines limit


def written(term: Term) -> exp.Expression:
    """Return a term as an expression. A float gets an exponent, without which engines would take it for a decimal."""
    if isinstance(term, exp.Expression):
        return term
    text = str(abs(term))
    literal = exp.Literal(this=text if isinstance(term, int) or "e" in text else f"{text}e0", is_string=False)
    return literal if term >= 0 else exp.Paren(this=exp.Neg(this=literal))


def cast(term: Term, kind: str) -> exp.Expression:
    """Return a term as a DOUBLE, an INT, a BIGINT or TEXT."""
    return exp.Cast(this=written(term), to=exp.DataType(this=exp.DataType.Type[kind]))


def chain(operator: type[exp.Expression], terms: Sequence[Term]) -> exp.Expression:
    """Return some terms with an operator between them, in brackets."""
    if len(terms) > LONGEST_CHAIN:
        return chain(
            operator, [chain(operator, terms[at : at + LONGEST_CHAIN]) for at in range(0, len(terms), LONGEST_CHAIN)]
        )
    result = written(terms[0])
    for term in terms[1:]:
        result = operator(this=result, expression=written(term))
    return exp.Paren(this=result) if len(terms) > 1 else result


def total(*terms: Term) -> Term:
    """Return a sum, without its zeros."""
    kept: list[Term] = [term for term in terms if isinstance(term, exp.Expression)]
    constant = sum(term for term in terms if not isinstance(term, exp.Expression))
    return chain(exp.Add, [*kept, constant] if constant else kept) if kept else constant


def product(one: Term, other: Term) -> Term:
    """Return a product, without a factor of 1. One of 0 makes it 0."""
    if isinstance(other, exp.Expression):
        return chain(exp.Mul, [one, other]) if isinstance(one, exp.Expression) else product(other, one)
    if not isinstance(one, exp.Expression):
        return one * other
    return other if other == 0 else one if other == 1 else chain(exp.Mul, [one, other])


def case(pairs: Sequence[tuple[Term, Term]], default: Term | None, subject: exp.Expression | None = None) -> exp.Case:
    """Return the result of the first condition that holds, or of the first value that the subject has."""
    ifs = [exp.If(this=written(condition), true=written(result)) for condition, result in pairs]
    return exp.Case(this=subject, ifs=ifs, default=None if default is None else written(default))


def packed(numbers: Array) -> tuple[exp.Expression, int]:
    """Return numbers as one text in which each has the same width, and that width. Not all engines have arrays."""
    texts = list(map(str, numbers.tolist()))
    width = max(map(len, texts))
    return exp.Literal.string("".join(text.rjust(width) for text in texts)), width


def unpacked(text: exp.Expression, width: int, place: Term, kind: str) -> exp.Expression:
    """Return the number at a place of a packed text."""
    start = written(total(product(place, width), 1))
    return cast(exp.Substring(this=text, start=start, length=written(width)), kind)


def picked(numbers: Array, place: Term, kind: str, dialect: str) -> exp.Expression:
    """Return the number at a place of a constant list. DuckDB reads its own lists several times as fast as text."""
    if dialect != "duckdb":
        return unpacked(*packed(numbers), place, kind)
    items = exp.cast(exp.Literal.string(str(numbers.tolist())), f"{kind}[]", dialect=dialect)
    return exp.Anonymous(this="LIST_EXTRACT", expressions=[items, written(total(place, 1))])
