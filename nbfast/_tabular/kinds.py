"""Which kind of distribution each column gets."""

import reprlib
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, TypeAlias, get_args

from .._input import parameters as check
from .cells import Category, is_date, is_number, looks_numeric, parse_number, unwrap
from .column import Column

Kind: TypeAlias = Literal["gaussian", "categorical", "poisson", "ignore"]

MANY_NUMBERS = 20
MANY_IN_FEW_ROWS = 8  # where there are at most twice as many rows


def declared_kinds(columns: Any, keys: Sequence[Hashable]) -> dict[int, Kind]:
    """The `columns` parameter, by position."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        raise check.invalid("columns", "a dict from names or positions to kinds", columns)
    positions = {key: position for position, key in enumerate(keys)}
    kinds: dict[int, Kind] = {}
    for key, kind in columns.items():
        if key in positions:
            position = positions[key]
        elif isinstance(key, Integral) and -len(keys) <= int(key) < len(keys):
            position = int(key) % len(keys)
        else:
            raise ValueError(f"`columns` names {key!r}, but the columns of X are {reprlib.repr(list(keys))}.")
        check.choice(f"columns[{key!r}]", kind, get_args(Kind))
        if kinds.setdefault(position, kind) != kind:
            raise ValueError(f"`columns` gives column {keys[position]!r} two kinds, by its name and by its position.")
    return kinds


def infer_kind(column: Column) -> Kind:
    if column.type != "other":
        return "gaussian" if column.type == "number" else "categorical"
    values = column.meanings(unwrap)
    for distinct, value in enumerate(values):
        if is_date(value):
            complaint = "a date or time. Turn it into numbers, or declare it as 'categorical' or 'ignore' in `columns`"
            raise column.error(distinct, complaint)
    all_numeric = all(value is None or parse_number(value) is not None for value in values)
    return "gaussian" if all_numeric and any(map(is_number, values)) else "categorical"


def refuse_numbers_as_text(column: Column, earlier: Sequence[Category] = ()) -> None:
    """For an undeclared categorical column, with the categories of any earlier batches."""
    if column.type != "other":
        return
    categories = {*earlier, *column.as_categories} - {None}
    numeric = sum(looks_numeric(category) for category in categories if category is not None)
    hardly_repeats = not earlier and numeric >= max(MANY_IN_FEW_ROWS, len(column.factors.codes) / 2)
    if (numeric < MANY_NUMBERS and not hardly_repeats) or len(categories) - numeric > max(3, numeric / 10):
        return
    given = [(distinct, value) for distinct, value in enumerate(column.meanings(unwrap)) if value is not None]
    obstacles = [(distinct, value) for distinct, value in given if parse_number(value) is None]
    remedy = (
        "Tell the reader how the file writes missing values and decimals, or convert the column"
        if obstacles
        else "Convert the column, or declare it as 'gaussian' in `columns`"
    )
    for distinct, _ in (obstacles or given)[:1]:
        raise column.error(
            distinct,
            f"and so is text, though {numeric} of its {len(categories)} distinct values look like numbers. {remedy}. "
            "If they are categories, declare it as 'categorical'",
        )
