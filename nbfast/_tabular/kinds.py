"""Which kind of distribution each column gets."""

import math
import reprlib
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, TypeAlias, get_args

from .._input import parameters as check
from .cells import Category, is_date, is_number, looks_numeric, parse_number, unwrap
from .column import Column

Kind: TypeAlias = Literal["gaussian", "categorical", "poisson", "ignore"]

DATE = "a date or time. Turn it into numbers, or declare it as 'categorical' or 'ignore' in `columns`"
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
            raise column.error(distinct, DATE)
    all_numeric = all(value is None or parse_number(value) is not None for value in values)
    return "gaussian" if all_numeric and any(map(is_number, values)) else "categorical"


def kind_of_dtype(name: Hashable, dtype: Any) -> Kind:
    """For data that is not at hand."""
    if dtype.kind in "mM":
        raise ValueError(f"Column {name!r} holds {dtype}, {DATE}.")
    return "gaussian" if dtype.kind in "iuf" or dtype.name.startswith("decimal") else "categorical"


def refuse_numbers_as_text(column: Column, earlier: Sequence[Category] = ()) -> None:
    """For an undeclared categorical column, with the categories of any earlier batches."""
    if column.type == "other":
        categories = {*earlier, *(category for category in column.as_categories if category is not None)}
        rows = math.inf if earlier else len(column.factors.codes)
        if found := _plainly_numbers(categories, rows, lambda: column.meanings(unwrap)):
            raise column.error(*found)


def refuse_numeric_categories(name: Hashable, categories: Sequence[Category], rows: float) -> None:
    """The same, where only the categories are left."""
    if found := _plainly_numbers(categories, rows, lambda: categories):
        raise ValueError(f"Column {name!r} holds {str(categories[found[0]])!r}, {found[1]}.")


def _plainly_numbers(
    categories: Collection[Category], rows: float, values: Callable[[], Sequence[Any]]
) -> tuple[int, str] | None:
    """If they are, the position of the value to show, and the complaint."""
    numeric = sum(map(looks_numeric, categories))
    if numeric < min(MANY_NUMBERS, max(MANY_IN_FEW_ROWS, rows / 2)) or len(categories) - numeric > max(3, numeric / 10):
        return None
    given = [(position, value) for position, value in enumerate(values()) if value is not None]
    obstacles = [(position, value) for position, value in given if parse_number(value) is None]
    remedy = (
        "Tell the reader how the file writes missing values and decimals, or convert the column"
        if obstacles
        else "Convert the column, or declare it as 'gaussian' in `columns`"
    )
    complaint = (
        f"and so is text, though {numeric} of its {len(categories)} distinct values look like numbers. {remedy}. "
        "If they are categories, declare it as 'categorical', or if identifiers, as 'ignore'"
    )
    return ((obstacles or given)[0][0], complaint) if given else None
