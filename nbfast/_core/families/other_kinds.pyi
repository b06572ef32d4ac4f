from collections.abc import Callable
from typing import Any, final

from ..._columns.kind import ColumnKind
from ..._util.types import Codes, Floats
from ..reading.cell_readers import CellKeeper
from .family import ColumnFamily

@final
class OtherColumn(ColumnFamily):
    def __init__(
        self,
        weights: Floats,
        statistics: ColumnKind,
        changed: Callable[[ColumnKind, list[Any], Codes, Floats, bool], ColumnKind | None],
    ) -> None: ...
    @property
    def statistics(self) -> ColumnKind: ...
    @property
    def keeper(self) -> CellKeeper: ...
