from typing import Literal

from ..._input.rules import Rule
from ..._util.types import Array, Codes, Floats, Piece
from ..scoring.slots import CodeLayout

LANE_GROUP: int

SMALL_CODE_LIMIT: int

SMALL_CODE_PLANES: int

def is_readable(array: Array) -> bool: ...
def count_into(
    records: Floats,
    pitch: int,
    statistic: Literal["sums", "moments", "codes", "small_codes", "maxima"],
    piece: Piece,
    first_row: int,
    rule: Rule,
    labels: Codes,
    weights: Floats | None,
    layout: CodeLayout | None,
    first_class: int,
    end_class: int,
) -> int: ...
def pool_moments(weights: Floats, origins: Floats, offsets: Floats, squares: Floats) -> Floats: ...
