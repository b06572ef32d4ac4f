from collections.abc import Iterable

from .._util.types import Label
from .families.counts import Counts
from .reading.cell_readers import CellKeeper
from .reading.frame_reader import FrameReader
from .reading.row_reader import RowReader

SMALL_BATCH: int

class LiveModel:
    def __init__(
        self,
        labels: Iterable[Label],
        counts: Counts,
        *,
        reader: RowReader | None = None,
        texts: CellKeeper | None = None,
        frames: FrameReader | None = None,
        row_cost: int = 1,
    ) -> None: ...
    @property
    def counts(self) -> Counts: ...
    @property
    def labels(self) -> tuple[Label, ...]: ...
    @property
    def most_values(self) -> int: ...
