from typing import final

from ..._util.types import Floats
from ..families.family import ColumnFamily
from ..reading.cell_readers import CellKeeper
from .formula import Formula
from .learner import TextLearner

@final
class TextFamily(ColumnFamily):
    def __init__(self, weights: Floats, formula: Formula, *, is_column: bool) -> None: ...
    @property
    def learner(self) -> TextLearner: ...
    @property
    def formula(self) -> Formula: ...
    @property
    def keeper(self) -> CellKeeper: ...
