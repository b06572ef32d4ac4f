"""Reads a plan's columns into its features, as its encoders would read typed values."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

import numpy as np

from .._input.categories import UNKNOWN, Categories
from .._input.cells import Category, CellError
from .._input.dates import DateEncoder
from .._input.encoders import CategoryEncoder, Encoder, NumberEncoder
from .._input.table import is_unnamed
from .._plan.schema import MatrixSchema, Schema, TableSchema
from .._plan.text_terms import TextEncoder
from .graph import Graph, Values

DAY = 86_400
MOST_RESPELT = 1000  # categories of a column, whose other cases and paddings are listed too


def column_names(schema: Schema) -> list[str]:
    """Return the name of each of the training table's columns. Those without are x0, x1 and so on."""
    if isinstance(schema, MatrixSchema):
        keys = range(schema.width) if schema.names is None else schema.names.tolist()
    elif isinstance(schema, TableSchema):
        keys = schema.keys
    else:
        raise ValueError("A model of free text cannot be exported. To make it small, use compact().")
    names = [f"x{key}" for key in keys] if is_unnamed(keys) else list(map(str, keys))
    if len(set(names)) < len(names):
        raise ValueError("Two columns have the same name as text, so the model cannot be exported.")
    return names


def is_numeric(encoder: Encoder) -> bool:
    """Return whether a column's values are numbers, booleans or timestamps, which float64 holds."""
    if not isinstance(encoder, CategoryEncoder) or encoder.numbers is not None:
        return True
    values = [value for value in encoder.categories.codes if value is not None]
    return bool(values) and all(not isinstance(value, str) and abs(value) <= 2**53 for value in values)


def features_of(schema: Schema, graph: Graph, *, reads_any_as_text: bool) -> Values | None:
    """Return all the features, or None if the plan reads no column."""
    names = column_names(schema)
    if isinstance(schema, MatrixSchema):
        numbers = graph.numbers(names)
        if schema.rule.threshold is None:
            return numbers
        return numbers.mapped("is missing").choose(numbers, (numbers > schema.rule.threshold).choose(1, 0)).named()
    assert isinstance(schema, TableSchema)
    parts = []
    for is_number, features in groupby(schema.features, lambda feature: isinstance(feature.encoder, NumberEncoder)):
        if is_number:
            parts.append(graph.numbers([names[feature.position] for feature in features]))
        else:
            parts += [_read(graph, names[at], encoder, reads_any_as_text) for at, encoder, _ in features]
    return graph.joined(parts) if parts else None


def _read(graph: Graph, name: str, encoder: Encoder, reads_any_as_text: bool) -> Values:
    """Return the features of one column that is not plain numbers."""
    if isinstance(encoder, DateEncoder):
        return _date_parts(graph.seconds(name))[: 3 + encoder.with_instant]
    if not (isinstance(encoder, CategoryEncoder) and isinstance(encoder.numbers, NumberEncoder | None)):
        kind = "free text" if isinstance(encoder, TextEncoder) else "of a kind of its own"
        raise ValueError(f"Column {name!r} is {kind}, which cannot be exported. Fit with it as 'ignore' in `columns`.")
    categories = encoder.categories
    assert isinstance(categories, Categories)
    fractions = {value: code for value, code in categories.codes.items() if isinstance(value, float)}
    if not is_numeric(encoder) or (reads_any_as_text and encoder.numbers is None and not fractions):
        return graph.text_code(name, _codes_by_text(categories))
    codes = {float(value): code for value, code in categories.codes.items() if value is not None}
    for value, code in fractions.items():  # an engine may read a float32 by its bits or by its digits
        if abs(value) < 1e38 and value in (readings := (float(np.float32(value)), float(str(np.float32(value))))):
            for reading in readings:
                codes.setdefault(reading, code)
    if (off := categories.code(False)) != UNKNOWN:
        codes.setdefault(0.0, off)
    number = graph.numbers([name])
    return number.mapped("is missing").choose(categories.code(None), graph.number_code(number, codes, UNKNOWN)).named()


def _codes_by_text(categories: Categories) -> dict[str, int]:
    """Return the code of each way to write the categories that is likely to come."""
    texts = [text for value in categories.codes if value is not None for text in _as_texts(value)]
    if len(categories) <= MOST_RESPELT:
        for respelt in str.lower, str.upper, str.title, lambda text: unicodedata.normalize("NFD", text):
            texts += list(map(respelt, dict.fromkeys(texts)))
        texts += [padded for text in texts for padded in (f" {text}", f"{text} ")]
    codes = {}
    for text in dict.fromkeys(["", " ", "false", "0", *texts]):
        with suppress(CellError):
            codes[text] = categories.code(text)
    return {text: code for text, code in codes.items() if code != UNKNOWN}


def _as_texts(value: Category) -> Iterator[str]:
    """Yield what a database may give for a category that is cast to text."""
    yield str(value)
    if isinstance(value, int):
        yield from (str(int(value)), f"{int(value)}.0")
        if value in (0, 1):
            yield from (str(bool(value)), str(bool(value)).lower())


def _date_parts(instant: Values) -> Values:
    """Return the weekday, the hour, the month and the whole seconds, as _core/reading/cell_readers.pyx has them."""

    def whole(values: Values) -> Values:
        """Round down."""
        return values.mapped("floor")

    seconds = whole(instant).named()
    days = whole(seconds / DAY).named()
    of_era = (days - 11_017 - whole((days - 11_017) / 146_097) * 146_097).named()
    year = whole((of_era - whole(of_era / 1460) + whole(of_era / 36_524) - whole(of_era / 146_096)) / 365).named()
    of_year = of_era - year * 365 - whole(year / 4) + whole(year / 100)
    parts = instant.graph.joined([days + 3, whole(seconds / 3600), whole((of_year * 5 + 2) / 153) + 2]).named()
    periods = np.array([7, 24, 12])
    return instant.graph.joined([parts - whole(parts / periods) * periods, seconds]).named()
