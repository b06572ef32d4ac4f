import numpy as np

from ..._text.cells import Cells
from ..._text.corpus import Features
from ..._util.types import Array, Codes, Floats, Key
from .vocabulary import Vocabulary

CELL: np.dtype[np.void]

class CellStore:
    def __init__(self, known: Features, counts: Cells, least_tokens: int) -> None: ...
    @property
    def vocabulary(self) -> Vocabulary: ...
    @property
    def features(self) -> int: ...
    @property
    def weights(self) -> Floats: ...
    @property
    def totals(self) -> Floats: ...
    def names(self, columns: Codes, separator: str) -> list[Key]: ...

def count_cells(
    bounds: Array, columns: Codes, values: Floats | None, labels: Codes, weights: Floats, features: int
) -> tuple[Array, Array]: ...
