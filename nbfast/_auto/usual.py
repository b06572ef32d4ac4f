"""What `AutoNB` has kept of its training columns, for `drift`."""

import numpy as np

from .._drift.columns import Usual, UsualBins, UsualCategories, UsualTexts
from .._drift.words import UsualWords
from .._input.encoders import CategoryEncoder
from .._util.types import Array
from .coded_columns import WORDS_AND_PAIRS, CodedColumn, CodedColumns
from .tally import Tally

NO_COUNTS = "This model was fitted by nbfast 0.2 or earlier, so it can judge only new gaps. Fit it again for the rest."


def usual_columns(coded: CodedColumns, had_gaps: Array) -> dict[int, Usual]:
    """Return each column in use, by its position. `had_gaps` is by position too."""
    return {column.position: _usual(column, column.is_flag or had_gaps[column.position]) for column in coded.columns}


def _usual(column: CodedColumn, had_gaps: bool) -> Usual:
    """Return one column."""
    categories = column.categories
    unknown = np.full(2 if categories is None else len(categories) + 2, np.nan)
    rows, edges = column.tally or Tally(unknown, np.zeros(0))
    counts = rows[:-1]
    missing = rows[-1] / rows.sum() if had_gaps or column.tally else 0.0
    if column.text is not None:
        return UsualTexts(missing, None, UsualWords.of(column.text, WORDS_AND_PAIRS))
    encoder = column.encoder
    if categories is not None and isinstance(encoder, CategoryEncoder):
        return UsualCategories(missing, encoder.numbers, categories, counts)
    return Usual(missing, encoder) if column.kind == "datetime" else UsualBins(missing, encoder, edges, counts)
