from collections.abc import Collection, Iterable

from ..._util.types import Array, Floats, Key, Label
from ..reading.frame_reader import FrameReader
from .code_column import CodeColumn
from .row_learner import RowLearner

class TableLearner(RowLearner):
    def __init__(
        self,
        classes: Array,
        labels: Iterable[Label],
        numeric: int,
        columns: Collection[CodeColumn],
        *,
        class_prior: Floats | None,
        frames: FrameReader | None,
        var_smoothing: float = 0,
        alpha: float = 0,
        prior_alpha: float = 0,
        ddof: float = 0,
    ) -> None: ...
    def read_table(self, keys: Collection[Key], places: Collection[int], is_poisson: Collection[bool]) -> None: ...
    @property
    def moments(self) -> Floats: ...
    @property
    def columns(self) -> tuple[CodeColumn, ...]: ...
