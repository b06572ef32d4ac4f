from collections.abc import Iterable

from ..._util.types import Array, Floats, Label
from ..reading.frame_reader import FrameReader
from .row_learner import RowLearner

class SumsLearner(RowLearner):
    def __init__(
        self,
        classes: Array,
        labels: Iterable[Label],
        features: int,
        *,
        model: str,
        frames: FrameReader | None,
        class_prior: Floats | None,
        alpha: Floats,
        binarize: float | None,
        can_score: bool,
    ) -> None: ...
    @property
    def sums(self) -> Floats: ...
    @property
    def totals(self) -> Floats: ...
