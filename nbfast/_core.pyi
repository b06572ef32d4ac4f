from collections.abc import Sequence
from threading import RLock
from typing import Any, Literal, Self, final

from numpy.typing import ArrayLike

from ._input.rules import Rule
from ._types import Array, Codes, Floats, Mode, Piece

RECORD_HEAD: int
csr_types: set[type]

def available_isas() -> list[str]: ...
def current_isa() -> str: ...
def use_isa(name: str) -> None: ...
def is_readable(array: Array) -> bool: ...
def number_labels(labels: Array, codes: Codes) -> Array: ...
def renumber(codes: Codes, new_codes: Codes) -> None: ...
def count_into(
    records: Floats,
    pitch: int,
    statistic: Literal["sums", "moments", "codes", "maxima"],
    piece: Piece,
    rule: Rule,
    labels: Codes,
    weights: Floats | None,
    offsets: Codes | None,
    first_class: int,
    end_class: int,
) -> int: ...

@final
class Scorer:
    @property
    def model(self) -> Any: ...
    @property
    def rule(self) -> Rule: ...
    @property
    def accepted(self) -> Array: ...
    @property
    def pinned_count(self) -> int: ...
    def __new__(
        cls,
        model: object,
        rule: Rule,
        classes: Array,
        *,
        prior: Floats,
        bias: Floats,
        weights: Floats,
        scales: Floats | None = None,
        sizes: Array | None = None,
        accepted: ArrayLike | None = None,
        zero_bias: Floats | None = None,
        pinned: Array | Sequence[int] = (),
        has_impossible: bool = False,
        keeps_float32: bool = False,
        has_names: bool = False,
    ) -> Self: ...
    def new_result(self, mode: Mode, rows: int, from_float32: bool) -> Array: ...
    def score_into(self, result: Array, mode: Mode, piece: Piece) -> int: ...

class Predictor:
    _scorer: Scorer | None
    _model: Any
    @property
    def _lock(self) -> RLock: ...
    def predict(self, X: Any) -> Array: ...
    def predict_proba(self, X: Any) -> Array: ...
    def predict_log_proba(self, X: Any) -> Array: ...
    def predict_joint_log_proba(self, X: Any) -> Array: ...
    def predict_one(self, x: Any) -> Any: ...
    def predict_proba_one(self, x: Any) -> dict[Any, float]: ...
