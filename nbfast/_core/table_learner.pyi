from collections.abc import Iterable, Mapping

from .._input.cells import Category
from .._util.types import Floats, Key, Label

class TableLearner:
    def __init__(
        self,
        labels: Iterable[Label],
        keys: Iterable[Key] | None,
        places: Iterable[int],
        codes: Iterable[Mapping[Category | None, int]],
        weights: Floats,
        moments: Floats,
        counts: Floats,
        *,
        class_prior: Floats | None,
        var_smoothing: float,
        alpha: float = 0,
        prior_alpha: float = 0,
        ddof: float = 0,
        can_score: bool = True,
        is_float32: bool = False,
    ) -> None: ...
    @property
    def weights(self) -> Floats: ...
    @property
    def moments(self) -> Floats: ...
    @property
    def counts(self) -> Floats: ...
    @property
    def is_float32(self) -> bool: ...
